//! Shares the cores among callers. It knows whose each piece of work is, but nothing of protocols or messages.
//!
//! Short work never waits for long work, because each length of work has threads of its own:
//!
//! | work | where it runs |
//! | --- | --- |
//! | a small message; a lone search's first try, unless many are under way | on its call's own task |
//! | any other first try, of under a millisecond | the pool for [`short`] work |
//! | a large message, which is still bounded | a second pool of that kind |
//! | a search that outlasts its first try | a thread for [`long`] searches, with [memory](allowances) and a [core](cores) |
//!
//! Every queue is round robin: over the callers, and within a caller over its calls.

mod allowances;
mod clock;
mod cores;
mod long;
mod round_robin;
mod short;
#[cfg(test)]
mod simulation;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::Semaphore;

pub(crate) use self::allowances::{Allowance, large_allowances};
pub(crate) use self::clock::{WorkClock, first_try};
use self::long::LongSearches;
pub(crate) use self::short::{Pool, Task, TimeSlice};
use crate::caller::Caller;
use crate::limits::{Budget, Permit};
use crate::metrics::{Metrics, Seconds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct CallId {
    caller: Caller,
    number: u64,
}

/// Names one run of a long search.
type SearchId = u64;

/// All the work of one call. It is charged to one caller, and cancelled as a whole.
pub(crate) struct WorkGroup {
    id: CallId,
    has_queued: AtomicBool,
    is_cancelled: AtomicBool,
    /// The processor time of the caller's work is added to this.
    pub(crate) cpu_seconds: Seconds,
}

impl WorkGroup {
    pub(crate) fn new(call: &Permit, cpu_seconds: Seconds) -> Arc<Self> {
        let id = CallId { caller: call.caller, number: call.id };
        Arc::new(Self { id, has_queued: false.into(), is_cancelled: false.into(), cpu_seconds })
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(SeqCst)
    }

    /// Call this while holding a queue's lock, before adding work. If the call is being cancelled at the same
    /// moment, either this gives `false`, or `cancel` sees `has_queued` and removes the work.
    fn may_queue(&self) -> bool {
        self.has_queued.store(true, SeqCst);
        !self.is_cancelled()
    }
}

/// Stops the threads when dropped.
pub(crate) struct Scheduler {
    /// The right to make a first try on a call's own task.
    pub(crate) tries_in_place: Semaphore,
    pub(crate) short: Arc<Pool>,
    pub(crate) large_messages: Arc<Pool>,
    pub(crate) long: Arc<LongSearches>,
}

impl Scheduler {
    /// Each kind of work runs on at most `threads` cores.
    pub(crate) fn start(threads: usize, budget: Budget, metrics: &Metrics) -> io::Result<Self> {
        let scheduler = Self {
            tries_in_place: Semaphore::new(threads),
            short: Pool::new(metrics.queued_boards("fast")),
            large_messages: Pool::new(Gauge::default()),
            long: LongSearches::new(threads, budget.searches, metrics),
        };
        // The metrics call the queues of short and long work the fast and the slow lane, so the threads have
        // those names.
        scheduler.short.add_threads(threads, "fast lane")?;
        scheduler.large_messages.add_threads(budget.conversions, "large messages")?;
        scheduler.long.add_first_thread()?;
        Ok(scheduler)
    }

    /// Drops a call's queued work, stops its running searches, and takes no more.
    pub(crate) fn cancel(&self, group: &WorkGroup) {
        if !group.is_cancelled.swap(true, SeqCst) && group.has_queued.load(SeqCst) {
            self.short.cancel(group.id);
            self.large_messages.cancel(group.id);
            self.long.cancel(group.id);
        }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.short.close();
        self.large_messages.close();
        self.long.close();
    }
}
