//! The right of a call or a connection to be open.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::Kind;
use crate::{caller::Caller, sync::lock};

/// A call or connection is idle once it has had no work, and has moved fewer than `ACTIVE_BYTES`, for this
/// long.
pub(super) const IDLE_TIME: Duration = Duration::from_secs(2);
const ACTIVE_BYTES: usize = 64 << 10;

pub(crate) struct Permit {
    /// A later permit has a higher id.
    pub(crate) id: u64,
    pub(super) kind: Kind,
    pub(crate) caller: Caller,
    /// Cancelling this closes what the permit is for: an HTTP/2 stream, or a connection.
    pub(crate) close: CancellationToken,
    /// Why the permit was revoked, once it has been.
    pub(crate) revocation: OnceLock<Status>,
    activity: Mutex<Activity>,
    /// A call's connection, which is active whenever the call is.
    connection: Option<Arc<Permit>>,
}

struct Activity {
    open_jobs: usize,
    last_time: Instant,
    bytes_since: usize,
}

impl Permit {
    pub(crate) fn for_connection() -> Arc<Self> {
        Self::new(Kind::Connection, Caller::new_connection(), CancellationToken::new(), None)
    }

    pub(crate) fn new(
        kind: Kind,
        caller: Caller,
        close: CancellationToken,
        connection: Option<Arc<Self>>,
    ) -> Arc<Self> {
        static PERMITS: AtomicU64 = AtomicU64::new(0);
        let id = PERMITS.fetch_add(1, Relaxed);
        let activity = Mutex::new(Activity { open_jobs: 0, last_time: Instant::now(), bytes_since: 0 });
        Arc::new(Self { id, kind, caller, close, revocation: OnceLock::new(), activity, connection })
    }

    /// Closes what the permit is for. If there are several reasons, the first one stands.
    pub(crate) fn revoke(&self, reason: Status) {
        self.revocation.get_or_init(|| reason);
        self.close.cancel();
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
        for permit in [self].into_iter().chain(self.connection.as_deref()) {
            let mut activity = lock(&permit.activity);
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

pub(crate) struct Busy(Arc<Permit>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.change_open_jobs(-1);
    }
}
