//! gRPC's standard health service. The server counts as serving until it starts to drain.

use curling_proto::SERVICE_NAME;
use futures_util::Stream;
use tonic::Status;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::shutdown::Shutdown;

fn status(request: &HealthCheckRequest, shutdown: &Shutdown) -> ServingStatus {
    match request.service.as_str() {
        "" | SERVICE_NAME if shutdown.draining.is_cancelled() => ServingStatus::NotServing,
        "" | SERVICE_NAME => ServingStatus::Serving,
        _ => ServingStatus::ServiceUnknown,
    }
}

pub(super) fn check(
    request: &HealthCheckRequest,
    shutdown: &Shutdown,
) -> Result<HealthCheckResponse, Status> {
    match status(request, shutdown) {
        ServingStatus::ServiceUnknown => Err(Status::not_found("this server has no such service")),
        status => Ok(HealthCheckResponse { status: status.into() }),
    }
}

/// Gives the present status, and one more if the drain changes it. As the standard asks, the stream then stays
/// open, even for a service that is unknown.
pub(super) fn watch(
    request: &HealthCheckRequest,
    shutdown: &Shutdown,
) -> impl Stream<Item = Result<HealthCheckResponse, Status>> + use<> {
    let first = status(request, shutdown);
    let draining = shutdown.draining.clone();
    async_stream::stream! {
        yield Ok(HealthCheckResponse { status: first.into() });
        if first == ServingStatus::Serving {
            draining.cancelled().await;
            yield Ok(HealthCheckResponse { status: ServingStatus::NotServing.into() });
        }
        std::future::pending::<()>().await;
    }
}
