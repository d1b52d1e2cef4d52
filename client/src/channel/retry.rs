//! The retry policy: how long to pause, and when to give up. [`Error`] says what is worth a retry.
//!
//! A failure is of one of two kinds. While no server takes the work, there is an [`Outage`], which
//! may last for `retry_for`. If a server had taken it, it is one of that work's [`Breaks`].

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

/// Hears of each outage once.
pub(crate) type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Backoff(Duration);

impl Backoff {
    /// Half of a pause is left to chance, so that a restart does not bring every client back at once.
    pub(crate) fn next_pause(&mut self) -> Duration {
        self.0 = (2 * self.0).clamp(MIN_PAUSE, MAX_PAUSE);
        self.0.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// The stretch of time, if there is one now, in which there is work and no server has taken it.
pub(crate) struct Outage {
    retry_for: Duration,
    listener: Option<Listener>,
    /// The time at which it began, and the latest failure.
    present: Option<(Instant, Error)>,
    is_reported: bool,
}

impl Outage {
    pub(crate) fn new(retry_for: Duration, listener: Option<Listener>) -> Self {
        Self { retry_for, listener, present: None, is_reported: false }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.present.is_some()
    }

    /// Begins the outage with this failure, or lets it go on.
    pub(crate) fn note(&mut self, failure: Error) {
        let began = self.present.take().map_or_else(Instant::now, |(began, _)| began);
        self.present = Some((began, failure));
    }

    pub(crate) fn end(&mut self) {
        self.present = None;
        self.is_reported = false;
    }

    /// Waits until it is time to give up, and gives the error for that.
    pub(crate) async fn wait_until_too_long(&mut self) -> Error {
        let Some((began, cause)) = &self.present else { return std::future::pending().await };
        let wait = |length: Duration| sleep(length.saturating_sub(began.elapsed()));
        if !self.is_reported && MIN_REPORTED_OUTAGE < self.retry_for {
            wait(MIN_REPORTED_OUTAGE).await;
            self.is_reported = true;
            self.listener.as_ref().inspect(|listener| listener(cause));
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
