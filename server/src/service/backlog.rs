//! The memory that a call's unanswered batches hold right now.
//!
//! A batch shrinks as it is solved: its boards go, and only the solutions and the hard boards stay.
//! So a stream can read far past a hard board, and find work for the other cores.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct Backlog {
    bytes: AtomicUsize,
    shrank: Notify,
}

impl Backlog {
    /// Counts `bytes` until the guard is dropped.
    pub(super) fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.bytes.fetch_add(bytes, Relaxed);
        Reservation { backlog: self.clone(), bytes }
    }

    pub(super) async fn wait_until_below(&self, bytes: usize) {
        while self.bytes.load(Relaxed) >= bytes {
            self.shrank.notified().await;
        }
    }
}

pub(super) struct Reservation {
    backlog: Arc<Backlog>,
    bytes: usize,
}

impl Reservation {
    pub(super) fn grown_by(self, bytes: usize) -> Self {
        self.backlog.reserve(self.bytes + bytes)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.backlog.bytes.fetch_sub(self.bytes, Relaxed);
        self.backlog.shrank.notify_one();
    }
}
