//! The timers that hyper runs on, which decide when it pings and when it gives up on a request.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::rt::{Sleep, Timer};
use tokio::time::sleep;

use crate::peer::Peer;

/// hyper pings only a peer that has sent nothing for a while, but a proxy takes a server that sends
/// nothing for frozen. On this clock no time seems to pass between reads, so hyper pings regularly.
pub(super) struct PingTimer(pub(super) Instant);

impl Timer for PingTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        BoxedSleep::of(sleep(duration))
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        self.sleep(deadline - self.0)
    }

    fn now(&self) -> Instant {
        self.0
    }
}

/// hyper's timeout for the head of an HTTP/1.1 request would also run while the connection is idle
/// in a pool. This one starts with the request's first byte, except for a connection's first request.
pub(super) struct HeadTimer(pub(super) Arc<Peer>);

impl Timer for HeadTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        if self.0.version.get().is_none() {
            return BoxedSleep::of(sleep(duration));
        }
        let first_byte = self.0.socket.next_read();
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
