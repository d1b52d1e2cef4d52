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

mod board;
#[doc(hidden)]
pub mod game;
mod generator;
mod level;
pub mod reference;
mod rules;
mod search;
mod solution;

pub use board::{Board, BoardError, Direction, DirectionError, Square};
pub use generator::Generator;
pub use level::{Level, LevelError, LevelSpec, design_level};
pub use rules::{LimitError, Replay, Step, ThrowLimit, Verdict, replay};
pub use search::{count_routes, is_dead_end, rate, solve, solve_for_gen, solve_until};
pub use solution::{Outcome, Solution, Stops, ThrowValue};
