//! The far end of a connection.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::socket::SharedSocket;
use crate::caller::Caller;
use crate::limits::{Activity, Holder, Quota};

const HANGUP_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Peer {
    /// There is none on a Unix socket, or in memory.
    pub(crate) address: Option<SocketAddr>,
    pub(super) socket: SharedSocket,
    pub(crate) holder: Holder,
    /// Cancelling this closes the connection.
    pub(crate) close: CancellationToken,
    /// A gRPC channel keeps one health watcher open for as long as it lives, so each has room for one.
    pub(crate) watcher: Arc<Quota>,
}

impl Peer {
    pub(super) fn new(
        socket: SharedSocket,
        address: Option<SocketAddr>,
        close: CancellationToken,
    ) -> Arc<Self> {
        let holder = Holder {
            caller: Caller::new_connection(),
            activity: Activity::new(None),
            evicted: CancellationToken::new(),
        };
        Arc::new(Self { address, socket, holder, close, watcher: Quota::unlimited() })
    }

    /// Over HTTP/1.1, hyper does not notice the end of a connection while it holds a byte beyond the
    /// present request. The system knows of it all the same.
    pub(crate) async fn wait_for_hangup(&self) {
        loop {
            tokio::time::sleep(HANGUP_POLL_INTERVAL).await;
            if self.socket.has_hung_up() {
                return;
            }
        }
    }
}
