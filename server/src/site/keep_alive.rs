//! Tells an HTTP/1.1 caller when its connection will not be kept.
//!
//! hyper closes a connection whose request was answered before its body was read, as a refusal is.
//! It does so without a word, and then the caller's pool would send the next call into the void.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use http::{HeaderValue, Request, Response, Version, header::CONNECTION};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tonic::body::Body;

/// Whether a request's body has been read, where that matters.
pub(super) struct BodyWatch(Option<Arc<AtomicBool>>);

impl BodyWatch {
    pub(super) fn start(request: &mut Request<Body>) -> Self {
        if request.version() == Version::HTTP_2 || request.body().is_end_stream() {
            return Self(None);
        }
        let is_read = Arc::new(AtomicBool::new(false));
        let flag = is_read.clone();
        let at_end = async move {
            flag.store(true, Relaxed);
            None
        };
        *request.body_mut() = Body::new(std::mem::take(request.body_mut()).with_trailers(at_end));
        Self(Some(is_read))
    }

    pub(super) fn announce_close(self, response: &mut Response<Body>) {
        if self.0.is_some_and(|is_read| !is_read.load(Relaxed)) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
    }
}
