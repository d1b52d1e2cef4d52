//! A call or a connection, and whether the server is working for it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{caller::Caller, sync::lock};

/// A holder is idle once it has had no work, and moved fewer than these bytes, for this long.
pub(super) const IDLE_TIME: Duration = Duration::from_secs(2);
const ACTIVE_BYTES: usize = 64 << 10;

pub(crate) struct Holder {
    pub(crate) caller: Caller,
    /// This is cancelled when the holder must give way.
    pub(crate) evicted: CancellationToken,
    activity: Mutex<Activity>,
    /// A call's connection, which is active whenever the call is.
    connection: Option<Arc<Holder>>,
}

struct Activity {
    open_jobs: usize,
    last_time: Instant,
    bytes_since: usize,
}

impl Holder {
    pub(crate) fn of_connection() -> Arc<Self> {
        Self::new(Caller::new_connection(), CancellationToken::new(), None)
    }

    pub(crate) fn new(
        caller: Caller,
        evicted: CancellationToken,
        connection: Option<Arc<Self>>,
    ) -> Arc<Self> {
        let activity = Mutex::new(Activity { open_jobs: 0, last_time: Instant::now(), bytes_since: 0 });
        Arc::new(Self { caller, evicted, activity, connection })
    }

    /// Counts as active until the guard is dropped.
    pub(crate) fn busy(self: &Arc<Self>) -> Busy {
        self.change_open_jobs(1);
        Busy(self.clone())
    }

    /// Counts as active now.
    pub(crate) fn touch(&self) {
        self.change_open_jobs(0);
    }

    /// Notes that some of a message has come in or gone out.
    pub(crate) fn note_bytes(&self, bytes: usize) {
        let mut activity = lock(&self.activity);
        activity.bytes_since += bytes;
        if activity.bytes_since >= ACTIVE_BYTES {
            drop(activity);
            self.touch();
        }
    }

    fn change_open_jobs(&self, change: isize) {
        let last_time = Instant::now();
        for holder in [self].into_iter().chain(self.connection.as_deref()) {
            let mut activity = lock(&holder.activity);
            let open_jobs = activity.open_jobs.saturating_add_signed(change);
            *activity = Activity { open_jobs, last_time, bytes_since: 0 };
        }
    }

    /// The time of its last activity, if it is idle `now`.
    pub(super) fn idle_since(&self, now: Instant) -> Option<Instant> {
        let activity = lock(&self.activity);
        (activity.open_jobs == 0 && now >= activity.last_time + IDLE_TIME).then_some(activity.last_time)
    }
}

pub(crate) struct Busy(Arc<Holder>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.change_open_jobs(-1);
    }
}
