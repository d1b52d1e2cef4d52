//! The curling gRPC server.
//!
//! ```no_run
//! # async fn serve() -> std::io::Result<()> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:50051").await?;
//! let server = curling_server::Server::new(curling_server::Config::default())?;
//! server.run(listener, std::future::pending()).await;
//! # Ok(()) }
//! ```

// The modules are listed in layers, with a blank line between them. A module imports only from the layers
// below its own.
#[cfg(feature = "cli")]
#[allow(rustdoc::all, reason = "its comments are the help text")]
pub mod cli;

mod transport;

mod site;

mod call;
mod page;

mod service;

mod open_call;

mod peer;
mod shared;

mod config;
mod scheduler;

mod limits;
mod security;

mod metrics;

mod caller;
mod method;
mod shutdown;
mod status;
mod sync;

use std::{fmt, io, sync::Arc, time::Duration};

pub use curling_core::{Board, Solution, ThrowLimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::{net::TcpListener, time::timeout};

pub use crate::config::{Config, Solver};
pub use crate::security::{SecurityError, Tls, Token};
// This and `Server::direct` are hidden because they expose tonic's types, which change with its versions.
#[doc(hidden)]
pub use crate::transport::DirectService;
use crate::transport::{Connections, Listener};
use crate::{limits::Budget, shared::Shared, shutdown::Shutdown};

/// How long a drain waits for calls that were sent before the GOAWAY arrived.
const LATE_CALLS_TIMEOUT: Duration = Duration::from_millis(100);

/// A server with its worker threads running. They end once it and its connections are gone.
pub struct Server {
    connections: Arc<Connections>,
    shared: Arc<Shared>,
}

impl Server {
    /// Starts the worker threads.
    pub fn new(config: Config) -> io::Result<Self> {
        let shared = Shared::start(config)?;
        Ok(Self { connections: Arc::new(Connections::new(shared.clone())), shared })
    }

    /// Serves `listener` until `shutdown` completes, then closes it, drains and returns.
    ///
    /// A server runs once. The first shutdown ends it on every listener, and for good: a later
    /// `run` logs an error and returns at once. To serve again, make a new server.
    pub async fn run(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        self.run_on(Listener::Tcp(listener), shutdown).await;
    }

    /// Like [`run`](Self::run), on a Unix socket.
    #[cfg(unix)]
    pub async fn run_unix(&self, listener: tokio::net::UnixListener, shutdown: impl Future<Output = ()>) {
        self.run_on(Listener::Unix(listener), shutdown).await;
    }

    /// Serves Prometheus metrics at `/metrics`, and `/healthz`, on `listener`, until the future is dropped.
    pub async fn serve_metrics(&self, listener: TcpListener) {
        transport::metrics::serve(&self.shared, listener).await;
    }

    /// Serves new connections with this certificate. Open ones go on as they are.
    pub fn set_tls(&self, tls: Tls) {
        self.shared.credentials.set_tls(tls);
    }

    /// Accepts these tokens from now on, and ends the open calls of any that is no longer among them.
    pub fn set_token(&self, token: &Token) {
        self.shared.credentials.set_tokens(token, &self.shared.metrics);
    }

    /// Opens a connection that exists only in this process's memory. Call it inside a tokio runtime.
    pub fn connect(&self) -> impl AsyncRead + AsyncWrite + Send + Unpin + use<> {
        self.connections.in_memory()
    }

    /// Like [`connect`](Self::connect), but takes gRPC requests as they are, which spares HTTP/2's framing
    /// and copies. The worker threads live as long as it does.
    #[doc(hidden)]
    pub fn direct(&self) -> DirectService {
        self.connections.direct()
    }

    fn warn_of_idle_cores(&self) {
        let threads = self.shared.config.threads.get();
        let budget = self.shared.limits.budget;
        let large = scheduler::large_allowances(threads, budget.searches);
        if large < threads {
            tracing::warn!(
                "with {} MiB of memory, the hardest boards can use only {large} of {threads} threads; \
                 a --max-memory of {}MiB would let them use all",
                budget.total >> 20,
                Budget::default_total(threads) >> 20,
            );
        }
    }

    async fn run_on(&self, listener: Listener, shutdown: impl Future<Output = ()>) {
        let Shutdown { draining, solver_calls, closing } = &self.shared.shutdown;
        if draining.is_cancelled() {
            return tracing::error!("this server has been shut down, and cannot run again");
        }
        self.warn_of_idle_cores();
        tokio::select! {
            () = self.connections.accept_all(listener) => {}
            () = draining.cancelled() => {}
            () = shutdown => {}
        }
        tracing::info!(calls = solver_calls.len(), "draining");
        draining.cancel();
        solver_calls.close();
        let drained = async {
            // Connections that stay open for longer are closed below.
            let _ = timeout(LATE_CALLS_TIMEOUT, self.connections.wait_until_all_closed()).await;
            solver_calls.wait().await;
        };
        if timeout(self.shared.config.drain, drained).await.is_err() && !solver_calls.is_empty() {
            tracing::warn!(calls = solver_calls.len(), "the drain ran out; ending open calls");
        }
        closing.cancel();
        self.connections.wait_until_all_closed().await;
        tracing::info!("stopped");
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("draining", &self.shared.shutdown.draining.is_cancelled())
            .finish_non_exhaustive()
    }
}
