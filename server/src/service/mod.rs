//! The gRPC services: the solver, health and reflection.

mod batch;
mod health;
mod job;
mod solver;
mod stream;
mod text;

use std::sync::Arc;

use curling_proto::{DESCRIPTORS, MAX_MESSAGE_BYTES, SolverServiceServer};
use http::Request;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body};
use tonic_health::pb::{FILE_DESCRIPTOR_SET as HEALTH_DESCRIPTORS, health_server::HealthServer};
use tower::{ServiceExt, service_fn};

use crate::{Config, method::Method, metrics::Metrics, middleware::Next};

/// Hands a plain gRPC request to the generated server of its service.
pub(crate) fn routes(config: &Config, metrics: Arc<Metrics>, draining: CancellationToken) -> Next {
    let solver = SolverServiceServer::new(solver::Solver::new(config, metrics, draining.clone()))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let health = HealthServer::new(health::Health { draining });
    // Reflection is built for each call, since most servers never get one.
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(HEALTH_DESCRIPTORS)
    };
    let bug = |error: tonic_reflection::server::Error| Status::internal(error.to_string());
    Next::new(service_fn(move |request: Request<Body>| {
        let solver = solver.clone();
        let health = health.clone();
        async move {
            let Ok(response) = match Method::of(request.uri().path()) {
                // The generated server refuses a method that it does not know.
                Method::Solver(_) | Method::Unknown => solver.oneshot(request).await,
                Method::HealthCheck | Method::HealthWatch => health.oneshot(request).await,
                Method::Reflection => reflection().build_v1().map_err(bug)?.oneshot(request).await,
                Method::ReflectionAlpha => reflection().build_v1alpha().map_err(bug)?.oneshot(request).await,
            };
            Ok(response)
        }
    }))
}
