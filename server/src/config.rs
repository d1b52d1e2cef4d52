//! What can be set on a server.

use std::{fmt, num::NonZeroUsize, sync::Arc, thread, time::Duration};

use curling_core::{Board, Solution, ThrowLimit};

use crate::security::{Tls, Token};

/// A search with the contract of [`curling_core::solve_until`].
pub type Solver = Arc<dyn Fn(&Board, ThrowLimit, &mut dyn FnMut() -> bool) -> Solution + Send + Sync>;

/// A server's settings. Start from [`Config::default`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The cores that ordinary boards may use, and as many again for hard ones. Default: one for each core.
    pub threads: NonZeroUsize,
    /// The default and longest processor time for a board's search, or a level's design. Default: 10 s.
    pub time_limit: Duration,
    /// How long a shutdown waits for the batches already read. Default: 10 s.
    pub drain: Duration,
    /// The most `SolveBatches` streams open at once. Default: 256.
    pub max_streams: NonZeroUsize,
    /// The bytes that searches, calls and connections may hold in all. A value under 192 MiB counts
    /// as that. Default: 256 MiB, and 128 MiB for each thread, but no more than a container allows.
    pub max_memory: Option<usize>,
    /// How long a peer may take over a handshake or an HTTP/1.1 request, and the time between
    /// pings. Default: 10 s.
    pub peer_timeout: Duration,
    /// How long a peer may take to answer a ping. Default: `peer_timeout`.
    pub ping_timeout: Option<Duration>,
    /// After about this long, a peer is asked to open a new connection, and so finds new replicas. Its open
    /// calls may finish. Default: never.
    pub max_connection_age: Option<Duration>,
    /// The origins of the web pages that may call, such as `https://example.com`, or `*` for all.
    /// Default: none.
    pub cors_origins: Vec<String>,
    /// Default: plain text.
    pub tls: Option<Tls>,
    /// What callers must present, except to check health. Default: nothing.
    pub token: Option<Token>,
    /// Default: [`curling_core::solve_until`].
    pub solver: Solver,
    /// The command's log counts the lines that it drops here, so that the metrics can show them.
    pub(crate) dropped_log_lines: prometheus_client::metrics::counter::Counter,
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("threads", &self.threads)
            .field("time_limit", &self.time_limit)
            .field("drain", &self.drain)
            .field("max_streams", &self.max_streams)
            .field("max_memory", &self.max_memory)
            .field("peer_timeout", &self.peer_timeout)
            .field("ping_timeout", &self.ping_timeout)
            .field("max_connection_age", &self.max_connection_age)
            .field("cors_origins", &self.cors_origins)
            .field("tls", &self.tls)
            .field("token", &self.token)
            .finish_non_exhaustive()
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            time_limit: curling_core::budget::DEFAULT_TIME_LIMIT,
            drain: Duration::from_secs(10),
            max_streams: const { NonZeroUsize::new(256).unwrap() },
            max_memory: None,
            peer_timeout: Duration::from_secs(10),
            ping_timeout: None,
            max_connection_age: None,
            cors_origins: Vec::new(),
            tls: None,
            token: None,
            solver: Arc::new(curling_core::solve_until),
            dropped_log_lines: Default::default(),
        }
    }
}
