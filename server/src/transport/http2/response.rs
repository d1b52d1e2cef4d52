//! Sends a response on its stream, and leaves only a little of it queued in the connection.
//!
//! A response counts against its caller until its last byte is written: as its call, or else as a *reply*.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use h2::{Reason, SendStream, server::SendResponse};
use http::header::{CONTENT_TYPE, DATE};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use scopeguard::ScopeGuard;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::{task::yield_now, time::timeout};
use tonic::body::Body;

use super::request::RequestBody;
use crate::call::KeepsCallOpen;

/// The most memory that one stream's unwritten frames may take.
const QUEUE_BYTES: u32 = 48 << 10;

/// A frame counts as this much more than its data, for its entry in `h2` and its allocations.
const ENTRY_BYTES: u32 = 512;

/// After a refusal, the rest of the request is read and dropped, within these bounds. A stream that is reset while
/// its request is still coming makes curl and Node lose the refusal.
const MAX_DROPPED_BYTES: usize = 64 << 20;
const MAX_DROPPING_TIME: Duration = Duration::from_secs(5);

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

/// One stream's way out, and what is left of its way in.
pub(super) struct Exchange {
    pub(super) sender: SendResponse<Bytes>,
    pub(super) upload: RequestBody,
    pub(super) expects_continue: bool,
}

impl Exchange {
    /// Ends once the last byte has been written. If the peer resets the stream, this drops the response, and so ends
    /// its call.
    pub(super) async fn send<Guard>(
        self,
        response: impl Future<Output = Response<Body>>,
        count_reply: impl FnOnce() -> Option<Guard>,
    ) -> Result<(), h2::Error> {
        let Self { mut sender, upload, mut expects_continue } = self;
        let reset = poll_fn(|task| {
            // This is reached only if the request was not refused at once.
            if std::mem::take(&mut expects_continue) {
                let mut go_on = Response::new(());
                *go_on.status_mut() = StatusCode::CONTINUE;
                sender.send_informational(go_on)?;
            }
            sender.poll_reset(task)
        });
        let (mut head, body) = tokio::select! {
            biased;
            response = response => response.into_parts(),
            reason = reset => return Err(reason?.into()),
        };
        let keeps_call_open = head.extensions.remove::<KeepsCallOpen>().is_some();
        // HTTP asks for the date, but gRPC has no use for it, and it would be a twentieth of a small call's cost.
        let is_grpc = head.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "application/grpc");
        if !is_grpc && let Ok(date) = HeaderValue::try_from(httpdate::fmt_http_date(SystemTime::now())) {
            head.headers.insert(DATE, date);
        }
        let written =
            write(sender.send_response(Response::from_parts(head, ()), body.is_end_stream())?, body);
        if keeps_call_open {
            drop(upload);
            return written.await;
        }
        // A gRPC client copes with a reset, and may go on sending a stream for as long as it gets none.
        let upload = (!is_grpc || upload.size_hint().exact().is_some()).then_some(upload);
        // Boxed, the rare part adds nothing to the size of every call's future.
        Box::pin(async {
            match count_reply() {
                Some(_guard) => tokio::join!(written, timeout(MAX_DROPPING_TIME, drop_rest(upload))).0,
                // The server is full even of replies, so this one has only the connection's next write.
                None => tokio::select! {
                    biased;
                    written = written => written,
                    () = yield_now() => Ok(()),
                },
            }
        })
        .await
    }
}

async fn write(stream: SendStream<Bytes>, mut body: Body) -> Result<(), h2::Error> {
    // If this is dropped early, only a reset makes `h2` let go of what is queued.
    let mut stream = scopeguard::guard(stream, |mut stream| stream.send_reset(Reason::CANCEL));
    let queue = Arc::new(Semaphore::new(QUEUE_BYTES as usize));
    let mut has_ended = body.is_end_stream();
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
    // The body keeps its call open until here, where all of the queue's room is back.
    drop(queue.acquire_many(QUEUE_BYTES).await);
    ScopeGuard::into_inner(stream);
    Ok(())
}

async fn drop_rest(upload: Option<RequestBody>) {
    let Some(mut upload) = upload else { return };
    let mut dropped = 0;
    while dropped < MAX_DROPPED_BYTES
        && let Some(Ok(frame)) = upload.frame().await
    {
        dropped += frame.data_ref().map_or(0, Bytes::len);
    }
}
