//! What a request gets, by its path: the page, `/healthz`, or a call. The first two need no token, and
//! leave no trace in the log.

mod cors;

use std::sync::Arc;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::Full;
use tonic::body::Body;

use self::cors::Cors;
use crate::{call, page, peer::Peer, shared::Shared, shutdown::Shutdown};

pub(crate) struct Site {
    shared: Arc<Shared>,
    cors: Cors,
}

impl Site {
    pub(crate) fn new(shared: Arc<Shared>) -> Arc<Self> {
        Arc::new(Self { cors: Cors::new(&shared.config.cors_origins), shared })
    }

    pub(crate) async fn answer(self: Arc<Self>, peer: Arc<Peer>, request: Request<Body>) -> Response<Body> {
        let is_head = request.method() == Method::HEAD;
        let mut response = match (self.file(&request), self.cors.is_from_allowed_page(&request)) {
            (Some(file), _) => file,
            (None, Ok(true)) => {
                let call = |request| call::answer(self.shared.clone(), peer.clone(), request, None);
                Box::pin(self.cors.add_headers(request, call)).await
            }
            (None, verdict) => call::answer(self.shared.clone(), peer, request, verdict.err()).await,
        };
        // The body of an answer to `HEAD` is dropped for us only over HTTP/1.1, and over HTTP/2 a body is a protocol
        // error. Guarded by the test `probes_need_no_token_leave_no_log_and_see_the_drain`.
        if is_head {
            *response.body_mut() = Body::empty();
        }
        response
    }

    fn file(&self, request: &Request<Body>) -> Option<Response<Body>> {
        let mut response = match request.uri().path() {
            _ if !matches!(*request.method(), Method::GET | Method::HEAD) => return None,
            _ if call::has_large_headers(request.headers()) => return None,
            "/healthz" => healthz(&self.shared.shutdown).map(Bytes::from),
            path => page::file(path)?.map(Bytes::from),
        };
        let length = response.body().len();
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
        Some(response.map(|bytes| Body::new(Full::new(bytes))))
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
