//! The ways in. Each turns its request into plain gRPC within the call's limits, so the service
//! knows only that.

mod codes;
mod connect;
mod cors;
mod grpc;
mod gzip;
mod json;
mod timeout;

use std::{sync::Arc, time::Duration};

use http::header::{ALLOW, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, Version};
use hyper::body::Incoming;
use tonic::{Status, body::Body};

pub(crate) use self::codes::code_name;
use self::connect::Encoding;
pub(crate) use self::cors::Cors;
use crate::{gate::Admission, method::Method};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Grpc,
    /// The unary form of the Connect protocol.
    Connect(Encoding),
}

impl Protocol {
    /// The protocol of a request, or else its refusal. `is_forbidden` says that it comes from a web
    /// page whose origin is not allowed.
    pub(crate) fn of<B>(
        request: &Request<B>,
        method: Method,
        is_forbidden: bool,
    ) -> Result<Self, Box<Response<Body>>> {
        let refuse = |http, status| Box::new(connect::failure_as(http, status));
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|text| text.split(';').next()).unwrap_or_default();
        let encoding = match media_type.trim().to_ascii_lowercase().as_str() {
            "application/grpc" | "application/grpc+proto" if request.version() == Version::HTTP_2 => {
                return Ok(Self::Grpc);
            }
            "application/json" => Some(Encoding::Json),
            "application/proto" => Some(Encoding::Proto),
            _ => None,
        };
        if method == Method::Unknown {
            let help = "no such method; the paths are like /curling.v1.SolverService/Solve";
            return Err(refuse(StatusCode::NOT_FOUND, Status::unimplemented(help)));
        }
        if is_forbidden {
            let help = "this page's origin is not allowed; name it with the server's --cors-origin";
            return Err(refuse(StatusCode::FORBIDDEN, Status::permission_denied(help)));
        }
        if request.method() != http::Method::POST {
            let mut refusal = refuse(StatusCode::METHOD_NOT_ALLOWED, Status::unimplemented("use POST"));
            refusal.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
            return Err(refusal);
        }
        let help = match encoding {
            _ if method.is_streaming() => "this method streams, so it needs gRPC over HTTP/2",
            Some(encoding) => return Ok(Self::Connect(encoding)),
            None => "send `Content-Type: application/json`, or gRPC over HTTP/2",
        };
        Err(refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE, Status::invalid_argument(help)))
    }

    /// The time that the caller allows.
    pub(crate) fn timeout(self, headers: &HeaderMap) -> Option<Duration> {
        match self {
            Self::Grpc => timeout::grpc(headers),
            Self::Connect(_) => timeout::connect(headers),
        }
    }

    /// A response that is only a status. It has the status among its extensions too.
    pub(crate) fn failure(self, status: Status) -> Response<Body> {
        match self {
            Self::Grpc => status.into_http(),
            Self::Connect(_) => connect::failure(status),
        }
    }

    /// Answers `request` through `service`. The status is in the response's extensions or trailers.
    pub(crate) async fn serve<F: Future<Output = Response<Body>>>(
        self,
        request: Request<Incoming>,
        admission: &Arc<Admission>,
        peer_timeout: Duration,
        service: impl FnOnce(Request<Body>) -> F,
    ) -> Response<Body> {
        let response = match self {
            Self::Grpc => grpc::serve(request, admission.clone(), service).await,
            Self::Connect(encoding) => {
                connect::serve(encoding, request, admission, peer_timeout, service).await
            }
        };
        response.unwrap_or_else(|status| self.failure(status))
    }
}
