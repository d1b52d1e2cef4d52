//! The paths that are no calls: the page, and `/healthz`. They need no token, and leave no trace in the log.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::Full;
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::{Middleware, Next};
use crate::{Shared, page, shutdown::Shutdown};

pub(super) struct Site {
    pub(super) shared: Arc<Shared>,
}

impl Middleware for Site {
    async fn handle(self: Arc<Self>, request: Request<Body>, next: Next) -> Result<Response<Body>, Status> {
        let response = match request.uri().path() {
            _ if !matches!(*request.method(), Method::GET | Method::HEAD) => None,
            "/healthz" => Some(healthz(&self.shared.shutdown).map(Body::new)),
            path => page::file(path).map(|file| file.map(|text| Body::new(Full::new(Bytes::from(text))))),
        };
        let Some(response) = response else { return next.oneshot(request).await };
        // hyper leaves out the body of an answer to `HEAD` only over HTTP/1.1.
        Ok(response.map(|body| if request.method() == Method::HEAD { Body::empty() } else { body }))
    }
}

/// The health check for probes that speak no gRPC.
pub(crate) fn healthz(shutdown: &Shutdown) -> Response<String> {
    let (status, text) = match shutdown.draining.is_cancelled() {
        false => (StatusCode::OK, "serving\n"),
        true => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
    };
    let mut response = Response::new(text.to_owned());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
