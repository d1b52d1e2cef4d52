//! The fast lane's queue: callers take turns, and within a caller its calls do.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Owner;
use crate::caller::Caller;

pub(super) struct Rotation<T>(Ring<Caller, Ring<u64, VecDeque<T>>>);

impl<T> Rotation<T> {
    pub(super) fn new() -> Self {
        Self(Ring::default())
    }

    /// Adds work behind what the call has waiting.
    pub(super) fn push(&mut self, owner: Owner, work: T) {
        self.0.join(owner.caller, true).join(owner.call, true).push_back(work);
    }

    /// Returns what is left of a turn, ahead of the call's other work.
    pub(super) fn put_back(&mut self, owner: Owner, work: T) {
        self.0.join(owner.caller, false).join(owner.call, false).push_front(work);
    }

    pub(super) fn take(&mut self) -> Option<T> {
        let (caller, calls) = self.0.next()?;
        let (call, queue) = calls.next()?;
        let work = queue.pop_front();
        if queue.is_empty() {
            self.withdraw(Owner { caller, call });
        }
        work
    }

    pub(super) fn withdraw(&mut self, owner: Owner) -> VecDeque<T> {
        let Some(calls) = self.0.members.get_mut(&owner.caller) else { return VecDeque::new() };
        let work = calls.leave(owner.call);
        if calls.members.is_empty() {
            self.0.leave(owner.caller);
        }
        work
    }
}

/// Members that take turns. Those that have just joined get every other turn, so one board never
/// waits for a whole round of bulk work, nor bulk work for a flood of single boards.
struct Ring<Key, Member> {
    members: FxHashMap<Key, Member>,
    newcomers: VecDeque<Key>,
    regulars: VecDeque<Key>,
    last_was_new: bool,
}

impl<Key, Member> Default for Ring<Key, Member> {
    fn default() -> Self {
        Self {
            members: FxHashMap::default(),
            newcomers: VecDeque::new(),
            regulars: VecDeque::new(),
            last_was_new: false,
        }
    }
}

impl<Key: Copy + Eq + Hash, Member: Default> Ring<Key, Member> {
    fn join(&mut self, key: Key, is_new: bool) -> &mut Member {
        self.members.entry(key).or_insert_with(|| {
            if is_new { &mut self.newcomers } else { &mut self.regulars }.push_back(key);
            Member::default()
        })
    }

    fn next(&mut self) -> Option<(Key, &mut Member)> {
        self.last_was_new = !self.newcomers.is_empty() && (!self.last_was_new || self.regulars.is_empty());
        let key = if self.last_was_new { self.newcomers.pop_front() } else { self.regulars.pop_front() }?;
        self.regulars.push_back(key);
        Some((key, self.members.get_mut(&key)?))
    }

    fn leave(&mut self, key: Key) -> Member {
        let Some(member) = self.members.remove(&key) else { return Member::default() };
        // Most leave right after their turn, and are found without a search.
        if self.regulars.pop_back_if(|last| *last == key).is_none() {
            self.newcomers.retain(|&other| other != key);
            self.regulars.retain(|&other| other != key);
        }
        member
    }
}
