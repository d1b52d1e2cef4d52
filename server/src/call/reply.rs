//! Hands a response from its call's task to the connection, only as fast as the caller takes it.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use http::{HeaderMap, Response, response::Parts};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Frame};
use tokio::sync::mpsc;
use tonic::{Status, body::Body};

use crate::protocol::Protocol;

/// Room for the head, the message and the trailers of a small response, which then leave together.
const QUEUE: usize = 3;

/// Data leaves in pieces, so that the connection holds little that the call no longer accounts for.
const PIECE: usize = 16 << 10;

enum Part {
    Head { head: Box<Parts>, has_body: bool },
    Data(Bytes),
    Trailers(HeaderMap),
    End,
}

pub(super) struct Reply {
    parts: mpsc::Sender<Part>,
    has_begun: AtomicBool,
}

impl Reply {
    /// A reply, and the response that comes of it.
    pub(super) fn new() -> (Self, impl Future<Output = Option<Response<Body>>>) {
        let (parts, mut queue) = mpsc::channel(QUEUE);
        let response = async move {
            let Some(Part::Head { head, has_body }) = queue.recv().await else { return None };
            Some(Response::from_parts(*head, if has_body { body(queue) } else { Body::empty() }))
        };
        (Self { parts, has_begun: AtomicBool::new(false) }, response)
    }

    /// Waits until the connection has no more use for the response.
    pub(super) async fn is_dropped(&self) {
        self.parts.closed().await;
    }

    /// Sends a whole response, waits until it is taken, and gives its status. Gives `None` if the
    /// caller leaves first.
    pub(super) async fn deliver(&self, response: Response<Body>) -> Option<Status> {
        let (head, mut body) = response.into_parts();
        let mut status = head.extensions.get::<Status>().cloned();
        self.parts.send(Part::Head { head: Box::new(head), has_body: !body.is_end_stream() }).await.ok()?;
        self.has_begun.store(true, Relaxed);
        let last = loop {
            let trailers = match body.frame().await.map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(data))) => {
                    let is_large = data.len() > PIECE;
                    self.parts.send(Part::Data(data)).await.ok()?;
                    if is_large && !body.is_end_stream() {
                        drop(self.parts.reserve_many(QUEUE).await.ok()?);
                    }
                    continue;
                }
                Some(Ok(Err(trailers))) => trailers.into_trailers().unwrap_or_default(),
                Some(Err(failure)) => trailers(&failure),
                None => break Part::End,
            };
            status = Status::from_header_map(&trailers);
            break Part::Trailers(trailers);
        };
        // The connection may well drop a body of known length without waiting for its end.
        let is_optional = matches!(last, Part::End);
        (self.parts.send(last).await.is_ok() || is_optional).then_some(())?;
        drop(body);
        self.is_dropped().await;
        status
    }

    /// Ends the response with `reason`, if it still can, and waits until that is taken.
    pub(super) async fn fail(&self, protocol: Protocol, reason: Status) {
        if !self.has_begun.load(Relaxed) {
            self.deliver(protocol.failure(reason)).await;
        } else if protocol == Protocol::Grpc {
            drop(self.parts.send(Part::Trailers(trailers(&reason))).await);
        }
        self.is_dropped().await;
    }
}

fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    // It cannot fail, since the message is percent-encoded.
    status.add_header(&mut trailers).unwrap_or_default();
    trailers
}

fn body(mut queue: mpsc::Receiver<Part>) -> Body {
    Body::new(StreamBody::new(async_stream::stream! {
        loop {
            match queue.recv().await {
                Some(Part::Data(data)) if data.len() <= PIECE => yield Ok::<_, Infallible>(Frame::data(data)),
                Some(Part::Data(data)) => {
                    // Copies, since a slice left in hyper's buffer would keep all of `data` alive.
                    for piece in data.chunks(PIECE) {
                        yield Ok(Frame::data(Bytes::copy_from_slice(piece)));
                    }
                }
                Some(Part::Trailers(trailers)) => {
                    yield Ok(Frame::trailers(trailers));
                    break;
                }
                Some(Part::End | Part::Head { .. }) | None => break,
            }
        }
    }))
}
