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
//! Everything runs on tokio. With `default-features = false`, the command line and the embedded
//! server are left out; the feature `embedded` brings back the server alone.

mod batching;
mod dial;
mod error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod judge;
mod resend;

use std::{num::NonZeroUsize, time::Duration};

pub use curling_core::{Board, BoardError, Direction, Outcome, Solution, ThrowLimit};
use curling_proto::v1::{self, solver_service_client::SolverServiceClient};
use futures_util::{Stream, StreamExt};
use tonic::transport::Channel;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::dial::Dialer;
pub use crate::dial::Remote;
pub use crate::error::{Error, ErrorKind};

/// How to solve. Start from [`Options::default`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most throws that a route may take. Default: 10.
    pub max_throws: ThrowLimit,
    /// The search time for each board. A separate server cuts it to its own, which is the default.
    pub time_limit: Option<Duration>,
    /// The streams to spread the boards over, each on a connection of its own. Default: 1.
    pub streams: NonZeroUsize,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_throws: ThrowLimit::default(), time_limit: None, streams: NonZeroUsize::MIN }
    }
}

/// A server's version and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The release, such as `0.1.0`.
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

/// A connection to a server. Clones share it.
#[derive(Clone)]
pub struct Client {
    dialer: Dialer,
    channel: Channel,
}

impl Client {
    /// Connects to a separate server, with one try of at most five seconds.
    pub async fn connect(remote: Remote) -> Result<Self, Error> {
        Self::dial(Dialer::remote(remote)?).await
    }

    /// Starts the real server inside this process, out of reach of others, and connects to it.
    /// It allows any time limit, and gives a board 10 s by default.
    #[cfg(feature = "embedded")]
    pub async fn embedded() -> Result<Self, Error> {
        Self::dial(Dialer::embedded()?).await
    }

    async fn dial(dialer: Dialer) -> Result<Self, Error> {
        Ok(Self { channel: dialer.dial().await?, dialer })
    }

    /// Gives one solution for each board, in order.
    ///
    /// Boards that are ready travel in batches, and one that arrives alone leaves at once. Only a
    /// bounded number is read ahead of the solutions taken. When a stream breaks, the unanswered
    /// boards are sent again, for up to ten seconds without progress. An error is the last item.
    /// Dropping the solutions stops the searches.
    pub fn solve<B>(
        &self,
        boards: B,
        options: Options,
    ) -> impl Stream<Item = Result<Solution, Error>> + Send + Unpin + use<B>
    where
        B: Stream<Item = Board> + Send + 'static,
    {
        batching::solve(self.clone(), boards, options).boxed()
    }

    /// Whether the server takes work. This needs no token.
    pub async fn is_serving(&self) -> Result<bool, Error> {
        let mut health = HealthClient::new(self.channel.clone());
        let response =
            self.dialer.promptly(health.check(self.dialer.request(HealthCheckRequest::default()))).await?;
        Ok(response.status() == ServingStatus::Serving)
    }

    /// The server's version and limits.
    pub async fn limits(&self) -> Result<Limits, Error> {
        let mut solver = SolverServiceClient::new(self.channel.clone());
        let limits =
            self.dialer.promptly(solver.get_limits(self.dialer.request(v1::GetLimitsRequest {}))).await?;
        Ok(Limits {
            version: limits.version,
            workers: limits.workers,
            max_side: limits.max_side,
            max_throws: limits.max_throws,
            max_batch_boards: limits.max_batch_boards,
            max_message_bytes: limits.max_message_bytes,
            max_streams: limits.max_streams,
            time_limit: limits.time_limit.and_then(|limit| limit.try_into().ok()).unwrap_or_default(),
        })
    }
}
