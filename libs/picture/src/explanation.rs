//! What a drawing says and shows of an answer.
//!
//! The reason for a missing route is worked out here, and not by the server. So a drawing has it without
//! being asked.

use curling_core::{Board, Direction, Outcome, Reason, Solution, Square, why_no_route};

use super::LEG;
use crate::wording::{count, letters};

/// An answer, with the reason if it has no route.
pub struct Explanation {
    /// The answer in a line of text.
    pub words: String,
    /// A shortest route, which may be over the limit.
    pub(crate) route: Vec<Direction>,
    /// Where the stone can stop, if it can never reach the goal.
    pub(crate) stops: Vec<Square>,
}

impl Explanation {
    /// Describes the `solution` of a search of at most `max_throws`. `advice` says how to raise that limit,
    /// and is given only where a higher one may help.
    pub fn new(board: &Board, solution: &Solution, max_throws: u32, advice: &str) -> Self {
        let plain = |words| Self { words, route: Vec::new(), stops: Vec::new() };
        let within = format!("no route within {}", count(max_throws, "throw"));
        let reason = match &solution.outcome {
            Outcome::Solved(route) => {
                return Self { route: route.clone(), ..plain(length_and_letters(route)) };
            }
            Outcome::Undecided { lower_bound } => {
                return plain(format!("undecided, at least {}", count(*lower_bound, "throw")));
            }
            Outcome::NoRoute { .. } => why_no_route(board, solution),
        };
        match reason {
            Reason::CannotMove => {
                plain("the stone cannot move: every throw is blocked or leaves the board".to_owned())
            }
            Reason::Needs(route) => {
                let words = format!(
                    "{within}: it needs {}, {}{advice}",
                    count(route.len(), "throw"),
                    letters(&route)
                );
                Self { route, ..plain(words) }
            }
            Reason::Dead(stops) => {
                let squares = if stops.may_be_more {
                    "on the marked squares, and perhaps on others"
                } else {
                    "only on the marked squares"
                };
                let words = format!("the stone can never reach the goal: it can stop {squares}");
                Self { stops: stops.squares, ..plain(words) }
            }
            Reason::Unknown(lower_bound) => {
                let advice = if lower_bound <= curling_core::ThrowLimit::MAX.get() { advice } else { "" };
                plain(format!("{within}: if there is one, it needs at least {lower_bound} throws{advice}"))
            }
        }
    }
}

/// A long route's letters are left to the headings of its legs.
fn length_and_letters(route: &[Direction]) -> String {
    let length = count(route.len(), "throw");
    if route.len() > LEG { length } else { format!("{length}, {}", letters(route)) }
}
