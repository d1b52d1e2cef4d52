//! The curling gRPC server.
//!
//! ```no_run
//! # async fn serve() -> std::io::Result<()> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:50051").await?;
//! let server = curling_server::Server::new(curling_server::Config::default())?;
//! server.run(listener, std::future::pending()).await;
//! # Ok(()) }
//! ```

mod batches;
mod call;
mod config;
mod connection;
mod gate;
mod lanes;
mod metrics;
mod quota;
mod security;
mod service;

use std::{io, sync::Arc, time::Duration};

use curling_proto::v1::solver_service_server::{SERVICE_NAME, SolverServiceServer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::service::Routes;
use tonic_health::{ServingStatus, server::HealthReporter};

pub use crate::config::{Config, Solver};
pub use crate::security::{SecurityError, Tls, Token};
use crate::{connection::Connections, gate::Gate, lanes::Lanes, metrics::Metrics, service::Service};

/// A server with its worker threads running. They end once it and its connections are gone.
pub struct Server {
    connections: Arc<Connections>,
    health: HealthReporter,
    metrics: Arc<Metrics>,
    shutdown: Shutdown,
    drain: Duration,
}

/// The two phases of a shutdown, as every part of the server sees them.
#[derive(Clone, Default)]
struct Shutdown {
    /// No new work is taken.
    draining: CancellationToken,
    /// The calls that the drain waits for.
    solver_calls: TaskTracker,
    /// Every call and connection must end now.
    closing: CancellationToken,
}

impl Server {
    /// Starts the worker threads.
    pub fn new(config: Config) -> io::Result<Self> {
        let (metrics, shutdown) = (Arc::new(Metrics::new()), Shutdown::default());
        let lanes = Lanes::start(&config, &metrics)?;
        let service = Service::new(&config, lanes, shutdown.draining.clone());
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(curling_proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = Routes::new(
            SolverServiceServer::new(service).max_decoding_message_size(curling_proto::MAX_MESSAGE_BYTES),
        )
        .add_service(health_service)
        .add_service(reflection().build_v1().map_err(io::Error::other)?)
        .add_service(reflection().build_v1alpha().map_err(io::Error::other)?)
        .prepare();
        let gate = Gate::new(&config, routes, metrics.clone(), shutdown.clone());
        let connections = Arc::new(Connections::new(&config, gate, shutdown.closing.clone()));
        Ok(Self { connections, health, metrics, shutdown, drain: config.drain })
    }

    /// Serves `listener` until `shutdown` completes, then drains and returns.
    pub async fn run(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        self.set_health(ServingStatus::Serving).await;
        // The listener stays open during the drain, so that health checks see `NOT_SERVING`.
        tokio::select! {
            () = self.connections.accept_all(listener) => {}
            () = self.drain_after(shutdown) => {}
        }
        self.shutdown.closing.cancel();
        self.connections.all_closed().await;
        tracing::info!("stopped");
    }

    /// Serves Prometheus metrics at `/metrics` on `listener`, until the future is dropped.
    pub async fn serve_metrics(&self, listener: TcpListener) {
        self.metrics.serve(listener).await;
    }

    /// Opens a connection that exists only in this process's memory. Call it inside a tokio runtime.
    pub fn connect(&self) -> impl AsyncRead + AsyncWrite + Send + Unpin + use<> {
        self.connections.in_memory()
    }

    async fn drain_after(&self, shutdown: impl Future<Output = ()>) {
        shutdown.await;
        tracing::info!(calls = self.shutdown.solver_calls.len(), "draining");
        self.set_health(ServingStatus::NotServing).await;
        self.shutdown.draining.cancel();
        self.shutdown.solver_calls.close();
        if timeout(self.drain, self.shutdown.solver_calls.wait()).await.is_err() {
            tracing::warn!(calls = self.shutdown.solver_calls.len(), "the drain ran out; ending open calls");
        }
    }

    async fn set_health(&self, status: ServingStatus) {
        for service in ["", SERVICE_NAME] {
            self.health.set_service_status(service, status).await;
        }
    }
}

/// Locks state that stays whole even if a holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
