//! Which web pages may call, by the browsers' rules for cross-origin requests.
//!
//! tower-http writes the headers. By itself it would refuse nothing and answer every `OPTIONS`
//! request, so it gets only the requests of pages that are allowed.

use std::{sync::Arc, time::Duration};

use http::{HeaderName, Method, Request, Response, StatusCode, header::ORIGIN};
use tonic::{Status, body::Body};
use tower::{Layer, ServiceExt};
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::{Middleware, Next};

const ALLOWED_HEADERS: [&str; 6] = [
    "authorization",
    "content-type",
    "content-encoding",
    "connect-protocol-version",
    "connect-timeout-ms",
    "x-user-agent",
];

pub(super) struct Cors {
    origins: Vec<String>,
    headers: CorsLayer,
}

/// Marks a request from a page that is not allowed, for the next layer to refuse and log.
#[derive(Clone)]
pub(super) struct ForbiddenOrigin;

impl Cors {
    pub(super) fn new(origins: &[String]) -> Self {
        let headers = CorsLayer::new()
            .allow_origin(AllowOrigin::mirror_request())
            .allow_methods([Method::POST])
            .allow_headers(ALLOWED_HEADERS.map(HeaderName::from_static))
            .max_age(Duration::from_hours(2));
        Self {
            origins: origins.iter().map(|origin| origin.trim_end_matches('/').to_owned()).collect(),
            headers,
        }
    }
}

impl Middleware for Cors {
    async fn handle(
        self: Arc<Self>,
        mut request: Request<Body>,
        next: Next,
    ) -> Result<Response<Body>, Status> {
        let Some(origin) = request.headers().get(ORIGIN) else { return next.oneshot(request).await };
        if !self
            .origins
            .iter()
            .any(|named| named == "*" || named.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
        {
            request.extensions_mut().insert(ForbiddenOrigin);
            return next.oneshot(request).await;
        }
        let is_preflight = request.method() == Method::OPTIONS;
        let mut response = self.headers.layer(next).oneshot(request).await?;
        if is_preflight {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(response)
    }
}
