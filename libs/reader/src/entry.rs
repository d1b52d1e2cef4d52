//! What the reader gives.

use curling_core::{Board, Subject, ThrowLimit};

use crate::problem::Problem;

/// The next thing in a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// The line of a board's header, the board, and how it was written.
    Board(u64, Board, Form),
    /// A board that lacks exactly one start and one goal, or a record that is no board.
    /// It keeps its place among the answers.
    Invalid(Box<Problem>),
    /// Something to look at, which changes no result.
    Warning(Box<Problem>),
    /// Text that cannot be read. It is the last entry.
    Error(Box<Problem>),
}

/// How a board was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As in a judge file.
    Judge,
    /// With named fields.
    Record {
        /// Its `throws`, if that is a possible length. It is only a label, and no answer depends on it.
        throws: Option<ThrowLimit>,
    },
}

impl Form {
    /// The limit for solving such a board.
    pub fn limit(self, given: Option<ThrowLimit>) -> ThrowLimit {
        if self == Self::Judge { Subject::JudgeFile } else { Subject::Record }.limit(given)
    }

    /// The label `throws`, if there is one.
    pub fn throws(self) -> Option<ThrowLimit> {
        if let Self::Record { throws } = self { throws } else { None }
    }
}
