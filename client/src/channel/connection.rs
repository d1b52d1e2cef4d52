//! One connection, as a service for the generated clients.

use std::sync::Arc;
use std::task::{Context, Poll};

use curling_proto::SolverServiceClient;
use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderValue, Request, Response, Uri};
use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http2::SendRequest;
use tokio::time::timeout;
use tonic::{Status, body::Body};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::{QUICK_TIMEOUT, ReplicaId};
use crate::error::{Error, SENT_BY_PEER};

/// The longest error body that is read for its explanation.
const MAX_ERROR_BYTES: usize = 1024;

/// An HTTP/2 connection, or the embedded server. Clones share it, and it closes when they and its calls are
/// gone.
#[derive(Clone)]
pub(crate) struct Connection {
    pub(super) sender: Arc<Sender>,
    pub(crate) replica: ReplicaId,
    /// The runtime that drives it. When a call is dropped, we spawn a health check, and that may be on a thread
    /// without a runtime.
    pub(super) runtime: tokio::runtime::Handle,
    /// The server's name in messages.
    pub(crate) name: Arc<str>,
    pub(super) origin: Uri,
    pub(super) authorization: Option<HeaderValue>,
}

pub(super) enum Sender {
    Http2(SendRequest<Body>),
    #[cfg(feature = "embedded")]
    Embedded(curling_server::DirectService),
}

impl Connection {
    pub(crate) fn solver(&self) -> SolverServiceClient<Self> {
        SolverServiceClient::with_origin(self.clone(), self.origin.clone())
    }

    pub(crate) fn health(&self) -> HealthClient<Self> {
        HealthClient::with_origin(self.clone(), self.origin.clone())
    }

    /// Gives the connection back once its server has answered a health check, with whatever status.
    pub(super) async fn check(self) -> Result<Self, Error> {
        match timeout(QUICK_TIMEOUT, self.health().check(HealthCheckRequest::default())).await {
            Ok(_) => Ok(self),
            Err(_) => Err(Error::no_answer(&self.name)),
        }
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.sender, &other.sender)
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(&*self.sender, Sender::Http2(sender) if sender.is_closed())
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
        match &*self.sender {
            Sender::Http2(sender) => {
                let response = sender.clone().send_request(request);
                Box::pin(async {
                    Ok(checked(response.await.map_err(Error::from_hyper)?.map(Body::new)).await?)
                })
            }
            #[cfg(feature = "embedded")]
            Sender::Embedded(server) => {
                // The server is always ready.
                let response = server.clone().call(request);
                Box::pin(async { Ok(checked(response.await?).await?) })
            }
        }
    }
}

/// Turns a response that is not gRPC, such as a proxy's error page, into an error before tonic tries to decode
/// it. It also marks any gRPC status as [`SENT_BY_PEER`].
async fn checked(mut response: Response<Body>) -> Result<Response<Body>, Error> {
    let mark = |headers: &mut HeaderMap| {
        if headers.contains_key(Status::GRPC_STATUS) {
            headers.insert(SENT_BY_PEER, HeaderValue::from_static(""));
        }
    };
    let content_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    let is_grpc = content_type.starts_with(b"application/grpc") && response.status().is_success();
    if !is_grpc && !response.headers().contains_key(Status::GRPC_STATUS) {
        let status = response.status();
        let is_json = content_type.starts_with(b"application/json");
        let headers = std::mem::take(response.headers_mut());
        let explanation = if is_json { explanation(response).await } else { None };
        return Err(Error::from_http(status, explanation).with_pushback(&headers));
    }
    mark(response.headers_mut());
    Ok(response.map(|body| {
        Body::new(body.map_frame(move |mut frame| {
            if let Some(trailers) = frame.trailers_mut() {
                mark(trailers);
            }
            frame
        }))
    }))
}

/// Reads the reason from the JSON error with which our own server refuses a request. That happens when a proxy
/// passes gRPC on over HTTP/1.1.
async fn explanation(response: Response<Body>) -> Option<String> {
    let body = timeout(QUICK_TIMEOUT, Limited::new(response, MAX_ERROR_BYTES).collect()).await.ok()?.ok()?;
    let error: serde_json::Value = serde_json::from_slice(&body.to_bytes()).ok()?;
    Some(error["message"].as_str()?.to_owned())
}
