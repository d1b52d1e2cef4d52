//! Accepts connections, and speaks HTTP/2 or HTTP/1.1 on them.
//!
//! tonic's services run on hyper directly, because tonic's own accept loop has no limit, back-off
//! or handshake timeout, waits for every stream at shutdown, and reports a deadline as `CANCELLED`.

use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::{convert::Infallible, io, sync::Arc, time::Duration};

use futures_util::FutureExt;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use crate::call::{Calls, ResettableTasks};
use crate::gate::{Gate, Peer};
use crate::listener::{ACCEPT_PAUSE, Listener, Socket, lacks_descriptors};
use crate::{Config, Tls, quota::Quota, shutdown::Shutdown};

const MAX_CONNECTIONS: usize = 1024;

/// What a caller may send on one stream before the server has read it.
const STREAM_WINDOW: usize = 256 << 10;

/// The most that an HTTP/1.1 connection buffers, and so the size of its largest headers.
const HTTP1_BUFFER: usize = 64 << 10;

/// How long a closing connection has to deliver its last words.
const FAREWELL: Duration = Duration::from_secs(1);

const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

pub(crate) struct Connections {
    calls: Arc<Calls>,
    http1: http1::Builder,
    http2: http2::Builder<ResettableTasks>,
    tls: Option<Tls>,
    peer_timeout: Duration,
    quota: Arc<Quota>,
    tasks: TaskTracker,
    shutdown: Shutdown,
}

impl Connections {
    pub(crate) fn new(config: &Config, calls: Calls, shutdown: Shutdown) -> Self {
        // hyper adds these to the time of day, which a longer one could overflow.
        let bounded = |timeout: Duration| timeout.min(Duration::from_hours(24 * 365));
        // Every call that the gate can admit has a window of its own, so that a stalled stream never
        // blocks its connection, and a call past the limit is refused rather than left queueing.
        let most_calls = Gate::most_calls(config);
        let mut http2 = http2::Builder::new(ResettableTasks);
        http2
            .timer(TokioTimer::new())
            .max_concurrent_streams(u32::try_from(most_calls).ok())
            .initial_stream_window_size(STREAM_WINDOW as u32)
            .initial_connection_window_size(
                most_calls.saturating_mul(STREAM_WINDOW).min(i32::MAX as usize) as u32
            )
            // A client that drops all its streams at once is not an attacker.
            .max_pending_accept_reset_streams(most_calls)
            .max_frame_size(64 << 10)
            .max_send_buf_size(32 << 10)
            .keep_alive_interval(bounded(config.peer_timeout))
            .keep_alive_timeout(bounded(config.ping_timeout.unwrap_or(config.peer_timeout)));
        let mut http1 = http1::Builder::new();
        http1
            .timer(TokioTimer::new())
            .header_read_timeout(bounded(config.peer_timeout))
            .max_buf_size(HTTP1_BUFFER);
        Self {
            calls: Arc::new(calls),
            http1,
            http2,
            tls: config.tls.clone(),
            peer_timeout: config.peer_timeout,
            quota: Quota::new(MAX_CONNECTIONS, format!("{MAX_CONNECTIONS} connections")),
            tasks: TaskTracker::new(),
            shutdown,
        }
    }

