//! The one way to a server, for streams and unary calls alike. It picks a replica, dials it, and knows
//! when to retry.

mod connection;
mod dial;
mod directory;
mod greeting;
mod retry;
pub(crate) mod tls;
mod unary;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::connection::Connection;
pub(crate) use self::dial::{Dialer, QUICK_TIMEOUT};
pub(crate) use self::directory::{Directory, REFRESH_INTERVAL, Replica};
pub(crate) use self::retry::{Backoff, Breaks, Listener, Outage, Setback};
use crate::{Error, ErrorKind};

/// One connection to each replica, which all who use the channel share. When it fails, one dial replaces it.
pub(crate) struct Channel {
    pub(crate) directory: Arc<Directory>,
    slots: Mutex<HashMap<Replica, Slot>>,
    turn: AtomicUsize,
}

/// A failed dial comes with the time at which it failed.
type Dial = Shared<BoxFuture<'static, Result<Connection, (Error, Instant)>>>;

#[derive(Default)]
struct Slot {
    latest: Option<Dial>,
    /// This spaces out the dials that fail, however many calls are waiting.
    backoff: Backoff,
}

impl Channel {
    /// It dials when it is first used.
    pub(crate) fn new(directory: Arc<Directory>) -> Arc<Self> {
        Arc::new(Self { directory, slots: Mutex::default(), turn: AtomicUsize::new(0) })
    }

    /// Gives the open connection to one replica, or the outcome of one more dial.
    pub(crate) async fn connection_to(&self, replica: Replica) -> Result<Connection, Error> {
        self.dial(replica).await.map_err(|(error, _)| error)
    }

    /// Gives the open connections in turn, or else the first that opens. The other replicas are dialled
    /// meanwhile, so one that comes back gets work again. `avoid` is used only if there is no other.
    pub(crate) async fn connection(&self, avoid: Option<Replica>) -> Result<Connection, Error> {
        let replicas = self.directory.replicas();
        self.slots().retain(|replica, _| replicas.contains(replica));
        let wanted = replicas.iter().filter(|&&replica| replicas.len() == 1 || Some(replica) != avoid);
        let dials: Vec<_> = wanted.map(|&replica| self.dial(replica)).collect();
        let open: Vec<_> = dials.iter().filter_map(|dial| dial.peek()?.as_ref().ok()).collect();
        if !open.is_empty() {
            return Ok(open[self.turn.fetch_add(1, Relaxed) % open.len()].clone());
        }
        let mut dials: FuturesUnordered<_> = dials.into_iter().collect();
        let mut failures = Vec::new();
        while let Some(dialled) = dials.next().await {
            match dialled {
                Ok(connection) => return Ok(connection),
                Err((error, _)) => failures.push(error),
            }
        }
        Err(self.sum_up(failures))
    }

    /// A name often has addresses that nothing listens on, so an answer from another says more. In a list,
    /// each server counts, and it is worth a retry if any is.
    fn sum_up(&self, mut failures: Vec<Error>) -> Error {
        let is_list = self.directory.servers.len() > 1;
        failures.sort_by_key(|failure| (failure.is_retryable() != is_list, failure.to_string()));
        let mut causes: Vec<_> =
            failures.iter().take(if is_list { usize::MAX } else { 1 }).map(Error::to_string).collect();
        causes.dedup();
        failures.swap_remove(0).with_message(causes.join("; "))
    }

    /// Hears of a failed call. A new connection may lead to a better replica, so the next call gets
    /// one, unless the server is merely full.
    pub(crate) fn report(&self, failed: &Connection, error: &Error) {
        if error.kind() == ErrorKind::Unavailable && !error.is_overload() {
            let is_failed = |dial: &mut Dial| matches!(dial.peek(), Some(Ok(latest)) if latest.is(failed));
            self.slots().values_mut().for_each(|slot| drop(slot.latest.take_if(is_failed)));
        }
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<Replica, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the dial that is under way or has an open connection, and otherwise starts one.
    fn dial(&self, replica: Replica) -> Dial {
        let mut slots = self.slots();
        let slot = slots.entry(replica).or_default();
        let mut start = None;
        if let Some(latest) = &slot.latest {
            match latest.clone().now_or_never() {
                Some(Err((error, failed_at))) => start = Some(failed_at + slot.backoff.pause_after(&error)),
                Some(Ok(connection)) if connection.is_closed() => {}
                Some(Ok(_)) | None => return latest.clone(),
            }
        }
        if start.is_none() {
            slot.backoff = Backoff::default();
        }
        // As a task of its own, the dial goes on even if the call that started it is dropped.
        let directory = self.directory.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            if let Some(start) = start {
                sleep_until(start).await;
            }
            directory.dial(replica).await.map_err(|error| (error, Instant::now()))
        }));
        let lost = |_| Err((Error::new(ErrorKind::Unavailable, "the runtime has shut down"), Instant::now()));
        slot.latest.insert(task.map(move |joined| joined.unwrap_or_else(lost)).boxed().shared()).clone()
    }
}
