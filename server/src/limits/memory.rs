//! The memory that one call holds, as a claim on the server's budget.
//!
//! A batch shrinks as it is solved: its boards go, and only the solutions and the hard boards stay.
//! So a stream can read far past a hard board, and find work for the other cores.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::quota::Claim;
use super::{Holder, Quota};
use crate::sync::lock;

pub(crate) struct CallMemory {
    claim: Claim,
    fixed: usize,
    usage: Mutex<Usage>,
    shrank: Notify,
    evicted: CancellationToken,
}

/// The larger of these counts, since a batch lives in the buffer that it came in.
#[derive(Default)]
struct Usage {
    /// The largest message so far. Its buffer may last as long as the call.
    buffer: usize,
    /// What the unanswered batches hold.
    backlog: usize,
}

impl CallMemory {
    pub(super) fn new(quota: &Arc<Quota>, fixed: usize, holder: &Holder) -> Result<Arc<Self>, Status> {
        let claim = quota.claim(fixed, holder)?;
        Ok(Arc::new(Self {
            claim,
            fixed,
            usage: Mutex::default(),
            shrank: Notify::new(),
            evicted: holder.evicted.clone(),
        }))
    }

    /// Makes room for a message of this length.
    pub(crate) fn allow_message(&self, length: usize) -> Result<(), Status> {
        let mut usage = lock(&self.usage);
        if length > usage.buffer {
            self.claim.resize(self.fixed + length.max(usage.backlog))?;
            usage.buffer = length;
        }
        Ok(())
    }

    /// Adds `bytes` to the backlog until the guard is dropped. If there is no room, the call is evicted.
    pub(crate) fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.change_backlog(|backlog| backlog + bytes);
        Reservation { memory: self.clone(), bytes }
    }

    /// Waits until the backlog is below `bytes`. Reading ahead is a luxury, so while the server is
    /// short of memory, this waits until the backlog is gone.
    pub(crate) async fn wait_until_below(&self, bytes: usize) {
        let is_below = |backlog| backlog == 0 || backlog < bytes && !self.claim.quota().is_over_half_full();
        while !is_below(self.backlog()) {
            self.shrank.notified().await;
        }
    }

    fn backlog(&self) -> usize {
        lock(&self.usage).backlog
    }

    fn change_backlog(&self, change: impl FnOnce(usize) -> usize) {
        let mut usage = lock(&self.usage);
        usage.backlog = change(usage.backlog);
        if self.claim.resize(self.fixed + usage.buffer.max(usage.backlog)).is_err() {
            self.evicted.cancel();
        }
    }
}

pub(crate) struct Reservation {
    memory: Arc<CallMemory>,
    bytes: usize,
}

impl Reservation {
    /// Moves up to `bytes` into a reservation of their own.
    pub(crate) fn split_off(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { memory: self.memory.clone(), bytes }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.change_backlog(|backlog| backlog - self.bytes);
        self.memory.shrank.notify_one();
    }
}
