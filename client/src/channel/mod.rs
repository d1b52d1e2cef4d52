//! The client's connections, for streams and unary calls alike.
//!
//! A *server* is one entry of the list that the user gave, and each address of its name is a *replica*. The
//! channel looks the names up, keeps a connection to each replica, and picks one for each call. Every look-up
//! and every dial is a task of its own, so a slow name or replica holds up no other.
//!
//! We do not use tonic's `Channel`, for three reasons. It cannot say which replica took a call, so we could
//! neither name a failing one nor avoid it. It counts a frozen server as connected, because the port still
//! accepts connections. And it hides the HTTP status of a proxy's error.

mod connection;
mod dial;
mod greeting;
mod replicas;
mod retry;
pub(crate) mod tls;
mod unary;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

pub(crate) use self::connection::Connection;
pub(crate) use self::dial::{Dialer, QUICK_TIMEOUT};
pub(crate) use self::replicas::ReplicaId;
use self::replicas::Replicas;
pub(crate) use self::retry::{Backoff, Breaks, Outage, Reaction, RetryListener, Stage, react};
use crate::{Error, ErrorKind};

/// While there is work, a name is looked up this often, so that a new replica is noticed.
const LOOK_UP_INTERVAL: Duration = Duration::from_secs(5);

/// The replicas that would not accept the token for one job or call, each with its error.
pub(crate) type Refusals = Vec<(ReplicaId, Error)>;

pub(crate) struct Channel {
    pub(crate) servers: Vec<Arc<Dialer>>,
    state: Mutex<State>,
    /// This is signalled whenever a look-up or a dial ends.
    pub(crate) changed: watch::Sender<()>,
}

struct State {
    /// One for each server.
    look_ups: Vec<LookUp>,
    replicas: Replicas,
}

#[derive(Clone)]
enum LookUp {
    NotYet,
    UnderWay,
    Ended(Instant, Option<Error>),
}

