//! What each method does, whichever protocol it was called in.
//!
//! Every unary call is one message in and one out, through [`answer_unary`]. Only gRPC has streaming calls.

mod batch;
mod health;
mod job;
mod stream;
mod text;
mod unary;

use std::{future::ready, sync::Arc};

use curling_proto::{Codec, DESCRIPTORS, Encoded, MAX_MESSAGE_BYTES, Rpc};
use http::{Request, Response};
use tonic::{Status, Streaming, body::Body, server::Grpc};
use tonic_health::pb::FILE_DESCRIPTOR_SET as HEALTH_DESCRIPTORS;
use tower::{Service, service_fn};

pub(crate) use self::unary::answer_unary;
use crate::{method::Method, open_call::Call};

/// Answers a gRPC request whose messages are not compressed. tonic frames the response, and adds its status.
pub(crate) async fn answer_grpc(request: Request<Body>, call: &Arc<Call>) -> Result<Response<Body>, Status> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(HEALTH_DESCRIPTORS)
    };
    let bug = |error: tonic_reflection::server::Error| Status::internal(error.to_string());
    let Ok(response) = match call.method {
        Method::Solver(Rpc::SolveBatches) => {
            let answer = |requests: tonic::Request<Streaming<Encoded>>| {
                ready(Ok(stream::answer(requests.into_inner(), call.clone()).into()))
            };
            Ok(grpc().streaming(service_fn(answer), request).await)
        }
        Method::HealthWatch => {
            let watch = |request: tonic::Request<_>| {
                ready(Ok(health::watch(request.get_ref(), &call.shared.shutdown).into()))
            };
            Ok(grpc().server_streaming(service_fn(watch), request).await)
        }
        Method::Reflection => reflection().build_v1().map_err(bug)?.call(request).await,
        Method::ReflectionAlpha => reflection().build_v1alpha().map_err(bug)?.call(request).await,
        Method::Solver(_) | Method::HealthCheck | Method::Unknown => {
            let answer = async |request: tonic::Request<Encoded>| {
                Ok(Encoded(answer_unary(request.into_inner().0, call).await?).into())
            };
            Ok(grpc().unary(service_fn(answer), request).await)
        }
    };
    Ok(response)
}

fn grpc<Out, In>() -> Grpc<Codec<Out, In>>
where
    Codec<Out, In>: tonic::codec::Codec,
{
    Grpc::new(Codec::default()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}
