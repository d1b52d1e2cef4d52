//! The messages of a gRPC call, on their way to tonic and back.
//!
//! Memory is reserved for each request message as soon as its length is known, before it is read. gzip is
//! handled here too, because tonic would expand a message on the connection's own thread, with no memory
//! reserved for it.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures_util::{Stream, TryStreamExt};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Frame};
use tonic::{Status, body::Body};

use super::gzip;
use crate::{open_call::Call, service};

const ENCODING: HeaderName = HeaderName::from_static("grpc-encoding");
pub(super) const ACCEPT_ENCODING: HeaderName = HeaderName::from_static("grpc-accept-encoding");

/// Each message starts with a prefix: one byte that says whether it is compressed, and its length in four
/// bytes.
const PREFIX: usize = 5;

fn prefix(is_compressed: bool, length: usize) -> Bytes {
    let [a, b, c, d] = (length as u32).to_be_bytes();
    Bytes::copy_from_slice(&[is_compressed.into(), a, b, c, d])
}

/// The status in a response's trailers, unless all went well.
pub(super) fn failure(trailers: &HeaderMap) -> Option<Status> {
    trailers
        .get(Status::GRPC_STATUS)
        .filter(|code| *code != "0")
        .and_then(|_| Status::from_header_map(trailers))
}

pub(super) async fn serve(mut request: Request<Body>, call: &Arc<Call>) -> Result<Response<Body>, Status> {
    let is_gzip = gzip::is_named(request.headers_mut().remove(ENCODING).as_ref())?;
    // Most clients accept gzip by default, but compressing pays only on a slow link. So we compress the
    // response only for a client that has compressed its request.
    let compresses = is_gzip && request.headers().get(ACCEPT_ENCODING).is_some_and(gzip::is_listed);
    // Many short headers take far more memory than a call reserves.
    *request.headers_mut() = HeaderMap::new();
    let plain = |body| plain_messages(Input { body, data: Bytes::new(), call: call.clone() }, is_gzip);
    let request = request.map(|body| Body::new(StreamBody::new(plain(body).map_ok(Frame::data))));
    let mut response = service::answer_grpc(request, call).await?;
    if compresses && !response.body().is_end_stream() {
        response.headers_mut().insert(ENCODING, HeaderValue::from_static("gzip"));
        response = response.map(|body| Body::new(StreamBody::new(compressed_messages(body, call.clone()))));
    }
    Ok(response)
}

fn plain_messages(mut input: Input, is_gzip: bool) -> impl Stream<Item = Result<Bytes, Status>> {
    let takes_one = input.call.method.takes_one_message();
    async_stream::try_stream! {
        if takes_one && !input.wait_for_data().await {
            Err(Status::invalid_argument("this call takes one message, but the request has none"))?;
        }
        while input.wait_for_data().await {
            let head = input.take_all(PREFIX).await?;
            let mut length = (&head[1..]).get_u32() as usize;
            input.call.allow_request(length)?;
            let mut compressed = None;
            if head[0] == 0 {
                yield head;
                while length > 0 {
                    let piece = input.take_some(length).await?;
                    length -= piece.len();
                    yield piece;
                }
            } else if head[0] == 1 && is_gzip {
                compressed = Some(input.take_all(length).await?);
            } else {
                Err(Status::invalid_argument("a message is flagged as compressed, but not by `grpc-encoding: gzip`"))?;
            }
            // Check for a second message before expanding the first. Expanding may have to wait for a thread,
            // and meanwhile the caller could fill its flow-control window with data that has no memory
            // reserved.
            if takes_one && input.wait_for_data().await {
                Err(Status::invalid_argument("this call takes one message, but the request has more"))?;
            }
            if let Some(message) = compressed {
                let plain = gzip::decompress(message, &input.call).await?;
                yield prefix(false, plain.len());
                yield plain;
                // A caller can send thousands of small messages at once. Expanding them all would keep this
                // thread from its other connections.
                tokio::task::yield_now().await;
            }
        }
    }
}

/// Compresses each message of a response. A frame from tonic holds one or more whole messages.
fn compressed_messages(mut body: Body, call: Arc<Call>) -> impl Stream<Item = Result<Frame<Bytes>, Status>> {
    async_stream::try_stream! {
        while let Some(frame) = body.frame().await {
            match frame?.into_data() {
                Ok(mut messages) => while messages.len() >= PREFIX {
                    let length = (&messages.split_to(PREFIX)[1..]).get_u32() as usize;
                    let message = gzip::compress(messages.split_to(length.min(messages.len())), &call).await?;
                    yield Frame::data([prefix(true, message.len()), message].concat().into());
                },
                Err(trailers) => yield trailers,
            }
        }
    }
}

struct Input {
    body: Body,
    data: Bytes,
    call: Arc<Call>,
}

impl Input {
    /// Gives `false` at the end of the request.
    async fn wait_for_data(&mut self) -> bool {
        while self.data.is_empty() {
            match self.body.frame().await {
                Some(Ok(frame)) => {
                    self.data = frame.into_data().unwrap_or_default();
                    self.call.permit.note_bytes(self.data.len());
                }
                // The caller has reset the stream. That must not look like a request that ended well, so we
                // wait here until the connection drops the call.
                Some(Err(_)) => std::future::pending().await,
                None => return false,
            }
        }
        true
    }

    async fn take_some(&mut self, max: usize) -> Result<Bytes, Status> {
        match self.wait_for_data().await {
            true => Ok(self.data.split_to(max.min(self.data.len()))),
            false => Err(Status::invalid_argument("the request ends inside a message")),
        }
    }

    async fn take_all(&mut self, length: usize) -> Result<Bytes, Status> {
        if self.data.len() >= length {
            return Ok(self.data.split_to(length));
        }
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            bytes.extend_from_slice(&self.take_some(length - bytes.len()).await?);
        }
        Ok(bytes.into())
    }
}
