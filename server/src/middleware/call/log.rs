//! The log line and the metrics that a call leaves.

use std::sync::Arc;

use tokio::time::Instant;
use tonic::{Code, Status};

use crate::middleware::codes::code_name;
use crate::{method::Method, metrics::Metrics, transport::Peer};

/// What is known of a call from its first moment.
#[derive(Clone)]
pub(crate) struct CallInfo {
    pub(crate) method: Method,
    pub(crate) peer: Arc<Peer>,
    pub(crate) began: Instant,
}

impl CallInfo {
    pub(crate) fn log_end(&self, ending: &Status, metrics: &Metrics) {
        let method = self.method.name();
        let status = code_name(ending.code());
        let seconds = self.began.elapsed().as_secs_f64();
        metrics.count_call(method, status, seconds);
        let peer = || self.peer.address.map_or("local".to_owned(), |address| address.to_string());
        if ending.code() == Code::Ok {
            tracing::debug!(method, status, seconds, peer = peer(), "call ended");
        } else {
            tracing::info!(method, status, seconds, peer = peer(), cause = ending.message(), "call ended");
        }
    }
}
