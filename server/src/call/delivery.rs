//! A response on its way to the caller. It keeps its call open until the caller has taken it.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, Response};
use hyper::body::{Body as _, Frame};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Status, body::Body};

use super::{open::OpenCall, protocol::Protocol, record::Record};
use crate::{limits::evicted, shutdown::shutting_down};

/// Data leaves in pieces, so that the connection holds little that the call no longer accounts for.
const PIECE: usize = 16 << 10;

pub(super) fn deliver(
    response: Response<Body>,
    protocol: Protocol,
    mut record: Record,
    call: OpenCall,
) -> Response<Body> {
    if response.body().is_end_stream() {
        record.ending = Some(response.extensions().get().cloned().unwrap_or_else(|| Status::ok("")));
        return response;
    }
    response.map(|body| {
        let mut delivery = Delivery { body, unsent: Bytes::new(), protocol, watchdog: None, record, call };
        if delivery.record.method.is_streaming() {
            delivery.start_watchdog();
        }
        Body::new(delivery)
    })
}

struct Delivery {
    body: Body,
    /// The rest of the present frame.
    unsent: Bytes,
    protocol: Protocol,
    watchdog: Option<Watchdog>,
    record: Record,
    call: OpenCall,
}

/// Nothing polls the response of a caller that does not read, so a task must watch its call. A response
/// that is ready and small holds no search and little memory, and goes without.
struct Watchdog {
    reason: oneshot::Receiver<Status>,
    _task: AbortOnDropHandle<()>,
}

impl Delivery {
    fn start_watchdog(&mut self) {
        self.watchdog.get_or_insert_with(|| {
            let (sender, reason) = oneshot::channel();
            let endings = self.call.endings.clone();
            let task = tokio::spawn(async move {
                // The reason goes first, since the body fails once its searches are withdrawn.
                let _ = sender.send(endings.wait().await);
                endings.context.shared.scheduler.withdraw(&endings.context.call);
                endings.context.claim.holder.evicted.cancel();
            });
            Watchdog { reason, _task: AbortOnDropHandle::new(task) }
        });
    }

    /// Gives the body's next data, or else the trailers that end it.
    fn poll_data(&mut self, task: &mut Context) -> Poll<Result<Bytes, Option<HeaderMap>>> {
        let mut frame = Pin::new(&mut self.body).poll_frame(task);
        if frame.is_pending() {
            self.start_watchdog();
        }
        if let Some(watchdog) = self.watchdog.as_mut().filter(|_| self.protocol == Protocol::Grpc)
            && let Poll::Ready(reason) = watchdog.reason.poll_unpin(task)
        {
            frame = Poll::Ready(Some(Err(reason.unwrap_or_else(|_| shutting_down()))));
        }
        Poll::Ready(match ready!(frame) {
            Some(Ok(frame)) => frame.into_data().map_err(|frame| frame.into_trailers().ok()),
            Some(Err(status)) => {
                let mut trailers = HeaderMap::new();
                // It cannot fail, since the message is percent-encoded.
                let _ = status.add_header(&mut trailers);
                Err(Some(trailers))
            }
            None => Err(None),
        })
    }
}

impl hyper::body::Body for Delivery {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.record.ending.is_some() {
            return Poll::Ready(None);
        }
        if self.unsent.is_empty() {
            match ready!(self.poll_data(task)) {
                Ok(data) => self.unsent = data,
                Err(trailers) => {
                    let failure = trailers.as_ref().and_then(super::grpc::failure);
                    self.record.ending = Some(failure.unwrap_or_else(|| Status::ok("")));
                    return Poll::Ready(trailers.map(|trailers| Ok(Frame::trailers(trailers))));
                }
            }
        }
        if self.unsent.len() > PIECE {
            self.start_watchdog();
        }
        // A copy, since a slice left in hyper's buffer would keep the whole frame alive.
        let piece = Bytes::copy_from_slice(&self.unsent[..self.unsent.len().min(PIECE)]);
        self.unsent = self.unsent.slice(piece.len()..);
        self.call.endings.context.claim.holder.note_bytes(piece.len());
        // The connection drops a body of known length without waiting for its end.
        if self.unsent.is_empty() && self.body.is_end_stream() {
            self.record.ending = Some(Status::ok(""));
        }
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.record.ending.is_some()
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        if self.record.ending.is_none() {
            let reason = self.watchdog.as_mut().and_then(|watchdog| watchdog.reason.try_recv().ok());
            self.record.ending = reason
                .or_else(|| self.call.endings.context.claim.holder.evicted.is_cancelled().then(evicted));
        }
    }
}
