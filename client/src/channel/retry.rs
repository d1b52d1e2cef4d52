//! The retry policy of streams and unary calls: whether to try again, after what pause, and for how long.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use crate::Error;

/// The pause before a new try doubles from the first of these to the second.
const MIN_PAUSE: Duration = Duration::from_millis(25);
const MAX_PAUSE: Duration = Duration::from_secs(1);

/// The listener hears nothing of a shorter outage, such as a move to another replica.
const MIN_REPORTED_OUTAGE: Duration = Duration::from_millis(500);

/// Work that was under way on this many calls that broke may be what breaks them.
const MAX_BREAKS: u32 = 10;

/// Hears of each outage once, however many calls it holds up, and of each replica that a job does without.
pub(crate) struct RetryListener {
    pub(crate) tell: Box<dyn Fn(&Error) + Send + Sync>,
    pub(crate) has_heard: AtomicBool,
}

/// A failure that is worth another try.
#[derive(PartialEq, Eq)]
pub(crate) enum Setback {
    /// No server took the work, or it had no room for it. That is never the work's fault.
    Outage,
    /// The call broke while the work was under way, so it is one of that work's [`Breaks`].
    Break,
}

#[derive(Default)]
pub(crate) struct Backoff(Duration);

impl Backoff {
    /// Half of a pause is left to chance, so that a restart does not bring every client back at once.
    /// It is at least as long as the other end asked.
    pub(crate) fn pause_after(&mut self, failure: &Error) -> Duration {
        self.0 = (2 * self.0).clamp(MIN_PAUSE, MAX_PAUSE);
        self.0.mul_f64(0.5 + fastrand::f64() / 2.0).max(failure.least_pause())
    }
}

/// The stretch of time, if there is one now, in which there is work and no server gets on with it.
pub(crate) struct Outage {
    retry_for: Duration,
    listener: Option<Arc<RetryListener>>,
    /// The time at which it began, and the latest failure.
    present: Option<(Instant, Error)>,
    is_reported: bool,
}

impl Outage {
    pub(crate) fn new(retry_for: Duration, listener: Option<Arc<RetryListener>>) -> Self {
        Self { retry_for, listener, present: None, is_reported: false }
    }

    /// Decides what a failure means. `taken_at` is when a server took the work, if one is known to have.
    pub(crate) fn judge(&mut self, failure: &Error, taken_at: Option<Instant>) -> Result<Setback, Error> {
        if !failure.is_retryable() {
            return Err(failure.clone());
        }
        let is_break = taken_at.is_some() && !failure.is_overload();
        if is_break {
            self.end();
        }
        // The time for which the work was under way is no part of the outage.
        let now = Instant::now();
        let began = self.present.take().map_or(now, |(began, _)| began + (now - taken_at.unwrap_or(now)));
        self.present = Some((began.min(now), failure.clone()));
        Ok(if is_break { Setback::Break } else { Setback::Outage })
    }

    /// Notes that a server has got on with the work.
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

/// The calls that broke while one piece of work was under way on them.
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
