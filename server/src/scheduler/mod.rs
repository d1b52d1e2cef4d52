//! Shares the cores among callers. It sees work and whose it is, and nothing of the wire.
//!
//! 1. Every board first gets a small budget in the [`fast`] lane. The few that outlast it start again
//!    in the [`slow`] lane, as does all other long work. Each lane has its own threads.
//! 2. In both lanes, callers take short turns on the cores, and within a caller its calls do.
//! 3. A slow search needs a *seat*, which is a thread and memory. Searches fall into classes by the
//!    time that they have had, each class five times as long as the last. Every class has one seat
//!    for certain, which callers have in turn, until the search ends or outgrows the class.
//! 4. The other seats are lent, first to the callers that hold the fewest. A search whose loan is
//!    taken back starts again later, in the class that it had reached.
//!
//! So a search waits only for the turns of classes that it reaches, and no such turn is more than five
//! times its own work. That keeps its wait in proportion to its work times the number of callers.

mod clock;
mod cores;
mod fast;
mod rotation;
mod seats;
#[cfg(test)]
mod simulation;
mod slow;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{io, num::NonZeroUsize, time::Duration};

use tokio::sync::oneshot;

pub(crate) use self::fast::{Chunk, Turn};
use self::{fast::FastLane, slow::SlowLane};
use crate::caller::Caller;
use crate::metrics::{Metrics, Seconds};

/// Whose work it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Owner {
    caller: Caller,
    call: u64,
}

/// What the lanes know of a call.
struct CallState {
    owner: Owner,
    is_withdrawn: AtomicBool,
    /// The processor time of the caller's work is added to this.
    cpu_seconds: Seconds,
}

/// Stops the threads when dropped.
pub(crate) struct Scheduler {
    fast: Arc<FastLane>,
    slow: Arc<SlowLane>,
    calls: AtomicU64,
}

impl Scheduler {
    /// Each lane runs on at most `threads` cores. The slow lane's searches share `memory`.
    pub(crate) fn start(threads: NonZeroUsize, memory: usize, metrics: &Metrics) -> io::Result<Arc<Self>> {
        let fast = FastLane::new(metrics.queued_boards("fast"));
        let slow = SlowLane::new(threads.get(), memory, metrics);
        let scheduler = Self { fast, slow, calls: AtomicU64::new(0) };
        (0..threads.get()).try_for_each(|_| scheduler.fast.add_thread())?;
        scheduler.slow.add_first_thread()?;
        Ok(Arc::new(scheduler))
    }

    pub(crate) fn queue(self: &Arc<Self>, caller: Caller, cpu_seconds: Seconds) -> CallQueue {
        let owner = Owner { caller, call: self.calls.fetch_add(1, Relaxed) };
        CallQueue {
            scheduler: self.clone(),
            call: Arc::new(CallState { owner, is_withdrawn: AtomicBool::new(false), cpu_seconds }),
        }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.fast.close();
        self.slow.close();
    }
}

impl CallState {
    fn is_withdrawn(&self) -> bool {
        self.is_withdrawn.load(Relaxed)
    }
}

/// One call's way into the lanes. Clones are the same call's.
#[derive(Clone)]
pub(crate) struct CallQueue {
    scheduler: Arc<Scheduler>,
    call: Arc<CallState>,
}

impl CallQueue {
    /// Queues work in the fast lane.
    pub(crate) fn push(&self, chunks: Vec<Chunk>) {
        self.scheduler.fast.push(&self.call, chunks);
    }

    /// Queues a search in the slow lane. Its `stop` says yes after `time_limit` of processor time.
    ///
    /// It may be stopped and run again from its start; only the last run's result is sent. There is
    /// none if the work is withdrawn, or panics.
    pub(crate) fn search<T: Send + 'static>(
        &self,
        time_limit: Duration,
        search: impl FnMut(&mut dyn FnMut() -> bool) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        self.scheduler.slow.push(&self.call, time_limit, search)
    }

    /// Drops the waiting work, stops the running searches, and takes no more.
    pub(crate) fn withdraw(&self) {
        if !self.call.is_withdrawn.swap(true, Relaxed) {
            self.scheduler.fast.withdraw(self.call.owner);
            self.scheduler.slow.withdraw(self.call.owner);
        }
    }
}
