//! The far end of a connection.

use std::{net::SocketAddr, sync::Arc};

use tokio_util::sync::CancellationToken;

use crate::quota::{Activity, Quota};

pub(crate) struct Peer {
    /// There is none on a Unix socket, or in memory.
    pub(crate) address: Option<SocketAddr>,
    pub(crate) activity: Arc<Activity>,
    /// Cancelling this closes the connection.
    pub(crate) close: CancellationToken,
    /// A gRPC channel keeps one health watcher open for as long as it lives, so each has room for one.
    pub(crate) watcher: Arc<Quota>,
}

impl Peer {
    pub(super) fn new(address: Option<SocketAddr>, close: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            address,
            activity: Activity::new(None),
            close,
            watcher: Quota::new(usize::MAX, String::new()),
        })
    }
}
