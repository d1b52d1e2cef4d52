//! The RPCs. Each converts its request, schedules the work, and converts the result back.

mod backlog;
mod batch;
mod health;
mod job;
mod stream;

use std::{sync::Arc, time::Duration};

use curling_core::{
    Board, LevelError, LevelSpec, Outcome, Solution, ThrowLimit, Verdict, design_level, replay,
};
use curling_proto::flat::RequestIn;
use curling_proto::{
    self as wire, Codec, Decode, Encode, MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, WireError, v1,
};
use futures_util::{TryFutureExt, future::ready};
use http::{Request, Response};
use tokio_util::sync::CancellationToken;
use tonic::codec::CompressionEncoding;
use tonic::{Status, body::Body, server::Grpc};
use tower::{ServiceExt, service_fn};

pub(crate) use self::job::Context;
use self::job::{Job, search_failed};
use crate::{Config, method::Method, metrics::Metrics};

pub(crate) struct Service {
    settings: Arc<job::Settings>,
    limits: v1::GetLimitsResponse,
    draining: CancellationToken,
}

impl Service {
    pub(crate) fn new(config: &Config, metrics: Arc<Metrics>, draining: CancellationToken) -> Self {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let limits = v1::GetLimitsResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            workers: count(config.threads.get()),
            max_side: count(Board::MAX_SIDE),
            max_throws: ThrowLimit::MAX.get(),
            max_batch_boards: count(MAX_BATCH_BOARDS),
            max_message_bytes: count(MAX_MESSAGE_BYTES),
            time_limit: Some(wire::duration(config.time_limit)),
            max_streams: count(config.max_streams.get()),
        };
        let (solver, threads, time_limit) = (config.solver.clone(), config.threads.get(), config.time_limit);
        Self { settings: Arc::new(job::Settings { solver, threads, time_limit, metrics }), limits, draining }
    }

    /// Answers a plain gRPC request.
    pub(crate) async fn call(
        &self,
        method: Method,
        request: Request<Body>,
        context: Context,
    ) -> Response<Body> {
        let context = &context;
        match method {
            Method::SolveBatches => {
                let answer = |requests: tonic::Request<_>| {
                    let responses = stream::answer(
                        requests.into_inner(),
                        self.settings.clone(),
                        context.clone(),
                        self.draining.clone(),
                    );
                    ready(Ok(tonic::Response::new(responses)))
                };
                grpc().streaming(service_fn(answer), request).await
            }
            Method::SolveBatch => unary(request, |request| self.solve_batch(request, context)).await,
            Method::Solve => unary(request, |request| self.solve(request, context)).await,
            Method::Hint => unary(request, |request| self.hint(request, context)).await,
            Method::Generate => unary(request, |request| self.generate(request, context)).await,
            Method::CheckRoute => unary(request, |request| ready(check_route(request))).await,
            Method::GetLimits => {
                unary(request, |v1::GetLimitsRequest {}| ready(Ok(self.limits.clone()))).await
            }
            Method::HealthCheck => {
                unary(request, |request| ready(health::check(&request, &self.draining))).await
            }
            Method::HealthWatch => {
                let watch = |request: tonic::Request<_>| {
                    ready(Ok(tonic::Response::new(health::watch(request.get_ref(), self.draining.clone()))))
                };
                grpc().server_streaming(service_fn(watch), request).await
            }
            Method::Reflection | Method::ReflectionAlpha => reflect(method, request)
                .await
                .unwrap_or_else(|error| Status::internal(error.to_string()).into_http()),
            Method::Unknown => Status::unimplemented("this server has no such method").into_http(),
        }
    }

    fn job(&self, options: Option<v1::SolveOptions>, context: &Context) -> Result<Job, WireError> {
        Job::new(&self.settings, options.unwrap_or_default(), context, Arc::default())
    }

    async fn solve_batch(
        &self,
        request: RequestIn<false>,
        context: &Context,
    ) -> Result<impl Encode + use<>, Status> {
        batch::solve(self.job(Some(request.options), context)?, request).await.map(|(response, _)| response)
    }

    async fn solve(&self, request: v1::SolveRequest, context: &Context) -> Result<v1::SolveResponse, Status> {
        let board = wire::board(request.board)?;
        let solution = self.job(request.options, context)?.solve_one(board).await?;
        Ok(v1::SolveResponse { solution: Some(solution.into()) })
    }

    async fn hint(&self, request: v1::HintRequest, context: &Context) -> Result<v1::HintResponse, Status> {
        let (board, played) = (wire::board(request.board)?, wire::directions("played", &request.played)?);
        let mut job = self.job(request.options, context)?;
        let replay = replay(&board, &played, job.limit);
        let position = replay.position(&board).filter(|_| replay.verdict == Verdict::EndsShort);
        let solution = match (&position, ThrowLimit::new(job.limit.get() - replay.steps.len() as u32)) {
            (None, _) => None,
            (Some(position), Ok(throws_left)) => {
                job.limit = throws_left;
                Some(job.solve_one(position.clone()).await?)
            }
            (Some(_), Err(_)) => {
                Some(Solution::new(Outcome::NoRoute { lower_bound: 1, proven_unreachable: false }, 0))
            }
        };
        let v1::CheckRouteResponse { verdict, steps } = replay.into();
        Ok(v1::HintResponse {
            verdict,
            steps,
            position: position.map(Into::into),
            solution: solution.map(Into::into),
        })
    }

    async fn generate(
        &self,
        request: v1::GenerateRequest,
        context: &Context,
    ) -> Result<v1::GenerateResponse, Status> {
        let spec = LevelSpec::try_from(&request)?;
        let time_limit = wire::time_limit(request.time_limit, self.settings.time_limit)?;
        let refusal = |error: LevelError| no_level(&error, time_limit);
        spec.check().map_err(refusal)?;
        let _busy = context.activity.busy();
        let level = context.caller.search(time_limit, move |stop| design_level(&spec, stop));
        let level = level.await.map_err(|_| search_failed())?.map_err(refusal)?;
        Ok(v1::GenerateResponse { board: Some(level.board.into()), solution: Some(level.solution.into()) })
    }
}

