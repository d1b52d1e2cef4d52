//! How to solve.

use std::{num::NonZeroUsize, time::Duration};

use curling_core::ThrowLimit;

/// How to solve. Start from [`Options::default`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Options {
    /// The most throws that a route may take. Default: ten for solving, as in the contest, and no limit in
    /// [`check_route`](crate::Client::check_route) and [`hint`](crate::Client::hint).
    pub max_throws: Option<ThrowLimit>,
    /// The processor time for each board or level. A separate server cuts it to its own, which is
    /// the default.
    pub time_limit: Option<Duration>,
    /// The streams to spread the boards over, each on a connection of its own. Default: one for each live replica.
    pub streams: Option<NonZeroUsize>,
    /// Count each board's shortest routes, and stop at this many: at most 1,000,000. Default: 0,
    /// which does not count.
    pub count_routes_up_to: u32,
    /// Give each solved board's [`difficulty`](crate::Solution::difficulty). Default: no.
    pub rate: bool,
    /// Give each board's [`throw_values`](crate::Solution::throw_values), and in
    /// [`solve_one`](crate::Client::solve_one) its [`stops`](crate::Solution::stops). Default: no.
    pub explain: bool,
    /// In [`hint`](crate::Client::hint), give the [`reviews`](crate::Hint::reviews) of the throws played. Default: no.
    pub review: bool,
    /// How long to keep trying while no server takes the work. Default: 30 s.
    pub retry_for: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_throws: None,
            time_limit: None,
            streams: None,
            count_routes_up_to: 0,
            rate: false,
            explain: false,
            review: false,
            retry_for: Duration::from_secs(30),
        }
    }
}

impl Options {
    /// Sets [`max_throws`](Self::max_throws).
    pub fn with_max_throws(self, max_throws: impl Into<Option<ThrowLimit>>) -> Self {
        Self { max_throws: max_throws.into(), ..self }
    }

    /// Sets [`time_limit`](Self::time_limit).
    pub fn with_time_limit(self, time_limit: impl Into<Option<Duration>>) -> Self {
        Self { time_limit: time_limit.into(), ..self }
    }

    /// Sets [`streams`](Self::streams).
    pub fn with_streams(self, streams: impl Into<Option<NonZeroUsize>>) -> Self {
        Self { streams: streams.into(), ..self }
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

    /// Sets [`review`](Self::review).
    pub fn with_review(self, review: bool) -> Self {
        Self { review, ..self }
    }

    /// Sets [`retry_for`](Self::retry_for).
    pub fn with_retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }
}
