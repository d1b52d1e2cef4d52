//! The bodies of a connection's requests, whose unread frames can be joined.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use h2::RecvStream;
use http::{Request, header::CONTENT_LENGTH};
use hyper::body::{Frame, SizeHint};
use tonic::body::Body;

use crate::sync::lock;

/// Small frames are joined into pieces of this size.
const PIECE_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(super) struct OpenRequests(Vec<Weak<Mutex<Unread>>>);

impl OpenRequests {
    /// Gives the request, and a second way to its body, for what its call leaves unread.
    pub(super) fn open(&mut self, request: Request<RecvStream>) -> (Request<Body>, RequestBody) {
        let (head, stream) = request.into_parts();
        let length = head.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        let unread =
            Arc::new(Mutex::new(Unread { joined: VecDeque::new(), stream, reader: Waker::noop().clone() }));
        self.0.push(Arc::downgrade(&unread));
        let body = RequestBody { unread, length };
        (Request::from_parts(head, Body::new(body.clone())), body)
    }

    pub(super) fn join_unread_frames(&mut self) {
        self.0.retain(|request| request.upgrade().inspect(|unread| lock(unread).join_frames()).is_some());
    }
}

/// What has come of one request and has not been read. It all still counts against the stream's window.
struct Unread {
    /// These come before the frames that are in `stream`.
    joined: VecDeque<Vec<u8>>,
    stream: RecvStream,
    /// Wakes the task that reads the request. `h2` remembers only the last waker that it was polled with.
    reader: Waker,
}

impl Unread {
    /// A frame's bytes are always copied, because it would keep the whole buffer that it was read into.
    fn join_frames(&mut self) {
        // The end of the stream, or its failure, stays there for the reader.
        while let Poll::Ready(Some(Ok(frame))) = self.stream.poll_data(&mut Context::from_waker(&self.reader))
        {
            let mut rest = &frame[..];
            if let Some(last) = self.joined.back_mut() {
                let (fitting, beyond) = rest.split_at(rest.len().min(last.capacity() - last.len()));
                last.extend_from_slice(fitting);
                rest = beyond;
            }
            if !rest.is_empty() {
                self.joined
                    .push_back_mut(Vec::with_capacity(rest.len().max(PIECE_BYTES)))
                    .extend_from_slice(rest);
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct RequestBody {
    unread: Arc<Mutex<Unread>>,
    /// The bytes still to come, if the request has declared its length.
    length: Option<u64>,
}

impl hyper::body::Body for RequestBody {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(self: Pin<&mut Self>, task: &mut Context) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let Self { unread, length } = self.get_mut();
        let mut unread = lock(unread);
        unread.reader.clone_from(task.waker());
        let data = match unread.joined.pop_front() {
            Some(piece) => Some(piece.into()),
            None => ready!(unread.stream.poll_data(task)).transpose()?,
        };
        let Some(data) = data else {
            // No call has a use for trailers, and `h2` would keep them for as long as the call lasts.
            drop(unread.stream.poll_trailers(task));
            return Poll::Ready(None);
        };
        // This fails only if the stream has been reset, which a later poll reports.
        let _ = unread.stream.flow_control().release_capacity(data.len());
        *length = length.map(|length| length.saturating_sub(data.len() as u64));
        Poll::Ready(Some(Ok(Frame::data(data))))
    }

    fn size_hint(&self) -> SizeHint {
        self.length.map(SizeHint::with_exact).unwrap_or_default()
    }
}
