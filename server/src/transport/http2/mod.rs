//! One HTTP/2 connection, whose memory is bounded whatever the size of its frames.
//!
//! Flow control bounds the *bytes* that a peer may send unread. But the crate `h2` keeps each unread frame in an
//! entry of about 250 bytes, so a window's worth of tiny frames would take megabytes. We therefore read the socket in
//! short [`turns`], and after each we join the unread frames of every [`request`]. That must not reopen the window,
//! which hyper does whenever a frame is taken. So we use `h2` without hyper.

mod request;
mod response;
#[cfg(test)]
mod tests;
mod turns;

use std::future::poll_fn;
use std::{task::Poll, time::Duration};

use futures_util::FutureExt;
use h2::{Ping, PingPong, server::Builder};
use http::{Request, Response};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::body::Body;

use self::{request::OpenRequests, turns::InTurns};
use crate::{limits::STREAM_WINDOW, peer::start_resettable};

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
        .max_header_list_size(16 << 10)
        .max_frame_size(64 << 10);
    settings
}

/// Runs a connection to its end. Once `should_leave` completes, the peer is told to make
/// its new calls on another connection, and open ones may finish.
pub(super) async fn serve<Answer: Future<Output = Response<Body>> + Send + 'static>(
    settings: &Builder,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    ping_interval: Duration,
    should_leave: impl Future,
    answer: impl Fn(Request<Body>) -> Answer,
) -> Result<(), h2::Error> {
    let (input, turn) = InTurns::new(input);
    let mut connection = settings.handshake(tokio::io::join(input, output)).await?;
    let mut pings = std::pin::pin!(keep_pinging(connection.ping_pong(), ping_interval).fuse());
    let mut should_leave = std::pin::pin!(should_leave.fuse());
    let mut requests = OpenRequests::default();
    poll_fn(|task| {
        // The pings end only with the connection, which is noticed below.
        let _ = pings.poll_unpin(task);
        if should_leave.poll_unpin(task).is_ready() {
            connection.graceful_shutdown();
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
        for (request, sender) in accepted {
            // This future is some kilobytes large. Unboxed, it would be copied into each future that wraps it.
            let response = Box::pin(answer(requests.open(request)));
            start_resettable(async move {
                if let Err(error) = response::send(response, sender).await {
                    tracing::debug!(%error, "stream lost");
                }
            });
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
