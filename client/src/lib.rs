//! A client for the curling solving service: a stream of boards in, a stream of solutions out.
//!
//! ```
//! use curling_client::{Board, Client, Options};
//! use futures_util::{TryStreamExt, stream};
//!
//! # #[cfg(not(feature = "embedded"))] fn main() {}
//! # #[cfg(feature = "embedded")]
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // For a separate server: Client::connect(Remote::new("127.0.0.1:50051")).await?
//! let client = Client::embedded().await?;
//! let boards = [Board::new(3, 2, "201030")?, Board::new(3, 1, "213")?];
//! let solutions = client.solve(stream::iter(boards), Options::default());
//! let throws: Vec<_> = solutions.map_ok(|solution| solution.throws()).try_collect().await?;
//! assert_eq!(throws, [Some(2), None]);
//! # Ok(()) }
//! ```
//!
//! [`Client`] makes the calls, and [`judge`] reads boards from a judge file.
//!
//! Everything runs on tokio. With `default-features = false`, the command line and the embedded
//! server are left out; the feature `embedded` brings back the server alone.

pub mod batching;
mod channel;
#[cfg(feature = "cli")]
#[allow(rustdoc::all, reason = "its comments are the help text")]
pub mod cli;
mod error;
mod job;
pub mod judge;
mod options;
mod pack;
mod remote;
#[cfg(feature = "cli")]
pub mod runtime;

use std::{fmt, num::NonZeroUsize, sync::Arc, time::Duration};

use curling_core::Subject;
pub use curling_core::{
    Board, BoardError, Direction, DirectionError, Hint, Level, LevelError, LevelSpec, LimitError, Outcome,
    Pack, PackError, PackSpec, Replay, Solution, Square, Step, Stops, ThrowLimit, ThrowReview, ThrowValue,
    Verdict,
};
use curling_proto::{self as wire, WireError, v1};
use futures_util::{Stream, StreamExt};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus};

use crate::batching::{Batch, SolvedBatch};
use crate::channel::{Channel, Connection, Dialer, Outage, RetryListener};
pub use crate::error::{Error, ErrorKind};
pub use crate::{options::Options, remote::Remote};

/// A job opens no more streams than this, unless it is asked to.
const MAX_DEFAULT_STREAMS: usize = 64;

/// A server's version and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The release, such as `0.7.0`.
    pub version: String,
    /// The threads that solve ordinary boards.
    pub workers: u32,
    /// The greatest width and height.
    pub max_side: u32,
    /// The greatest limit on throws.
    pub max_throws: u32,
    /// The most boards in a batch.
    pub max_batch_boards: u32,
    /// The size of the largest request.
    pub max_message_bytes: u32,
    /// The most streams open at once, over all callers.
    pub max_streams: u32,
    /// The default and longest search time for a board.
    pub time_limit: Duration,
}

/// A connection to a server, or to each of its replicas. Clones share it, and it is opened again when it breaks.
///
/// Every method that takes [`Options`] tries again while no server takes the work, for up to
/// [`retry_for`](Options::retry_for). Dropping a future or a stream stops its searches.
#[derive(Clone)]
pub struct Client {
    channel: Arc<Channel>,
    /// The time limit to send when the options name none.
    default_time_limit: Option<Duration>,
    on_retry: Option<Arc<RetryListener>>,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let servers: Vec<_> = self.channel.servers.iter().map(|server| &*server.name).collect();
        f.debug_struct("Client").field("server", &servers.join(",")).finish_non_exhaustive()
    }
}

impl Client {
    /// Connects to a separate server, with one try of at most five seconds once its name is found. One replica that answers is enough.
    pub async fn connect(remote: Remote) -> Result<Self, Error> {
        Self::dial(remote.split().into_iter().map(Dialer::remote).collect::<Result<_, _>>()?, None).await
    }

