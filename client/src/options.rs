//! How to solve.

use std::{num::NonZeroUsize, time::Duration};

use curling_core::ThrowLimit;

/// How to solve. Start from [`Options::default`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Options {
    /// The most throws that a route may take. Default: 10.
    pub max_throws: ThrowLimit,
    /// The processor time for each board or level. A separate server cuts it to its own, which is
    /// the default.
    pub time_limit: Option<Duration>,
    /// The streams to spread the boards over, each on a connection of its own. Left at 1, its default,
    /// it means one for each live replica, unless it was set by [`with_streams`](Self::with_streams).
    pub streams: NonZeroUsize,
    pub(crate) has_chosen_streams: bool,
    /// Count each board's shortest routes, and stop at this many: at most 1,000,000. Default: 0,
    /// which does not count.
    pub count_routes_up_to: u32,
    /// Give each solved board's [`difficulty`](crate::Solution::difficulty). Default: no.
    pub rate: bool,
    /// Give each board's [`throw_values`](crate::Solution::throw_values), and in
    /// [`solve_one`](crate::Client::solve_one) its [`stops`](crate::Solution::stops). Default: no.
    pub explain: bool,
    /// How long to keep trying while no server takes the work. Default: 30 s.
    pub retry_for: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_throws: ThrowLimit::default(),
            time_limit: None,
            streams: NonZeroUsize::MIN,
            has_chosen_streams: false,
            count_routes_up_to: 0,
            rate: false,
            explain: false,
            retry_for: Duration::from_secs(30),
        }
    }
}

impl Options {
    /// The number of streams, unless it was left to follow the number of replicas.
    pub(crate) fn chosen_streams(self) -> Option<NonZeroUsize> {
        (self.has_chosen_streams || self.streams > NonZeroUsize::MIN).then_some(self.streams)
    }

    /// Sets [`max_throws`](Self::max_throws).
    pub fn with_max_throws(self, max_throws: ThrowLimit) -> Self {
        Self { max_throws, ..self }
    }

    /// Sets [`time_limit`](Self::time_limit).
    pub fn with_time_limit(self, time_limit: impl Into<Option<Duration>>) -> Self {
        Self { time_limit: time_limit.into(), ..self }
    }

    /// Sets [`streams`](Self::streams).
    pub fn with_streams(self, streams: NonZeroUsize) -> Self {
        Self { streams, has_chosen_streams: true, ..self }
    }

    /// Sets [`count_routes_up_to`](Self::count_routes_up_to).
    pub fn with_count_routes_up_to(self, count_routes_up_to: u32) -> Self {
        Self { count_routes_up_to, ..self }
    }

    /// Sets [`rate`](Self::rate).
    pub fn with_rate(self, rate: bool) -> Self {
        Self { rate, ..self }
    }

    /// Sets [`explain`](Self::explain).
    pub fn with_explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    /// Sets [`retry_for`](Self::retry_for).
    pub fn with_retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }
}
