//! The log line and the metrics that a call leaves.

use std::sync::{Arc, OnceLock};

use http::{HeaderMap, HeaderName, Request, header::AsHeaderName};
use tokio::time::Instant;
use tonic::{Code, Status, body::Body};

use crate::middleware::{codes::code_name, extension};
use crate::{caller::Caller, method::Method, metrics::Metrics, security::TokenEntry, transport::Peer};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// This is room for any origin, and for any sensible id.
const MAX_HEADER_TEXT: usize = 300;

/// What is known of a call, even if it is refused.
pub(crate) struct CallInfo {
    pub(crate) method: Method,
    pub(crate) peer: Arc<Peer>,
    pub(crate) began: Instant,
    pub(crate) request_id: Option<String>,
    traceparent: Option<String>,
    /// The token that it presented, once that has been checked.
    pub(crate) token: OnceLock<TokenEntry>,
}

impl CallInfo {
    pub(crate) fn new(request: &Request<Body>) -> Result<Self, Status> {
        Ok(Self {
            method: Method::of(request.uri().path()),
            peer: extension(request.extensions())?,
            began: Instant::now(),
            request_id: header_text(request.headers(), REQUEST_ID),
            traceparent: header_text(request.headers(), "traceparent"),
            token: OnceLock::new(),
        })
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
        let request_id = self.request_id.as_deref();
        let traceparent = self.traceparent.as_deref();
        let cause = Some(ending.message()).filter(|_| ending.code() != Code::Ok);
        // Probes and browsers ask for unknown paths all day.
        if cause.is_none() || self.method == Method::Unknown {
            tracing::debug!(
                method,
                status,
                seconds,
                caller,
                peer = peer(),
                request_id,
                traceparent,
                cause,
                "call ended"
            );
        } else {
            tracing::info!(
                method,
                status,
                seconds,
                caller,
                peer = peer(),
                request_id,
                traceparent,
                cause,
                "call ended"
            );
        }
    }
}

/// The start of a header's value, with all but printable ASCII escaped.
pub(crate) fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<String> {
    let mut text = String::new();
    for &byte in headers.get(name)?.as_bytes().iter().take(MAX_HEADER_TEXT) {
        match byte {
            b' '..=b'~' => text.push(byte.into()),
            _ => text.extend(byte.escape_ascii().map(char::from)),
        }
    }
    text.truncate(MAX_HEADER_TEXT);
    Some(text)
}
