//! Admits a call if there is room.

use std::sync::Arc;

use curling_proto::Rpc;
use http::{Request, Response};
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::{Middleware, Next, call::CallInfo, extension};
use crate::limits::{Activity, Allowance, Holder, Quota};
use crate::{Config, method::Method};

/// The most unary calls open at once. Calls that search and calls that do not each get this many.
const MAX_UNARY_CALLS: usize = 512;

/// The most health checks open at once. Reflection calls and extra health watchers each get as many.
const MAX_OTHER_CALLS: usize = 128;

/// More calls than one connection can have admitted.
pub(crate) fn max_calls(config: &Config) -> usize {
    config.max_streams.get().saturating_add(2 * MAX_UNARY_CALLS + 4 * MAX_OTHER_CALLS)
}

/// Adds the call's [`Allowance`] to a request. Each kind of call has its own quota, so that none can
/// crowd out another.
pub(super) struct Admit {
    streams: Arc<Quota>,
    searching_calls: Arc<Quota>,
    quick_calls: Arc<Quota>,
    health_checks: Arc<Quota>,
    extra_watchers: Arc<Quota>,
    reflection_calls: Arc<Quota>,
    memory: Arc<Quota>,
    /// Health calls are few and small, and must work even when the server's memory is full.
    health_memory: Arc<Quota>,
}

impl Admit {
    pub(super) fn new(config: &Config, memory: Arc<Quota>) -> Self {
        let open = |count: usize, what| Quota::new(count, format!("{count} open {what}"));
        Self {
            streams: open(config.max_streams.get(), "streams"),
            searching_calls: open(MAX_UNARY_CALLS, "unary calls that search"),
            quick_calls: open(MAX_UNARY_CALLS, "unary calls that search nothing"),
            health_checks: open(MAX_OTHER_CALLS, "health checks"),
            extra_watchers: open(MAX_OTHER_CALLS, "health watchers beyond one a connection"),
            reflection_calls: open(MAX_OTHER_CALLS, "reflection calls"),
            memory,
            health_memory: Quota::unlimited(),
        }
    }
}

impl Middleware for Admit {
    async fn handle(
        self: Arc<Self>,
        mut request: Request<Body>,
        next: Next,
    ) -> Result<Response<Body>, Status> {
        let call: Arc<CallInfo> = extension(request.extensions())?;
        let peer = &call.peer;
        let quota = match call.method {
            Method::Solver(Rpc::SolveBatches) => &self.streams,
            Method::Solver(Rpc::SolveBatch | Rpc::Solve | Rpc::Hint | Rpc::Generate) => &self.searching_calls,
            Method::Solver(Rpc::CheckRoute | Rpc::ReadBoards | Rpc::GetLimits) => &self.quick_calls,
            Method::HealthCheck => &self.health_checks,
            Method::HealthWatch if peer.watcher.used() == 0 => &peer.watcher,
            Method::HealthWatch => &self.extra_watchers,
            Method::Reflection | Method::ReflectionAlpha => &self.reflection_calls,
            Method::Unknown => return Err(Status::unimplemented("this server has no such method")),
        };
        let activity = Activity::new(Some(peer.holder.activity.clone()));
        let holder = Holder { caller: call.caller(), activity, evicted: CancellationToken::new() };
        let memory = if call.method.is_health() { &self.health_memory } else { &self.memory };
        let allowance = Allowance::new(call.method, holder, quota, memory)?;
        request.extensions_mut().insert(Arc::new(allowance));
        next.oneshot(request).await
    }
}
