//! The standard health service: serving until the drain starts.

use std::sync::Arc;

use curling_proto::SERVICE_NAME;
use futures_util::stream::BoxStream;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use crate::shared::Shared;

pub(super) struct Health(pub(super) Arc<Shared>);

impl Health {
    fn status(&self, request: &Request<HealthCheckRequest>) -> ServingStatus {
        match request.get_ref().service.as_str() {
            "" | SERVICE_NAME if self.0.shutdown.draining.is_cancelled() => ServingStatus::NotServing,
            "" | SERVICE_NAME => ServingStatus::Serving,
            _ => ServingStatus::ServiceUnknown,
        }
    }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.status(&request) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("this server has no such service")),
            status => Ok(HealthCheckResponse { status: status.into() }.into()),
        }
    }

    /// The stream never ends by itself, even for a service that is unknown.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let first = self.status(&request);
        let draining = self.0.shutdown.draining.clone();
        Ok(Response::new(Box::pin(async_stream::stream! {
            yield Ok(HealthCheckResponse { status: first.into() });
            if first == ServingStatus::Serving {
                draining.cancelled().await;
                yield Ok(HealthCheckResponse { status: ServingStatus::NotServing.into() });
            }
            std::future::pending::<()>().await;
        })))
    }
}
