//! The batches that a job has read and not yet handed back, in their order.

use std::collections::{BTreeSet, VecDeque};

use curling_proto::flat::{RequestOut, ResponseIn};
use curling_proto::v1;

use crate::Error;
use crate::batching::{Batch, Solutions};

/// Flow control keeps a job far below both of these, unless its first batch is held up. Then the
/// first lets a server find more hard boards for its other cores, and the second lets the fast
/// replicas work on while a slow one finishes.
const UNANSWERED_BYTES: usize = 12 << 20;
const ALL_BYTES: usize = 28 << 20;

const SLOT_BYTES: usize = 512;

pub(super) struct Window<T> {
    slots: VecDeque<Slot<T>>,
    first_id: u64,
    /// The batches that no call has.
    unsent: BTreeSet<u64>,
    unanswered_bytes: usize,
    other_bytes: usize,
}

struct Slot<T> {
    notes: T,
    notes_size: usize,
    state: State,
}

enum State {
    Unanswered { request: RequestOut, boards: usize, size: usize, breaks: u32 },
    Answered(Solutions),
}

impl<T> Window<T> {
    pub(super) fn new() -> Self {
        Self {
            slots: VecDeque::new(),
            first_id: 1,
            unsent: BTreeSet::new(),
            unanswered_bytes: 0,
            other_bytes: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub(super) fn has_unanswered(&self) -> bool {
        self.unanswered_bytes > 0
    }

    pub(super) fn first_is_answered(&self) -> bool {
        matches!(self.slots.front(), Some(Slot { state: State::Answered(_), .. }))
    }

    /// Whether to read another batch. There is no use in that while the reader of the answers lags.
    pub(super) fn wants_more(&self) -> bool {
        self.unsent.is_empty()
            && !self.first_is_answered()
            && self.unanswered_bytes < UNANSWERED_BYTES
            && self.unanswered_bytes + self.other_bytes < ALL_BYTES
    }

    pub(super) fn push(&mut self, Batch { boards, notes, notes_size }: Batch<T>, options: v1::SolveOptions) {
        let (id, size, count) = (self.first_id + self.slots.len() as u64, boards.size(), boards.count());
        let state = if count == 0 {
            State::Answered(Solutions::default())
        } else {
            self.unsent.insert(id);
            State::Unanswered { request: boards.into_request(id, options), boards: count, size, breaks: 0 }
        };
        self.unanswered_bytes += size;
        self.other_bytes += SLOT_BYTES + notes_size;
        self.slots.push_back(Slot { notes, notes_size, state });
    }

    /// The earliest batch that no call has.
    pub(super) fn take_unsent(&mut self) -> Option<(u64, RequestOut)> {
        let id = self.unsent.pop_first()?;
        match self.state(id)? {
            State::Unanswered { request, .. } => Some((id, request.clone())),
            State::Answered(_) => None,
        }
    }

    pub(super) fn take_back(&mut self, ids: impl IntoIterator<Item = u64>) {
        self.unsent.extend(ids);
    }

    /// Notes that a call broke while this batch was its first, and says how often that has happened.
    pub(super) fn count_break(&mut self, id: u64) -> u32 {
        let Some(State::Unanswered { breaks, .. }) = self.state(id) else { return 0 };
        *breaks += 1;
        *breaks
    }

    /// Takes a call's response, which must answer the batch that was `due` on it.
    pub(super) fn answer(
        &mut self,
        due: Option<u64>,
        ResponseIn { batch_id, solutions }: ResponseIn,
    ) -> Result<(), Error> {
        let (count, solutions_size) = (solutions.len(), solutions.size());
        let undue =
            || Error::against_schema(format_args!("batch {batch_id} with {count} solutions was not due"));
        let state = self.state(batch_id).filter(|_| due == Some(batch_id)).ok_or_else(undue)?;
        let size = match *state {
            State::Unanswered { boards, size, .. } if boards == count => size,
            _ => return Err(undue()),
        };
        *state = State::Answered(solutions);
        self.unanswered_bytes -= size;
        self.other_bytes += solutions_size;
        Ok(())
    }

    /// Takes out the first batch, with its solutions if it has them.
    pub(super) fn pop(&mut self) -> Option<(T, Option<Solutions>)> {
        let Slot { notes, notes_size, state } = self.slots.pop_front()?;
        self.first_id += 1;
        let State::Answered(solutions) = state else { return Some((notes, None)) };
        self.other_bytes -= SLOT_BYTES + notes_size + solutions.size();
        Some((notes, Some(solutions)))
    }

    fn state(&mut self, id: u64) -> Option<&mut State> {
        let index = usize::try_from(id.checked_sub(self.first_id)?).ok()?;
        Some(&mut self.slots.get_mut(index)?.state)
    }
}
