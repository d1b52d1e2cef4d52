//! The Curling 2.0 puzzle: boards, rules and an exact solver.
//!
//! ```
//! use curling_core::{Board, Direction, Outcome, ThrowLimit, solve};
//!
//! let board = Board::new(3, 2, concat!("201", "030"))?;
//! let solution = solve(&board, ThrowLimit::default());
//! assert_eq!(solution.outcome, Outcome::Solved(vec![Direction::Right, Direction::Down]));
//! # Ok::<(), curling_core::BoardError>(())
//! ```
//!
//! The server, Python and the WebAssembly example are all built on these:
//!
//! | to | use |
//! | --- | --- |
//! | ask a [`Question`] about a board | [`answer`] |
//! | check or review a player's throws, or find the best finish after them | [`replay`], [`hint`] |
//! | design a level | [`design_level`] |
//! | make a pack of levels | [`Pack`] |
//!
//! Whatever may take long has a `stop` function, and the module [`budget`] helps to write one.

mod board;
pub mod budget;
mod explain;
mod generator;
mod level;
mod limit;
mod question;
pub mod reference;
mod review;
mod rules;
mod search;
mod solution;

pub use board::{Board, BoardError, Direction, DirectionError, Square};
pub use explain::{Reason, why_no_route};
pub use generator::Generator;
pub use level::{Level, LevelError, LevelSpec, Pack, PackError, PackSpec, design_level};
pub use limit::{LimitError, Subject, ThrowLimit};
pub use question::{Hint, Question, Solver, answer, hint};
pub use review::ThrowReview;
pub use rules::{Replay, Step, Verdict, replay};
pub use search::{count_routes, is_dead_end, rate, solve, solve_until};
pub use solution::{Outcome, Solution, Stops, ThrowValue};
