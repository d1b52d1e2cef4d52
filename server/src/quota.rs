//! Limits that idle callers cannot exhaust: when one is reached, the longest idle holder gives way.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::sync::lock;

/// A holder keeps its share for at least this long after the server last worked for it.
const GRACE: Duration = Duration::from_secs(2);

/// Whether the server is working for a connection or a call, or since when it has not.
pub(crate) struct Activity {
    state: Mutex<State>,
    /// A call's connection, which is busy whenever the call is.
    parent: Option<Arc<Activity>>,
}

struct State {
    open_jobs: usize,
    last_change: Instant,
}

impl Activity {
    pub(crate) fn new(parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(State { open_jobs: 0, last_change: Instant::now() }), parent })
    }

    /// Counts as busy until the guard is dropped.
    pub(crate) fn busy(self: &Arc<Self>) -> Busy {
        self.change_open_jobs(|jobs| jobs + 1);
        Busy(self.clone())
    }

    fn change_open_jobs(&self, change: fn(usize) -> usize) {
        for activity in [self].into_iter().chain(self.parent.as_deref()) {
            let mut state = lock(&activity.state);
            *state = State { open_jobs: change(state.open_jobs), last_change: Instant::now() };
        }
    }

    fn idle_since(&self) -> Option<Instant> {
        let state = lock(&self.state);
        (state.open_jobs == 0).then_some(state.last_change)
    }
}

pub(crate) struct Busy(Arc<Activity>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.change_open_jobs(|jobs| jobs - 1);
    }
}

/// A fixed amount of something, shared by the whole server.
pub(crate) struct Quota {
    capacity: usize,
    /// The limit in words, for refusals.
    pub(crate) name: String,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    next_id: u64,
    holders: FxHashMap<u64, Holder>,
}

struct Holder {
    amount: usize,
    activity: Arc<Activity>,
    evicted: CancellationToken,
}

impl Quota {
    pub(crate) fn new(capacity: usize, name: String) -> Arc<Self> {
        Arc::new(Self { capacity, name, ledger: Mutex::default() })
    }

    /// Takes `amount`, evicting idle holders if need be. `evicted` is cancelled if it is taken back.
    pub(crate) fn claim(
        self: &Arc<Self>,
        amount: usize,
        activity: &Arc<Activity>,
        evicted: &CancellationToken,
    ) -> Option<Claim> {
        let mut ledger = lock(&self.ledger);
        while ledger.used + amount > self.capacity {
            ledger.evict_idlest()?;
        }
        ledger.used += amount;
        ledger.next_id += 1;
        let id = ledger.next_id;
        ledger.holders.insert(id, Holder { amount, activity: activity.clone(), evicted: evicted.clone() });
        Some(Claim { quota: self.clone(), id })
    }

    /// Makes room although the quota is not full, for when the system's own limit is lower.
    pub(crate) fn evict_idlest(&self) {
        lock(&self.ledger).evict_idlest();
    }
}

impl Ledger {
    fn evict_idlest(&mut self) -> Option<()> {
        let idle = self.holders.iter().filter_map(|(&id, holder)| Some((holder.activity.idle_since()?, id)));
        let (_, id) = idle.min().filter(|(since, _)| since.elapsed() >= GRACE)?;
        self.release(id)?.evicted.cancel();
        Some(())
    }

    fn release(&mut self, id: u64) -> Option<Holder> {
        self.holders.remove(&id).inspect(|holder| self.used -= holder.amount)
    }
}

/// A share of a quota, given back when dropped.
pub(crate) struct Claim {
    quota: Arc<Quota>,
    id: u64,
}

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&self.quota.ledger).release(self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_holder_idle_past_the_grace_gives_way_and_the_idlest_first() {
        let quota = Quota::new(3, String::new());
        let connection = Activity::new(None);
        let _busy_call = Activity::new(Some(connection.clone())).busy();
        let activities = [connection, Activity::new(None), Activity::new(None)];
        let evicted = [(); 3].map(|()| CancellationToken::new());
        let _claims = [0, 1, 2].map(|index| quota.claim(1, &activities[index], &evicted[index]).unwrap());
        let newcomer = || quota.claim(1, &Activity::new(None), &CancellationToken::new());

        tokio::time::advance(GRACE / 2).await;
        assert!(newcomer().is_none());
        drop(activities[1].busy());
        tokio::time::advance(GRACE).await;
        let admitted = newcomer();
        assert!(admitted.is_some());
        assert_eq!(evicted.each_ref().map(CancellationToken::is_cancelled), [false, false, true]);

        drop(admitted);
        assert!(newcomer().is_some());
        assert!(!evicted[1].is_cancelled());
    }
}
