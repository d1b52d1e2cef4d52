//! Accepts connections, and speaks HTTP/2 or HTTP/1.1 on them.
//!
//! tonic's services run on hyper and `h2` directly, because tonic's own accept loop has no limit, back-off
//! or handshake timeout, waits for every stream at shutdown, and reports a deadline as `CANCELLED`.

mod head_timer;
mod http2;
mod listener;
pub(crate) mod metrics;

use std::sync::atomic::Ordering::Relaxed;
use std::{convert::Infallible, io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use curling_support::socket::Socket;
use futures_util::FutureExt;
use http::{HeaderValue, Request, Response, header::CONNECTION};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, DuplexStream};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::task::TaskTracker;
use tonic::{Status, body::Body};
use tower::{BoxError, util::BoxCloneSyncService};

use self::head_timer::HeadTimer;
pub(crate) use self::listener::Listener;
use self::listener::{ACCEPT_PAUSE, lacks_descriptors};
use crate::limits::{Kind, Permit, STREAM_WINDOW};
use crate::peer::{Peer, SharedSocket, this_stream};
use crate::{shared::Shared, site::Site};

/// The server as a service for a client in the same process, with no socket and no HTTP/2 between them.
pub type DirectService = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

/// The warning that no connection can be accepted is logged at most this often.
const WARNING_INTERVAL: Duration = Duration::from_secs(1);

/// Every HTTP/2 connection starts with these bytes, and no HTTP/1.1 request does.
const HTTP2_START: [u8; 3] = *b"PRI";

/// The most that an HTTP/1.1 connection buffers, and the largest headers that either protocol reads at all. It is
/// well above the limit of a request's headers, so that their refusal can be logged and can give its cause.
const HEAD_BUFFER: usize = 64 << 10;

/// How long a closing connection has to deliver what it still holds.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// This stands for no timeout. `Duration::MAX` would overflow when it is added to the present time.
const FOREVER: Duration = Duration::from_hours(24 * 365 * 30);

pub(crate) struct Connections {
    site: Arc<Site>,
    http2: h2::server::Builder,
    tasks: TaskTracker,
    one_closed: Notify,
    shared: Arc<Shared>,
}

