//! The far end of a connection.

mod reset;
mod socket;

use std::sync::{Arc, OnceLock};
use std::{net::SocketAddr, time::Duration};

use http::Version;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub(crate) use self::reset::{ResettableTasks, this_stream};
pub(crate) use self::socket::SharedSocket;
use crate::limits::Permit;

const HANGUP_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Peer {
    /// There is none on a Unix socket, or in memory.
    pub(crate) address: Option<SocketAddr>,
    pub(crate) socket: SharedSocket,
    /// The version of its first request.
    pub(crate) version: OnceLock<Version>,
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
        Arc::new(Self { address, socket, version: OnceLock::new(), permit: Permit::for_connection(), close })
    }

    /// An HTTP/2 peer is pinged after `interval`, and is dead if it then sends nothing for `grace`. Any
    /// byte counts, since on a slow link its answer may be far back in the queue.
    pub(crate) async fn wait_until_dead(&self, interval: Duration, grace: Duration) {
        loop {
            let mut next_read = std::pin::pin!(self.socket.next_read());
            let is_silent =
                timeout(interval, &mut next_read).await.is_err() && timeout(grace, next_read).await.is_err();
            if is_silent && self.version.get().is_none_or(|&version| version == Version::HTTP_2) {
                return;
            }
        }
    }

    /// Over HTTP/1.1, hyper does not notice the end of a connection while it holds a byte beyond the
    /// present request. The system knows of it all the same.
    pub(crate) async fn wait_for_hangup(&self) {
        loop {
            sleep(HANGUP_POLL_INTERVAL).await;
            if self.socket.has_hung_up() {
                return;
            }
        }
    }
}
