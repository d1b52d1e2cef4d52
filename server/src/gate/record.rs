//! What a call holds while it is open, and the log line and metrics that it leaves.

use std::{sync::Arc, time::Instant};

use http::HeaderMap;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::{Code, Status};

use super::method::{Kind, Method};
use crate::{call::Call, metrics::Metrics, quota::Claim};

pub(super) struct Record {
    pub(super) call: Arc<Call>,
    pub(super) method: Method,
    metrics: Arc<Metrics>,
    began: Instant,
    status: Option<Code>,
    held: Option<(Claim, Option<TaskTrackerToken>)>,
}

impl Record {
    pub(super) fn new(call: Arc<Call>, method: Method, metrics: Arc<Metrics>) -> Self {
        Self { call, method, metrics, began: Instant::now(), status: None, held: None }
    }

    /// Holds the call's place and, if given, keeps a drain waiting.
    pub(super) fn admit(&mut self, place: Claim, drain: Option<TaskTrackerToken>) {
        self.held = Some((place, drain));
        if self.method.kind == Kind::Stream {
            self.metrics.open_streams.inc();
        }
    }

    pub(super) fn note_status(&mut self, headers: &HeaderMap) {
        self.status = headers.get(Status::GRPC_STATUS).map(|code| Code::from_bytes(code.as_bytes()));
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let reason = self.call.end(Status::cancelled("the caller is gone"));
        let code = self.status.unwrap_or(reason);
        let (method, status, elapsed) = (self.method.name, name(code), self.began.elapsed());
        self.metrics.count_call(method, status, elapsed);
        if self.method.kind == Kind::Stream && self.held.is_some() {
            self.metrics.open_streams.dec();
        }
        let seconds = elapsed.as_secs_f64();
        if code == Code::Ok {
            tracing::debug!(method, status, seconds, "call ended");
        } else {
            tracing::info!(method, status, seconds, "call ended");
        }
    }
}

fn name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::Unauthenticated => "UNAUTHENTICATED",
        _ => "UNKNOWN",
    }
}
