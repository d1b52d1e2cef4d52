//! The unary form of the Connect protocol: a plain POST, whose body is one message.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Response, StatusCode, request::Parts};
use http_body_util::{BodyExt, Full};
use hyper::body::Body as _;
use tokio::time::{Instant, timeout};
use tonic::{Status, body::Body};

use super::{gzip, json::Schema};
use crate::{open_call::Call, service::answer_unary, status::code_name};

/// A request's body has the peer timeout to arrive, and one more second for each this many bytes that have
/// come.
const MIN_BYTES_PER_SECOND: f64 = 65_536.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Json,
    Proto,
}

pub(super) async fn serve(
    encoding: Encoding,
    head: Parts,
    body: &mut Body,
    call: &Arc<Call>,
) -> Result<Response<Body>, Status> {
    let is_gzip = gzip::is_named(head.headers.get(CONTENT_ENCODING))?;
    // We compress the response only if the request was compressed. Connect says that a caller without an
    // `Accept-Encoding` header accepts the encoding that it used itself.
    let compresses = is_gzip && head.headers.get(ACCEPT_ENCODING).is_none_or(gzip::is_listed);
    let schema = (encoding == Encoding::Json).then(|| Schema::of(head.uri.path())).transpose()?;
    // Many short headers take far more memory than a call reserves.
    drop(head);

    let mut message = read(body, call).await?;
    if is_gzip {
        message = gzip::decompress(message, call).await?;
    }
    let mut message = match schema {
        None => answer_unary(message, call).await?,
        Some(schema) => {
            let response = answer_unary(schema.read_request(message, call).await?, call).await?;
            schema.write_response(response, call).await?
        }
    };
    if compresses {
        message = gzip::compress(message, call).await?;
    }
    let mut response = respond(encoding, message);
    if compresses {
        response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

/// Reads the whole request. It then replaces `body` with an empty one, which tells the caller that nothing is
/// left unread.
async fn read(body: &mut Body, call: &Call) -> Result<Bytes, Status> {
    let peer_timeout = call.shared.config.peer_timeout;
    let length = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
    call.allow_request(length)?;
    let began = Instant::now();
    let mut message = Vec::with_capacity(length);
    loop {
        let earned = Duration::from_secs_f64(message.len() as f64 / MIN_BYTES_PER_SECOND);
        let frame =
            timeout(peer_timeout.saturating_add(earned).saturating_sub(began.elapsed()), body.frame()).await;
        let Some(frame) =
            frame.map_err(|_| Status::deadline_exceeded("the request's body came too slowly"))?
        else {
            *body = Body::empty();
            return Ok(message.into());
        };
        let frame = frame
            .map_err(|error| Status::cancelled(format!("the request broke off: {}", error.message())))?;
        let data = frame.into_data().unwrap_or_default();
        call.allow_request(message.len() + data.len())?;
        call.permit.note_bytes(data.len());
        message.extend_from_slice(&data);
    }
}

pub(super) fn failure(http_status: StatusCode, status: Status) -> Response<Body> {
    let error =
        serde_json::json!({ "code": code_name(status.code()).to_lowercase(), "message": status.message() });
    let mut response = respond(Encoding::Json, format!("{error}\n").into());
    *response.status_mut() = http_status;
    response
}

fn respond(encoding: Encoding, message: Bytes) -> Response<Body> {
    let content_type = match encoding {
        Encoding::Json => "application/json",
        Encoding::Proto => "application/proto",
    };
    let headers =
        [(CONTENT_TYPE, HeaderValue::from_static(content_type)), (CONTENT_LENGTH, message.len().into())];
    let mut response = Response::new(Body::new(Full::new(message)));
    response.headers_mut().extend(headers);
    response
}
