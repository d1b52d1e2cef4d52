//! One HTTP/2 connection, as a service for tonic. Unlike tonic's channel, it never reconnects by
//! itself, so every connect is one that [`Dialer`](crate::dial::Dialer) bounds and explains.

use std::task::{Context, Poll};

use futures_util::{FutureExt, future::BoxFuture};
use http::header::{AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::uri::PathAndQuery;
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::BodyExt;
use hyper::client::conn::http2::SendRequest;
use tonic::{Status, body::Body, client::Grpc};

use crate::error::{Error, SENT_BY_PEER};

/// Clones share it. It closes when they, and its calls, are gone.
#[derive(Clone)]
pub(crate) struct Connection {
    pub(crate) sender: SendRequest<Body>,
    pub(crate) origin: Uri,
    pub(crate) authorization: Option<HeaderValue>,
}

impl Connection {
    pub(crate) fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    /// What tonic needs to call the method at `path`.
    pub(crate) fn method(&self, path: &'static str) -> (Grpc<Self>, PathAndQuery) {
        (Grpc::with_origin(self.clone(), self.origin.clone()), PathAndQuery::from_static(path))
    }
}

impl tonic::codegen::Service<Request<Body>> for Connection {
    type Response = Response<Body>;
    type Error = tonic::codegen::StdError;
    type Future = BoxFuture<'static, Result<Response<Body>, Self::Error>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let agent = HeaderValue::from_static(concat!("curling/", env!("CARGO_PKG_VERSION")));
        request.headers_mut().insert(USER_AGENT, agent);
        request.headers_mut().extend(self.authorization.clone().map(|token| (AUTHORIZATION, token)));
        self.sender.send_request(request).map(|response| Ok(checked(response?)?)).boxed()
    }
}

/// Refuses a response that is not gRPC before tonic tries to decode it, and marks its status.
fn checked(mut response: Response<hyper::body::Incoming>) -> Result<Response<Body>, Error> {
    let mark = |headers: &mut http::HeaderMap| {
        if headers.contains_key(Status::GRPC_STATUS) {
            headers.insert(SENT_BY_PEER, HeaderValue::from_static(""));
        }
    };
    let is_grpc = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
    if !(is_grpc && response.status().is_success() || response.headers().contains_key(Status::GRPC_STATUS)) {
        return Err(Error::from_http(response.status()));
    }
    mark(response.headers_mut());
    Ok(response.map(|body| {
        Body::new(body.map_frame(move |mut frame| {
            frame.trailers_mut().into_iter().for_each(mark);
            frame
        }))
    }))
}
