//! Turns each way in into plain gRPC within the call's limits, so that the service knows only that.

pub(super) mod connect;
pub(super) mod grpc;
mod gzip;
mod json;
mod json_batch;

use std::{sync::Arc, time::Duration};

use http::{Request, Response};
use tonic::{Status, body::Body};

use super::{Middleware, Next, extension, protocol::Protocol};
use crate::{context::Context, limits::Allowance};

pub(super) struct Translate {
    pub(super) peer_timeout: Duration,
}

impl Middleware for Translate {
    async fn handle(self: Arc<Self>, request: Request<Body>, next: Next) -> Result<Response<Body>, Status> {
        let allowance: Arc<Allowance> = extension(request.extensions())?;
        let context: Context = extension(request.extensions())?;
        match extension(request.extensions())? {
            Protocol::Grpc => grpc::serve(request, allowance, context, next).await,
            Protocol::Connect(encoding) => {
                connect::serve(encoding, request, &allowance, &context, self.peer_timeout, next).await
            }
        }
    }
}
