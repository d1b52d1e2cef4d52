//! Prometheus metrics.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use curling_core::{Outcome, Solution};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};
use tonic::Code;

use crate::method::Method;
use crate::status::{STATUSES, index_of};

pub(crate) type Seconds = Counter<f64, AtomicU64>;

type CallerLabel = [(&'static str, String); 1];

/// The label for all callers without a named token. A real name cannot hold brackets, so it never clashes.
const UNNAMED: &str = "(unnamed)";

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// The labels of the boards that were searched.
const OUTCOMES: [&str; 3] = ["solved", "no_route", "undecided"];

/// Boards by outcome. A batch counts here first, so that threads do not contend for the shared counters on
/// every board.
#[derive(Clone, Copy, Default)]
pub(crate) struct BoardCounts {
    searched: [u64; OUTCOMES.len()],
    pub(crate) invalid: u64,
}

impl BoardCounts {
    #[inline]
    pub(crate) fn add(&mut self, solution: &Solution) {
        let index = match solution.outcome {
            Outcome::Solved(_) => 0,
            Outcome::NoRoute { .. } => 1,
            Outcome::Undecided { .. } => 2,
        };
        self.searched[index] += 1;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.searched = std::array::from_fn(|outcome| self.searched[outcome] + other.searched[outcome]);
        self.invalid += other.invalid;
    }
}

#[derive(Clone, Default)]
pub(crate) struct CallerCounters {
    pub(crate) calls: Counter,
    pub(crate) cpu_seconds: Seconds,
}

/// A method's series are looked up once, and not for each call.
struct MethodSeries {
    name: &'static str,
    calls: [Counter; STATUSES.len()],
    seconds: Histogram,
}

pub(crate) struct Metrics {
    pub(crate) registry: Registry,
    searched_boards: [Counter; OUTCOMES.len()],
    invalid_boards: Counter,
    methods: Vec<MethodSeries>,
    caller_calls: Family<CallerLabel, Counter>,
    caller_seconds: Family<CallerLabel, Seconds>,
    pub(crate) unnamed: CallerCounters,
    batch_seconds: Histogram,
    queued_boards: Family<Labels<1>, Gauge>,
    pub(crate) open_streams: Gauge,
    pub(crate) open_calls: Gauge,
    pub(crate) open_connections: Gauge,
    memory_reserved: Family<Labels<1>, Gauge>,
    /// This has no series without TLS.
    pub(crate) certificate_expiry: Family<Labels<0>, Gauge>,
}

/// The buckets go from 0.1 ms to 26 s.
fn latencies() -> Histogram {
    Histogram::new(exponential_buckets(0.0001, 4.0, 10))
}

fn caller_label(name: &str) -> CallerLabel {
    [("caller", name.to_owned())]
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    add_given(registry, name, help, M::default())
}

fn add_given<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new(dropped_log_lines: Counter, max_memory: usize) -> Self {
        let mut registry = Registry::with_prefix("curling");
        let to = &mut registry;
        add_given(to, "log_lines_dropped", "Log lines that standard error did not take", dropped_log_lines);
        to.register("build", "The release", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        add::<Gauge>(to, "memory_budget_bytes", "The setting of --max-memory").set(max_memory as i64);
        let boards: Family<Labels<1>, Counter> = add(to, "boards", "Boards answered");
        let calls: Family<Labels<2>, Counter> = add(to, "calls", "Calls ended");
        let by_method = Family::<Labels<1>, _>::new_with_constructor(latencies);
        let call_seconds = add_given(to, "call_seconds", "Time from a call's start to its end", by_method);
        // Every series starts at zero. One that first appeared with the value 1 would hide that event from
        // Prometheus's `increase()`.
        let series = |name| MethodSeries {
            name,
            calls: STATUSES
                .map(|(_, status, _)| calls.get_or_create_owned(&[("method", name), ("status", status)])),
            seconds: call_seconds.get_or_create_owned(&[("method", name)]),
        };
        let mut metrics = Self {
            searched_boards: OUTCOMES.map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            invalid_boards: boards.get_or_create_owned(&[("outcome", "invalid")]),
            methods: Method::names().map(series).collect(),
            caller_calls: add(to, "caller_calls", "Calls ended, by their token's name"),
            unnamed: CallerCounters::default(),
            batch_seconds: add_given(
                to,
                "batch_seconds",
                "Time from reading a batch to solving it",
                latencies(),
            ),
            queued_boards: add(to, "queued_boards", "Boards waiting for a worker"),
            open_streams: add(to, "open_streams", "SolveBatches streams open now"),
            open_calls: add(to, "open_calls", "Calls of any kind open now"),
            open_connections: add(to, "open_connections", "Connections open now"),
            caller_seconds: add(to, "caller_cpu_seconds", "Processor time of scheduled work"),
            memory_reserved: add(to, "memory_reserved_bytes", "The part of the budget in use"),
            certificate_expiry: add(
                to,
                "tls_certificate_expiry_timestamp_seconds",
                "When the certificate expires",
            ),
            registry,
        };
        metrics.unnamed = metrics.add_caller(UNNAMED);
        metrics
    }

    pub(crate) fn queued_boards(&self, lane: &'static str) -> Gauge {
        self.queued_boards.get_or_create_owned(&[("lane", lane)])
    }

    pub(crate) fn memory_reserved(&self, part: &'static str) -> Gauge {
        self.memory_reserved.get_or_create_owned(&[("part", part)])
    }

    pub(crate) fn add_caller(&self, name: &str) -> CallerCounters {
        CallerCounters {
            calls: self.caller_calls.get_or_create_owned(&caller_label(name)),
            cpu_seconds: self.caller_seconds.get_or_create_owned(&caller_label(name)),
        }
    }

    pub(crate) fn remove_caller(&self, name: &str) {
        self.caller_calls.remove(&caller_label(name));
        self.caller_seconds.remove(&caller_label(name));
    }

    pub(crate) fn count_call(&self, method: Method, code: Code, seconds: f64) {
        if let Some(series) = self.methods.iter().find(|series| series.name == method.name()) {
            series.calls[index_of(code)].inc();
            series.seconds.observe(seconds);
        }
    }

    pub(crate) fn count_batch(&self, boards: BoardCounts, elapsed: Duration) {
        let counters =
            self.searched_boards.iter().zip(boards.searched).chain([(&self.invalid_boards, boards.invalid)]);
        for (counter, count) in counters.filter(|&(_, count)| count > 0) {
            counter.inc_by(count);
        }
        self.batch_seconds.observe(elapsed.as_secs_f64());
    }
}
