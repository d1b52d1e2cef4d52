//! The gRPC services: the solver, health and reflection.

mod batch;
mod health;
mod job;
mod solver;
mod stream;
mod text;

use std::sync::Arc;

use curling_proto::{DESCRIPTORS, MAX_MESSAGE_BYTES, SolverServiceServer};
use http::{Request, Response};
use tonic::{Status, body::Body};
use tonic_health::pb::{FILE_DESCRIPTOR_SET as HEALTH_DESCRIPTORS, health_server::HealthServer};
use tower::Service;

use crate::{method::Method, open_call::Call};

/// Hands a plain gRPC request to the generated server of its service. Each call has a server of its
/// own, which is cheap, and which gives its methods the call's call.
pub(crate) async fn serve(request: Request<Body>, call: &Arc<Call>) -> Result<Response<Body>, Status> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(HEALTH_DESCRIPTORS)
    };
    let bug = |error: tonic_reflection::server::Error| Status::internal(error.to_string());
    // A generated server is always ready.
    let response = match call.method {
        Method::Solver(_) | Method::Unknown => SolverServiceServer::new(solver::Solver(call.clone()))
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .call(request),
        Method::HealthCheck | Method::HealthWatch => {
            HealthServer::new(health::Health(call.shared.clone())).call(request)
        }
        Method::Reflection => reflection().build_v1().map_err(bug)?.call(request),
        Method::ReflectionAlpha => reflection().build_v1alpha().map_err(bug)?.call(request),
    };
    let Ok(response) = response.await;
    Ok(response)
}
