//! Sends a response on its stream, and leaves only a little of it queued in the connection.

use std::future::poll_fn;
use std::{sync::Arc, time::SystemTime};

use bytes::Bytes;
use h2::{Reason, server::SendResponse};
use http::header::{CONTENT_TYPE, DATE};
use http::{HeaderValue, Response};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::body::Body;

/// The most memory that one stream's unwritten frames may take.
const QUEUE_BYTES: u32 = 48 << 10;

/// A frame counts as this much more than its data, for its entry in `h2` and its allocations.
const ENTRY_BYTES: u32 = 512;

/// Once its task has ended, a stream counts against no limit. So it may leave only this much unwritten.
const LEFT_BEHIND_BYTES: u32 = 16 << 10;

/// Data that holds its room in the queue until `h2` has written it and drops it.
struct Queued {
    data: Bytes,
    _room: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Queued {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

/// If the peer resets the stream, this drops the response, and so ends its call.
pub(super) async fn send(
    response: impl Future<Output = Response<Body>>,
    mut sender: SendResponse<Bytes>,
) -> Result<(), h2::Error> {
    let (mut head, mut body) = tokio::select! {
        biased;
        response = response => response.into_parts(),
        reason = poll_fn(|task| sender.poll_reset(task)) => return Err(reason?.into()),
    };
    // HTTP asks for the date, but gRPC has no use for it, and it would be a twentieth of a small call's cost.
    let is_grpc = head.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "application/grpc");
    if !is_grpc && let Ok(date) = HeaderValue::try_from(httpdate::fmt_http_date(SystemTime::now())) {
        head.headers.insert(DATE, date);
    }
    let mut has_ended = body.is_end_stream();
    let mut stream = sender.send_response(Response::from_parts(head, ()), has_ended)?;
    let queue = Arc::new(Semaphore::new(QUEUE_BYTES as usize));
    while !has_ended {
        let frame = tokio::select! {
            biased;
            frame = body.frame() => frame,
            reason = poll_fn(|task| stream.poll_reset(task)) => return Err(reason?.into()),
        };
        has_ended = frame.is_none() || body.is_end_stream();
        match frame.map(|frame| frame.map(|frame| frame.into_data())) {
            Some(Ok(Ok(data))) => {
                let size = data.len().min((QUEUE_BYTES - ENTRY_BYTES) as usize) as u32;
                let room = queue.clone().acquire_many_owned(size + ENTRY_BYTES).await.ok();
                stream.send_data(Bytes::from_owner(Queued { data, _room: room }), has_ended)?;
            }
            Some(Ok(Err(trailers))) => {
                stream.send_trailers(trailers.into_trailers().unwrap_or_default())?;
                break;
            }
            Some(Err(_)) => {
                stream.send_reset(Reason::INTERNAL_ERROR);
                break;
            }
            None => stream.send_data(Bytes::new(), true)?,
        }
    }
    drop(queue.acquire_many(QUEUE_BYTES - LEFT_BEHIND_BYTES).await);
    Ok(())
}
