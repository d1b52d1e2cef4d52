//! Hands a response from its call's task to the connection, only as fast as the caller takes it.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use http::{HeaderMap, Response, response::Parts};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Frame};
use tokio::sync::mpsc;
use tonic::{Status, body::Body};

use crate::middleware::protocol::Protocol;

/// The head, the message and the trailers of a small response all fit in the queue, and leave together.
const QUEUE: usize = 3;

/// Data leaves in pieces, so that the connection holds little that the call no longer accounts for.
const PIECE: usize = 16 << 10;

enum Event {
    Head { head: Box<Parts>, has_body: bool },
    Data(Bytes),
    Trailers(HeaderMap),
    End,
}

pub(super) struct Reply {
    events: mpsc::Sender<Event>,
    has_begun: AtomicBool,
}

impl Reply {
    /// A reply, and the response that comes of it.
    pub(super) fn new() -> (Self, impl Future<Output = Option<Response<Body>>>) {
        let (events, mut queue) = mpsc::channel(QUEUE);
        let response = async move {
            let Some(Event::Head { head, has_body }) = queue.recv().await else { return None };
            Some(Response::from_parts(*head, if has_body { body(queue) } else { Body::empty() }))
        };
        (Self { events, has_begun: AtomicBool::new(false) }, response)
    }

    /// Waits until the connection has no more use for the response.
    pub(super) async fn wait_until_dropped(&self) {
        self.events.closed().await;
    }

    /// Sends a whole response, waits until it is taken, and gives its status. Gives `None` if the
    /// caller leaves first.
    pub(super) async fn deliver(&self, response: Response<Body>) -> Option<Status> {
        let (head, mut body) = response.into_parts();
        let mut status = head.extensions.get::<Status>().cloned();
        self.events.send(Event::Head { head: Box::new(head), has_body: !body.is_end_stream() }).await.ok()?;
        self.has_begun.store(true, Relaxed);
        let last = loop {
            let trailers = match body.frame().await.map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(data))) => {
                    let is_large = data.len() > PIECE;
                    self.events.send(Event::Data(data)).await.ok()?;
                    if is_large && !body.is_end_stream() {
                        drop(self.events.reserve_many(QUEUE).await.ok()?);
                    }
                    continue;
                }
                Some(Ok(Err(trailers))) => trailers.into_trailers().unwrap_or_default(),
                Some(Err(failure)) => trailers(&failure),
                None => break Event::End,
            };
            status = Status::from_header_map(&trailers);
            break Event::Trailers(trailers);
        };
        // The connection may well drop a body of known length without waiting for its end.
        let is_optional = matches!(last, Event::End);
        (self.events.send(last).await.is_ok() || is_optional).then_some(())?;
        drop(body);
        self.wait_until_dropped().await;
        status
    }

    /// Ends the response with `reason`, if it still can, and waits until that is taken.
    pub(super) async fn fail(&self, protocol: Protocol, reason: Status) {
        if !self.has_begun.load(Relaxed) {
            self.deliver(protocol.failure(reason)).await;
        } else if protocol == Protocol::Grpc {
            // It fails only if the caller has left.
            let _ = self.events.send(Event::Trailers(trailers(&reason))).await;
        }
        self.wait_until_dropped().await;
    }
}

fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    // It cannot fail, since the message is percent-encoded.
    let _ = status.add_header(&mut trailers);
    trailers
}

fn body(mut queue: mpsc::Receiver<Event>) -> Body {
    Body::new(StreamBody::new(async_stream::stream! {
        loop {
            match queue.recv().await {
                Some(Event::Data(data)) if data.len() <= PIECE => yield Ok::<_, Infallible>(Frame::data(data)),
                Some(Event::Data(data)) => {
                    // Copies, since a slice left in hyper's buffer would keep all of `data` alive.
                    for piece in data.chunks(PIECE) {
                        yield Ok(Frame::data(Bytes::copy_from_slice(piece)));
                    }
                }
                Some(Event::Trailers(trailers)) => {
                    yield Ok(Frame::trailers(trailers));
                    break;
                }
                Some(Event::End | Event::Head { .. }) | None => break,
            }
        }
    }))
}
