//! What the reader gives.

use curling_core::{Board, ThrowLimit};

use crate::problem::Problem;

/// The next thing in a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// The line of a board's header, the board, and its labels.
    Board(u64, Board, Labels),
    /// A board that lacks exactly one start and one goal, or a record that is no board.
    /// It keeps its place among the answers.
    Invalid(Box<Problem>),
    /// Something to look at, which changes no result.
    Warning(Box<Problem>),
    /// Text that cannot be read. It is the last entry.
    Error(Box<Problem>),
}

/// What a file says of a board, beside its cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// Its limit for solving, if it has one: a record's own, or the contest's in a judge file.
    pub max_throws: Option<ThrowLimit>,
    /// A record's `throws`, if that is a possible length. No answer depends on it.
    pub throws: Option<ThrowLimit>,
}
