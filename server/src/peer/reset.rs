//! A way to reset one HTTP/2 stream whose caller does not read.
//!
//! A stream that waits runs as a task, and is reset when that is dropped. So the task can be told to end. Guarded by the
//! test `a_stream_that_is_never_read_gives_way_too_and_is_reset`.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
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

/// A stream that has not got a task yet. Most small calls never need one.
pub(crate) struct Resettable {
    stream: BoxFuture<'static, ()>,
    reset: CancellationToken,
}

impl Resettable {
    pub(crate) fn new(stream: impl Future<Output = ()> + Send + 'static) -> Self {
        let reset = CancellationToken::new();
        Self { stream: Box::pin(RESET.scope(reset.clone(), stream)), reset }
    }

    /// Runs the stream as far as it gets without waiting, and says whether it has ended.
    pub(crate) fn try_to_finish(&mut self) -> bool {
        // A panic must end only this stream, as it would in a task.
        AssertUnwindSafe(&mut self.stream).catch_unwind().now_or_never().is_some()
    }

    /// Runs the rest of it as a task.
    pub(crate) fn spawn(self) {
        tokio::spawn(async move {
            let time_is_up = async {
                self.reset.cancelled().await;
                tokio::time::sleep(STATUS_TIMEOUT).await;
            };
            tokio::select! {
                biased;
                () = self.stream => {}
                () = time_is_up => {}
            }
        });
    }
}
