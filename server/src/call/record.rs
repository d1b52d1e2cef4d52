//! The log line and the metrics that a call leaves.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, Request, Version, header::AsHeaderName};
use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::{Code, Status, body::Body};
use tracing::Level;

use crate::status::{code_name, gone, late};
use crate::{
    method::Method, metrics::CallerCounters, open_call::Call, peer::Peer, security::Account, shared::Shared,
};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// A header's value is cut to this length before it is logged or quoted. Any origin fits, and any sensible id.
const MAX_HEADER_TEXT: usize = 300;

/// What is known of a call, even if it is refused. When this is dropped, the call ends, and is logged and counted.
pub(super) struct Record {
    pub(super) shared: Arc<Shared>,
    pub(super) peer: Arc<Peer>,
    pub(super) method: Method,
    pub(super) is_http2: bool,
    pub(super) began: Instant,
    pub(super) request_id: Option<String>,
    traceparent: Option<String>,
    pub(super) account: Option<Arc<Account>>,
    pub(super) timeout: Option<Duration>,
    /// The call itself, once it has been admitted.
    pub(super) call: Option<Arc<Call>>,
    /// A shutdown waits for this to be dropped.
    pub(super) drain_guard: Option<TaskTrackerToken>,
    /// The status that the call ended with. It stays `None` if the call was cut short, or its caller left.
    pub(super) ending: Option<Status>,
}

impl Record {
    pub(super) fn new(shared: Arc<Shared>, peer: Arc<Peer>, request: &Request<Body>) -> Self {
        Self {
            shared,
            peer,
            method: Method::of(request.uri().path()),
            is_http2: request.version() == Version::HTTP_2,
            began: Instant::now(),
            request_id: header_text(request.headers(), REQUEST_ID),
            traceparent: header_text(request.headers(), TRACEPARENT),
            account: None,
            timeout: None,
            call: None,
            drain_guard: None,
            ending: None,
        }
    }

    pub(super) fn counters(&self) -> &CallerCounters {
        self.account.as_ref().map_or(&self.shared.metrics.unnamed, |account| &account.counters)
    }

    pub(super) fn end(mut self, status: Status) -> Status {
        self.ending.insert(status).clone()
    }

    /// The status to log for a caller that left. One whose deadline has passed cancels a little before the
    /// server's own timer fires, because its clock started earlier. So leaving shortly before the deadline
    /// counts as being late.
    fn why_gone(&self) -> Status {
        let margin = |timeout: Duration| (timeout / 4).min(timeout / 50 + Duration::from_millis(50));
        match self.timeout {
            Some(timeout) if self.began.elapsed() + margin(timeout) >= timeout => late(),
            _ => gone(),
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let mut ending = self.ending.take();
        if let Some(call) = &self.call {
            call.end();
            // A call that was cut short may have had its whole response ready, but not written.
            let failure = ending.take_if(|ending| ending.code() != Code::Ok);
            ending = failure.or_else(|| call.permit.revocation.get().cloned()).or(ending);
        }
        let ending = ending.filter(|ending| ending.code() != Code::Cancelled);
        let ending = ending.unwrap_or_else(|| self.why_gone());
        let seconds = self.began.elapsed().as_secs_f64();
        self.counters().calls.inc();
        self.shared.metrics.count_call(self.method, ending.code(), seconds);
        let cause = Some(ending.message()).filter(|_| ending.code() != Code::Ok);
        // tracing needs an event's level as a constant, so a macro must stand in for a function here.
        macro_rules! log_at {
            ($level:expr) => {
                tracing::event!(
                    $level,
                    method = self.method.name(),
                    status = code_name(ending.code()),
                    seconds,
                    caller = self.account.as_ref().and_then(|account| account.name.as_deref()),
                    peer = self.peer.address.map_or("local".to_owned(), |address| address.to_string()),
                    request_id = self.request_id.as_deref(),
                    traceparent = self.traceparent.as_deref(),
                    cause,
                    "call ended"
                )
            };
        }
        // Probes and browsers ask for unknown paths all day, so those failures are not worth a line at the
        // default level.
        if cause.is_none() || self.method == Method::Unknown && ending.code() != Code::OutOfRange {
            log_at!(Level::DEBUG)
        } else {
            log_at!(Level::INFO)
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
