//! The far end of a connection.

mod reset;
mod socket;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{net::SocketAddr, time::Duration};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub(crate) use self::reset::{Resettable, this_stream};
pub(crate) use self::socket::SharedSocket;
use crate::limits::Permit;

const HANGUP_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Peer {
    /// There is none on a Unix socket, or in memory.
    pub(crate) address: Option<SocketAddr>,
    pub(crate) socket: SharedSocket,
    /// Whether it has made a request over HTTP/1.1.
    pub(crate) has_used_http1: AtomicBool,
    pub(crate) permit: Arc<Permit>,
    /// Cancelling this closes the connection.
    pub(crate) close: CancellationToken,
}

impl Peer {
    pub(crate) fn new(
        socket: SharedSocket,
        address: Option<SocketAddr>,
        close: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            address,
            socket,
            has_used_http1: false.into(),
            permit: Permit::for_connection(),
            close,
        })
    }

    /// Completes when an HTTP/2 peer has sent nothing for `interval`, after which it is pinged, and then
    /// nothing for `grace`.
    ///
    /// On a slow link, the answer to the ping may be queued behind
    /// megabytes of requests, so any byte shows that the peer is alive. Guarded by the test
    /// `a_peer_that_disconnects_or_falls_silent_loses_its_searches`.
    pub(crate) async fn wait_until_dead(&self, interval: Duration, grace: Duration) {
        loop {
            let mut next_read = std::pin::pin!(self.socket.next_read());
            let is_silent =
                timeout(interval, &mut next_read).await.is_err() && timeout(grace, next_read).await.is_err();
            if is_silent && !self.has_used_http1.load(Relaxed) {
                return;
            }
        }
    }

    /// Completes when the peer has closed an HTTP/1.1 connection.
    ///
    /// hyper stops reading once it has buffered a byte beyond the present request, such as a stray newline. It
    /// then misses the end of the connection, and the call's searches would go on. So we ask the system.
    /// Guarded by the test `a_call_ends_with_its_connection_whatever_was_sent_after_it`.
    pub(crate) async fn wait_for_hangup(&self) {
        loop {
            sleep(HANGUP_POLL_INTERVAL).await;
            if self.socket.has_hung_up() {
                return;
            }
        }
    }
}
