//! What can be set on a server.

use std::{num::NonZeroUsize, sync::Arc, thread, time::Duration};

use curling_core::{Board, Solution, ThrowLimit};

use crate::{Tls, Token};

/// A search with the contract of [`curling_core::solve_until`].
pub type Solver = Arc<dyn Fn(&Board, ThrowLimit, &mut dyn FnMut() -> bool) -> Solution + Send + Sync>;

/// A server's settings. Start from [`Config::default`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The threads of each of the two lanes. Default: one for each core.
    pub threads: NonZeroUsize,
    /// The default and longest search time for a board. Default: 10 s.
    pub time_limit: Duration,
    /// How long a shutdown waits for the batches already read. Default: 10 s.
    pub drain: Duration,
    /// The most `SolveBatches` streams open at once. Default: 256.
    pub max_streams: NonZeroUsize,
    /// How long a peer may take over a handshake, be silent before it is pinged, and take to answer
    /// the ping. Default: 10 s.
    pub peer_timeout: Duration,
    /// Default: plain text.
    pub tls: Option<Tls>,
    /// What callers must present, except to check health. Default: nothing.
    pub token: Option<Token>,
    /// Default: [`curling_core::solve_until`].
    pub solver: Solver,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            time_limit: Duration::from_secs(10),
            drain: Duration::from_secs(10),
            max_streams: const { NonZeroUsize::new(256).unwrap() },
            peer_timeout: Duration::from_secs(10),
            tls: None,
            token: None,
            solver: Arc::new(curling_core::solve_until),
        }
    }
}
