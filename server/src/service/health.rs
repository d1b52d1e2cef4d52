//! The standard health service: serving until the drain starts.

use futures_util::Stream;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus};

fn status(request: &HealthCheckRequest, draining: &CancellationToken) -> ServingStatus {
    match request.service.as_str() {
        "" | "curling.v1.SolverService" if draining.is_cancelled() => ServingStatus::NotServing,
        "" | "curling.v1.SolverService" => ServingStatus::Serving,
        _ => ServingStatus::ServiceUnknown,
    }
}

pub(super) fn check(
    request: &HealthCheckRequest,
    draining: &CancellationToken,
) -> Result<HealthCheckResponse, Status> {
    match status(request, draining) {
        ServingStatus::ServiceUnknown => Err(Status::not_found("this server has no such service")),
        status => Ok(HealthCheckResponse { status: status.into() }),
    }
}

/// It never ends by itself, even for a service that is unknown.
pub(super) fn watch(
    request: &HealthCheckRequest,
    draining: CancellationToken,
) -> impl Stream<Item = Result<HealthCheckResponse, Status>> + use<> {
    let first = status(request, &draining);
    async_stream::stream! {
        yield Ok(HealthCheckResponse { status: first.into() });
        if first == ServingStatus::Serving {
            draining.cancelled().await;
            yield Ok(HealthCheckResponse { status: ServingStatus::NotServing.into() });
        }
        std::future::pending::<()>().await;
    }
}
