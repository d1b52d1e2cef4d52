//! The RPCs. Each converts its request, schedules the work, and converts the result back.

use std::{sync::Arc, time::Duration};

use curling_core::{Board, LevelError, LevelSpec, ThrowLimit, game, replay};
use curling_proto::flat::{Flat, RequestIn, ResponseOut, UNARY_ITEMS, UnaryRequestIn, UnaryResponseOut};
use curling_proto::{self as wire, Decode, Encoded, MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, SolverService, v1};
use futures_util::stream::BoxStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming};

use super::job::{Job, Settings};
use super::{batch, stream, text};
use crate::context::{Context, Stoppable};
use crate::{Config, metrics::Metrics, middleware::extension};

type Reply<T> = Result<Response<T>, Status>;

pub(super) struct Solver {
    settings: Arc<Settings>,
    max_streams: usize,
    draining: CancellationToken,
}

impl Solver {
    pub(super) fn new(config: &Config, metrics: Arc<Metrics>, draining: CancellationToken) -> Self {
        let settings = Settings {
            solver: config.solver.clone(),
            threads: config.threads.get(),
            time_limit: config.time_limit,
            metrics,
        };
        Self { settings: Arc::new(settings), max_streams: config.max_streams.get(), draining }
    }
}

async fn open<Message: Decode + 'static, T: Send + 'static>(
    request: Request<Encoded<Message>>,
    convert: fn(Message) -> Result<T, Status>,
) -> Result<(Context, T), Status> {
    let context: Context = extension(request.extensions())?;
    let converted = context.decode(request.into_inner(), convert).await?;
    Ok((context, converted))
}

#[tonic::async_trait]
impl SolverService for Solver {
    type SolveBatchesStream = BoxStream<'static, Result<ResponseOut, Status>>;

    async fn solve_batches(
        &self,
        request: Request<Streaming<Encoded<RequestIn>>>,
    ) -> Reply<Self::SolveBatchesStream> {
        let context = extension(request.extensions())?;
        let requests = request.into_inner();
        Ok(Response::new(Box::pin(stream::answer(
            requests,
            self.settings.clone(),
            context,
            self.draining.clone(),
        ))))
    }

    async fn solve_batch(&self, request: Request<Encoded<UnaryRequestIn>>) -> Reply<UnaryResponseOut> {
        let (context, Flat { rest: v1::SolveBatchRequest { boards: _, options }, items }) =
            open(request, Ok).await?;
        let (items, _) =
            batch::solve(Job::new(&self.settings, options, &context)?, items, UNARY_ITEMS)?.await?;
        Ok(Flat { rest: v1::SolveBatchResponse { solutions: Vec::new() }, items }.into())
    }

    async fn solve(&self, request: Request<Encoded<v1::SolveRequest>>) -> Reply<v1::SolveResponse> {
        let (context, v1::SolveRequest { board, options }) = open(request, Ok).await?;
        let board = wire::board(board)?;
        let solution = batch::solve_one(Job::new(&self.settings, options, &context)?, board).await?;
        Ok(v1::SolveResponse { solution: Some(solution) }.into())
    }

    async fn check_route(
        &self,
        request: Request<Encoded<v1::CheckRouteRequest>>,
    ) -> Reply<v1::CheckRouteResponse> {
        let check = |v1::CheckRouteRequest { board, route, max_throws }| {
            let route = wire::directions("route", &route)?;
            let limit = wire::throw_limit(max_throws)?;
            Ok(replay(&wire::board(board)?, &route, limit))
        };
        let (_, replay) = open(request, check).await?;
        Ok(Response::new(replay.into()))
    }

    async fn hint(&self, request: Request<Encoded<v1::HintRequest>>) -> Reply<v1::HintResponse> {
        let convert = |v1::HintRequest { board, played, options }| {
            Ok((wire::board(board)?, wire::directions("played", &played)?, options))
        };
        let (context, (board, played, options)) = open(request, convert).await?;
        let hint = Job::new(&self.settings, options, &context)?.hint(board, played).await?;
        Ok(Response::new(hint.into()))
    }

    async fn generate(&self, request: Request<Encoded<v1::GenerateRequest>>) -> Reply<v1::GenerateResponse> {
        let (context, request) = open(request, Ok).await?;
        let spec = LevelSpec::try_from(&request)?;
        let time_limit = wire::time_limit(request.time_limit, self.settings.time_limit)?;
        let refusal = move |error: LevelError| match error {
            LevelError::Stopped { .. } => {
                Status::not_found(format!("no level was found in {time_limit:?}: {error}"))
            }
            _ => Status::invalid_argument(error.to_string()),
        };
        spec.check().map_err(refusal)?;
        let design = move |stop: &mut dyn FnMut() -> bool| game::rated_level(&spec, stop).map_err(refusal);
        let level = context.run(false, time_limit, design).await?;
        Ok(v1::GenerateResponse { board: Some(level.board.into()), solution: Some(level.solution.into()) }
            .into())
    }

    async fn read_boards(
        &self,
        request: Request<Encoded<v1::ReadBoardsRequest>>,
    ) -> Reply<v1::ReadBoardsResponse> {
        let (context, v1::ReadBoardsRequest { text }) = open(request, Ok).await?;
        context.memory.allow_message(MAX_MESSAGE_BYTES.min(text::MAX_GROWTH * text.len()))?;
        let is_small = text.len() <= text::MAX_INLINE_BYTES;
        let read =
            move |stop: &mut dyn FnMut() -> bool| Ok(text::read(Stoppable { bytes: text.as_bytes(), stop }));
        Ok(Response::new(context.run(is_small, Duration::MAX, read).await?))
    }

    async fn get_limits(
        &self,
        request: Request<Encoded<v1::GetLimitsRequest>>,
    ) -> Reply<v1::GetLimitsResponse> {
        let (_, v1::GetLimitsRequest {}) = open(request, Ok).await?;
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Ok(Response::new(v1::GetLimitsResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            workers: count(self.settings.threads),
            max_side: count(Board::MAX_SIDE),
            max_throws: ThrowLimit::MAX.get(),
            max_batch_boards: count(MAX_BATCH_BOARDS),
            max_message_bytes: count(MAX_MESSAGE_BYTES),
            time_limit: Some(wire::duration(self.settings.time_limit)),
            max_streams: count(self.max_streams),
        }))
    }
}
