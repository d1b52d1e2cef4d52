//! Prometheus metrics.

pub(crate) mod endpoint;

use std::time::Duration;

use curling_core::Outcome;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Boards by outcome, counted away from the shared counters.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) searched: [u64; Outcome::NAMES.len()],
    pub(crate) invalid: u64,
}

pub(crate) struct Metrics {
    registry: Registry,
    searched_boards: [Counter; Outcome::NAMES.len()],
    invalid_boards: Counter,
    calls: Family<Labels<2>, Counter>,
    caller_calls: Family<[(&'static str, String); 1], Counter>,
    call_seconds: Family<Labels<1>, Histogram>,
    batch_seconds: Histogram,
    queued_boards: Family<Labels<1>, Gauge>,
    pub(crate) open_streams: Gauge,
}

/// The buckets go from 0.1 ms to 26 s.
fn latencies() -> Histogram {
    Histogram::new(exponential_buckets(0.0001, 4.0, 10))
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new(dropped_log_lines: Counter) -> Self {
        let mut registry = Registry::with_prefix("curling");
        let to = &mut registry;
        add(to, "log_lines_dropped", "Log lines that standard error did not take", dropped_log_lines);
        let boards = add(to, "boards", "Boards answered", Family::<Labels<1>, Counter>::default());
        let by_method = Family::<_, _>::new_with_constructor(latencies);
        Self {
            searched_boards: Outcome::NAMES
                .map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            invalid_boards: boards.get_or_create_owned(&[("outcome", "invalid")]),
            calls: add(to, "calls", "Calls ended", Family::default()),
            caller_calls: add(
                to,
                "caller_calls",
                "Calls ended, by the name of their token",
                Family::default(),
            ),
            call_seconds: add(to, "call_seconds", "Time from a call's start to its end", by_method),
            batch_seconds: add(to, "batch_seconds", "Time from reading a batch to solving it", latencies()),
            queued_boards: add(to, "queued_boards", "Boards waiting for a worker", Family::default()),
            open_streams: add(to, "open_streams", "SolveBatches streams open now", Gauge::default()),
            registry,
        }
    }

    pub(crate) fn queued_boards(&self, lane: &'static str) -> Gauge {
        self.queued_boards.get_or_create_owned(&[("lane", lane)])
    }

    pub(crate) fn count_call(
        &self,
        method: &'static str,
        status: &'static str,
        caller: Option<&str>,
        seconds: f64,
    ) {
        if let Some(name) = caller {
            self.caller_calls.get_or_create(&[("caller", name.to_owned())]).inc();
        }
        self.calls.get_or_create(&[("method", method), ("status", status)]).inc();
        self.call_seconds.get_or_create(&[("method", method)]).observe(seconds);
    }

    pub(crate) fn count_batch<'a>(&self, tallies: impl Iterator<Item = &'a Tally>, elapsed: Duration) {
        for tally in tallies {
            for (counter, boards) in self.searched_boards.iter().zip(tally.searched) {
                counter.inc_by(boards);
            }
            self.invalid_boards.inc_by(tally.invalid);
        }
        self.batch_seconds.observe(elapsed.as_secs_f64());
    }
}
