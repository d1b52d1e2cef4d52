//! When to try again, and when to give up.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use crate::Error;

/// The pause before a new try doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(25), Duration::from_secs(1)];

/// A shorter outage, such as a move to another replica, is not worth a word.
const WORTH_TELLING: Duration = Duration::from_millis(500);

/// Work that was under way on this many calls that broke may be what breaks them.
pub(crate) const MOST_BREAKS: u32 = 10;

/// Hears of each outage once.
pub(crate) type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

pub(crate) struct Backoff(Duration);

impl Backoff {
    pub(crate) fn new() -> Self {
        Self(PAUSES[0])
    }

    /// Half of a pause is left to chance, so that a restart does not bring every client back at once.
    pub(crate) fn next_pause(&mut self) -> Duration {
        let pause = self.0.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.0 = PAUSES[1].min(2 * self.0);
        pause
    }
}

/// A stretch of time in which there is work, and no server has taken it.
pub(crate) struct Outage {
    began: Instant,
    retry_for: Duration,
    is_told: bool,
    /// The latest failure.
    pub(crate) cause: Error,
}

impl Outage {
    pub(crate) fn new(cause: Error, retry_for: Duration) -> Self {
        Self { began: Instant::now(), retry_for, is_told: false, cause }
    }

    /// Waits until it is time to give up, and gives the error for that.
    pub(crate) async fn outlasts_patience(&mut self, listener: Option<&Listener>) -> Error {
        let wait = |length: Duration| tokio::time::sleep(length.saturating_sub(self.began.elapsed()));
        if !self.is_told && WORTH_TELLING < self.retry_for {
            wait(WORTH_TELLING).await;
            self.is_told = true;
            listener.inspect(|listener| listener(&self.cause));
        }
        wait(self.retry_for).await;
        let reword = |cause: &str| format!("{cause}; gave up after retrying for {:?}", self.retry_for);
        self.cause.clone().reworded(reword).mended_by("retry-for")
    }
}

pub(crate) fn broke_too_often(last: Error) -> Error {
    last.reworded(|cause| {
        format!("{cause}; gave up, as the same work broke off {MOST_BREAKS} times: see the server's log and the proxy's timeouts")
    })
}
