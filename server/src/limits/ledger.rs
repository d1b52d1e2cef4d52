//! Who holds what, and who must give way to a newcomer when a limit is reached:
//!
//! 1. An idle holder, unless its caller holds less than the newcomer's.
//! 2. The newest call of a caller that will still hold as much as the newcomer's. So equals never
//!    evict each other, and no caller loses its only working call.
//!
//! Anyone can open more connections, so against a named token, all callers without a name count as one.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tokio::time::Instant;

use super::{Holder, Place};
use crate::caller::Caller;

pub(super) struct Entry {
    pub(super) place: Place,
    pub(super) bytes: usize,
    pub(super) holder: Arc<Holder>,
}

#[derive(Default)]
pub(super) struct Ledger {
    entries: FxHashMap<u64, Entry>,
    last_id: u64,
    open: [usize; Place::COUNT],
    bytes: usize,
}

impl Ledger {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub(super) fn get(&self, id: u64) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub(super) fn open(&self, place: Place) -> usize {
        self.open[place as usize]
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn add(&mut self, entry: Entry) -> u64 {
        self.open[entry.place as usize] += 1;
        self.bytes += entry.bytes;
        self.last_id += 1;
        self.entries.insert(self.last_id, entry);
        self.last_id
    }

    pub(super) fn grow(&mut self, id: u64, bytes: usize) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.bytes += bytes;
            self.bytes += bytes;
        }
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<Entry> {
        let entry = self.entries.remove(&id)?;
        self.open[entry.place as usize] -= 1;
        self.bytes -= entry.bytes;
        Some(entry)
    }

    /// Evicts holders of `shortfall` in all, for a `newcomer` that wants `wanted` more of what `amount`
    /// measures. If too few must give way to it, or none at all, this evicts none and gives `false`.
    pub(super) fn make_room(
        &mut self,
        newcomer: &Arc<Holder>,
        wanted: usize,
        shortfall: usize,
        amount: impl Fn(&Entry) -> usize,
    ) -> bool {
        let mut holdings = Holdings::default();
        self.entries().for_each(|entry| holdings.change(entry.holder.caller, amount(entry).cast_signed()));
        let now = Instant::now();
        let must_give_way = |entry: &Entry, holdings: &Holdings| {
            let theirs = holdings.of(entry.holder.caller, newcomer.caller);
            let ours = holdings.of(newcomer.caller, entry.holder.caller);
            theirs >= ours + wanted + amount(entry)
                || theirs >= ours && entry.holder.idle_since(now).is_some()
        };
        let others = self
            .entries
            .iter()
            .filter(|(_, entry)| amount(entry) > 0 && !Arc::ptr_eq(&entry.holder, newcomer));
        let mut candidates: Vec<_> = others.filter(|(_, entry)| must_give_way(entry, &holdings)).collect();
        candidates.sort_by_cached_key(|&(&id, entry)| match entry.holder.idle_since(now) {
            Some(since) => (false, Reverse(amount(entry)), since, Reverse(id)),
            None => (true, Reverse(holdings.of(entry.holder.caller, newcomer.caller)), now, Reverse(id)),
        });

        let has_candidates = !candidates.is_empty();
        let mut victims = Vec::new();
        let mut freed = 0;
        for (&id, entry) in candidates {
            if freed < shortfall && must_give_way(entry, &holdings) {
                holdings.change(entry.holder.caller, -amount(entry).cast_signed());
                freed += amount(entry);
                victims.push(id);
            }
        }
        let has_room = has_candidates && freed >= shortfall;
        if has_room {
            victims
                .into_iter()
                .filter_map(|id| self.remove(id))
                .for_each(|entry| entry.holder.evicted.cancel());
        }
        has_room
    }
}

/// How much of something each caller holds.
#[derive(Default)]
struct Holdings {
    by_caller: FxHashMap<Caller, usize>,
    unnamed: usize,
}

impl Holdings {
    fn change(&mut self, caller: Caller, change: isize) {
        let own = self.by_caller.entry(caller).or_default();
        *own = own.saturating_add_signed(change);
        if !caller.is_named() {
            self.unnamed = self.unnamed.saturating_add_signed(change);
        }
    }

    fn of(&self, caller: Caller, against: Caller) -> usize {
        if against.is_named() && !caller.is_named() {
            return self.unnamed;
        }
        self.by_caller.get(&caller).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::{Budget, Limits, holder::IDLE_TIME};

    #[tokio::test(start_paused = true)]
    async fn only_a_holder_idle_for_long_enough_gives_way_and_the_idlest_first() {
        let limits = Limits::new(Budget::new(None, 1), 3);
        let admit = || limits.admit(Place::Stream, Holder::of_connection());
        let claims = [(); 3].map(|()| admit().unwrap());
        let _busy = claims[0].holder.busy();
        tokio::time::advance(IDLE_TIME / 2).await;
        assert!(admit().is_err());
        claims[1].holder.note_bytes(1 << 20);
        claims[2].holder.note_bytes(10);
        tokio::time::advance(IDLE_TIME).await;
        let _admitted = admit().unwrap();
        assert_eq!(claims.map(|claim| claim.holder.evicted.is_cancelled()), [false, false, true]);
    }
}
