//! The RPCs. Each converts its request, schedules one function of the core, and converts the result back.

use std::sync::Arc;

use curling_core::{Board, LevelError, LevelSpec, ThrowLimit, game, replay};
use curling_proto::flat::{Flat, RequestIn, ResponseOut, UNARY_ITEMS, UnaryRequestIn, UnaryResponseOut};
use curling_proto::{self as wire, Encoded, MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, SolverService, v1};
use futures_util::stream::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use super::job::{Job, guarded};
use super::{batch::Batch, stream, text};
use crate::open_call::{Call, Stop};
use crate::scheduler::Allowance;

/// The most memory that one stop of a response takes, which it does in JSON.
const STOP_BYTES: usize = 24;

type Asked<T> = Request<Encoded<T>>;
type Reply<T> = Result<Response<T>, Status>;

/// The solver, for one call.
pub(super) struct Solver(pub(super) Arc<Call>);

#[tonic::async_trait]
impl SolverService for Solver {
    type SolveBatchesStream = BoxStream<'static, Result<ResponseOut, Status>>;

    async fn solve_batches(
        &self,
        request: Request<Streaming<Encoded<RequestIn>>>,
    ) -> Reply<Self::SolveBatchesStream> {
        Ok(Response::new(Box::pin(stream::answer(request.into_inner(), self.0.clone()))))
    }

    async fn solve_batch(&self, request: Asked<UnaryRequestIn>) -> Reply<UnaryResponseOut> {
        let Flat { rest, items } = self.0.decode(request.into_inner(), Ok).await?;
        let v1::SolveBatchRequest { boards: _, options } = rest;
        let batch = Batch { job: Job::new(&self.0, options)?, boards: items, field: UNARY_ITEMS };
        self.0.reserve(batch.size())?;
        let tried = batch.try_all().await?;
        self.0.reserve(tried.size())?;
        Ok(Flat { rest: v1::SolveBatchResponse { solutions: Vec::new() }, items: tried.finish().await? }
            .into())
    }

    async fn solve(&self, request: Asked<v1::SolveRequest>) -> Reply<v1::SolveResponse> {
        let v1::SolveRequest { board, options } = self.0.decode(request.into_inner(), Ok).await?;
        let board = wire::board(board)?;
        let solution = Job::new(&self.0, options)?.solve(board).await?;
        let response = v1::SolveResponse::from(solution);
        self.0.reserve(response.stops.len() * STOP_BYTES)?;
        Ok(Response::new(response))
    }

    async fn check_route(&self, request: Asked<v1::CheckRouteRequest>) -> Reply<v1::CheckRouteResponse> {
        let check = |v1::CheckRouteRequest { board, route, max_throws }| {
            let route = wire::directions("route", &route)?;
            let limit = wire::throw_limit(max_throws)?;
            Ok(replay(&wire::board(board)?, &route, limit))
        };
        Ok(Response::new(self.0.decode(request.into_inner(), check).await?.into()))
    }

    async fn hint(&self, request: Asked<v1::HintRequest>) -> Reply<v1::HintResponse> {
        let convert = |v1::HintRequest { board, played, options }| {
            Ok((wire::board(board)?, wire::directions("played", &played)?, options))
        };
        let (board, played, options) = self.0.decode(request.into_inner(), convert).await?;
        Ok(Response::new(Job::new(&self.0, options)?.hint(board, played).await?.into()))
    }

    async fn generate(&self, request: Asked<v1::GenerateRequest>) -> Reply<v1::GenerateResponse> {
        let request = self.0.decode(request.into_inner(), Ok).await?;
        let spec = LevelSpec::try_from(&request)?;
        let time_limit = wire::time_limit(request.time_limit, self.0.shared.config.time_limit)?;
        let refusal = move |error: game::DesignError| match error.error {
            LevelError::Stopped { .. } => {
                Status::not_found(format!("no level was found in {time_limit:?}: {error}"))
            }
            _ => Status::invalid_argument(error.to_string()),
        };
        let design = move |stop: Stop| {
            guarded(&spec, spec.throws, || game::rated_level(&spec, stop))?.map_err(refusal)
        };
        let level = self.0.search(Allowance::Tiny, time_limit, design).await?;
        Ok(v1::GenerateResponse { board: Some(level.board.into()), solution: Some(level.solution.into()) }
            .into())
    }

    async fn read_boards(&self, request: Asked<v1::ReadBoardsRequest>) -> Reply<v1::ReadBoardsResponse> {
        let v1::ReadBoardsRequest { text } = self.0.decode(request.into_inner(), Ok).await?;
        Ok(text::read(text, &self.0).await?.into())
    }

    async fn get_limits(&self, request: Asked<v1::GetLimitsRequest>) -> Reply<v1::GetLimitsResponse> {
        let v1::GetLimitsRequest {} = self.0.decode(request.into_inner(), Ok).await?;
        let config = &self.0.shared.config;
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Ok(Response::new(v1::GetLimitsResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            workers: count(config.threads.get()),
            max_side: count(Board::MAX_SIDE),
            max_throws: ThrowLimit::MAX.get(),
            max_batch_boards: count(MAX_BATCH_BOARDS),
            max_message_bytes: count(MAX_MESSAGE_BYTES),
            time_limit: Some(wire::duration(config.time_limit)),
            max_streams: count(config.max_streams.get()),
        }))
    }
}
