//! Decides which calls or connections are ended to let in a new one, when a limit is reached:
//!
//! 1. One that is idle, unless its caller holds less than the newcomer's caller does.
//! 2. If one caller has many calls open, its newest is ended to let in a caller that has fewer. That happens
//!    only if it will then still hold as much as the newcomer's caller. For example, a caller with three calls
//!    gives one up for a caller with one, but not for a caller with two. So equals never evict each other,
//!    and no caller loses its only working call.
//!
//! Without a named token, anyone can become many callers by opening more connections. So when they are compared
//! with a named token, all such callers count as one.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tokio::time::Instant;
use tonic::Status;

use super::{Admitted, Permit};
use crate::caller::Caller;

/// A limit that stands in a newcomer's way.
pub(super) struct Shortage {
    /// How much of the limited resource an admitted permit holds. The second argument is the newcomer.
    pub(super) amount: fn(&Admitted, &Permit) -> usize,
    /// How much more of it the newcomer wants.
    pub(super) wanted: usize,
    /// How much must be freed. This is 0 if the newcomer would fit, but would take more than half of the free
    /// memory. It is then let in only if it would have been allowed to evict somebody.
    pub(super) missing: usize,
    pub(super) refusal: String,
}

/// Names the permits to evict so that all of the `shortages` are overcome, or else refuses the newcomer.
/// It changes nothing, so nobody is evicted for one limit only to see the newcomer refused for another.
pub(super) fn victims<'a>(
    entries: impl Iterator<Item = &'a Admitted>,
    newcomer: &Permit,
    shortages: &[Shortage],
    now: Instant,
) -> Result<Vec<u64>, Status> {
    let mut staying: Vec<_> = entries.collect();
    let mut victims: Vec<&Admitted> = Vec::new();
    for shortage in shortages {
        let amount = |entry: &Admitted| (shortage.amount)(entry, newcomer);
        // What each caller holds. The key `None` has the sum over all callers without a named token.
        let mut totals = FxHashMap::<Option<Caller>, usize>::default();
        let keys = |caller: Caller| [Some(caller)].into_iter().chain((!caller.is_named()).then_some(None));
        for entry in &staying {
            for key in keys(entry.permit.caller) {
                *totals.entry(key).or_default() += amount(entry);
            }
        }
        let held = |totals: &FxHashMap<_, usize>, caller: Caller, against: Caller| {
            let key = (caller.is_named() || !against.is_named()).then_some(caller);
            totals.get(&key).copied().unwrap_or(0)
        };
        let gives_way = |entry: &Admitted, totals: &FxHashMap<_, _>| {
            let theirs = held(totals, entry.permit.caller, newcomer.caller);
            let ours = held(totals, newcomer.caller, entry.permit.caller);
            let is_idle = entry.permit.idle_since(now).is_some();
            theirs >= ours + shortage.wanted + amount(entry) || is_idle && theirs >= ours
        };

        let others =
            staying.iter().copied().filter(|entry| amount(entry) > 0 && entry.permit.id != newcomer.id);
        let mut candidates: Vec<_> = others.filter(|entry| gives_way(entry, &totals)).collect();
        // Idle permits go first, the largest of them first. Then come the newest calls of the caller that holds
        // the most.
        candidates.sort_by_cached_key(|entry| match entry.permit.idle_since(now) {
            Some(since) => (false, Reverse(amount(entry)), since, Reverse(entry.permit.id)),
            None => (
                true,
                Reverse(held(&totals, entry.permit.caller, newcomer.caller)),
                now,
                Reverse(entry.permit.id),
            ),
        });
        let outranks_somebody = !candidates.is_empty() || !victims.is_empty();
        let mut freed: usize = victims.iter().map(|victim| amount(victim)).sum();
        for entry in candidates {
            if freed < shortage.missing && gives_way(entry, &totals) {
                for key in keys(entry.permit.caller) {
                    *totals.entry(key).or_default() -= amount(entry);
                }
                freed += amount(entry);
                staying.retain(|other| other.permit.id != entry.permit.id);
                victims.push(entry);
            }
        }
        if freed < shortage.missing || !outranks_somebody {
            return Err(Status::resource_exhausted(shortage.refusal.clone()));
        }
    }
    Ok(victims.iter().map(|victim| victim.permit.id).collect())
}
