//! The retry policy of streams and unary calls: whether to try again, after what pause, and for how long.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use crate::{Error, ErrorKind};

/// The pause before a new try doubles from the first of these to the second.
const MIN_PAUSE: Duration = Duration::from_millis(25);
const MAX_PAUSE: Duration = Duration::from_secs(1);

/// A shorter outage, such as a move to another replica, is not reported to the [`RetryListener`].
const MIN_REPORTED_OUTAGE: Duration = Duration::from_millis(500);

/// If this many calls break while they carry the same work, that work may be the cause, and we give up.
const MAX_BREAKS: u32 = 10;

/// Lets the command tell its user that it is retrying, or is going on without a replica. An outage is reported
/// once, however many calls it holds up.
pub(crate) struct RetryListener {
    pub(crate) tell: Box<dyn Fn(&Error) + Send + Sync>,
    pub(crate) has_heard: AtomicBool,
}

/// How far a call or a job's stream had come when it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// No replica could be reached.
    Unconnected,
    /// A stream had been asked for, but carried no work yet.
    Opening,
    /// It is not known that a server was working on it.
    Sent,
    /// A server has been working on it since this time.
    Taken(Instant),
}

/// What follows a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reaction {
    /// No server has seen the call. Try another replica at once, even with a `retry_for` of zero.
    MoveOn,
    /// This replica will not have this client, as for its token. Go on with the others.
    LeaveReplica,
    /// No server took the work, or none had room for it, so the work cannot be the cause. Retry after a pause.
    Retry,
    /// The call broke after a server had taken the work. Retry, and count that toward the work's [`Breaks`].
    RetryAndCount,
    /// Another try would fail in the same way.
    GiveUp,
}

/// Decides what follows a failure, for jobs and unary calls alike. `may_move_on` is false once the caller has used
/// up its tries without a pause.
pub(crate) fn react(failure: &Error, stage: Stage, may_move_on: bool) -> Reaction {
    let has_replica = stage != Stage::Unconnected;
    match stage {
        _ if has_replica && may_move_on && failure.was_never_sent() => Reaction::MoveOn,
        _ if has_replica && failure.kind() == ErrorKind::Unauthenticated => Reaction::LeaveReplica,
        Stage::Opening if !failure.is_retryable() => Reaction::LeaveReplica,
        _ if !failure.is_retryable() => Reaction::GiveUp,
        Stage::Taken(_) if !failure.is_overload() => Reaction::RetryAndCount,
        _ => Reaction::Retry,
    }
}

#[derive(Default)]
pub(crate) struct Backoff(Duration);

impl Backoff {
    /// The pause before the next try. It is random between half and all of its length, so that clients do not
    /// all return at once after a restart. It is never shorter than the server or proxy has asked for.
    pub(crate) fn pause_after(&mut self, failure: &Error) -> Duration {
        self.0 = (2 * self.0).clamp(MIN_PAUSE, MAX_PAUSE);
        self.0.mul_f64(0.5 + fastrand::f64() / 2.0).max(failure.least_pause())
    }
}

/// Tracks for how long there has been work that no server is making progress on. After `retry_for`, the client
/// gives up.
pub(crate) struct Outage {
    retry_for: Duration,
    listener: Option<Arc<RetryListener>>,
    /// When the present outage began, and its latest failure. This is `None` while there is no outage.
    present: Option<(Instant, Error)>,
    is_reported: bool,
}

impl Outage {
    pub(crate) fn new(retry_for: Duration, listener: Option<Arc<RetryListener>>) -> Self {
        Self { retry_for, listener, present: None, is_reported: false }
    }

    /// Notes a failure that will be retried.
    pub(crate) fn note(&mut self, failure: &Error, stage: Stage) {
        // While a server was working, there was no outage. So the start of the outage moves later by that much.
        let worked = if let Stage::Taken(since) = stage { since.elapsed() } else { Duration::ZERO };
        let now = Instant::now();
        let began = self.present.take().map_or(now, |(began, _)| began + worked);
        self.present = Some((began.min(now), failure.clone()));
    }

    /// Ends the outage, because a server has made progress.
    pub(crate) fn end(&mut self) {
        self.present = None;
        self.is_reported = false;
        if let Some(listener) = &self.listener {
            listener.has_heard.store(false, Relaxed);
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.present.is_some()
    }

    pub(crate) fn tell(&self, cause: &Error) {
        if let Some(listener) = &self.listener {
            (listener.tell)(cause);
        }
    }

    /// Waits until it is time to give up, and gives the error for that.
    pub(crate) async fn wait_until_too_long(&mut self) -> Error {
        let Some((began, cause)) = &self.present else { return std::future::pending().await };
        let wait = |length: Duration| sleep(length.saturating_sub(began.elapsed()));
        if !self.is_reported && MIN_REPORTED_OUTAGE < self.retry_for {
            wait(MIN_REPORTED_OUTAGE).await;
            self.is_reported = true;
            if self.listener.as_ref().is_some_and(|listener| !listener.has_heard.swap(true, Relaxed)) {
                self.tell(cause);
            }
        }
        wait(self.retry_for).await;
        let message = format!("{cause}; gave up after retrying for {:?}", self.retry_for);
        cause.clone().with_message(message).with_hint("retry-for")
    }
}

/// Counts the calls that broke while they carried one piece of work.
#[derive(Default)]
pub(crate) struct Breaks(u32);

impl Breaks {
    /// Counts one more, and gives an error if it is time to give up.
    pub(crate) fn count(&mut self, cause: &Error) -> Result<(), Error> {
        self.0 += 1;
        if self.0 < MAX_BREAKS {
            return Ok(());
        }
        Err(cause.clone().with_message(format!(
            "{cause}; gave up, as the same work broke off {MAX_BREAKS} times: see the server's log and the proxy's timeouts"
        )))
    }
}

#[cfg(test)]
mod tests {
    use http::StatusCode;

    use super::Reaction::{GiveUp, LeaveReplica, MoveOn, Retry, RetryAndCount};
    use super::*;

    #[test]
    fn each_failure_has_its_reaction_at_each_stage() {
        let http = |status| Error::from_http(StatusCode::from_u16(status).unwrap(), None);
        let stages = [Stage::Unconnected, Stage::Opening, Stage::Sent, Stage::Taken(Instant::now())];
        for (failure, may_move_on, reactions) in [
            (http(503), true, [Retry, Retry, Retry, RetryAndCount]),
            (http(429), true, [Retry, Retry, Retry, Retry]),
            (http(401), true, [GiveUp, LeaveReplica, LeaveReplica, LeaveReplica]),
            (http(404), true, [GiveUp, LeaveReplica, GiveUp, GiveUp]),
            (http(503).never_sent(true), true, [Retry, MoveOn, MoveOn, MoveOn]),
            (http(503).never_sent(true), false, [Retry, Retry, Retry, RetryAndCount]),
        ] {
            assert_eq!(stages.map(|stage| react(&failure, stage, may_move_on)), reactions, "{failure}");
        }
    }
}