fn no_level(error: &LevelError, time_limit: Duration) -> Status {
    match error {
        LevelError::Stopped { .. } => {
            Status::not_found(format!("no level was found in {time_limit:?}: {error}"))
        }
        _ => Status::invalid_argument(error.to_string()),
    }
}

fn check_route(request: v1::CheckRouteRequest) -> Result<v1::CheckRouteResponse, Status> {
    let (route, limit) = (wire::directions("route", &request.route)?, wire::throw_limit(request.max_throws)?);
    Ok(replay(&wire::board(request.board)?, &route, limit).into())
}

/// Reflection is built for each call, since most servers never get one.
async fn reflect(
    version: Method,
    request: Request<Body>,
) -> Result<Response<Body>, tonic_reflection::server::Error> {
    let schemas = tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
    let Ok(response) = match version {
        Method::ReflectionAlpha => schemas.build_v1alpha()?.oneshot(request).await,
        _ => schemas.build_v1()?.oneshot(request).await,
    };
    Ok(response)
}

fn grpc<Out: Encode + Send + 'static, In: Decode + Send + 'static>() -> Grpc<Codec<Out, In>> {
    Grpc::new(Codec::default())
        .send_compressed(CompressionEncoding::Gzip)
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
}

async fn unary<In, Out, F>(request: Request<Body>, mut answer: impl FnMut(In) -> F) -> Response<Body>
where
    In: Decode + Send + 'static,
    Out: Encode + Send + 'static,
    F: Future<Output = Result<Out, Status>>,
{
    let answer = |request: tonic::Request<In>| answer(request.into_inner()).map_ok(tonic::Response::new);
    grpc().unary(service_fn(answer), request).await
}
