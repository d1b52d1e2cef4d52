//! Accepts connections and speaks HTTP/2 on them.
//!
//! tonic's services run on hyper directly, because tonic's own accept loop has no limit, back-off
//! or handshake timeout, waits for every stream at shutdown, and reports a deadline as `CANCELLED`.

use std::{convert::Infallible, io, pin::pin, sync::Arc, time::Duration};

use futures_util::FutureExt;
use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, DuplexStream};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::{either::Either, sync::CancellationToken, task::TaskTracker};

use crate::gate::{Gate, MAX_OTHER_CALLS, MAX_UNARY_CALLS, ResettableTasks};
use crate::quota::{Quota, Tenant};
use crate::{Config, Tls};

const MAX_CONNECTIONS: usize = 1024;

/// What a caller may send on one stream before the server has read it.
const STREAM_WINDOW: usize = 256 << 10;

/// The pause before the next try when no connection can be taken.
pub(crate) const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How long a closing connection has to deliver its last statuses.
const FAREWELL: Duration = Duration::from_secs(1);

pub(crate) struct Connections {
    gate: Arc<Gate>,
    http: http2::Builder<ResettableTasks>,
    tls: Option<Tls>,
    peer_timeout: Duration,
    quota: Arc<Quota>,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Connections {
    pub(crate) fn new(config: &Config, gate: Gate, closing: CancellationToken) -> Self {
        // Every call that the gate can admit has a window of its own, so that a stalled stream never
        // blocks its connection, and a call past the limit is refused rather than left queueing.
        let calls = config.max_streams.get().saturating_add(MAX_UNARY_CALLS + 2 * MAX_OTHER_CALLS);
        let mut http = http2::Builder::new(ResettableTasks);
        http.timer(TokioTimer::new())
            .max_concurrent_streams(u32::try_from(calls).ok())
            .initial_stream_window_size(STREAM_WINDOW as u32)
            .initial_connection_window_size(calls.saturating_mul(STREAM_WINDOW).min(i32::MAX as usize) as u32)
            // A client that drops all its streams at once is not an attacker.
            .max_pending_accept_reset_streams(calls)
            .max_frame_size(64 << 10)
            .max_send_buf_size(32 << 10)
            .keep_alive_interval(config.peer_timeout)
            .keep_alive_timeout(config.peer_timeout);
        Self {
            gate: Arc::new(gate),
            http,
            tls: config.tls.clone(),
            peer_timeout: config.peer_timeout,
            quota: Quota::new(MAX_CONNECTIONS, format!("{MAX_CONNECTIONS} connections")),
            tasks: TaskTracker::new(),
            closing,
        }
    }

    pub(crate) async fn accept_all(self: &Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => self.admit(socket).await,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    self.quota.evict_idlest();
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    /// Waits for room. Later connections wait meanwhile in the system's queue.
    async fn admit(self: &Arc<Self>, socket: TcpStream) {
        let evicted = self.closing.child_token();
        let (tenant, claim) = loop {
            let tenant = Tenant::new(None);
            match self.quota.claim(1, &tenant, &evicted) {
                Some(claim) => break (tenant, claim),
                None => tracing::warn!(limit = self.quota.name, "a connection waits for room"),
            }
            sleep(ACCEPT_PAUSE).await;
        };
        let this = self.clone();
        self.tasks.spawn(async move {
            let peer = socket.peer_addr().ok().map(tracing::field::display);
            let handshake = timeout(this.peer_timeout, this.handshake(socket));
            let handshake = handshake.map(|timed| timed.unwrap_or_else(|late| Err(late.into())));
            match evicted.run_until_cancelled(handshake).await {
                Some(Ok(stream)) => this.serve(stream, tenant, evicted).await,
                // A port check connects and leaves.
                Some(Err(error))
                    if matches!(
                        error.kind(),
                        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset
                    ) => {}
                Some(Err(error)) => tracing::info!(peer, %error, "handshake failed"),
                None => {}
            }
            drop(claim);
        });
    }

    /// Goes as far as the HTTP/2 preface, from which point pings notice a silent peer.
    async fn handshake(&self, socket: TcpStream) -> io::Result<impl AsyncRead + AsyncWrite + use<>> {
        socket.set_nodelay(true)?;
        let mut stream = match &self.tls {
            Some(tls) => Either::Left(tls.0.accept(socket).await?),
            None => Either::Right(socket),
        };
        let mut preface = [0; 24];
        stream.read_exact(&mut preface).await?;
        let (reader, writer) = tokio::io::split(stream);
        Ok(tokio::io::join(io::Cursor::new(preface).chain(reader), writer))
    }

    pub(crate) fn in_memory(self: &Arc<Self>) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(STREAM_WINDOW);
        let this = self.clone();
        self.tasks.spawn(async move { this.serve(ours, Tenant::new(None), this.closing.clone()).await });
        theirs
    }

    async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        tenant: Arc<Tenant>,
        close: CancellationToken,
    ) {
        let gate = self.gate.clone();
        let service =
            service_fn(move |request| gate.clone().handle(request, tenant.clone()).map(Ok::<_, Infallible>));
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(stream), service));
        match close.run_until_cancelled(connection.as_mut()).await {
            Some(Ok(())) => {}
            Some(Err(error)) => tracing::debug!(%error, "connection lost"),
            None => {
                connection.as_mut().graceful_shutdown();
                if timeout(FAREWELL, connection).await.is_err() {
                    tracing::debug!("dropped a connection that would not close");
                }
            }
        }
    }

    pub(crate) async fn all_closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}
