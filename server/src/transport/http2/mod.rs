//! One HTTP/2 connection, whose memory is bounded whatever the size of its frames.
//!
//! Flow control bounds the *bytes* that a peer may send unread. But the crate `h2` keeps each unread frame in an
//! entry of about 250 bytes, so a window's worth of tiny frames would take megabytes. We therefore read the socket in
//! short [`turns`], and after each we join the unread frames of every [`request`]. That must not reopen the window,
//! which hyper does whenever a frame is taken. So we use `h2` without hyper.

mod request;
mod response;
mod rounds;
#[cfg(test)]
mod tests;
mod turns;

use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use h2::server::{Builder, SendResponse};
use h2::{Ping, PingPong};
use http::{HeaderValue, Request, Response, header::EXPECT};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::body::Body;

use self::request::{OpenRequests, RequestBody};
use self::rounds::poll_in_rounds;
use self::turns::{InTurns, Turn};
use super::HEAD_BUFFER;
use crate::{limits::STREAM_WINDOW, peer::Resettable};

/// Once the calls of one poll have taken this long on the connection's task, the rest start as tasks of their own.
const TIME_IN_PLACE: Duration = Duration::from_millis(1);

/// The settings of a server that can have `max_calls` open.
pub(super) fn settings(max_calls: usize) -> Builder {
    let mut settings = Builder::new();
    // The connection's flow-control window has room for every stream's, so one stalled stream never blocks the
    // others. HTTP/2's limit on streams is above our own, so a call past our limit is refused with a reason,
    // and does not wait in the client.
    settings
        .max_concurrent_streams(u32::try_from(max_calls).unwrap_or(u32::MAX))
        .initial_window_size(STREAM_WINDOW as u32)
        .initial_connection_window_size(max_calls.saturating_mul(STREAM_WINDOW).min(i32::MAX as usize) as u32)
        // By default, many resets at once count as an attack. But a client that cancels all its calls does the
        // same.
        .max_pending_accept_reset_streams(max_calls)
        .max_header_list_size(HEAD_BUFFER as u32)
        .max_frame_size(64 << 10);
    settings
}

/// Runs a connection to its end. Once `should_leave` completes, the peer is told to make
/// its new calls on another connection, and open ones may finish.
///
/// `count_reply` counts a response that belongs to no call against the limits, until its guard is dropped.
pub(super) async fn serve<Answer: Future<Output = Response<Body>> + Send + 'static, Guard: Send>(
    settings: &Builder,
    socket: impl AsyncRead + AsyncWrite + Unpin,
    ping_interval: Duration,
    should_leave: impl Future,
    answer: impl Fn(Request<Body>) -> Answer,
    count_reply: impl Fn() -> Option<Guard> + Clone + Send + 'static,
) -> Result<(), h2::Error> {
    let turn = Arc::new(Turn::default());
    let mut connection = settings.handshake(InTurns::new(socket, turn.clone())).await?;
    let mut pings = std::pin::pin!(keep_pinging(connection.ping_pong(), ping_interval).fuse());
    let mut should_leave = std::pin::pin!(should_leave.fuse());
    let mut requests = OpenRequests::default();
    let mut started = Vec::<Resettable>::new();
    let open_stream = |(request, upload): (Request<Body>, RequestBody), sender: SendResponse<Bytes>| {
        turn.last_accepted.store(sender.stream_id().into(), Relaxed);
        let expectation = request.headers().get(EXPECT).map(HeaderValue::as_bytes);
        let expects_continue = expectation.is_some_and(|value| value.eq_ignore_ascii_case(b"100-continue"));
        // This future is some kilobytes large. Unboxed, it would be copied into each future that wraps it.
        let response = Box::pin(answer(request));
        let exchange = response::Exchange { sender, upload, expects_continue };
        let count_reply = count_reply.clone();
        Resettable::new(async move {
            if let Err(error) = exchange.send(response, count_reply).await {
                tracing::debug!(%error, "stream lost");
            }
        })
    };
    poll_in_rounds(|task| {
        // The pings end only with the connection, which is noticed below.
        let _ = pings.poll_unpin(task);
        if should_leave.poll_unpin(task).is_ready() {
            connection.graceful_shutdown();
            turn.is_leaving.store(true, Relaxed);
        }
        if turn.is_over() {
            requests.join_unread_frames();
            turn.start_next();
        }
        // Each poll writes what has been answered. So all the new streams are accepted first, and the answers that
        // are ready at once go out together, in the next poll.
        let mut accepted = Vec::new();
        loop {
            match connection.poll_accept(task)? {
                Poll::Ready(Some(stream)) => accepted.push(stream),
                Poll::Ready(None) => return Poll::Ready(Ok(())),
                Poll::Pending => break,
            }
        }
        let began = Instant::now();
        let try_in_place =
            |stream: &mut Resettable| began.elapsed() < TIME_IN_PLACE && stream.try_to_finish();
        // Most small calls of the last poll have been written by now, and so never need a task.
        for mut stream in started.drain(..) {
            if !try_in_place(&mut stream) {
                stream.spawn();
            }
        }
        for (request, sender) in accepted {
            let mut stream = open_stream(requests.open(request), sender);
            if !try_in_place(&mut stream) {
                started.push(stream);
            }
        }
        if !started.is_empty() {
            task.waker().wake_by_ref();
        }
        Poll::Pending
    })
    .await
}

/// Pings regularly, even while the peer is sending. nginx takes a server that has written nothing for some seconds to
/// be frozen, as may happen during a long search whose caller keeps sending. Guarded by the test
/// `nginx_keeps_a_stream_whose_caller_goes_on_sending_behind_a_hard_board`.
async fn keep_pinging(pings: Option<PingPong>, interval: Duration) -> Option<()> {
    let mut pings = pings?;
    loop {
        tokio::time::sleep(interval).await;
        pings.ping(Ping::opaque()).await.ok()?;
    }
}
