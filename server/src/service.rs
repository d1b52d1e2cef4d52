//! The four RPCs of `curling.v1.SolverService`.

use std::sync::Arc;

use curling_core::{Board, ThrowLimit, replay};
use curling_proto::v1::{self, solver_service_server::SolverService};
use curling_proto::{MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, throw_limit};
use futures_util::{StreamExt, stream::BoxStream};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming};

use crate::lanes::{Caller, Lanes};
use crate::{Config, batches, call::Call};

pub(crate) struct Service {
    lanes: Arc<Lanes>,
    limits: v1::GetLimitsResponse,
    draining: CancellationToken,
}

impl Service {
    pub(crate) fn new(config: &Config, lanes: Lanes, draining: CancellationToken) -> Self {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let limits = v1::GetLimitsResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            workers: count(config.threads.get()),
            max_side: count(Board::MAX_SIDE),
            max_throws: ThrowLimit::MAX.get(),
            max_batch_boards: count(MAX_BATCH_BOARDS),
            max_message_bytes: count(MAX_MESSAGE_BYTES),
            time_limit: Some(curling_proto::duration(config.time_limit)),
            max_streams: count(config.max_streams.get()),
        };
        Self { lanes: Arc::new(lanes), limits, draining }
    }

    fn caller<T>(&self, request: &Request<T>) -> Result<Caller, Status> {
        let call = request.extensions().get::<Arc<Call>>();
        Ok(self.lanes.caller(call.ok_or_else(|| Status::internal("the call did not pass the gate"))?.clone()))
    }
}

#[tonic::async_trait]
impl SolverService for Service {
    type SolveBatchesStream = BoxStream<'static, Result<v1::SolveBatchesResponse, Status>>;

    async fn solve_batches(
        &self,
        request: Request<Streaming<v1::SolveBatchesRequest>>,
    ) -> Result<Response<Self::SolveBatchesStream>, Status> {
        let caller = self.caller(&request)?;
        Ok(Response::new(batches::answer(request.into_inner(), caller, self.draining.clone()).boxed()))
    }

    async fn solve(&self, request: Request<v1::SolveRequest>) -> Result<Response<v1::SolveResponse>, Status> {
        let caller = self.caller(&request)?;
        let v1::SolveRequest { board, options } = request.into_inner();
        let board = valid(board)?;
        let solution = caller.submit(vec![board.into()], options)?.await?.pop();
        Ok(Response::new(v1::SolveResponse { solution }))
    }

    async fn check_route(
        &self,
        request: Request<v1::CheckRouteRequest>,
    ) -> Result<Response<v1::CheckRouteResponse>, Status> {
        let request = request.into_inner();
        let (route, limit) = (request.directions()?, throw_limit(request.max_throws)?);
        Ok(Response::new(replay(&valid(request.board)?, &route, limit).into()))
    }

    async fn get_limits(
        &self,
        _: Request<v1::GetLimitsRequest>,
    ) -> Result<Response<v1::GetLimitsResponse>, Status> {
        Ok(Response::new(self.limits.clone()))
    }
}

fn valid(board: Option<v1::Board>) -> Result<Board, Status> {
    let board = board.ok_or_else(|| Status::invalid_argument("the request has no board"))?;
    Board::try_from(board).map_err(|error| Status::invalid_argument(error.to_string()))
}
