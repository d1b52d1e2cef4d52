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

use curling_core::{Board, ThrowLimit};
#[doc(inline)]
pub use curling_reader::Problem;
use curling_reader::{BoardReader, Entry, Layout, Pace};

/// The boards of a judge file, a pack of levels or a table, read as they are asked for, up to the end of `source`.
///
/// It takes the same encodings, separators and layouts as `curling solve`. A board that lacks
/// exactly one start and one goal is an error, and the file goes on. An error for text that cannot
/// be read is the last item. What the command only warns of is passed over.
///
/// A board does not know its limit, and solving assumes ten throws. So for packs and tables, use
/// [`read_boards_with_limits`].
pub fn read_boards(source: impl std::io::Read) -> impl Iterator<Item = Result<Board, Problem>> {
    read_boards_with_limits(source).map(|entry| entry.map(|(board, _)| board))
}

/// Like [`read_boards`], and gives each board with the limit that `curling solve` would use: ten in a judge file,
/// and for a record its own `max_throws`, or else [`ThrowLimit::MAX`].
///
/// ```
/// use curling_client::judge::read_boards_with_limits;
///
/// let text = "13 1 2011111111113\nwidth,height,cells,max_throws\n13,1,2011111111113,\n13,1,2011111111113,5";
/// let mut answers = Vec::new();
/// for entry in read_boards_with_limits(text.as_bytes()) {
///     let (board, limit) = entry?;
///     answers.push((limit.get(), curling_core::solve(&board, limit).throws()));
/// }
/// assert_eq!(answers, [(10, None), (64, Some(11)), (5, None)]);
/// # Ok::<(), curling_client::judge::Problem>(())
/// ```
pub fn read_boards_with_limits(
    source: impl std::io::Read,
) -> impl Iterator<Item = Result<(Board, ThrowLimit), Problem>> {
    BoardReader::new(source, Layout::Strict, Pace::Pipe).filter_map(|entry| match entry {
        Entry::Board(_, board, labels) => Some(Ok((board, labels.max_throws.unwrap_or(ThrowLimit::MAX)))),
        Entry::Invalid(problem) | Entry::Error(problem) => Some(Err(*problem)),
        Entry::Warning(..) => None,
    })
}
