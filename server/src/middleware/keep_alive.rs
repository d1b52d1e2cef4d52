//! Tells an HTTP/1.1 caller when its connection will not be kept.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use http::{HeaderValue, Request, Response, Version, header::CONNECTION};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::{Middleware, Next};

/// hyper closes a connection whose request was answered before its body was read, as a refusal is.
/// It does so without a word, and then the caller's pool would send the next call into the void.
pub(super) struct AnnounceClose;

impl Middleware for AnnounceClose {
    async fn handle(self: Arc<Self>, request: Request<Body>, next: Next) -> Result<Response<Body>, Status> {
        if request.version() == Version::HTTP_2 || request.body().is_end_stream() {
            return next.oneshot(request).await;
        }
        let is_read = Arc::new(AtomicBool::new(false));
        let flag = is_read.clone();
        let at_end = async move {
            flag.store(true, Relaxed);
            None
        };
        let mut response = next.oneshot(request.map(|body| Body::new(body.with_trailers(at_end)))).await?;
        if !is_read.load(Relaxed) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }
}
