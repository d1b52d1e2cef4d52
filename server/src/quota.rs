//! Limits that idle callers cannot exhaust: when one is reached, the longest idle holder gives way.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::sync::lock;

/// A holder keeps its share for at least this long after the server last worked for it.
const MIN_IDLE_TIME: Duration = Duration::from_secs(2);

/// Whether the server is working for a connection or a call, or since when it has not.
pub(crate) struct Activity {
    jobs: Mutex<Jobs>,
    /// A call's connection, which is busy whenever the call is.
    parent: Option<Arc<Activity>>,
}

struct Jobs {
    open: usize,
    last_change: Instant,
}

impl Activity {
    pub(crate) fn new(parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { jobs: Mutex::new(Jobs { open: 0, last_change: Instant::now() }), parent })
    }

    /// Counts as busy until the guard is dropped.
    pub(crate) fn busy(self: &Arc<Self>) -> Busy {
        self.change_open_jobs(|jobs| jobs + 1);
        Busy(self.clone())
    }

    fn change_open_jobs(&self, change: fn(usize) -> usize) {
        for activity in [self].into_iter().chain(self.parent.as_deref()) {
            let mut jobs = lock(&activity.jobs);
            *jobs = Jobs { open: change(jobs.open), last_change: Instant::now() };
        }
    }

    fn idle_since(&self) -> Option<Instant> {
        let jobs = lock(&self.jobs);
        (jobs.open == 0).then_some(jobs.last_change)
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
    name: String,
    state: Mutex<Holders>,
}

#[derive(Default)]
struct Holders {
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
        Arc::new(Self { capacity, name, state: Mutex::default() })
    }

    /// Takes `amount`, evicting idle holders if need be. `evicted` is cancelled if it is taken back.
    pub(crate) fn claim(
        self: &Arc<Self>,
        amount: usize,
        activity: &Arc<Activity>,
        evicted: &CancellationToken,
    ) -> Result<Claim, Status> {
        let mut state = lock(&self.state);
        while state.used + amount > self.capacity {
            state.evict_idlest().ok_or_else(|| {
                Status::resource_exhausted(format!(
                    "the server is at its limit of {}; retry after a pause",
                    self.name
                ))
            })?;
        }
        state.used += amount;
        state.next_id += 1;
        let id = state.next_id;
        state.holders.insert(id, Holder { amount, activity: activity.clone(), evicted: evicted.clone() });
        Ok(Claim { quota: self.clone(), id })
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.state).used == 0
    }

    /// Makes room although the quota is not full, for when the system's own limit is lower.
    pub(crate) fn evict_idlest(&self) {
        lock(&self.state).evict_idlest();
    }
}

impl Holders {
    fn evict_idlest(&mut self) -> Option<()> {
        let idle = self.holders.iter().filter_map(|(&id, holder)| Some((holder.activity.idle_since()?, id)));
        let (_, id) = idle.min().filter(|(since, _)| since.elapsed() >= MIN_IDLE_TIME)?;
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
        lock(&self.quota.state).release(self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_holder_idle_for_long_enough_gives_way_and_the_idlest_first() {
        let quota = Quota::new(3, String::new());
        let connection = Activity::new(None);
        let _busy_call = Activity::new(Some(connection.clone())).busy();
        let activities = [connection, Activity::new(None), Activity::new(None)];
        let evicted = [(); 3].map(|()| CancellationToken::new());
        let _claims = [0, 1, 2].map(|index| quota.claim(1, &activities[index], &evicted[index]).unwrap());
        let newcomer = || quota.claim(1, &Activity::new(None), &CancellationToken::new()).ok();

        tokio::time::advance(MIN_IDLE_TIME / 2).await;
        assert!(newcomer().is_none());
        drop(activities[1].busy());
        tokio::time::advance(MIN_IDLE_TIME).await;
        let admitted = newcomer();
        assert!(admitted.is_some());
        assert_eq!(evicted.each_ref().map(CancellationToken::is_cancelled), [false, false, true]);

        drop(admitted);
        assert!(newcomer().is_some());
        assert!(!evicted[1].is_cancelled());
    }
}
