//! What is known of each replica, and which one gets the next work. There is no I/O here.

use std::net::SocketAddr;

use tokio::time::Instant;

use super::{Backoff, Connection};
use crate::Error;

/// A service registry answers with a different few of its addresses each time. So an address that a look-up
/// leaves out is kept for as long as its connection works, up to this many for one name.
const MAX_UNLISTED: usize = 8;

/// The index of a server in the user's list, and one of the addresses of its name. A Unix socket has no
/// address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ReplicaId(pub(super) usize, pub(super) Option<SocketAddr>);

#[derive(Default)]
pub(super) struct Replica {
    /// The latest look-up of its name gave this address.
    pub(super) is_listed: bool,
    pub(super) has_worked: bool,
    /// This is shared by all unary calls, and by one stream of each job.
    pub(super) connection: Option<Connection>,
    pub(super) is_dialling: bool,
    /// When and why the latest dial failed, if it did.
    pub(super) failure: Option<(Instant, Error)>,
    /// This spaces out the dials that fail, however many calls are waiting.
    pub(super) backoff: Backoff,
}

/// The replicas of all names. The one that was chosen longest ago is first.
#[derive(Default)]
pub(super) struct Replicas(pub(super) Vec<(ReplicaId, Replica)>);

impl Replicas {
    pub(super) fn get(&mut self, id: ReplicaId) -> Option<&mut Replica> {
        self.0.iter_mut().find(|(other, _)| *other == id).map(|(_, replica)| replica)
    }

    /// Takes in what a look-up of one server's name has found.
    pub(super) fn list(&mut self, server: usize, addresses: &[Option<SocketAddr>]) {
        for &address in addresses {
            if self.get(ReplicaId(server, address)).is_none() {
                self.0.push((ReplicaId(server, address), Replica::default()));
            }
        }
        let mut unlisted = 0;
        self.0.retain_mut(|(id, replica)| {
            if id.0 != server {
                return true;
            }
            replica.is_listed = addresses.contains(&id.1);
            let is_spare = !replica.is_listed && replica.connection.is_some();
            unlisted += usize::from(is_spare);
            replica.is_listed || is_spare && unlisted <= MAX_UNLISTED
        });
    }

    /// The replicas that have a working connection.
    pub(super) fn live(&self) -> impl Iterator<Item = &Connection> {
        self.0.iter().filter_map(|(_, replica)| replica.connection.as_ref())
    }

    /// Chooses among the live replicas. The chosen one moves to the end, so that those of equal rank are used
    /// round robin.
    pub(super) fn choose(&mut self, rank: impl Fn(ReplicaId) -> Option<usize>) -> Option<Connection> {
        let chosen = first_with_least(self.live().map(|connection| connection.replica), rank)?;
        let index = self.0.iter().position(|(id, _)| *id == chosen)?;
        self.0[index..].rotate_left(1);
        self.0.last()?.1.connection.clone()
    }
}

/// The first of the replicas with the least `rank`. One without a rank is never chosen.
fn first_with_least(
    replicas: impl Iterator<Item = ReplicaId>,
    rank: impl Fn(ReplicaId) -> Option<usize>,
) -> Option<ReplicaId> {
    replicas.filter_map(|id| Some((rank(id)?, id))).min_by_key(|&(rank, _)| rank).map(|(_, id)| id)
}

#[cfg(all(test, feature = "embedded"))]
mod tests {
    use super::*;
    use crate::channel::Dialer;

    fn address(port: u16) -> Option<SocketAddr> {
        Some(([127, 0, 0, 1], port).into())
    }

    async fn connected(ports: impl Iterator<Item = u16>) -> Replicas {
        let dialer = Dialer::embedded(curling_server::Server::new(Default::default()).unwrap());
        let mut replicas = Replicas::default();
        for id in ports.map(|port| ReplicaId(0, address(port))) {
            let connection = dialer.dial(id, false).await.ok();
            replicas.0.push((id, Replica { connection, ..Replica::default() }));
        }
        replicas
    }

    #[tokio::test]
    async fn the_live_replica_with_the_least_rank_is_chosen_and_equals_take_turns() {
        let mut replicas = connected(1..=4).await;
        replicas.0[1].1.connection = None;
        let mut choose = |ranks: [Option<usize>; 4]| {
            let port = |id: ReplicaId| usize::from(id.1.unwrap().port());
            replicas.choose(|id| ranks[port(id) - 1]).map(|connection| port(connection.replica))
        };
        assert_eq!([(); 4].map(|()| choose([Some(0); 4]).unwrap()), [1, 3, 4, 1]);
        assert_eq!(choose([Some(1), Some(0), Some(2), None]), Some(1));
        assert_eq!(choose([None, Some(0), None, None]), None);
    }

    #[tokio::test]
    async fn a_look_up_forgets_only_addresses_without_a_connection_and_those_beyond_the_bound() {
        let mut replicas = connected(1..=12).await;
        replicas.0[0].1.connection = None;
        replicas.list(1, &[address(50)]);
        replicas.list(0, &[address(12), address(13)]);
        let ports: Vec<_> = replicas.0.iter().map(|(id, _)| id.1.unwrap().port()).collect();
        assert_eq!(ports, [2, 3, 4, 5, 6, 7, 8, 9, 12, 50, 13]);
    }
}
