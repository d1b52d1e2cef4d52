//! Polls a future again at once if it has woken itself. The runtime would queue it instead, and wake another thread to
//! look for work, which is a large part of a small call's cost.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;

/// A small call takes a round to be answered, one to be written, and one for `h2` to close its stream.
const MAX_ROUNDS: usize = 3;

#[derive(Default)]
struct Signal {
    is_woken: AtomicBool,
    /// Empty during a poll.
    task: AtomicWaker,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, SeqCst);
        self.task.wake();
    }
}

/// Like `poll_fn`, but `poll` may run some rounds before other tasks get their turn.
pub(super) fn poll_in_rounds<T>(mut poll: impl FnMut(&mut Context) -> Poll<T>) -> impl Future<Output = T> {
    let signal = Arc::new(Signal::default());
    let waker = Waker::from(signal.clone());
    poll_fn(move |task| {
        for _ in 0..MAX_ROUNDS {
            signal.task.take();
            signal.is_woken.store(false, SeqCst);
            if let Poll::Ready(output) = poll(&mut Context::from_waker(&waker)) {
                return Poll::Ready(output);
            }
            signal.task.register(task.waker());
            if !signal.is_woken.load(SeqCst) {
                return Poll::Pending;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
}
