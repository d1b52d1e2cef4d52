//! gRPC requests. Each message is charged as soon as its length is known, and decompressed here,
//! where what it expands to can be charged too.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tonic::{Status, body::Body};
use tower::ServiceExt;

use super::gzip;
use crate::middleware::{Next, allowance::Allowance};

const ENCODING: &str = "grpc-encoding";
pub(crate) const ACCEPT_ENCODING: &str = "grpc-accept-encoding";

/// A flag for compression and a big-endian length stand before each message.
pub(super) const PREFIX: usize = 5;

pub(super) fn prefix(length: usize) -> [u8; PREFIX] {
    let [a, b, c, d] = (length as u32).to_be_bytes();
    [0, a, b, c, d]
}

pub(super) async fn serve(
    mut request: Request<Body>,
    allowance: Arc<Allowance>,
    next: Next,
) -> Result<Response<Body>, Status> {
    let headers = request.headers_mut();
    let is_gzip = gzip::is_named(headers.remove(ENCODING).as_ref())?;
    // Most clients offer gzip by default, but only one that uses it has a link slow enough to gain.
    if !is_gzip {
        headers.remove(ACCEPT_ENCODING);
    }
    let plain =
        |body| Body::new(StreamBody::new(plain_messages(body, is_gzip, allowance).map_ok(Frame::data)));
    next.oneshot(request.map(plain)).await
}

fn plain_messages(
    body: Body,
    is_gzip: bool,
    allowance: Arc<Allowance>,
) -> impl Stream<Item = Result<Bytes, Status>> {
    let mut input = Input { body, data: Bytes::new() };
    async_stream::try_stream! {
        while input.wait_for_data().await {
            let head = input.take_all(PREFIX).await?;
            let mut length = u32::from_be_bytes([head[1], head[2], head[3], head[4]]) as usize;
            allowance.allow_request(length)?;
            if head[0] == 0 {
                yield head.into();
                while length > 0 {
                    let piece = input.take_some(length).await?;
                    length -= piece.len();
                    yield piece;
                }
            } else if head[0] == 1 && is_gzip {
                let plain = gzip::decompress(&input.take_all(length).await?, &allowance)?;
                yield Bytes::copy_from_slice(&prefix(plain.len()));
                yield plain.into();
                // One window of small messages can take long to expand.
                tokio::task::yield_now().await;
            } else {
                Err(Status::invalid_argument("a message is flagged as compressed, but not by `grpc-encoding: gzip`"))?;
            }
        }
    }
}

struct Input {
    body: Body,
    data: Bytes,
}

impl Input {
    async fn wait_for_data(&mut self) -> bool {
        while self.data.is_empty() {
            match self.body.frame().await {
                Some(Ok(frame)) => self.data = frame.into_data().unwrap_or_default(),
                // The stream was reset. That must not pass for its end; the call notices by itself.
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

    async fn take_all(&mut self, length: usize) -> Result<Vec<u8>, Status> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            bytes.extend_from_slice(&self.take_some(length - bytes.len()).await?);
        }
        Ok(bytes)
    }
}
