//! Reads judge files as people save them, in bounded memory.
//!
//! ```
//! use curling_client::judge::read_boards;
//!
//! let mut boards = read_boards("3 2\n2 0 1\n0 3 0\n2 1\n2 2\n0 0\n".as_bytes());
//! assert_eq!(boards.next().unwrap()?.width(), 3);
//! assert_eq!(boards.next().unwrap().unwrap_err().line, Some(4));
//! # Ok::<(), curling_client::judge::Problem>(())
//! ```

mod answers;
mod boards;
mod pack;
mod plain;
mod problem;
#[cfg(test)]
mod tests;
mod words;

use curling_core::Board;
pub use problem::Problem;
// These belong to the `curling` binary, and are no API.
#[doc(hidden)]
pub use {
    answers::{Answer, AnswerReader, Claim, Skipped},
    boards::{BoardReader, Entry, Layout},
    problem::{excerpt, printable},
};

/// The boards of a judge file or a pack of levels, read as they are asked for, up to `0 0` or the end.
///
/// It takes the same encodings, separators and layouts as `curling solve`. A board that lacks
/// exactly one start and one goal is an error, and the file goes on. An error for text that cannot
/// be read is the last item.
pub fn read_boards(source: impl std::io::Read) -> impl Iterator<Item = Result<Board, Problem>> {
    BoardReader::new(source, Layout::Strict, true).filter_map(|entry| match entry {
        Entry::Board(_, board) | Entry::Level(_, board, _) => Some(Ok(board)),
        Entry::Invalid(problem) | Entry::Error(problem) => Some(Err(*problem)),
        Entry::Warning(..) => None,
    })
}
