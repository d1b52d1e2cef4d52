//! Prometheus metrics, and the small HTTP server that shows them.

use std::time::Duration;

use bytes::Bytes;
use curling_core::Outcome;
use futures_util::{StreamExt, stream};
use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::Full;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::{encoding::text::encode, registry::Registry};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::listener::ACCEPT_PAUSE;

const MAX_SCRAPES: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// The label of each count in a [`Tally`].
const OUTCOMES: [&str; 4] = ["solved", "no_route", "undecided", "invalid"];

/// Boards by outcome, counted away from the shared counters.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally([u64; 4]);

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, outcome: &Outcome) {
        self.0[match outcome {
            Outcome::Solved(_) => 0,
            Outcome::NoRoute { .. } => 1,
            Outcome::Undecided { .. } => 2,
        }] += 1;
    }

    pub(crate) fn add_invalid(&mut self) {
        self.0[3] += 1;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.0 = std::array::from_fn(|outcome| self.0[outcome] + other.0[outcome]);
    }
}

pub(crate) struct Metrics {
    registry: Registry,
    boards: [Counter; 4],
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram>,
    batch_seconds: Histogram,
    queued_boards: Family<Labels<1>, Gauge>,
    pub(crate) open_streams: Gauge,
}

/// From 0.1 ms to 26 s.
fn latencies() -> Histogram {
    Histogram::new(exponential_buckets(0.0001, 4.0, 10))
}

impl Metrics {
    pub(crate) fn new(dropped_log_lines: Counter) -> Self {
        let boards = Family::<Labels<1>, Counter>::default();
        let mut metrics = Self {
            registry: Registry::with_prefix("curling"),
            boards: OUTCOMES.map(|outcome| boards.get_or_create_owned(&[("outcome", outcome)])),
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(latencies),
            batch_seconds: latencies(),
            queued_boards: Family::default(),
            open_streams: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("boards", "Boards answered", boards);
        registry.register("calls", "Calls ended", metrics.calls.clone());
        registry.register(
            "call_seconds",
            "Time from a call's start to its end",
            metrics.call_seconds.clone(),
        );
        registry.register(
            "batch_seconds",
            "Time from reading a batch to its last solution",
            metrics.batch_seconds.clone(),
        );
        registry.register("queued_boards", "Boards waiting for a worker", metrics.queued_boards.clone());
        registry.register("open_streams", "SolveBatches streams open now", metrics.open_streams.clone());
        registry.register(
            "log_lines_dropped",
            "Log lines that standard error did not take",
            dropped_log_lines,
        );
        metrics
    }

    pub(crate) fn queued_boards(&self, lane: &'static str) -> Gauge {
        self.queued_boards.get_or_create_owned(&[("lane", lane)])
    }

    pub(crate) fn count_call(&self, method: &'static str, status: &'static str, elapsed: Duration) {
        self.calls.get_or_create(&[("method", method), ("status", status)]).inc();
        self.call_seconds.get_or_create(&[("method", method)]).observe(elapsed.as_secs_f64());
    }

    pub(crate) fn count_batch(&self, tally: Tally, elapsed: Duration) {
        for (counter, boards) in self.boards.iter().zip(tally.0) {
            counter.inc_by(boards);
        }
        self.batch_seconds.observe(elapsed.as_secs_f64());
    }

    pub(crate) async fn serve(&self, listener: TcpListener) {
        let scrapes = stream::repeat(()).then(|()| listener.accept());
        let scrapes = scrapes.for_each_concurrent(MAX_SCRAPES, async |accepted| {
            let Ok((socket, _)) = accepted else { return sleep(ACCEPT_PAUSE).await };
            let service = service_fn(|request| std::future::ready(self.page(&request)));
            let scrape =
                http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
            if !matches!(timeout(SCRAPE_TIMEOUT, scrape).await, Ok(Ok(()))) {
                tracing::debug!("a metrics scrape broke off");
            }
        });
        scrapes.await;
    }

    fn page(&self, request: &Request<Incoming>) -> http::Result<Response<Full<Bytes>>> {
        let mut text = String::new();
        if request.uri().path() == "/metrics" && encode(&mut text, &self.registry).is_ok() {
            let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
            Response::builder().header(CONTENT_TYPE, format).body(text.into())
        } else {
            Response::builder().status(StatusCode::NOT_FOUND).body("The metrics are at /metrics.\n".into())
        }
    }
}
