//! The unary form of the Connect protocol: a plain POST, whose body is one message.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use tokio::time::{Instant, timeout};
use tonic::{Code, Status, body::Body};

use super::codes::{code_name, http_status};
use super::{grpc, gzip, json::Schema};
use crate::gate::Admission;

/// A body must arrive within the peer timeout, and a second more for each this many bytes.
const LEAST_BYTES_A_SECOND: f64 = 65_536.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Proto,
}

pub(super) async fn serve<F: Future<Output = Response<Body>>>(
    encoding: Encoding,
    request: Request<Incoming>,
    admission: &Admission,
    peer_timeout: Duration,
    service: impl FnOnce(Request<Body>) -> F,
) -> Result<Response<Body>, Status> {
    let (head, body) = request.into_parts();
    let is_gzip = gzip::is_named(head.headers.get(CONTENT_ENCODING))?;
    let schema = (encoding == Encoding::Json).then(|| Schema::of(head.uri.path())).transpose()?;

    let mut message = read(body, admission, peer_timeout).await?;
    if is_gzip {
        message = gzip::decompress(&message, admission)?;
    }
    if let Some(schema) = &schema {
        message = schema.request_from_json(&message)?;
    }
    message.splice(..0, grpc::prefix(message.len()));
    let mut message = only_message(service(Request::new(whole(message.into()))).await).await?;

    if let Some(schema) = &schema {
        message = schema.response_to_json(message)?.into();
    }
    let compresses = is_gzip && gzip::is_accepted(head.headers.get(ACCEPT_ENCODING));
    if compresses {
        message = gzip::compress(&message)?.into();
    }
    admission.charge(message.len())?;
    let mut response = respond(encoding, message, Status::ok(""));
    if compresses {
        response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

async fn read(mut body: Incoming, admission: &Admission, peer_timeout: Duration) -> Result<Vec<u8>, Status> {
    admission.allow_request(body.size_hint().lower().try_into().unwrap_or(usize::MAX))?;
    let (began, mut message) = (Instant::now(), Vec::new());
    loop {
        let earned = Duration::from_secs_f64(message.len() as f64 / LEAST_BYTES_A_SECOND);
        let frame =
            timeout(peer_timeout.saturating_add(earned).saturating_sub(began.elapsed()), body.frame()).await;
        let Some(frame) =
            frame.map_err(|_| Status::deadline_exceeded("the request's body came too slowly"))?
        else {
            return Ok(message);
        };
        let frame =
            frame.map_err(|error| Status::invalid_argument(format!("the request broke off: {error}")))?;
        let data = frame.into_data().unwrap_or_default();
        admission.allow_request(message.len() + data.len())?;
        message.extend_from_slice(&data);
    }
}

/// The message of a unary gRPC response, or its failure.
async fn only_message(response: Response<Body>) -> Result<Bytes, Status> {
    let (head, body) = response.into_parts();
    let body = body.collect().await?;
    match Status::from_header_map(body.trailers().unwrap_or(&head.headers)) {
        Some(status) if status.code() == Code::Ok => Ok(body.to_bytes().split_off(grpc::PREFIX)),
        status => Err(status.unwrap_or_else(|| Status::internal("a response ended without a status"))),
    }
}

pub(super) fn failure(status: Status) -> Response<Body> {
    failure_as(http_status(status.code()), status)
}

pub(super) fn failure_as(http_status: StatusCode, status: Status) -> Response<Body> {
    let error =
        serde_json::json!({ "code": code_name(status.code()).to_lowercase(), "message": status.message() });
    let mut response = respond(Encoding::Json, format!("{error}\n").into(), status);
    *response.status_mut() = http_status;
    response
}

fn respond(encoding: Encoding, message: Bytes, status: Status) -> Response<Body> {
    let content_type = match encoding {
        Encoding::Json => "application/json",
        Encoding::Proto => "application/proto",
    };
    let headers =
        [(CONTENT_TYPE, HeaderValue::from_static(content_type)), (CONTENT_LENGTH, message.len().into())];
    let mut response = Response::new(whole(message));
    response.headers_mut().extend(headers);
    response.extensions_mut().insert(status);
    response
}

fn whole(bytes: Bytes) -> Body {
    Body::new(Full::new(bytes))
}
