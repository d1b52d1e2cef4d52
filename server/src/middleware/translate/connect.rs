//! The unary form of the Connect protocol: a plain POST, whose body is one message.

use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Frame};
use tokio::time::{Instant, timeout};
use tonic::{Code, Status, body::Body};
use tower::ServiceExt;

use super::{grpc, gzip, json::Schema};
use crate::middleware::{Next, codes::code_name};
use crate::{context::Context, limits::Allowance};

/// A body must arrive within the peer timeout, and a second more for each this many bytes.
const MIN_BYTES_PER_SECOND: f64 = 65_536.0;

/// A request in JSON, and a response in protobuf, of up to these sizes are converted within a millisecond.
const MAX_INLINE_JSON: usize = 8 << 10;
const MAX_INLINE_RESPONSE: usize = 2 << 10;

/// The same holds for these, on the short cut for batches.
const MAX_INLINE_BOARDS: usize = 144 << 10;
const MAX_INLINE_SOLUTIONS: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Proto,
}

pub(super) async fn serve(
    encoding: Encoding,
    request: Request<Body>,
    allowance: &Allowance,
    context: &Context,
    peer_timeout: Duration,
    next: Next,
) -> Result<Response<Body>, Status> {
    let (head, body) = request.into_parts();
    let is_gzip = gzip::is_named(head.headers.get(CONTENT_ENCODING))?;
    // In this protocol, a caller that lists no encodings accepts the one that it used.
    let compresses = is_gzip && head.headers.get(ACCEPT_ENCODING).is_none_or(gzip::is_listed);
    let schema = (encoding == Encoding::Json).then(|| Schema::of(head.uri.path())).transpose()?;

    let mut message = read(body, allowance, peer_timeout).await?;
    if is_gzip {
        message = gzip::decompress(message, allowance, context).await?;
    }
    if let Some(schema) = schema.clone() {
        message = from_json(schema, message, context).await?;
    }
    let frames = [grpc::prefix(false, message.len()), message].map(|data| Ok::<_, Status>(Frame::data(data)));
    let request = Request::from_parts(head, Body::new(StreamBody::new(stream::iter(frames))));
    let mut message = only_message(next.oneshot(request).await?).await?;

    if let Some(schema) = schema {
        let is_small =
            message.len() <= if schema.is_batch() { MAX_INLINE_SOLUTIONS } else { MAX_INLINE_RESPONSE };
        message = context.run(is_small, Duration::MAX, move |_| schema.response_to_json(&message)).await?;
    }
    if compresses {
        message = gzip::compress(message, context).await?;
    }
    let mut response = respond(encoding, message, Status::ok(""));
    if compresses {
        response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

async fn from_json(schema: Schema, json: Bytes, context: &Context) -> Result<Bytes, Status> {
    let short_cut = schema.clone();
    let text = json.clone();
    let usual = move |_: &mut dyn FnMut() -> bool| Ok(short_cut.usual_batch_from_json(&text));
    match context.run(json.len() <= MAX_INLINE_BOARDS || !schema.is_batch(), Duration::MAX, usual).await? {
        Some(message) => Ok(message),
        None => {
            context
                .run(json.len() <= MAX_INLINE_JSON, Duration::MAX, move |_| schema.request_from_json(&json))
                .await
        }
    }
}

async fn read(mut body: Body, allowance: &Allowance, peer_timeout: Duration) -> Result<Bytes, Status> {
    let length = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
    allowance.allow_request(length)?;
    let began = Instant::now();
    let mut message = Vec::with_capacity(length);
    loop {
        let earned = Duration::from_secs_f64(message.len() as f64 / MIN_BYTES_PER_SECOND);
        let frame =
            timeout(peer_timeout.saturating_add(earned).saturating_sub(began.elapsed()), body.frame()).await;
        let Some(frame) =
            frame.map_err(|_| Status::deadline_exceeded("the request's body came too slowly"))?
        else {
            return Ok(message.into());
        };
        let frame = frame.map_err(|error| {
            Status::invalid_argument(format!("the request broke off: {}", error.message()))
        })?;
        let data = frame.into_data().unwrap_or_default();
        allowance.allow_request(message.len() + data.len())?;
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

pub(crate) fn failure(http_status: StatusCode, status: Status) -> Response<Body> {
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
    let mut response = Response::new(Body::new(Full::new(message)));
    response.headers_mut().extend(headers);
    response.extensions_mut().insert(status);
    response
}
