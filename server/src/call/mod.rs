//! The one owner of a call, from its admission to its end. Every way in comes through here.
//!
//! ```text
//! arrived ──► serving ──► delivering ──► ended
//!    │           │            │            ▲
//!    │           └──► cut short ──► reset ─┤
//!    └──► refused ─────────────────────────┘
//! ```
//!
//! - **Arrived.** A request in no known protocol, or one that the gate turns down, is *refused*. It
//!   gets its status at once, and holds nothing.
//! - **Serving.** The call holds its [`Admission`], and its searches run. It is a task of its own,
//!   because nothing would poll the response of a caller that does not read.
//! - **Delivering.** The whole response is written. The call keeps its admission until the caller
//!   has taken it, so unread responses count against the limits.
//! - **Cut short.** The deadline passed, the call was evicted, or the server is closing. Its searches
//!   stop, and the caller has a moment to take the status. Otherwise its stream is *reset*.
//! - **Ended.** A caller that cancels or vanishes leads here from any state. The call gives back
//!   what it held, and leaves one log line and its metrics.

mod record;
mod reply;
mod reset;

use std::{sync::Arc, time::Duration};

use http::{Request, Response, Version};
use hyper::body::Incoming;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use tonic::{Status, body::Body};

pub(crate) use self::reset::ResettableTasks;
use self::{record::Record, reply::Reply};
use crate::gate::{Admission, Gate, Peer};
use crate::protocol::{Cors, Protocol};
use crate::service::{Context, Service};
use crate::shutdown::{Shutdown, shutting_down};
use crate::{Config, method::Method, metrics::Metrics, scheduler::Caller, scheduler::Scheduler};

/// How long a call that was cut short may take to accept its status.
const LINGER: Duration = Duration::from_millis(500);

/// What all calls share.
pub(crate) struct Calls {
    gate: Gate,
    cors: Cors,
    service: Service,
    scheduler: Arc<Scheduler>,
    metrics: Arc<Metrics>,
    shutdown: Shutdown,
    peer_timeout: Duration,
}

impl Calls {
    pub(crate) fn new(
        config: &Config,
        scheduler: Arc<Scheduler>,
        metrics: Arc<Metrics>,
        shutdown: Shutdown,
    ) -> Self {
        Self {
            gate: Gate::new(config),
            cors: Cors::new(&config.cors_origins),
            service: Service::new(config, metrics.clone(), shutdown.draining.clone()),
            scheduler,
            metrics,
            shutdown,
            peer_timeout: config.peer_timeout,
        }
    }

    pub(crate) async fn handle(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: Arc<Peer>,
    ) -> Response<Body> {
        let origin = self.cors.origin_of(&request);
        let response = match origin.preflight(&request) {
            Some(permission) => permission,
            None => self.open(request, &peer, origin.is_forbidden()).await,
        };
        origin.mark(response)
    }

    async fn open(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: &Peer,
        is_forbidden: bool,
    ) -> Response<Body> {
        let method = Method::of(request.uri().path());
        let record = Record::new(method, peer.address, self.metrics.clone());
        let refused = |record: Record, response: Response<Body>| {
            record.end(response.extensions().get().unwrap_or(&Status::unknown("")));
            response
        };
        let protocol = match Protocol::of(&request, method, is_forbidden) {
            Ok(protocol) => protocol,
            Err(refusal) => return refused(record, *refusal),
        };
        let admission = match self.gate.admit(method, request.headers(), peer) {
            Ok(admission) => admission,
            Err(refusal) => return refused(record, protocol.failure(refusal)),
        };
        let call = Call {
            method,
            protocol,
            admission,
            caller: self.scheduler.caller(),
            began: Instant::now(),
            timeout: protocol.timeout(request.headers()),
            reset: if request.version() == Version::HTTP_2 {
                reset::this_stream()
            } else {
                peer.close.clone()
            },
            _keeps_drain_waiting: method.is_solver().then(|| self.shutdown.solver_calls.token()),
            shared: self,
        };
        let (reply, response) = Reply::new();
        tokio::spawn(call.run(request, reply, record.admitted()));
        response
            .await
            .unwrap_or_else(|| protocol.failure(Status::internal("the call ended without a response")))
    }
}

struct Call {
    shared: Arc<Calls>,
    method: Method,
    protocol: Protocol,
    admission: Arc<Admission>,
    caller: Caller,
    began: Instant,
    timeout: Option<Duration>,
    reset: CancellationToken,
    _keeps_drain_waiting: Option<TaskTrackerToken>,
}

impl Call {
    async fn run(self, request: Request<Incoming>, reply: Reply, record: Record) {
        let ending = tokio::select! {
            biased;
            status = self.serve_and_deliver(request, &reply) => Ok(status),
            () = reply.is_dropped() => Ok(None),
            reason = self.cut_short() => Err(reason),
        };
        self.caller.withdraw();
        match ending {
            Ok(status) => record.end(&status.unwrap_or_else(|| self.why_gone())),
            Err(reason) => {
                record.end(&reason);
                if timeout(LINGER, reply.fail(self.protocol, reason)).await.is_err() {
                    self.reset.cancel();
                }
            }
        }
    }

    /// Gives the status that the caller got, unless it left first.
    async fn serve_and_deliver(&self, request: Request<Incoming>, reply: &Reply) -> Option<Status> {
        let context = Context { caller: self.caller.clone(), activity: self.admission.activity.clone() };
        let service = |request| self.shared.service.call(self.method, request, context);
        let response = self.protocol.serve(request, &self.admission, self.shared.peer_timeout, service).await;
        reply.deliver(response).await
    }

    async fn cut_short(&self) -> Status {
        tokio::select! {
            () = sleep_until(self.began + self.timeout.unwrap_or_default()), if self.timeout.is_some() => late(),
            () = self.admission.evicted.cancelled() => Status::resource_exhausted(
                "the server is full, and ended this call because it was idle; retry after a pause",
            ),
            () = self.shared.shutdown.closing.cancelled() => shutting_down(),
        }
    }

    /// A caller's own clock starts first, and it rounds the timeout up as it sends it. So when its
    /// deadline passes, it cancels a little before the server would have ended the call.
    fn why_gone(&self) -> Status {
        let margin = |timeout: Duration| (timeout / 4).min(timeout / 50 + Duration::from_millis(50));
        match self.timeout {
            Some(timeout) if self.began.elapsed() + margin(timeout) >= timeout => late(),
            _ => Status::cancelled("the caller cancelled, or its connection closed"),
        }
    }
}

/// For a call whose runtime shuts down under it.
impl Drop for Call {
    fn drop(&mut self) {
        self.caller.withdraw();
    }
}

fn late() -> Status {
    Status::deadline_exceeded("the call's deadline passed")
}
