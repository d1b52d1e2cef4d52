//! The two phases of a shutdown, as every part of the server sees them.

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::Status;

#[derive(Clone, Default)]
pub(crate) struct Shutdown {
    /// Health says `NOT_SERVING`, connections send GOAWAY, and streams read no more batches.
    pub(crate) draining: CancellationToken,
    /// The calls that the drain waits for.
    pub(crate) solver_calls: TaskTracker,
    /// Every call and connection must end now.
    pub(crate) closing: CancellationToken,
}

pub(crate) fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down; resend what has no answer")
}
