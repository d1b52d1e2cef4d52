//! The timer that decides when hyper gives up on an HTTP/1.1 request.

use std::pin::Pin;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::rt::{Sleep, Timer};
use tokio::time::{sleep, sleep_until};

use crate::peer::Peer;

/// Starts hyper's timeout for the headers of an HTTP/1.1 request only with the request's first byte.
///
/// hyper starts it as soon as the previous response is sent, and so would close connections that are idle in a
/// caller's pool. A connection's first request is still timed from the start. Guarded by the test
/// `an_idle_connection_stays_but_a_slow_request_on_it_does_not`.
pub(super) struct HeadTimer {
    pub(super) peer: Arc<Peer>,
    pub(super) first_deadline: tokio::time::Instant,
}

impl Timer for HeadTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        if !self.peer.has_used_http1.load(Relaxed) {
            return BoxedSleep::of(sleep_until(self.first_deadline));
        }
        let first_byte = self.peer.socket.next_read();
        BoxedSleep::of(async move {
            first_byte.await;
            sleep(duration).await;
        })
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        self.sleep(deadline - self.now())
    }
}

struct BoxedSleep(Pin<Box<dyn Future<Output = ()> + Send + Sync>>);

impl BoxedSleep {
    fn of(future: impl Future<Output = ()> + Send + Sync + 'static) -> Pin<Box<dyn Sleep>> {
        Box::pin(Self(Box::pin(future)))
    }
}

impl Future for BoxedSleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        self.0.as_mut().poll(context)
    }
}

impl Sleep for BoxedSleep {}
