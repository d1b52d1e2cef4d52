//! Shares the cores among callers. It sees work and whose it is, and nothing of the wire.
//!
//! Short work never waits for long work, because each length of work has threads of its own:
//!
//! | work | where it runs |
//! | --- | --- |
//! | a lone search, until it first polls; a small message | on its call's own task |
//! | a search's first try, of under a millisecond; a middling message | the [`fast`] lane |
//! | a large message, which is still bounded | a second lane of that kind |
//! | a search that outlasts its first try | the [`slow`] lane, once it has a [seat](seats) |
//!
//! In each lane, callers take turns, and within a caller its calls do.

mod clock;
mod fast;
mod line;
mod seats;
#[cfg(test)]
mod simulation;
mod slow;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

use prometheus_client::metrics::gauge::Gauge;

pub(crate) use self::clock::WorkClock;
pub(crate) use self::fast::{Chunk, FIRST_TRY_POLLS, FastLane, Turn, try_for};
pub(crate) use self::seats::seats_for_long_searches;
pub(crate) use self::slow::SlowLane;
use crate::metrics::{Metrics, Seconds};
use crate::{caller::Caller, limits::Budget};

/// Whose work it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Owner {
    caller: Caller,
    call: u64,
}

/// What the lanes know of a call.
pub(crate) struct CallState {
    owner: Owner,
    has_queued: AtomicBool,
    is_withdrawn: AtomicBool,
    /// The processor time of the caller's work is added to this.
    pub(crate) cpu_seconds: Seconds,
}

impl CallState {
    pub(crate) fn new(caller: Caller, cpu_seconds: Seconds) -> Arc<Self> {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let owner = Owner { caller, call: CALLS.fetch_add(1, Relaxed) };
        Arc::new(Self { owner, has_queued: false.into(), is_withdrawn: false.into(), cpu_seconds })
    }

    fn is_withdrawn(&self) -> bool {
        self.is_withdrawn.load(SeqCst)
    }

    /// A lane asks this under its lock, before it queues any work.
    fn may_queue(&self) -> bool {
        self.has_queued.store(true, SeqCst);
        !self.is_withdrawn()
    }
}

/// Stops the threads when dropped.
pub(crate) struct Scheduler {
    pub(crate) fast: Arc<FastLane>,
    pub(crate) large_messages: Arc<FastLane>,
    pub(crate) slow: Arc<SlowLane>,
}

impl Scheduler {
    /// Each lane runs on at most `threads` cores.
    pub(crate) fn start(threads: usize, budget: Budget, metrics: &Metrics) -> io::Result<Self> {
        let scheduler = Self {
            fast: FastLane::new(metrics.queued_boards("fast")),
            large_messages: FastLane::new(Gauge::default()),
            slow: SlowLane::new(threads, budget.searches, metrics),
        };
        scheduler.fast.add_threads(threads, "fast lane")?;
        scheduler.large_messages.add_threads(budget.conversions, "large messages")?;
        scheduler.slow.add_first_thread()?;
        Ok(scheduler)
    }

    /// Drops a call's waiting work, stops its running searches, and takes no more.
    pub(crate) fn withdraw(&self, call: &CallState) {
        if !call.is_withdrawn.swap(true, SeqCst) && call.has_queued.load(SeqCst) {
            self.fast.withdraw(call.owner);
            self.large_messages.withdraw(call.owner);
            self.slow.withdraw(call.owner);
        }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.fast.close();
        self.large_messages.close();
        self.slow.close();
    }
}
