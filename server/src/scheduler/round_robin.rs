//! A round-robin queue over the callers, and within a caller over its calls.

use std::collections::VecDeque;

use super::CallId;

/// The calls that have work waiting, in the order in which they are due.
pub(super) struct RoundRobin<Work>(Vec<CallQueue<Work>>);

struct CallQueue<Work> {
    call: CallId,
    /// Neither the call nor its caller has been served since it joined.
    is_new: bool,
    /// This is never empty.
    work: VecDeque<Work>,
}

impl<Work> RoundRobin<Work> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|queue| queue.work.len()).sum()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Work> {
        self.0.iter().flat_map(|queue| &queue.work)
    }

    /// Adds work behind what the call has waiting.
    pub(super) fn push(&mut self, call: CallId, work: Work) {
        self.join(call, true).push_back(work);
    }

    /// Returns unfinished work, ahead of the call's other work.
    pub(super) fn put_back(&mut self, call: CallId, work: Work) {
        self.join(call, false).push_front(work);
    }

    fn join(&mut self, call: CallId, is_new: bool) -> &mut VecDeque<Work> {
        match self.0.iter().rposition(|queue| queue.call == call) {
            Some(index) => &mut self.0[index].work,
            None => &mut self.0.push_mut(CallQueue { call, is_new, work: VecDeque::new() }).work,
        }
    }

    /// The first call among those with the least `rank`. A call without a rank is passed over.
    pub(super) fn first_with_least<Rank: Ord + Copy>(
        &self,
        rank: impl Fn(CallId) -> Option<Rank>,
    ) -> Option<CallId> {
        let ranked = self.0.iter().filter_map(|queue| Some((rank(queue.call)?, queue.call)));
        ranked.min_by_key(|&(rank, _)| rank).map(|(_, call)| call)
    }

    /// The first call whose `is_new` is as asked, or else the first call of all. It comes with its own
    /// `is_new`.
    pub(super) fn first_preferring(&self, is_new: bool) -> Option<(CallId, bool)> {
        let queue = self.0.iter().find(|queue| queue.is_new == is_new).or(self.0.first())?;
        Some((queue.call, queue.is_new))
    }

    pub(super) fn peek(&self, call: CallId) -> Option<&Work> {
        self.0.iter().find(|queue| queue.call == call)?.work.front()
    }

    /// Takes a call's next piece of work. Its caller has now been served, so all of that caller's calls go to
    /// the end of the queue, with this one last.
    pub(super) fn pop(&mut self, call: CallId) -> Option<Work> {
        let mut queue = self.0.remove(self.0.iter().position(|queue| queue.call == call)?);
        let work = queue.work.pop_front();
        let others = self.0.extract_if(.., |other| other.call.caller == call.caller);
        let served: Vec<_> = others.chain((!queue.work.is_empty()).then_some(queue)).collect();
        self.0.extend(served.into_iter().map(|queue| CallQueue { is_new: false, ..queue }));
        work
    }

    pub(super) fn remove(&mut self, call: CallId) -> VecDeque<Work> {
        self.0.extract_if(.., |queue| queue.call == call).next().map(|queue| queue.work).unwrap_or_default()
    }
}
