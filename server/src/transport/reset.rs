//! A way to reset one HTTP/2 stream whose caller does not read, which hyper does not offer.
//!
//! hyper runs each stream as a task, and resets the stream when that task is dropped.

use tokio_util::sync::CancellationToken;

tokio::task_local! {
    static RESET: CancellationToken;
}

/// Cancelling this token resets the stream whose task is running.
pub(crate) fn this_stream() -> CancellationToken {
    RESET.try_with(Clone::clone).unwrap_or_default()
}

#[derive(Clone)]
pub(super) struct ResettableTasks;

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for ResettableTasks {
    fn execute(&self, stream: F) {
        let reset = CancellationToken::new();
        tokio::spawn(RESET.scope(reset.clone(), reset.run_until_cancelled_owned(stream)));
    }
}
