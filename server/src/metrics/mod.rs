//! Prometheus metrics.

pub(crate) mod endpoint;

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use curling_core::Outcome;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};

use crate::{limits::Budget, method::Method, middleware::STATUSES};

pub(crate) type Seconds = Counter<f64, AtomicU64>;

type CallerLabel = [(&'static str, String); 1];

/// This stands for all callers that have no name, and is no legal name itself.
const UNNAMED: &str = "(unnamed)";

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
    caller_calls: Family<CallerLabel, Counter>,
    caller_seconds: Family<CallerLabel, Seconds>,
    call_seconds: Family<Labels<1>, Histogram>,
    batch_seconds: Histogram,
    queued_boards: Family<Labels<1>, Gauge>,
    pub(crate) open_streams: Gauge,
    pub(crate) open_calls: Gauge,
    pub(crate) open_connections: Gauge,
    memory_reserved: Family<Labels<1>, Gauge>,
    /// This has no series without TLS.
    certificate_expiry: Family<Labels<0>, Gauge>,
}

/// The buckets go from 0.1 ms to 26 s.
fn latencies() -> Histogram {
    Histogram::new(exponential_buckets(0.0001, 4.0, 10))
}

fn caller_label(name: Option<&str>) -> CallerLabel {
    [("caller", name.unwrap_or(UNNAMED).to_owned())]
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new(dropped_log_lines: Counter, budget: Budget) -> Self {
        let mut registry = Registry::with_prefix("curling");
        let to = &mut registry;
        add(to, "log_lines_dropped", "Log lines that standard error did not take", dropped_log_lines);
        to.register("build", "The release", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        add(to, "memory_budget_bytes", "The setting of --max-memory", Gauge::<i64>::default())
            .set(budget.total as i64);
        let boards = add(to, "boards", "Boards answered", Family::<Labels<1>, Counter>::default());
        let by_method = Family::<_, _>::new_with_constructor(latencies);
        let metrics = Self {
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
            open_calls: add(to, "open_calls", "Calls of any kind open now", Gauge::default()),
            open_connections: add(to, "open_connections", "Connections open now", Gauge::default()),
            caller_seconds: add(
                to,
                "caller_cpu_seconds",
                "Processor time of scheduled work",
                Family::default(),
            ),
            memory_reserved: add(
                to,
                "memory_reserved_bytes",
                "The part of the budget in use",
                Family::default(),
            ),
            certificate_expiry: add(
                to,
                "tls_certificate_expiry_timestamp_seconds",
                "When the certificate expires",
                Family::default(),
            ),
            registry,
        };
        // A series that appeared with its first event would hide that event from `increase()`.
        for method in Method::names() {
            for (_, status, _) in STATUSES {
                metrics.calls.get_or_create_owned(&[("method", method), ("status", status)]);
            }
        }
        metrics.add_caller(UNNAMED);
        metrics
    }

    pub(crate) fn queued_boards(&self, lane: &'static str) -> Gauge {
        self.queued_boards.get_or_create_owned(&[("lane", lane)])
    }

    pub(crate) fn memory_reserved(&self, part: &'static str) -> Gauge {
        self.memory_reserved.get_or_create_owned(&[("part", part)])
    }

    pub(crate) fn add_caller(&self, name: &str) {
        self.caller_calls.get_or_create_owned(&caller_label(Some(name)));
        self.cpu_seconds(Some(name));
    }

    pub(crate) fn cpu_seconds(&self, caller: Option<&str>) -> Seconds {
        self.caller_seconds.get_or_create_owned(&caller_label(caller))
    }

    pub(crate) fn count_call(
        &self,
        method: &'static str,
        status: &'static str,
        caller: Option<&str>,
        seconds: f64,
    ) {
        self.caller_calls.get_or_create(&caller_label(caller)).inc();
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
