//! The log line and the metrics that a call leaves.

use std::sync::{Arc, OnceLock};

use tokio::time::Instant;
use tonic::{Code, Status};

use crate::middleware::codes::code_name;
use crate::{caller::Caller, method::Method, metrics::Metrics, security::TokenEntry, transport::Peer};

/// What is known of a call, even if it is refused.
pub(crate) struct CallInfo {
    pub(crate) method: Method,
    pub(crate) peer: Arc<Peer>,
    pub(crate) began: Instant,
    /// The token that it presented, once that has been checked.
    pub(crate) token: OnceLock<TokenEntry>,
}

impl CallInfo {
    pub(crate) fn new(method: Method, peer: Arc<Peer>) -> Self {
        Self { method, peer, began: Instant::now(), token: OnceLock::new() }
    }

    pub(crate) fn caller(&self) -> Caller {
        self.caller_name().map_or(self.peer.holder.caller, Caller::named)
    }

    pub(crate) fn caller_name(&self) -> Option<&str> {
        self.token.get()?.name.as_deref()
    }

    pub(crate) fn log_end(&self, ending: &Status, metrics: &Metrics) {
        let method = self.method.name();
        let status = code_name(ending.code());
        let seconds = self.began.elapsed().as_secs_f64();
        let caller = self.caller_name();
        metrics.count_call(method, status, caller, seconds);
        let peer = || self.peer.address.map_or("local".to_owned(), |address| address.to_string());
        if ending.code() == Code::Ok {
            tracing::debug!(method, status, seconds, caller, peer = peer(), "call ended");
        } else {
            tracing::info!(
                method,
                status,
                seconds,
                caller,
                peer = peer(),
                cause = ending.message(),
                "call ended"
            );
        }
    }
}
