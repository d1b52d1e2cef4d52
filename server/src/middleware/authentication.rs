//! Checks a call's token, and finds out who is calling.

use std::sync::Arc;

use http::{Request, Response};
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::{Middleware, Next, call::CallInfo, extension};
use crate::{Shared, method::Method};

/// Adds the token that a request presents to its [`CallInfo`].
pub(super) struct Authenticate {
    pub(super) shared: Arc<Shared>,
}

impl Middleware for Authenticate {
    async fn handle(self: Arc<Self>, request: Request<Body>, next: Next) -> Result<Response<Body>, Status> {
        let call: Arc<CallInfo> = extension(request.extensions())?;
        // AWS's balancer checks health by calling an unknown method, and expects to be told just that.
        if !call.method.is_health() && call.method != Method::Unknown {
            if let Some(tokens) = self.shared.credentials.tokens() {
                let refusal =
                    || Status::unauthenticated("this server needs a valid `authorization: Bearer TOKEN`");
                let token = tokens.find(request.headers()).ok_or_else(refusal)?;
                call.token.get_or_init(|| token);
            }
            // Only a caller with a token keeps its connection from counting as idle.
            drop(call.peer.holder.activity.busy());
        }
        next.oneshot(request).await
    }
}
