//! The unary RPCs. Each decodes its request, has the scheduler run one function of the core, and encodes the result.

use std::sync::Arc;

use bytes::Bytes;
use curling_core::{Board, LevelError, LevelSpec, Subject, ThrowLimit, design_level, replay};
use curling_proto::flat::{Flat, UNARY_ITEMS, UnaryRequestIn};
use curling_proto::{self as wire, MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, Rpc, v1};
use prost_reflect::prost::Message;
use tonic::Status;

use super::job::{Job, guarded};
use super::{batch::Batch, health, text};
use crate::open_call::{Call, Stop};
use crate::{config::Config, method::Method, scheduler::Allowance};

/// The memory to reserve for each stop and each review in a response. That is its length in JSON, its largest form.
const STOP_BYTES: usize = 24;
const REVIEW_BYTES: usize = 200;

/// Answers a unary call. Both messages are in protobuf, with no framing and no compression.
pub(crate) async fn answer_unary(request: Bytes, call: &Arc<Call>) -> Result<Bytes, Status> {
    let response = match call.method {
        Method::Solver(Rpc::SolveBatch) => solve_batch(request, call).await?,
        Method::Solver(Rpc::Solve) => solve(request, call).await?.encode_to_vec(),
        Method::Solver(Rpc::CheckRoute) => call.decode(request, check_route).await?.encode_to_vec(),
        Method::Solver(Rpc::Hint) => hint(request, call).await?.encode_to_vec(),
        Method::Solver(Rpc::Generate) => generate(request, call).await?.encode_to_vec(),
        Method::Solver(Rpc::ReadBoards) => {
            let v1::ReadBoardsRequest { text } = call.decode(request, Ok).await?;
            text::read(text, call).await?.encode_to_vec()
        }
        Method::Solver(Rpc::GetLimits) => {
            let v1::GetLimitsRequest {} = call.decode(request, Ok).await?;
            limits(&call.shared.config).encode_to_vec()
        }
        Method::HealthCheck => {
            health::check(&call.decode(request, Ok).await?, &call.shared.shutdown)?.encode_to_vec()
        }
        Method::Solver(Rpc::SolveBatches)
        | Method::HealthWatch
        | Method::Reflection
        | Method::ReflectionAlpha
        | Method::Unknown => return Err(Status::unimplemented("this is no unary method")),
    };
    Ok(response.into())
}

/// The response has no field but its solutions, so their wire form is the whole message.
async fn solve_batch(request: Bytes, call: &Arc<Call>) -> Result<Vec<u8>, Status> {
    let Flat { rest, items }: UnaryRequestIn = call.decode(request, Ok).await?;
    let v1::SolveBatchRequest { boards: _, options } = rest;
    let batch = Batch { job: Job::new(call, options)?, boards: items, field: UNARY_ITEMS };
    call.reserve(batch.size())?;
    let tried = batch.try_all().await?;
    call.reserve(tried.size())?;
    Ok(tried.finish().await?.as_ref().to_vec())
}

async fn solve(request: Bytes, call: &Arc<Call>) -> Result<v1::SolveResponse, Status> {
    let v1::SolveRequest { board, options } = call.decode(request, Ok).await?;
    let board = wire::board(board)?;
    let response = v1::SolveResponse::from(Job::new(call, options)?.solve(board).await?);
    call.reserve(response.stops.len() * STOP_BYTES)?;
    Ok(response)
}

fn check_route(request: v1::CheckRouteRequest) -> Result<v1::CheckRouteResponse, Status> {
    let v1::CheckRouteRequest { board, route, max_throws } = request;
    let route = wire::directions("route", &route)?;
    let limit = Subject::Game.limit(wire::throw_limit(max_throws)?);
    Ok(replay(&wire::board(board)?, &route, limit).into())
}

async fn hint(request: Bytes, call: &Arc<Call>) -> Result<v1::HintResponse, Status> {
    let convert = |v1::HintRequest { board, played, options, review }| {
        Ok((wire::board(board)?, wire::directions("played", &played)?, options, review))
    };
    let (board, played, options, review) = call.decode(request, convert).await?;
    let hint = Job::new(call, options)?.hint(board, played, review).await?;
    call.reserve(hint.reviews.len() * REVIEW_BYTES)?;
    Ok(hint.into())
}

async fn generate(request: Bytes, call: &Call) -> Result<v1::GenerateResponse, Status> {
    let request: v1::GenerateRequest = call.decode(request, Ok).await?;
    let spec = LevelSpec::try_from(&request)?;
    let time_limit = wire::time_limit(request.time_limit, call.shared.config.time_limit)?;
    let refusal = move |error: LevelError| match error {
        LevelError::Stopped { .. } | LevelError::Unpolished => {
            Status::not_found(format!("no level was found in {time_limit:?}: {error}"))
        }
        _ => Status::invalid_argument(error.to_string()),
    };
    let design =
        move |stop: Stop| guarded(&spec, spec.throws, || design_level(&spec, stop))?.map_err(refusal);
    let level = call.search(Allowance::Tiny, time_limit, design).await?;
    Ok(v1::GenerateResponse { board: Some(level.board.into()), solution: Some(level.solution.into()) })
}

fn limits(config: &Config) -> v1::GetLimitsResponse {
    let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    v1::GetLimitsResponse {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        workers: count(config.threads.get()),
        max_side: count(Board::MAX_SIDE),
        max_throws: ThrowLimit::MAX.get(),
        max_batch_boards: count(MAX_BATCH_BOARDS),
        max_message_bytes: count(MAX_MESSAGE_BYTES),
        time_limit: Some(wire::duration(config.time_limit)),
        max_streams: count(config.max_streams.get()),
    }
}
