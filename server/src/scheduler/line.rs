//! A queue in which callers take turns, and within a caller its calls do.

use std::collections::VecDeque;

use super::Owner;

/// The calls that have work waiting, in the order of their turns.
pub(super) struct Line<Work>(Vec<Waiting<Work>>);

pub(super) struct Waiting<Work> {
    pub(super) owner: Owner,
    /// Neither it nor its caller has had a turn since it joined.
    pub(super) is_new: bool,
    /// This is never empty.
    pub(super) work: VecDeque<Work>,
}

impl<Work> Line<Work> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn calls(&self) -> &[Waiting<Work>] {
        &self.0
    }

    /// Adds work behind what the call has waiting.
    pub(super) fn push(&mut self, owner: Owner, work: Work) {
        self.join(owner, true).push_back(work);
    }

    /// Returns what is left of a turn, ahead of the call's other work.
    pub(super) fn put_back(&mut self, owner: Owner, work: Work) {
        self.join(owner, false).push_front(work);
    }

    fn join(&mut self, owner: Owner, is_new: bool) -> &mut VecDeque<Work> {
        match self.0.iter().rposition(|call| call.owner == owner) {
            Some(index) => &mut self.0[index].work,
            None => &mut self.0.push_mut(Waiting { owner, is_new, work: VecDeque::new() }).work,
        }
    }

    /// Gives the call at `index` a turn. It goes to the end, behind those of its caller's other calls
    /// whose next work is `alike`, since that caller has now had its turn at such work.
    pub(super) fn take(
        &mut self,
        index: usize,
        alike: impl Fn(&Work, &Work) -> bool,
    ) -> Option<(Owner, Work)> {
        let mut call = self.0.remove(index);
        let owner = call.owner;
        let work = call.work.pop_front()?;
        let others =
            self.0.extract_if(.., |other| other.owner.caller == owner.caller && alike(&other.work[0], &work));
        let served: Vec<_> = others.chain((!call.work.is_empty()).then_some(call)).collect();
        self.0.extend(served.into_iter().map(|call| Waiting { is_new: false, ..call }));
        Some((owner, work))
    }

    pub(super) fn withdraw(&mut self, owner: Owner) -> VecDeque<Work> {
        self.0.extract_if(.., |call| call.owner == owner).next().map(|call| call.work).unwrap_or_default()
    }
}
