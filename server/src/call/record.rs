//! The log line and the metrics that a call leaves.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use tonic::{Code, Status};

use crate::{method::Method, metrics::Metrics, protocol::code_name};

pub(super) struct Record {
    method: Method,
    peer: Option<SocketAddr>,
    metrics: Arc<Metrics>,
    began: Instant,
    is_open_stream: bool,
}

impl Record {
    pub(super) fn new(method: Method, peer: Option<SocketAddr>, metrics: Arc<Metrics>) -> Self {
        Self { method, peer, metrics, began: Instant::now(), is_open_stream: false }
    }

    pub(super) fn admitted(self) -> Self {
        let is_open_stream = self.method == Method::SolveBatches;
        self.metrics.open_streams.inc_by(is_open_stream.into());
        Self { is_open_stream, ..self }
    }

    pub(super) fn end(self, ending: &Status) {
        let (method, status, elapsed) = (self.method.name(), code_name(ending.code()), self.began.elapsed());
        self.metrics.count_call(method, status, elapsed);
        self.metrics.open_streams.dec_by(self.is_open_stream.into());
        let peer = || self.peer.map_or("local".to_owned(), |address| address.to_string());
        let seconds = elapsed.as_secs_f64();
        if ending.code() == Code::Ok {
            tracing::debug!(method, status, seconds, peer = peer(), "call ended");
        } else {
            tracing::info!(method, status, seconds, peer = peer(), cause = ending.message(), "call ended");
        }
    }
}
