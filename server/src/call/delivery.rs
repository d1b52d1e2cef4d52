//! A response on its way to the caller. It keeps its call open until the caller has taken it.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, Response};
use hyper::body::{Body as _, Frame};
use tokio_util::task::AbortOnDropHandle;
use tonic::{Status, body::Body};

use super::{protocol::Protocol, record::Record};
use crate::{open_call::Call, shutdown::shutting_down};

/// A response is handed to the connection in pieces of this size. The call keeps its permit until that has taken the
/// last piece. If it took the whole response at once, a caller that does not read would leave megabytes in
/// the connection that count against no limit. Guarded by the test
/// `a_response_that_is_never_read_keeps_its_call_open`.
const PIECE: usize = 16 << 10;

/// Marks a response whose body holds its call's permit.
#[derive(Clone)]
pub(crate) struct KeepsCallOpen;

pub(super) fn deliver(
    mut response: Response<Body>,
    protocol: Protocol,
    mut record: Record,
    call: Arc<Call>,
) -> Response<Body> {
    if response.body().is_end_stream() {
        record.ending = Some(response.extensions().get().cloned().unwrap_or_else(|| Status::ok("")));
        return response;
    }
    response.extensions_mut().insert(KeepsCallOpen);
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
    /// The part of the body's latest frame that the connection has not taken yet.
    unsent: Bytes,
    protocol: Protocol,
    /// When a caller does not read, the connection stops polling this body, and so nothing here would notice a deadline
    /// or a shutdown. This task watches for those. A small response that is ready at once needs none, since it
    /// holds no search, and gives way when it is idle.
    watchdog: Option<AbortOnDropHandle<()>>,
    record: Record,
    call: Arc<Call>,
}

impl Delivery {
    fn start_watchdog(&mut self) {
        self.watchdog.get_or_insert_with(|| {
            let call = self.call.clone();
            AbortOnDropHandle::new(tokio::spawn(async move { call.cut_short(call.interruption().await) }))
        });
    }

    /// Gives the body's next data, or else the trailers that end it.
    fn poll_data(&mut self, task: &mut Context) -> Poll<Result<Bytes, Option<HeaderMap>>> {
        let mut frame = Pin::new(&mut self.body).poll_frame(task);
        if frame.is_pending() {
            self.start_watchdog();
        }
        // A call that has been cut short must end with the reason, which only gRPC can still send once the
        // response has begun. The watchdog is polled so that this task is woken when that happens.
        if self.protocol == Protocol::Grpc
            && let Some(watchdog) = &mut self.watchdog
            && (self.call.permit.revocation.get().is_some() || watchdog.poll_unpin(task).is_ready())
        {
            let reason = self.call.permit.revocation.get().cloned();
            frame = Poll::Ready(Some(Err(reason.unwrap_or_else(shutting_down))));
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
        // The piece is copied, because a slice of the frame in the connection's buffer would keep the whole frame in
        // memory.
        let piece = Bytes::copy_from_slice(&self.unsent[..self.unsent.len().min(PIECE)]);
        self.unsent = self.unsent.slice(piece.len()..);
        self.call.permit.note_bytes(piece.len());
        // A body of known length is dropped after its last byte, and is not polled for its end. So the success
        // must be recorded now.
        if self.unsent.is_empty() && self.body.is_end_stream() {
            self.record.ending = Some(Status::ok(""));
        }
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.record.ending.is_some()
    }
}