    /// Starts the real server inside this process, out of reach of others, and connects to it.
    /// It allows any time limit, and gives a board 10 s by default. It has a thread for each core,
    /// or as many as the variable `CURLING_THREADS` says.
    #[cfg(feature = "embedded")]
    pub async fn embedded() -> Result<Self, Error> {
        let mut config = curling_server::Config::default();
        config.threads = embedded_threads()?.unwrap_or(config.threads);
        let default_time_limit = std::mem::replace(&mut config.time_limit, Duration::MAX);
        let server = curling_server::Server::new(config).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot start the embedded server: {error}"))
                .caused_by(error)
        })?;
        Self::dial(vec![Dialer::embedded(server)], Some(default_time_limit)).await
    }

    async fn dial(servers: Vec<Dialer>, default_time_limit: Option<Duration>) -> Result<Self, Error> {
        let channel = Channel::new(servers);
        channel.connection(&Vec::new()).await?;
        Ok(Self { channel, default_time_limit, on_retry: None })
    }

    /// Tells `listener` the cause, once for each time that the client has to wait for a server,
    /// and for each replica that a job goes on without.
    #[must_use]
    pub fn on_retry(self, listener: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self {
            on_retry: Some(Arc::new(RetryListener { tell: Box::new(listener), has_heard: false.into() })),
            ..self
        }
    }

    /// Gives one solution for each board, in order, through `SolveBatches`.
    ///
    /// Nothing is read or sent until the solutions are first polled. From then on, boards that are
    /// ready travel in batches, and one that arrives alone leaves at once. Only a bounded number is
    /// read ahead of the solutions taken. When a stream breaks, its unanswered boards are sent again.
    /// An error is the last item.
    pub fn solve<B>(
        &self,
        boards: B,
        options: Options,
    ) -> impl Stream<Item = Result<Solution, Error>> + Send + Unpin + use<B>
    where
        B: Stream<Item = Board> + Send + 'static,
    {
        let mut answers = self.solve_batches(batching::batches(boards, self.streams(options)), options);
        Box::pin(async_stream::try_stream! {
            while let Some(SolvedBatch { notes: (), solutions, error }) = answers.next().await {
                for solution in solutions {
                    yield solution.map_err(Error::from_wire)?;
                }
                error.map_or(Ok(()), Err)?;
            }
        })
    }

    /// The number of streams that a job with these options is likely to have.
    pub fn streams(&self, options: Options) -> NonZeroUsize {
        let replicas = || NonZeroUsize::new(self.channel.replica_count().min(MAX_DEFAULT_STREAMS));
        options.streams.or_else(replicas).unwrap_or(NonZeroUsize::MIN)
    }

    /// Like [`solve`](Self::solve), a batch at a time. Each batch's notes come back with it.
    pub fn solve_batches<T, B>(
        &self,
        batches: B,
        options: Options,
    ) -> impl Stream<Item = SolvedBatch<T>> + Send + Unpin + use<T, B>
    where
        T: Send + 'static,
        B: Stream<Item = Batch<T>> + Send + 'static,
    {
        job::solve(self.clone(), batches, options).boxed()
    }

    /// Solves one board in one call, through `Solve`.
    pub async fn solve_one(&self, board: &Board, options: Options) -> Result<Solution, Error> {
        let request = v1::SolveRequest {
            board: Some(board.clone().into()),
            options: Some(self.wire_options(Subject::SolveCall, options)),
        };
        convert(self.call(options, request, async |mut solver, request| solver.solve(request).await).await?)
    }

    /// Solves up to 4,096 boards or 4 MiB in one call, through `SolveBatch`.
    pub async fn solve_batch(&self, boards: &[Board], options: Options) -> Result<Vec<Solution>, Error> {
        let request = v1::SolveBatchRequest {
            boards: boards.iter().cloned().map(Into::into).collect(),
            options: Some(self.wire_options(Subject::SolveCall, options)),
        };
        let v1::SolveBatchResponse { solutions } = self
            .call(options, request, async |mut solver, request| solver.solve_batch(request).await)
            .await?;
        if solutions.len() != boards.len() {
            return Err(Error::against_schema(format!(
                "{} solutions for {} boards",
                solutions.len(),
                boards.len()
            )));
        }
        solutions.into_iter().map(convert).collect()
    }

    /// Plays `route` up to its first fault, within the options' `max_throws` if that is given.
    pub async fn check_route(
        &self,
        board: &Board,
        route: &[Direction],
        options: Options,
    ) -> Result<Replay, Error> {
        let request = v1::CheckRouteRequest {
            board: Some(board.clone().into()),
            route: wire::wire_route(route),
            max_throws: Some(Subject::Game.limit(options.max_throws).get()),
        };
        convert(
            self.call(options, request, async |mut solver, request| solver.check_route(request).await)
                .await?,
        )
    }

    /// Plays the throws made so far, and finds the best finish. `max_throws` is for the whole game.
    pub async fn hint(&self, board: &Board, played: &[Direction], options: Options) -> Result<Hint, Error> {
        let request = v1::HintRequest {
            board: Some(board.clone().into()),
            played: wire::wire_route(played),
            options: Some(self.wire_options(Subject::Game, options)),
            review: options.review,
        };
        let response =
            self.call(options, request, async |mut solver, request| solver.hint(request).await).await?;
        // A server before 0.7.0 ignores `review`, and its silence must not pass for a game without a mistake.
        if options.review && response.reviews.len() != response.steps.len() {
            return Err(Error::against_schema(
                "the throws were not reviewed; is the server older than this client?",
            ));
        }
        convert(response)
    }

    /// Designs a level. If the options' time limit runs out first, the error is [`ErrorKind::NotFound`].
    pub async fn generate(&self, spec: &LevelSpec, options: Options) -> Result<Level, Error> {
        let request = v1::GenerateRequest { time_limit: self.time_limit(options), ..spec.into() };
        let v1::GenerateResponse { board, solution } =
            self.call(options, request, async |mut solver, request| solver.generate(request).await).await?;
        Ok(Level::new(required("board", board)?, required("solution", solution)?, spec.seed))
    }

    /// Whether the server takes work. This needs no token, and gets one try.
    pub async fn is_serving(&self) -> Result<bool, Error> {
        let check =
            async |connection: Connection| connection.health().check(HealthCheckRequest::default()).await;
        Ok(self.channel.call_once(check).await?.status() == ServingStatus::Serving)
    }

    /// The server's version and limits. This gets one try.
    pub async fn limits(&self) -> Result<Limits, Error> {
        let ask =
            async |connection: Connection| connection.solver().get_limits(v1::GetLimitsRequest {}).await;
        let v1::GetLimitsResponse {
            version,
            workers,
            max_side,
            max_throws,
            max_batch_boards,
            max_message_bytes,
            time_limit,
            max_streams,
        } = self.channel.call_once(ask).await?;
        let time_limit = time_limit.and_then(|limit| limit.try_into().ok()).unwrap_or_default();
        Ok(Limits {
            version,
            workers,
            max_side,
            max_throws,
            max_batch_boards,
            max_message_bytes,
            max_streams,
            time_limit,
        })
    }

    /// Makes a unary call, with retries.
    async fn call<R: Clone, T, F: Future<Output = Result<tonic::Response<T>, tonic::Status>>>(
        &self,
        options: Options,
        request: R,
        send: impl Fn(wire::SolverServiceClient<Connection>, R) -> F,
    ) -> Result<T, Error> {
        self.channel.call(self.outage(options), request, send).await
    }

    fn wire_options(&self, subject: Subject, options: Options) -> v1::SolveOptions {
        v1::SolveOptions {
            max_throws: Some(subject.limit(options.max_throws).get()),
            time_limit: self.time_limit(options),
            count_routes_up_to: options.count_routes_up_to,
            rate: options.rate,
            explain: options.explain,
        }
    }

    fn time_limit(&self, options: Options) -> Option<wire::WireDuration> {
        options.time_limit.or(self.default_time_limit).map(wire::duration)
    }

    fn outage(&self, options: Options) -> Outage {
        Outage::new(options.retry_for, self.on_retry.clone())
    }
}

#[cfg(feature = "embedded")]
fn embedded_threads() -> Result<Option<NonZeroUsize>, Error> {
    let Some(text) = std::env::var_os("CURLING_THREADS").filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let threads =
        text.to_string_lossy().trim().parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= 1024);
    let fault =
        || Error::new(ErrorKind::Settings, format!("CURLING_THREADS must be 1 to 1024, not {text:?}"));
    threads.map(Some).ok_or_else(fault)
}

fn convert<Wire, T: TryFrom<Wire, Error: Into<WireError>>>(message: Wire) -> Result<T, Error> {
    T::try_from(message).map_err(|fault| Error::from_wire(fault.into()))
}

fn required<Wire, T: TryFrom<Wire, Error: Into<WireError>>>(
    name: &'static str,
    field: Option<Wire>,
) -> Result<T, Error> {
    convert(field.ok_or(WireError::Missing(name)).map_err(Error::from_wire)?)
}
