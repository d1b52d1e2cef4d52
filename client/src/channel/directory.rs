//! Which replicas there are. A name stands for all of its addresses, and those may change.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::{Connection, Dialer};
use crate::Error;

/// Dials that start together share a look-up that is this young. While nothing is dialled, names are
/// looked up again in the background, so that a new replica is noticed.
const SAME_MOMENT: Duration = Duration::from_millis(10);
pub(crate) const REFRESH_INTERVAL: Duration = Duration::from_secs(5);

/// The index of a server in the list, and one of its addresses. A Unix socket has none, nor has a name
/// that was not found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Replica(usize, Option<SocketAddr>);

pub(crate) struct Directory {
    pub(crate) servers: Vec<Dialer>,
    /// This is in the order of the list and of the addresses, and is never empty.
    replicas: Mutex<Arc<[Replica]>>,
    last_look_up: tokio::sync::Mutex<Option<Instant>>,
}

impl Directory {
    pub(crate) async fn new(servers: Vec<Dialer>) -> Arc<Self> {
        let replicas = Mutex::new((0..servers.len()).map(|server| Replica(server, None)).collect());
        let directory = Arc::new(Self { servers, replicas, last_look_up: Default::default() });
        directory.look_up(SAME_MOMENT).await;
        directory
    }

    /// The replicas as they were last found.
    pub(crate) fn replicas(self: &Arc<Self>) -> Arc<[Replica]> {
        if self
            .last_look_up
            .try_lock()
            .is_ok_and(|last| last.is_some_and(|last| last.elapsed() > REFRESH_INTERVAL))
        {
            let directory = self.clone();
            tokio::spawn(async move { directory.look_up(REFRESH_INTERVAL).await });
        }
        self.known()
    }

    /// The replica that is the home of a job's stream with this number.
    pub(crate) fn home(self: &Arc<Self>, stream: usize) -> Replica {
        let replicas = self.replicas();
        replicas[stream % replicas.len()]
    }

    pub(crate) fn known(&self) -> Arc<[Replica]> {
        self.replicas.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A name that is not found keeps the addresses that it had.
    async fn look_up(&self, max_age: Duration) {
        let mut last = self.last_look_up.lock().await;
        if last.is_none_or(|last| last.elapsed() > max_age) {
            let mut replicas = Vec::new();
            for (server, found) in
                join_all(self.servers.iter().map(Dialer::look_up)).await.into_iter().enumerate()
            {
                replicas.extend(self.known().iter().filter(|old| found.is_empty() && old.0 == server));
                replicas.extend(found.into_iter().map(|address| Replica(server, Some(address))));
            }
            *self.replicas.lock().unwrap_or_else(PoisonError::into_inner) = replicas.into();
            *last = Some(Instant::now());
        }
    }

    /// Opens a connection to `replica`, or to its name's first address if it is no longer among them.
    pub(super) async fn dial(&self, replica: Replica) -> Result<Connection, Error> {
        self.look_up(SAME_MOMENT).await;
        let known = self.known();
        let successor =
            known.iter().filter(|other| other.0 == replica.0).min_by_key(|&&other| other != replica);
        self.servers[replica.0].dial(successor.unwrap_or(&replica).1).await
    }
}
