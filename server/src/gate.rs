//! Authenticates a call, and admits it if there is room.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use curling_proto::MAX_MESSAGE_BYTES;
use http::HeaderMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::quota::{Activity, Claim, Quota};
use crate::{Config, Token, method::Method, sync::lock};

/// The unary calls that search, and as many again that do not.
const MAX_UNARY_CALLS: usize = 512;

/// Health checks, reflection calls, and health watchers beyond each connection's first.
const MAX_OTHER_CALLS: usize = 128;

/// Messages up to this size are covered by a call's admission.
const SMALL_MESSAGE: usize = 256 << 10;

/// The largest messages of all open calls together, where they are not small.
const ALL_LARGE_MESSAGES: usize = 128 << 20;

/// The largest health or reflection request.
const TINY_MESSAGE: usize = 16 << 10;

/// The far end of a connection.
pub(crate) struct Peer {
    /// There is none on a Unix socket, or in memory.
    pub(crate) address: Option<SocketAddr>,
    pub(crate) activity: Arc<Activity>,
    /// Cancelling this closes the connection.
    pub(crate) close: CancellationToken,
    /// A gRPC channel keeps one health watcher open for as long as it lives.
    own_watcher: Arc<Semaphore>,
}

impl Peer {
    pub(crate) fn new(address: Option<SocketAddr>, close: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            address,
            activity: Activity::new(None),
            close,
            own_watcher: Arc::new(Semaphore::new(1)),
        })
    }
}

/// Each kind of call has its own quota, so that none can crowd out another.
pub(crate) struct Gate {
    token: Option<Token>,
    streams: Arc<Quota>,
    searching_calls: Arc<Quota>,
    quick_calls: Arc<Quota>,
    health_checks: Arc<Quota>,
    more_watchers: Arc<Quota>,
    reflection_calls: Arc<Quota>,
    large_messages: Arc<Quota>,
}

impl Gate {
    pub(crate) fn new(config: &Config) -> Self {
        let open = |count: usize, what| Quota::new(count, format!("{count} open {what}"));
        let large = format!("{} MiB for messages over {} KiB", ALL_LARGE_MESSAGES >> 20, SMALL_MESSAGE >> 10);
        Self {
            token: config.token.clone(),
            streams: open(config.max_streams.get(), "streams"),
            searching_calls: open(MAX_UNARY_CALLS, "unary calls that search"),
            quick_calls: open(MAX_UNARY_CALLS, "unary calls that search nothing"),
            health_checks: open(MAX_OTHER_CALLS, "health checks"),
            more_watchers: open(MAX_OTHER_CALLS, "health watchers beyond one a connection"),
            reflection_calls: open(MAX_OTHER_CALLS, "reflection calls"),
            large_messages: Quota::new(ALL_LARGE_MESSAGES, large),
        }
    }

    /// More calls than one connection can have admitted.
    pub(crate) fn most_calls(config: &Config) -> usize {
        config.max_streams.get().saturating_add(2 * MAX_UNARY_CALLS + 4 * MAX_OTHER_CALLS)
    }

    pub(crate) fn admit(
        &self,
        method: Method,
        headers: &HeaderMap,
        peer: &Peer,
    ) -> Result<Arc<Admission>, Status> {
        if !method.is_health() {
            if self.token.as_ref().is_some_and(|token| !token.is_presented_in(headers)) {
                return Err(Status::unauthenticated(
                    "this server needs a valid `authorization: Bearer TOKEN`",
                ));
            }
            // Only a caller with the token keeps its connection from counting as idle.
            drop(peer.activity.busy());
        }
        let quota = match method {
            Method::SolveBatches => &self.streams,
            Method::SolveBatch | Method::Solve | Method::Hint | Method::Generate => &self.searching_calls,
            Method::CheckRoute | Method::GetLimits | Method::Unknown => &self.quick_calls,
            Method::HealthCheck => &self.health_checks,
            Method::HealthWatch => &self.more_watchers,
            Method::Reflection | Method::ReflectionAlpha => &self.reflection_calls,
        };
        let (activity, evicted) = (Activity::new(Some(peer.activity.clone())), CancellationToken::new());
        let own = (method == Method::HealthWatch)
            .then(|| peer.own_watcher.clone().try_acquire_owned().ok())
            .flatten();
        Ok(Arc::new(Admission {
            _share: match own {
                Some(permit) => Share::OwnWatcher(permit),
                None => Share::Quota(quota.claim(1, &activity, &evicted).ok_or_else(|| at_limit(quota))?),
            },
            activity,
            evicted,
            largest_request: if method.is_solver() { MAX_MESSAGE_BYTES } else { TINY_MESSAGE },
            large_messages: self.large_messages.clone(),
            largest_message: Mutex::new((SMALL_MESSAGE, None)),
        }))
    }
}

/// A call's share of the limits, given back when dropped.
pub(crate) struct Admission {
    _share: Share,
    pub(crate) activity: Arc<Activity>,
    /// Cancelled if the call was idle and its share went to another.
    pub(crate) evicted: CancellationToken,
    pub(crate) largest_request: usize,
    large_messages: Arc<Quota>,
    /// The charge lasts as long as the call, because so may the buffer for that message.
    largest_message: Mutex<(usize, Option<Claim>)>,
}

#[expect(dead_code, reason = "it is only held")]
enum Share {
    Quota(Claim),
    OwnWatcher(OwnedSemaphorePermit),
}

impl Admission {
    /// Makes room for a request message of this length, unless it is too long.
    pub(crate) fn allow_request(&self, length: usize) -> Result<(), Status> {
        if length > self.largest_request {
            let most = self.largest_request;
            return Err(Status::out_of_range(format!(
                "this call takes at most {most} bytes a message, once decompressed"
            )));
        }
        self.charge(length)
    }

    /// Makes room for a message of this length.
    pub(crate) fn charge(&self, length: usize) -> Result<(), Status> {
        let (charged, claim) = &mut *lock(&self.largest_message);
        if length > *charged {
            *claim = None;
            let larger = self.large_messages.claim(length, &self.activity, &self.evicted);
            (*charged, *claim) = (length, Some(larger.ok_or_else(|| at_limit(&self.large_messages))?));
        }
        Ok(())
    }
}

fn at_limit(quota: &Quota) -> Status {
    Status::resource_exhausted(format!("the server is at its limit of {}; retry after a pause", quota.name))
}
