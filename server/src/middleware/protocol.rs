//! Finds out which method a request calls, and in which protocol.

use std::{sync::Arc, time::Duration};

use http::header::{ALLOW, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, Version};
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::call::{CallInfo, REQUEST_ID, header_text};
use super::translate::{connect, grpc};
use super::{Middleware, Next, cors::ForbiddenOrigin, timeout};
use crate::{Shared, method::Method};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Grpc,
    /// The unary form of the Connect protocol.
    Connect(connect::Encoding),
}

/// Adds the [`CallInfo`] and the [`Protocol`] to a request. A call that this layer or a lower one
/// refuses is answered and logged here.
pub(super) struct Identify {
    pub(super) shared: Arc<Shared>,
}

impl Middleware for Identify {
    async fn handle(
        self: Arc<Self>,
        mut request: Request<Body>,
        next: Next,
    ) -> Result<Response<Body>, Status> {
        let call = Arc::new(CallInfo::new(&request)?);
        let mut response = match Protocol::of(&request, call.method) {
            Ok(protocol) => {
                request.extensions_mut().insert(call.clone());
                request.extensions_mut().insert(protocol);
                let mut response = next.oneshot(request).await.unwrap_or_else(|refusal| {
                    call.log_end(&refusal, &self.shared.metrics);
                    protocol.failure(refusal)
                });
                if protocol == Protocol::Grpc {
                    response
                        .headers_mut()
                        .insert(grpc::ACCEPT_ENCODING, HeaderValue::from_static("gzip,identity"));
                }
                response
            }
            Err((http_status, refusal)) => {
                call.log_end(&refusal, &self.shared.metrics);
                connect::failure(http_status, refusal)
            }
        };
        if response.status() == StatusCode::METHOD_NOT_ALLOWED {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        }
        if let Some(Ok(id)) = call.request_id.as_deref().map(HeaderValue::from_str) {
            response.headers_mut().insert(REQUEST_ID, id);
        }
        Ok(response)
    }
}

impl Protocol {
    fn of(request: &Request<Body>, method: Method) -> Result<Self, (StatusCode, Status)> {
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|text| text.split(';').next()).unwrap_or_default();
        let protocol = match media_type.trim().to_ascii_lowercase().as_str() {
            "application/grpc" | "application/grpc+proto" => Some(Self::Grpc),
            "application/json" => Some(Self::Connect(connect::Encoding::Json)),
            "application/proto" => Some(Self::Connect(connect::Encoding::Proto)),
            _ => None,
        };
        let unsupported = |help| Err((StatusCode::UNSUPPORTED_MEDIA_TYPE, Status::invalid_argument(help)));
        match protocol {
            Some(Self::Grpc) if request.version() == Version::HTTP_2 => Ok(Self::Grpc),
            _ if method == Method::Unknown => {
                let help = "no such method; the paths are like /curling.v1.SolverService/Solve";
                Err((StatusCode::NOT_FOUND, Status::unimplemented(help)))
            }
            _ if let Some(ForbiddenOrigin(origin)) = request.extensions().get() => {
                let help = format!(
                    "the origin \"{origin}\" is not allowed; name it with the server's --cors-origin"
                );
                Err((StatusCode::FORBIDDEN, Status::permission_denied(help)))
            }
            _ if request.method() != http::Method::POST => {
                Err((StatusCode::METHOD_NOT_ALLOWED, Status::unimplemented("use POST")))
            }
            Some(Self::Grpc) => unsupported(
                "gRPC needs HTTP/2, but this call arrived over HTTP/1.1; a proxy must use HTTP/2 to the server",
            ),
            _ if method.is_streaming() => unsupported("this method streams, so it needs gRPC over HTTP/2"),
            Some(protocol) => Ok(protocol),
            None => unsupported("send `Content-Type: application/json`, or gRPC over HTTP/2"),
        }
    }

    /// The time that the caller allows.
    pub(super) fn timeout(self, headers: &HeaderMap) -> Result<Option<Duration>, Status> {
        let (name, parse, example): (_, fn(&str) -> _, _) = match self {
            Self::Grpc => ("grpc-timeout", timeout::grpc, "1500m"),
            Self::Connect(_) => ("connect-timeout-ms", timeout::connect, "1500"),
        };
        let Some(text) = header_text(headers, name) else { return Ok(None) };
        let refusal =
            || Status::invalid_argument(format!("{name} is \"{text}\", but must be like \"{example}\""));
        parse(&text).map(Some).ok_or_else(refusal)
    }

    /// A response that is only a status. It has the status among its extensions too.
    pub(super) fn failure(self, status: Status) -> Response<Body> {
        match self {
            Self::Grpc => status.into_http(),
            Self::Connect(_) => connect::failure(super::codes::http_status(status.code()), status),
        }
    }
}
