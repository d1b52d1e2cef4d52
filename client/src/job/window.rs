//! The batches that a job has read and not yet handed back, in their order.
//!
//! A batch travels as one request, unless it has been split. The job's boards are numbered in order,
//! and a request's id is the number of its first board.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use curling_core::ThrowLimit;
use curling_proto::flat::{Flat, ResponseIn, SharedBoards};
use curling_proto::v1;

use crate::batching::{Batch, Solutions, SolvedBatch};
use crate::{Error, channel::Breaks};

/// Flow control normally keeps a job far below these limits. They matter only while the first batch is held up,
/// as by a hard board.
///
/// The first limits the boards that are sent but unanswered, among which a server may find hard boards for its
/// other cores. The second also counts answers that wait for their turn, so that fast replicas can work ahead
/// of a slow one.
const MAX_UNANSWERED_BYTES: usize = 12 << 20;
const MAX_BYTES: usize = 28 << 20;

const BATCH_BYTES: usize = 512;

/// When a stream breaks before it has answered its first request, that request is split into this many.
const PIECES: usize = 8;

pub(super) struct Window<T> {
    batches: VecDeque<PendingBatch<T>>,
    boards_read: u64,
    unanswered: BTreeMap<u64, (SharedBoards, Breaks)>,
    /// These are the unanswered requests that no call has.
    unsent: BTreeSet<u64>,
    answered: BTreeMap<u64, Solutions>,
    unanswered_bytes: usize,
    other_bytes: usize,
}

/// What is kept of a batch besides its requests.
struct PendingBatch<T> {
    notes: T,
    size: usize,
    max_throws: Option<ThrowLimit>,
    /// The number of the first board after it.
    end: u64,
}

impl<T> Window<T> {
    pub(super) fn new() -> Self {
        Self {
            batches: VecDeque::new(),
            boards_read: 0,
            unanswered: BTreeMap::new(),
            unsent: BTreeSet::new(),
            answered: BTreeMap::new(),
            unanswered_bytes: 0,
            other_bytes: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub(super) fn has_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// The number of the first board that has no answer.
    fn first_unanswered(&self) -> u64 {
        self.unanswered.keys().next().copied().unwrap_or(self.boards_read)
    }

    pub(super) fn first_is_answered(&self) -> bool {
        self.batches.front().is_some_and(|batch| batch.end <= self.first_unanswered())
    }

    /// Whether to read another batch. There is no need while one is still unsent, or the caller has not taken
    /// the answers that are ready.
    pub(super) fn wants_more(&self) -> bool {
        self.unsent.is_empty()
            && !self.first_is_answered()
            && self.unanswered_bytes < MAX_UNANSWERED_BYTES
            && self.unanswered_bytes + self.other_bytes < MAX_BYTES
    }

    pub(super) fn push(&mut self, Batch { boards, notes, notes_size, max_throws }: Batch<T>) {
        let count = boards.count();
        self.unanswered_bytes += boards.size();
        self.other_bytes += BATCH_BYTES + notes_size;
        self.add_requests(self.boards_read, boards.share(), count);
        self.boards_read += count as u64;
        self.batches.push_back(PendingBatch {
            notes,
            size: BATCH_BYTES + notes_size,
            max_throws,
            end: self.boards_read,
        });
    }

    fn add_requests(&mut self, mut id: u64, mut boards: SharedBoards, boards_each: usize) {
        while boards.count() > 0 {
            self.unanswered.insert(id, (boards.split_to(boards_each), Breaks::default()));
            self.unsent.insert(id);
            id += boards_each as u64;
        }
    }

    /// The earliest request that no call has, and its own limit if it has one.
    pub(super) fn take_unsent(&mut self) -> Option<(u64, SharedBoards, Option<ThrowLimit>)> {
        let id = self.unsent.pop_first()?;
        let batch = self.batches.get(self.batches.partition_point(|batch| batch.end <= id))?;
        Some((id, self.unanswered.get(&id)?.0.clone(), batch.max_throws))
    }

    pub(super) fn take_back(&mut self, ids: impl IntoIterator<Item = u64>) {
        self.unsent.extend(ids);
    }

    /// Notes that a stream broke before it had answered its first request, `id`. A proxy may have cut it off
    /// because the request took too long, so the request is split. A request of a single board cannot be split,
    /// and after too many breaks the job gives up on it.
    pub(super) fn note_break(&mut self, id: u64, cause: &Error) -> Result<(), Error> {
        match self.unanswered.get_mut(&id) {
            Some((boards, breaks)) if boards.count() == 1 => return breaks.count(cause),
            Some((boards, _)) => {
                let boards_each = boards.count().div_ceil(PIECES);
                let boards = std::mem::take(boards);
                self.add_requests(id, boards, boards_each);
            }
            None => {}
        }
        Ok(())
    }

    /// Takes a call's response, which must answer the request that was `due` on it.
    pub(super) fn answer(&mut self, due: Option<u64>, Flat { rest, items }: ResponseIn) -> Result<(), Error> {
        let v1::SolveBatchesResponse { batch_id, solutions: _ } = rest;
        let count = items.len();
        let request = self
            .unanswered
            .get(&batch_id)
            .filter(|(boards, _)| due == Some(batch_id) && boards.count() == count);
        let Some((boards, _)) = request else {
            return Err(Error::against_schema(format_args!(
                "batch {batch_id} with {count} solutions was not due"
            )));
        };
        self.unanswered_bytes -= boards.as_ref().len();
        self.other_bytes += items.size();
        self.unanswered.remove(&batch_id);
        self.answered.insert(batch_id, items);
        Ok(())
    }

    /// Takes out the first batch, with the solutions up to its first board that has none.
    pub(super) fn pop(&mut self) -> Option<SolvedBatch<T>> {
        let PendingBatch { notes, size, end, .. } = self.batches.pop_front()?;
        let pieces =
            self.answered.extract_if(..end.min(self.first_unanswered()), |_, _| true).map(|(_, piece)| piece);
        let solutions = pieces.reduce(Solutions::join).unwrap_or_default();
        self.other_bytes -= size + solutions.size();
        Some(SolvedBatch { notes, solutions, error: None })
    }
}
