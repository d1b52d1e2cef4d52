//! Finds out in which protocol a request calls.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, Response, StatusCode, Version, request::Parts};
use tonic::{Status, body::Body};

use super::{connect, record::header_text, timeout};
use crate::{method::Method, status::http_status};

const MAX_HEADER_BYTES: usize = 16 << 10;

/// Each header counts as 32 bytes more than its name and value, as in HTTP/2.
pub(crate) fn has_large_headers(headers: &HeaderMap) -> bool {
    headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 32).sum::<usize>()
        > MAX_HEADER_BYTES
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Grpc,
    /// The unary form of the Connect protocol.
    Connect(connect::Encoding),
}

impl Protocol {
    pub(super) fn of(
        head: &Parts,
        method: Method,
        forbidden_origin: Option<String>,
    ) -> Result<Self, (StatusCode, Status)> {
        let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|text| text.split(';').next()).unwrap_or_default();
        let protocol = match media_type.trim().to_ascii_lowercase().as_str() {
            "application/grpc" | "application/grpc+proto" => Some(Self::Grpc),
            "application/json" => Some(Self::Connect(connect::Encoding::Json)),
            "application/proto" => Some(Self::Connect(connect::Encoding::Proto)),
            _ => None,
        };
        let unsupported = |help| Err((StatusCode::UNSUPPORTED_MEDIA_TYPE, Status::invalid_argument(help)));
        match protocol {
            _ if has_large_headers(&head.headers) => {
                let cause = format!("a request's headers may take {} KiB in all", MAX_HEADER_BYTES >> 10);
                Err((StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, Status::out_of_range(cause)))
            }
            Some(Self::Grpc) if head.version == Version::HTTP_2 => Ok(Self::Grpc),
            _ if method == Method::Unknown => {
                let help = "no such method; the paths are like /curling.v1.SolverService/Solve";
                Err((StatusCode::NOT_FOUND, Status::unimplemented(help)))
            }
            _ if let Some(origin) = forbidden_origin => {
                let help = format!(
                    "the origin \"{origin}\" is not allowed; name it with the server's --cors-origin"
                );
                Err((StatusCode::FORBIDDEN, Status::permission_denied(help)))
            }
            _ if head.method != http::Method::POST => {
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
            Self::Grpc => (const { HeaderName::from_static("grpc-timeout") }, timeout::grpc, "1500m"),
            Self::Connect(_) => {
                (const { HeaderName::from_static("connect-timeout-ms") }, timeout::connect, "1500")
            }
        };
        let Some(text) = header_text(headers, &name) else { return Ok(None) };
        let refusal =
            || Status::invalid_argument(format!("{name} is \"{text}\", but must be like \"{example}\""));
        parse(&text).map(Some).ok_or_else(refusal)
    }

    /// A response that is only a status.
    pub(super) fn failure(self, status: Status) -> Response<Body> {
        match self {
            Self::Grpc => status.into_http(),
            Self::Connect(_) => connect::failure(http_status(status.code()), status),
        }
    }
}
