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

use curling_core::Board;
#[doc(inline)]
pub use curling_reader::Problem;
use curling_reader::{BoardReader, Entry, Layout, Pace};

/// The boards of a judge file, a pack of levels or a table, read as they are asked for, up to the end of `source`.
///
/// It takes the same encodings, separators and layouts as `curling solve`. A board that lacks
/// exactly one start and one goal is an error, and the file goes on. An error for text that cannot
/// be read is the last item. What the command only warns of is passed over.
pub fn read_boards(source: impl std::io::Read) -> impl Iterator<Item = Result<Board, Problem>> {
    BoardReader::new(source, Layout::Strict, Pace::Pipe).filter_map(|entry| match entry {
        Entry::Board(_, board, _) => Some(Ok(board)),
        Entry::Invalid(problem) | Entry::Error(problem) => Some(Err(*problem)),
        Entry::Warning(..) => None,
    })
}