impl Channel {
    pub(crate) fn new(servers: Vec<Dialer>) -> Arc<Self> {
        let state = State { look_ups: vec![LookUp::NotYet; servers.len()], replicas: Replicas::default() };
        let servers = servers.into_iter().map(Arc::new).collect();
        Arc::new(Self { servers, state: Mutex::new(state), changed: watch::Sender::new(()) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of replicas, live or not. A name that has not been found counts as one.
    pub(crate) fn replica_count(&self) -> usize {
        self.state().replicas.0.len().max(self.servers.len())
    }

    /// Whether another replica may come up soon, because a name's first look-up or a replica's first dial is
    /// under way.
    pub(crate) fn is_starting(&self) -> bool {
        let state = self.state();
        let has_replicas = |server| state.replicas.0.iter().any(|(id, _)| id.0 == server);
        let mut look_ups = state.look_ups.iter().enumerate();
        look_ups.any(|(server, look_up)| matches!(look_up, LookUp::UnderWay) && !has_replicas(server))
            || state.replicas.0.iter().any(|(_, replica)| !replica.has_worked && replica.failure.is_none())
    }

    /// The replicas that have a working connection. This also starts the dials and look-ups that are due, so a
    /// replica that comes back gets work again.
    pub(crate) fn live(self: &Arc<Self>) -> Vec<ReplicaId> {
        let mut state = self.state();
        self.start_dials(&mut state);
        self.start_look_ups(&mut state, LOOK_UP_INTERVAL);
        state.replicas.live().map(|connection| connection.replica).collect()
    }

    /// The live replica with the least `rank`, round robin among equals. One whose rank is `None` is never
    /// chosen.
    pub(crate) fn choose(&self, rank: impl Fn(ReplicaId) -> Option<usize>) -> Option<Connection> {
        self.state().replicas.choose(rank)
    }

    /// Gives the next live replica that has not refused the token. If there is none, it waits for the first
    /// that comes up, and fails once each has been dialled again in vain.
    pub(crate) async fn connection(self: &Arc<Self>, refusals: &Refusals) -> Result<Connection, Error> {
        let began = Instant::now();
        let mut changed = self.changed.subscribe();
        if self.live().is_empty() {
            self.start_look_ups(&mut self.state(), Duration::ZERO);
        }
        loop {
            if let Some(connection) =
                self.choose(|id| refusals.iter().all(|(other, _)| *other != id).then_some(0))
            {
                return Ok(connection);
            }
            if let Some(error) = self.state().failure_since(began, refusals) {
                return Err(error);
            }
            self.start_dials(&mut self.state());
            // It cannot fail, since the sender is ours.
            let _ = changed.changed().await;
        }
    }

    /// Opens one more connection to a replica. If that address is a load balancer, the new connection may reach
    /// another server behind it.
    pub(crate) async fn dial_again(&self, id: ReplicaId) -> Result<Connection, Error> {
        self.servers[id.0].dial(id, self.replica_count() > self.servers.len()).await
    }

    /// Notes a failed call, and adds its server's name to the error if there are several servers.
    ///
    /// If the server was unavailable, the connection is dropped, because behind a load balancer a new one may
    /// reach a server that works. The connection to a server that is merely full is kept.
    pub(crate) fn report(&self, failed: &Connection, error: Error) -> Error {
        if error.kind() == ErrorKind::Unavailable
            && !error.is_overload()
            && let Some(replica) = self.state().replicas.get(failed.replica)
            && replica.connection.as_ref().is_some_and(|connection| connection.is(failed))
        {
            replica.connection = None;
        }
        let message = error.to_string();
        let is_clear = self.replica_count() == 1 || message.contains(&*failed.name);
        if is_clear { error } else { error.with_message(format!("{}: {message}", failed.name)) }
    }

    /// Notes that a caller gave up on a call, as after a timeout. The replica may be frozen. So if there are
    /// others, it gets no more work until it has answered a health check.
    fn suspect(self: &Arc<Self>, silent: &Connection) {
        if self.replica_count() > 1
            && let Some(replica) = self.state().replicas.get(silent.replica)
            && let Some(connection) = replica.connection.take_if(|connection| connection.is(silent))
        {
            replica.is_dialling = true;
            let runtime = connection.runtime.clone();
            runtime.spawn(self.settle(silent.replica, connection.check()));
        }
    }

    fn start_look_ups(self: &Arc<Self>, state: &mut State, max_age: Duration) {
        for (server, look_up) in state.look_ups.iter_mut().enumerate() {
            match look_up {
                LookUp::UnderWay => continue,
                LookUp::Ended(time, _) if time.elapsed() < max_age => continue,
                LookUp::NotYet | LookUp::Ended(..) => *look_up = LookUp::UnderWay,
            }
            let channel = Arc::downgrade(self);
            let dialer = self.servers[server].clone();
            tokio::spawn(async move {
                let found = dialer.look_up().await;
                let Some(channel) = channel.upgrade() else { return };
                let mut state = channel.state();
                // A name that is not found keeps the addresses that it had.
                if let Ok(addresses) = &found {
                    state.replicas.list(server, addresses);
                }
                state.look_ups[server] = LookUp::Ended(Instant::now(), found.err());
                channel.changed.send_replace(());
            });
        }
    }

    fn start_dials(self: &Arc<Self>, state: &mut State) {
        let has_several_addresses = state.replicas.0.len() > self.servers.len();
        state.replicas.0.retain_mut(|&mut (id, ref mut replica)| {
            if replica.is_dialling
                || replica.connection.as_ref().is_some_and(|connection| !connection.is_closed())
            {
                return true;
            }
            if replica.is_listed {
                replica.connection = None;
                replica.is_dialling = true;
                let start =
                    replica.failure.as_ref().map(|(time, error)| *time + replica.backoff.pause_after(error));
                let dialer = self.servers[id.0].clone();
                tokio::spawn(self.settle(id, async move {
                    if let Some(start) = start {
                        sleep_until(start).await;
                    }
                    dialer.dial(id, has_several_addresses).await
                }));
            }
            replica.is_listed
        });
    }

    /// Makes the task that waits for a dial and stores its outcome. The task holds the channel only weakly, so
    /// dropping the client still closes its connections.
    fn settle<F>(self: &Arc<Self>, id: ReplicaId, dial: F) -> impl Future<Output = ()> + use<F>
    where
        F: Future<Output = Result<Connection, Error>>,
    {
        let channel = Arc::downgrade(self);
        async move {
            let dialled = dial.await;
            let Some(channel) = channel.upgrade() else { return };
            if let Some(replica) = channel.state().replicas.get(id) {
                replica.is_dialling = false;
                replica.failure = dialled.as_ref().err().map(|error| (Instant::now(), error.clone()));
                if let Ok(connection) = dialled {
                    replica.connection = Some(connection);
                    replica.has_worked = true;
                    replica.backoff = Backoff::default();
                }
            }
            channel.changed.send_replace(());
        }
    }
}

impl State {
    /// The error to give if every replica has failed since `began`, or has refused the token.
    fn failure_since(&self, began: Instant, refusals: &Refusals) -> Option<Error> {
        let mut failures = Vec::new();
        for (server, look_up) in self.look_ups.iter().enumerate() {
            let LookUp::Ended(_, not_found) = look_up else { return None };
            let mut of_name = Vec::new();
            for (id, replica) in self.replicas.0.iter().filter(|(id, _)| id.0 == server) {
                let refusal = refusals.iter().find(|(other, _)| other == id).map(|(_, error)| error);
                let failure =
                    replica.failure.as_ref().filter(|(time, _)| *time >= began).map(|(_, error)| error);
                let error = refusal.or(failure)?;
                of_name.push((replica.has_worked || !error.is_retryable(), error));
            }
            // `localhost` often resolves to an address that nothing listens on. So prefer errors from servers that
            // have answered, such as a bad certificate, to "connection refused".
            let has_answered = of_name.iter().any(|&(has_answered, _)| has_answered);
            let telling =
                of_name.iter().filter(|(answered, _)| *answered == has_answered).map(|&(_, error)| error);
            failures.extend(telling.chain(not_found.as_ref().filter(|_| of_name.is_empty())));
        }
        // The combined error takes its kind from the first. A retryable one goes first, since one replica that
        // comes back is enough.
        failures.sort_by_key(|failure| (!failure.is_retryable(), failure.to_string()));
        let causes: Vec<_> = failures.iter().map(|failure| failure.to_string()).collect();
        Some((*failures.first()?).clone().with_message(causes.join("; ")))
    }
}