impl Connections {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        let site = Site::new(shared.clone());
        Self {
            site,
            http2: http2::settings(shared.limits.max_calls()),
            tasks: TaskTracker::new(),
            one_closed: Notify::new(),
            shared,
        }
    }

    /// Accepts connections for ever. While the server is at its limit, new ones wait in the system's backlog.
    pub(crate) async fn accept_all(self: &Arc<Self>, listener: Listener) {
        let mut next_warning = Instant::now();
        let mut wait_for_room = |cause: &str| {
            if Instant::now() >= next_warning {
                tracing::warn!(cause, "cannot accept a connection");
                next_warning = Instant::now() + WARNING_INTERVAL;
            }
            // Try again when a connection closes, or after a pause, by when one may be idle enough to evict.
            timeout(ACCEPT_PAUSE, self.one_closed.notified()).map(drop)
        };
        loop {
            match listener.accept().await {
                Ok((socket, address)) => {
                    while let Err(refusal) = self.admit(socket.clone(), address) {
                        wait_for_room(refusal.message()).await;
                    }
                }
                Err(error) => {
                    if lacks_descriptors(&error) {
                        self.shared.limits.evict_idle_connection();
                    }
                    wait_for_room(&error.to_string()).await;
                }
            }
        }
    }

    fn admit(self: &Arc<Self>, socket: SharedSocket, address: Option<SocketAddr>) -> Result<(), Status> {
        let peer = Peer::new(socket, address, self.shared.shutdown.closing.child_token());
        self.shared.limits.admit(&peer.permit, false)?;
        let this = self.clone();
        self.tasks.spawn(async move {
            let serve = async {
                if let Some(stream) = peer.close.run_until_cancelled(this.handshake(&peer)).await.flatten() {
                    this.serve(stream, &peer).await;
                }
                // The socket is dropped next, whatever comes of this.
                let _ = timeout(
                    CLOSE_TIMEOUT,
                    peer.close.run_until_cancelled(peer.socket.clone().close_gently()),
                )
                .await;
            };
            // An evicted connection is dropped at once. It was idle, so it has nothing to deliver, and a new
            // connection is waiting for its file descriptor.
            peer.permit.close.run_until_cancelled(serve).await;
            this.shared.limits.release(&peer.permit);
            drop(peer);
            this.one_closed.notify_one();
        });
        Ok(())
    }

    async fn handshake(&self, peer: &Peer) -> Option<Box<dyn Socket>> {
        let socket = peer.socket.clone();
        let Some(tls) = self.shared.credentials.tls() else { return Some(Box::new(socket)) };
        match timeout(self.shared.config.peer_timeout, tls.acceptor.accept(socket))
            .await
            .unwrap_or_else(|late| Err(late.into()))
        {
            Ok(encrypted) => return Some(Box::new(encrypted)),
            // A health probe that only checks the port connects and leaves, which is not worth a log line.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset) => {}
            Err(error) => {
                tracing::info!(peer = peer.address.map(tracing::field::display), %error, "handshake failed")
            }
        }
        None
    }

    pub(crate) fn in_memory(self: &Arc<Self>) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(STREAM_WINDOW);
        let peer = Peer::new(SharedSocket::new(ours), None, self.shared.shutdown.closing.child_token());
        let this = self.clone();
        self.tasks.spawn(async move { this.serve(Box::new(peer.socket.clone()), &peer).await });
        theirs
    }

    /// A connection that needs no socket, since its peer is in this process and hands over its requests.
    pub(crate) fn direct(&self) -> DirectService {
        let socket = SharedSocket::new(tokio::io::empty());
        let peer = Peer::new(socket, None, self.shared.shutdown.closing.child_token());
        let site = self.site.clone();
        DirectService::new(tower::service_fn(move |request| {
            site.clone().answer(peer.clone(), request).map(Ok)
        }))
    }

    /// Runs a connection to its end.
    async fn serve(&self, socket: Box<dyn Socket>, peer: &Arc<Peer>) {
        let config = &self.shared.config;
        let dead =
            peer.wait_until_dead(config.peer_timeout, config.ping_timeout.unwrap_or(config.peer_timeout));
        let ended = tokio::select! {
            biased;
            ended = self.speak_http(socket, peer) => ended,
            () = dead => Err("it answers no pings".into()),
            () = peer.close.cancelled().then(|()| sleep(CLOSE_TIMEOUT)) => Err("it would not close".into()),
        };
        if let Err(error) = ended {
            tracing::debug!(%error, "connection lost");
        }
    }

    async fn speak_http(&self, socket: Box<dyn Socket>, peer: &Arc<Peer>) -> Result<(), BoxError> {
        let config = &self.shared.config;
        // The age varies by a tenth either way, so that connections that were opened together do not all
        // reconnect together.
        let jitter = 0.9 + 0.2 * fastrand::f64();
        let lifetime = config.max_connection_age.map_or(FOREVER, |age| age.min(FOREVER).mul_f64(jitter));
        let expiry = Instant::now() + lifetime;
        let mut must_leave = pin!(peer.close.run_until_cancelled(self.shared.shutdown.draining.cancelled()));

        let (mut input, output) = tokio::io::split(socket);
        let mut start = [0; HTTP2_START.len()];
        let first_deadline = Instant::now() + config.peer_timeout.min(FOREVER);
        tokio::select! {
            biased;
            read = timeout_at(first_deadline, input.read_exact(&mut start)) => read??,
            _ = &mut must_leave => return Ok(()),
        };
        let socket = tokio::io::join(start.chain(input), output);
        if start == HTTP2_START {
            let answer = |request| self.site.clone().answer(peer.clone(), request);
            let ping_interval = config.peer_timeout.min(FOREVER);
            let should_leave = timeout_at(expiry, must_leave);
            let shared = self.shared.clone();
            let caller = peer.permit.caller;
            let count_reply = move || {
                let permit = Permit::new(Kind::Reply, caller, this_stream(), None);
                shared.limits.admit(&permit, false).ok()?;
                Some(scopeguard::guard(shared.clone(), move |shared| shared.limits.release(&permit)))
            };
            return Ok(
                http2::serve(&self.http2, socket, ping_interval, should_leave, answer, count_reply).await?
            );
        }
        let ended = self
            .speak_http1(socket, HeadTimer { peer: peer.clone(), first_deadline }, expiry, must_leave)
            .await;
        if ended.as_ref().is_err_and(hyper::Error::is_parse_too_large) {
            tracing::info!(
                peer = peer.address.map(tracing::field::display),
                "a request's headers are too large to read"
            );
        }
        Ok(ended?)
    }

    /// HTTP/1.1 can ask a peer to leave only in a response. Closing an idle connection races the peer's next call, so
    /// age alone never does that. The first response after `expiry` says that it is the last.
    async fn speak_http1(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin,
        timer: HeadTimer,
        expiry: Instant,
        must_leave: impl Future,
    ) -> hyper::Result<()> {
        let peer = timer.peer.clone();
        let service = service_fn(|request: Request<Incoming>| {
            peer.has_used_http1.store(true, Relaxed);
            self.site.clone().answer(peer.clone(), request.map(Body::new)).map(move |mut response| {
                if Instant::now() >= expiry {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, Infallible>(response)
            })
        });
        let connection = http1::Builder::new()
            .timer(timer)
            .header_read_timeout(self.shared.config.peer_timeout.min(FOREVER))
            .max_buf_size(HEAD_BUFFER)
            .serve_connection(TokioIo::new(socket), service);
        let mut connection = pin!(connection);
        tokio::select! {
            biased;
            ended = &mut connection => return ended,
            _ = must_leave => connection.as_mut().graceful_shutdown(),
        }
        connection.await
    }

    pub(crate) async fn wait_until_all_closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}
