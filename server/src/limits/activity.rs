//! Whether the server is working for a connection or a call, or since when it has not.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::sync::lock;

pub(crate) struct Activity {
    /// The number of open jobs, and the time at which that last changed.
    jobs: Mutex<(usize, Instant)>,
    /// A call's connection, which is busy whenever the call is.
    parent: Option<Arc<Activity>>,
}

impl Activity {
    pub(crate) fn new(parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { jobs: Mutex::new((0, Instant::now())), parent })
    }

    /// Counts as busy until the guard is dropped.
    pub(crate) fn busy(self: &Arc<Self>) -> Busy {
        self.change_open_jobs(|jobs| jobs + 1);
        Busy(self.clone())
    }

    fn change_open_jobs(&self, change: fn(usize) -> usize) {
        for activity in [self].into_iter().chain(self.parent.as_deref()) {
            let mut jobs = lock(&activity.jobs);
            *jobs = (change(jobs.0), Instant::now());
        }
    }

    pub(super) fn idle_since(&self) -> Option<Instant> {
        let (open, last_change) = *lock(&self.jobs);
        (open == 0).then_some(last_change)
    }
}

pub(crate) struct Busy(Arc<Activity>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.change_open_jobs(|jobs| jobs - 1);
    }
}
