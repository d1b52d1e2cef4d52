//! Shares the cores among calls. It sees work, calls and budgets, and nothing of the wire.
//!
//! Every board first gets a small budget in the [`fast`] lane, where calls take short turns. The
//! few that outlast it start again in the [`slow`] lane, whose searches take turns with each other.
//! Each lane has its own threads, so a hard board never stands in the way of an ordinary one.

mod fast;
mod owner;
mod rotation;
mod seats;
mod slow;

use std::{io, num::NonZeroUsize, sync::Arc, time::Duration};

use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::oneshot;

pub(crate) use self::fast::{Chunk, Turn};
use self::{fast::FastLane, owner::Owner, slow::SlowLane};

/// Stops the threads when dropped.
pub(crate) struct Scheduler {
    fast: Arc<FastLane>,
    slow: Arc<SlowLane>,
}

impl Scheduler {
    /// Each lane runs on at most `threads` cores, and shows its waiting boards on a gauge.
    pub(crate) fn start(threads: NonZeroUsize, [fast, slow]: [Gauge; 2]) -> io::Result<Arc<Self>> {
        let scheduler = Self { fast: FastLane::new(fast), slow: SlowLane::new(threads.get(), slow) };
        (0..threads.get()).try_for_each(|_| scheduler.fast.add_thread())?;
        scheduler.slow.add_first_thread()?;
        Ok(Arc::new(scheduler))
    }

    pub(crate) fn queue(self: &Arc<Self>) -> CallQueue {
        CallQueue { scheduler: self.clone(), owner: Arc::default() }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.fast.close();
        self.slow.close();
    }
}

/// One party that takes turns with the others, however much work it has. Clones are the same party.
#[derive(Clone)]
pub(crate) struct CallQueue {
    scheduler: Arc<Scheduler>,
    owner: Arc<Owner>,
}

impl CallQueue {
    /// Queues work in the fast lane.
    pub(crate) fn push(&self, chunks: Vec<Chunk>) {
        self.scheduler.fast.push(&self.owner, chunks);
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
        self.scheduler.slow.push(&self.owner, time_limit, search)
    }

    /// Drops the waiting work, stops the running searches, and takes no more.
    pub(crate) fn withdraw(&self) {
        self.owner.withdraw();
        self.scheduler.fast.withdraw(&self.owner);
        self.scheduler.slow.withdraw(&self.owner);
    }
}
