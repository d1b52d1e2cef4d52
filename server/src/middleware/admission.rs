//! Checks a call's token, and admits the call if there is room.

use std::sync::Arc;

use curling_proto::Rpc;
use http::{Request, Response};
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::allowance::Allowance;
use super::{Middleware, Next, call::CallInfo, extension};
use crate::quota::{Activity, Quota};
use crate::{Config, Token, method::Method};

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
    token: Option<Token>,
    streams: Arc<Quota>,
    searching_calls: Arc<Quota>,
    quick_calls: Arc<Quota>,
    health_checks: Arc<Quota>,
    extra_watchers: Arc<Quota>,
    reflection_calls: Arc<Quota>,
    large_messages: Arc<Quota>,
}

impl Admit {
    pub(super) fn new(config: &Config) -> Self {
        let open = |count: usize, what| Quota::new(count, format!("{count} open {what}"));
        Self {
            token: config.token.clone(),
            streams: open(config.max_streams.get(), "streams"),
            searching_calls: open(MAX_UNARY_CALLS, "unary calls that search"),
            quick_calls: open(MAX_UNARY_CALLS, "unary calls that search nothing"),
            health_checks: open(MAX_OTHER_CALLS, "health checks"),
            extra_watchers: open(MAX_OTHER_CALLS, "health watchers beyond one a connection"),
            reflection_calls: open(MAX_OTHER_CALLS, "reflection calls"),
            large_messages: Allowance::quota(),
        }
    }
}

impl Middleware for Admit {
    async fn handle(
        self: Arc<Self>,
        mut request: Request<Body>,
        next: Next,
    ) -> Result<Response<Body>, Status> {
        let CallInfo { method, peer, .. } = extension(request.extensions())?;
        if !method.is_health() {
            if self.token.as_ref().is_some_and(|token| !token.is_presented_in(request.headers())) {
                return Err(Status::unauthenticated(
                    "this server needs a valid `authorization: Bearer TOKEN`",
                ));
            }
            // Only a caller with the token keeps its connection from counting as idle.
            drop(peer.activity.busy());
        }
        let quota = match method {
            Method::Solver(Rpc::SolveBatches) => &self.streams,
            Method::Solver(Rpc::SolveBatch | Rpc::Solve | Rpc::Hint | Rpc::Generate) => &self.searching_calls,
            Method::Solver(Rpc::CheckRoute | Rpc::GetLimits) | Method::Unknown => &self.quick_calls,
            Method::HealthCheck => &self.health_checks,
            Method::HealthWatch if peer.watcher.is_empty() => &peer.watcher,
            Method::HealthWatch => &self.extra_watchers,
            Method::Reflection | Method::ReflectionAlpha => &self.reflection_calls,
        };
        let activity = Activity::new(Some(peer.activity.clone()));
        let allowance = Allowance::new(method, activity, quota, self.large_messages.clone())?;
        request.extensions_mut().insert(Arc::new(allowance));
        next.oneshot(request).await
    }
}
