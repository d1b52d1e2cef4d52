//! The one owner of a call, from its admission to its end. Every way in comes through here.
//!
//! ```text
//! arrived ──► serving ──► delivering ──► ended
//!    │           │            │            ▲
//!    │           └──► cut short ──► reset ─┤
//!    └──► refused ─────────────────────────┘
//! ```
//!
//! - **Arrived.** A request in no known protocol, or one that is not admitted, is *refused*. It
//!   gets its status at once, and holds nothing.
//! - **Serving.** The call holds its [`Allowance`], and its searches run. It is a task of its own,
//!   because nothing would poll the response of a caller that does not read.
//! - **Delivering.** The whole response is written. The call keeps its allowance until the caller
//!   has taken it, so unread responses count against the limits.
//! - **Cut short.** The deadline passed, the call was evicted, its token was removed, or the server is
//!   closing. Its searches stop, and the caller has a moment to take the status. Otherwise its stream
//!   is *reset*.
//! - **Ended.** A caller that cancels or vanishes leads here from any state. The call gives back
//!   what it held, and leaves one log line and its metrics.

mod log;
mod reply;

use std::{sync::Arc, time::Duration};

use curling_proto::Rpc;
use futures_util::future::OptionFuture;
use http::{Request, Response, Version};
use tokio::time::{sleep_until, timeout};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use tonic::{Status, body::Body};
use tower::ServiceExt;

pub(super) use self::log::{CallInfo, REQUEST_ID, header_text};
use self::reply::Reply;
use super::{Middleware, Next, extension, protocol::Protocol, translate::connect::Encoding};
use crate::scheduler::{CallQueue, Scheduler};
use crate::{
    Shared, context::Context, limits::Allowance, method::Method, shutdown::shutting_down, transport,
};

/// How long a call that was cut short may take to accept its status.
const STATUS_TIMEOUT: Duration = Duration::from_millis(500);

/// Starts a call's task, and adds its [`Context`] to its request.
pub(super) struct Own {
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) shared: Arc<Shared>,
}

impl Middleware for Own {
    async fn handle(
        self: Arc<Self>,
        mut request: Request<Body>,
        next: Next,
    ) -> Result<Response<Body>, Status> {
        let info: Arc<CallInfo> = extension(request.extensions())?;
        let protocol: Protocol = extension(request.extensions())?;
        let is_http2 = request.version() == Version::HTTP_2;
        let call = Call {
            protocol,
            allowance: extension(request.extensions())?,
            queue: self.scheduler.queue(info.caller(), self.shared.metrics.cpu_seconds(info.caller_name())),
            timeout: protocol.timeout(request.headers())?,
            reset: if is_http2 { transport::this_stream() } else { info.peer.close.clone() },
            _keeps_drain_waiting: info.method.is_solver().then(|| self.shared.shutdown.solver_calls.token()),
            info,
            shared: self.shared.clone(),
        };
        request.extensions_mut().insert(Context {
            queue: call.queue.clone(),
            activity: call.allowance.holder.activity.clone(),
            memory: call.allowance.memory.clone(),
            is_json: protocol == Protocol::Connect(Encoding::Json),
        });
        let (reply, response) = Reply::new();
        tokio::spawn(call.run(request, next, reply));
        response.await.ok_or_else(|| Status::internal("the call ended without a response"))
    }
}

struct Call {
    shared: Arc<Shared>,
    info: Arc<CallInfo>,
    protocol: Protocol,
    allowance: Arc<Allowance>,
    queue: CallQueue,
    timeout: Option<Duration>,
    reset: CancellationToken,
    _keeps_drain_waiting: Option<TaskTrackerToken>,
}

impl Call {
    async fn run(self, request: Request<Body>, next: Next, reply: Reply) {
        let metrics = &self.shared.metrics;
        let is_http2 = request.version() == Version::HTTP_2;
        let streams = i64::from(self.info.method == Method::Solver(Rpc::SolveBatches));
        metrics.open_streams.inc_by(streams);
        metrics.open_calls.inc();
        let serve = async {
            let response = next.oneshot(request).await;
            reply.deliver(response.unwrap_or_else(|status| self.protocol.failure(status))).await
        };
        let (status, is_cut_short) = tokio::select! {
            biased;
            delivered = serve => (delivered.unwrap_or_else(|| self.why_gone()), false),
            () = reply.wait_until_dropped() => (self.why_gone(), false),
            () = self.info.peer.wait_for_hangup(), if !is_http2 => (self.why_gone(), true),
            reason = self.wait_until_cut_short() => (reason, true),
        };
        self.queue.withdraw();
        self.info.log_end(&status, metrics);
        metrics.open_streams.dec_by(streams);
        metrics.open_calls.dec();
        if is_cut_short && timeout(STATUS_TIMEOUT, reply.fail(self.protocol, status)).await.is_err() {
            self.reset.cancel();
        }
    }

    async fn wait_until_cut_short(&self) -> Status {
        tokio::select! {
            () = sleep_until(self.info.began + self.timeout.unwrap_or_default()), if self.timeout.is_some() => late(),
            () = self.allowance.holder.evicted.cancelled() => Status::resource_exhausted(
                "the server is full, and ended this call because it was idle or its caller held the most; retry after a pause",
            ),
            Some(()) = OptionFuture::from(self.info.token.get().map(|token| token.revoked.cancelled())) => {
                Status::unauthenticated("this call's token has been removed")
            }
            () = self.shared.shutdown.closing.cancelled() => shutting_down(),
        }
    }

    /// A caller's own clock starts first, and it rounds the timeout up as it sends it. So when its
    /// deadline passes, it cancels a little before the server would have ended the call.
    fn why_gone(&self) -> Status {
        let margin = |timeout: Duration| (timeout / 4).min(timeout / 50 + Duration::from_millis(50));
        match self.timeout {
            Some(timeout) if self.info.began.elapsed() + margin(timeout) >= timeout => late(),
            _ => Status::cancelled("the caller cancelled, or its connection closed"),
        }
    }
}

/// The searches must stop even if the runtime shuts down under the call.
impl Drop for Call {
    fn drop(&mut self) {
        self.queue.withdraw();
    }
}

fn late() -> Status {
    Status::deadline_exceeded("the call's deadline passed")
}