    pub(crate) async fn accept_all(self: &Arc<Self>, listener: Listener) {
        loop {
            match listener.accept().await {
                Ok((socket, address)) => self.admit(socket, address).await,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    if lacks_descriptors(&error) {
                        self.quota.evict_idlest();
                    }
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    /// Waits for room. Later connections wait meanwhile in the system's queue.
    async fn admit(self: &Arc<Self>, socket: Box<dyn Socket>, address: Option<SocketAddr>) {
        let (peer, claim) = loop {
            let peer = Peer::new(address, self.shutdown.closing.child_token());
            match self.quota.claim(1, &peer.activity, &peer.close) {
                Some(claim) => break (peer, claim),
                None => tracing::warn!(limit = self.quota.name, "a connection waits for room"),
            }
            sleep(ACCEPT_PAUSE).await;
        };
        let this = self.clone();
        self.tasks.spawn(async move {
            let handshake = async { timeout(this.peer_timeout, this.handshake(socket)).await? };
            match peer.close.run_until_cancelled(handshake).await {
                Some(Ok((mut socket, start))) => {
                    let (reader, writer) = tokio::io::split(&mut socket);
                    let whole = tokio::io::join(AsyncReadExt::chain(&start[..], reader), writer);
                    this.serve(whole, start == HTTP2_PREFACE, &peer).await;
                    peer.close.run_until_cancelled(close_gently(socket)).await;
                }
                // A port check connects and leaves.
                Some(Err(error))
                    if matches!(
                        error.kind(),
                        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset
                    ) => {}
                Some(Err(error)) => {
                    tracing::info!(peer = address.map(tracing::field::display), %error, "handshake failed");
                }
                None => {}
            }
            drop(claim);
        });
    }

    /// Reads until it is plain whether the peer speaks HTTP/2, and gives those first bytes. From
    /// there on, the protocol's own timers notice a silent peer.
    async fn handshake(&self, mut socket: Box<dyn Socket>) -> io::Result<(Box<dyn Socket>, Vec<u8>)> {
        if let Some(tls) = &self.tls {
            socket = match tls.0.accept(socket).into_fallible().await {
                Ok(encrypted) => Box::new(encrypted),
                Err((error, socket)) => return close_gently(socket).map(|()| Err(error)).await,
            };
        }
        let mut start = Vec::new();
        while start.len() < HTTP2_PREFACE.len() && HTTP2_PREFACE.starts_with(&start) {
            let missing = (HTTP2_PREFACE.len() - start.len()) as u64;
            if (&mut socket).take(missing).read_buf(&mut start).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok((socket, start))
    }

    pub(crate) fn in_memory(self: &Arc<Self>) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(STREAM_WINDOW);
        let (this, peer) = (self.clone(), Peer::new(None, self.shutdown.closing.child_token()));
        self.tasks.spawn(async move { this.serve(ours, true, &peer).await });
        theirs
    }

    async fn serve(&self, socket: impl AsyncRead + AsyncWrite + Unpin, is_http2: bool, peer: &Arc<Peer>) {
        let (socket, calls, caller) = (TokioIo::new(socket), self.calls.clone(), peer.clone());
        let service =
            service_fn(move |request| calls.clone().handle(request, caller.clone()).map(Ok::<_, Infallible>));
        if is_http2 {
            self.run(
                self.http2.serve_connection(socket, service),
                http2::Connection::graceful_shutdown,
                peer,
            )
            .await;
        } else {
            self.run(
                self.http1.serve_connection(socket, service),
                http1::Connection::graceful_shutdown,
                peer,
            )
            .await;
        }
    }

    /// Runs a connection to its end. `go_away` tells the peer to take its new calls elsewhere.
    async fn run<C: Future<Output = hyper::Result<()>>>(
        &self,
        connection: C,
        go_away: fn(Pin<&mut C>),
        peer: &Peer,
    ) {
        let mut connection = pin!(connection);
        let ended = tokio::select! {
            ended = &mut connection => Some(ended),
            () = self.shutdown.draining.cancelled() => None,
            () = peer.close.cancelled() => None,
        };
        let ended = match ended {
            Some(ended) => ended,
            None => {
                go_away(connection.as_mut());
                tokio::select! {
                    ended = connection => ended,
                    () = peer.close.cancelled().then(|()| sleep(FAREWELL)) => {
                        return tracing::debug!("dropped a connection that would not close");
                    }
                }
            }
        };
        if let Err(error) = ended {
            tracing::debug!(%error, "connection lost");
        }
    }

    pub(crate) async fn all_closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// A socket that is closed with input unread is reset, and the peer may lose the refusal that it
/// was just sent. So its input is thrown away for a moment first.
async fn close_gently(mut socket: Box<dyn Socket>) {
    let discard = async {
        socket.shutdown().await?;
        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
    };
    drop(timeout(FAREWELL, discard).await);
}
