//! What the reader gives.

use curling_core::{Board, ThrowLimit};

use crate::problem::Problem;

/// The next thing in a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// The line of a board's header, the board, and the throws that it takes if it is a level that says so.
    Board(u64, Board, Option<ThrowLimit>),
    /// A board that lacks exactly one start and one goal, or JSON in a pack that is no level.
    /// It keeps its place among the answers.
    Invalid(Box<Problem>),
    /// Something that has no place among the answers, but may have been meant to.
    Warning(Box<Problem>),
    /// Text that cannot be read. It is the last entry.
    Error(Box<Problem>),
}
