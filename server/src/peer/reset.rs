//! A way to reset one HTTP/2 stream whose caller does not read.
//!
//! A stream that waits runs as a task, and is reset when that is dropped. So the task can be told to end. Guarded by the
//! test `a_stream_that_is_never_read_gives_way_too_and_is_reset`.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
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

/// Runs a stream as far as it gets without waiting, and the rest of it as a task. Most small calls need no task then.
pub(crate) fn start_resettable(stream: impl Future<Output = ()> + Send + 'static) {
    let reset = CancellationToken::new();
    let mut stream = Box::pin(RESET.scope(reset.clone(), stream));
    // A panic must end only this stream, as it would in a task.
    if AssertUnwindSafe(&mut stream).catch_unwind().now_or_never().is_some() {
        return;
    }
    tokio::spawn(async move {
        let time_is_up = async {
            reset.cancelled().await;
            tokio::time::sleep(STATUS_TIMEOUT).await;
        };
        tokio::select! {
            biased;
            () = stream => {}
            () = time_is_up => {}
        }
    });
}
