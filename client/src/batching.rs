//! Cuts boards into batches, for [`Client::solve_batches`](crate::Client::solve_batches).
//!
//! This is the fastest way to feed a job, because no board is allocated on its own. The command and the Python
//! package use it.

use std::num::NonZeroUsize;
use std::task::Poll;

use curling_core::{Board, ThrowLimit};
use curling_proto::flat::BoardsOut;
pub use curling_proto::flat::SolutionsIn as Solutions;
use futures_util::{Stream, StreamExt, stream};

const MAX_BATCH_BOARDS: usize = 1024;
const MAX_BATCH_BYTES: usize = 128 << 10;

/// One batch for each of a job's streams comes to at most this size. So many streams get smaller batches, which
/// keeps down the memory of their buffers.
const ROUND_BYTES: usize = 512 << 10;

/// With one stream, the first batch has this many boards, so that the first answers come soon. Each further
/// batch is twice as large.
const FIRST_BATCH_BOARDS: usize = 8;

/// The size on the wire of the largest board.
const BOARD_BYTES: usize = Board::MAX_SIDE * Board::MAX_SIDE + 10;

/// A batch of boards, which may be empty. Its `notes` are the caller's own, and come back with the solutions.
#[derive(Debug)]
pub struct Batch<T> {
    pub(crate) boards: BoardsOut,
    pub(crate) notes: T,
    pub(crate) notes_size: usize,
    /// The limit for these boards, in place of the job's.
    pub max_throws: Option<ThrowLimit>,
}

/// A batch's notes, and a solution for each of its boards.
#[derive(Debug)]
pub struct SolvedBatch<T> {
    /// The notes that the batch was given.
    pub notes: T,
    /// The solutions, which stop short if there is an error.
    pub solutions: Solutions,
    /// Why the job ends in this batch.
    pub error: Option<crate::Error>,
}

/// Fills one batch after another.
#[derive(Debug)]
pub struct Batcher {
    boards: BoardsOut,
    max_boards: usize,
    max_bytes: usize,
    streams: usize,
    made: usize,
}

impl Batcher {
    /// For a job with this many streams.
    pub fn new(streams: NonZeroUsize) -> Self {
        let max_bytes = MAX_BATCH_BYTES.min(ROUND_BYTES.div_ceil(streams.get()));
        Self {
            boards: BoardsOut::default(),
            max_boards: if streams.get() == 1 { FIRST_BATCH_BOARDS } else { 1 },
            max_bytes,
            streams: streams.get(),
            made: 0,
        }
    }

    /// Adds a valid board.
    #[inline]
    pub fn push(&mut self, width: usize, height: usize, cells: &[u8]) {
        self.boards.push(width, height, cells);
    }

    /// Whether it is time to take the batch.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.boards.count() >= self.max_boards || self.boards.size() >= self.max_bytes
    }

    /// Takes the boards so far. `notes_size` is the memory that the notes hold.
    pub fn take<T>(&mut self, notes: T, notes_size: usize) -> Batch<T> {
        self.made += 1;
        if self.made.is_multiple_of(self.streams) {
            // With several streams they grow slowly, so that a short job too is shared out evenly.
            let growth = if self.streams == 1 { self.max_boards } else { self.max_boards.div_ceil(8) };
            self.max_boards = MAX_BATCH_BOARDS.min(self.max_boards + growth);
        }
        let next = BoardsOut::with_capacity((2 * self.boards.size()).min(self.max_bytes + BOARD_BYTES));
        Batch { boards: std::mem::replace(&mut self.boards, next), notes, notes_size, max_throws: None }
    }
}

/// Cuts a stream of boards into batches. A batch is sent as soon as no more boards are ready, so no board waits
/// for a later one.
pub(crate) fn batches(
    boards: impl Stream<Item = Board>,
    streams: NonZeroUsize,
) -> impl Stream<Item = Batch<()>> {
    let mut boards = Box::pin(boards.fuse());
    let mut batcher = Batcher::new(streams);
    stream::poll_fn(move |context| {
        while !batcher.is_full() {
            match boards.poll_next_unpin(context) {
                Poll::Ready(Some(board)) => batcher.push(board.width(), board.height(), board.cells()),
                _ if batcher.boards.count() > 0 => break,
                no_board => return no_board.map(|_| None),
            }
        }
        Poll::Ready(Some(batcher.take((), 0)))
    })
}
