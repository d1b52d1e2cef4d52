//! A way to reset one HTTP/2 stream whose caller does not read, which hyper does not offer.
//!
//! hyper runs each stream as a task, and resets the stream when that task is dropped. So we give it an executor
//! whose tasks can be told to end. Guarded by the test
//! `a_stream_that_is_never_read_gives_way_too_and_is_reset`.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// How long a stream that is to be reset may take to deliver its status.
const STATUS_TIMEOUT: Duration = Duration::from_millis(500);

tokio::task_local! {
    static RESET: CancellationToken;
}

/// Cancelling this token resets the stream whose task is running, unless it ends within a moment.
pub(crate) fn this_stream() -> CancellationToken {
    RESET.try_with(Clone::clone).unwrap_or_default()
}

#[derive(Clone)]
pub(crate) struct ResettableTasks;

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for ResettableTasks {
    fn execute(&self, stream: F) {
        let reset = CancellationToken::new();
        let stream = Box::pin(stream);
        tokio::spawn(RESET.scope(reset.clone(), async move {
            let time_is_up = async {
                reset.cancelled().await;
                tokio::time::sleep(STATUS_TIMEOUT).await;
            };
            tokio::select! {
                biased;
                () = stream => {}
                () = time_is_up => {}
            }
        }));
    }
}
