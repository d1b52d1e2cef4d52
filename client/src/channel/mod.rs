//! The one way to a server, for streams and unary calls alike. It dials, and it knows when to retry.

mod connection;
mod dial;
mod greeting;
mod retry;
pub(crate) mod tls;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use curling_proto::{SolverServiceClient, v1::GetLimitsRequest};
use futures_util::future::{BoxFuture, FutureExt, Shared};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;
use tonic::{Response, Status};

pub(crate) use self::connection::Connection;
pub(crate) use self::dial::{Dialer, QUICK_TIMEOUT};
pub(crate) use self::retry::{Backoff, Breaks, Listener, Outage};
use crate::{Error, ErrorKind};

/// When a retried unary call has lasted this long, a quick call checks that a server is there.
const PROBE_DELAY: Duration = Duration::from_secs(1);

/// One connection, which all who use the channel share. When it fails, one dial replaces it.
pub(crate) struct Channel {
    pub(crate) dialer: Arc<Dialer>,
    slot: Mutex<Slot>,
}

/// A failed dial comes with the time at which it failed.
type Dial = Shared<BoxFuture<'static, Result<Connection, (Error, Instant)>>>;

#[derive(Default)]
struct Slot {
    latest: Option<Dial>,
    /// This spaces out the dials that fail, however many calls are waiting.
    backoff: Backoff,
}

impl Channel {
    /// It dials when it is first used.
    pub(crate) fn new(dialer: Arc<Dialer>) -> Arc<Self> {
        Arc::new(Self { dialer, slot: Mutex::default() })
    }

    /// Gives the open connection, or the outcome of one more dial.
    pub(crate) async fn connection(&self) -> Result<Connection, Error> {
        let dial = self.slot().dial(&self.dialer);
        dial.await.map_err(|(error, _)| error)
    }

    /// Hears of a failed call. A new connection may lead to a better replica, so the next call gets
    /// one, unless the server is merely full.
    pub(crate) fn report(&self, failed: &Connection, error: &Error) {
        if error.kind() == ErrorKind::Unavailable && !error.is_overload() {
            let is_failed = |dial: &mut Dial| matches!(dial.peek(), Some(Ok(latest)) if latest.is(failed));
            self.slot().latest.take_if(is_failed);
        }
    }

    /// Gives a call that searches nothing one short try.
    pub(crate) async fn call_once<T, F>(&self, send: impl FnOnce(Connection) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let connection = self.connection().await?;
        let result = match timeout(QUICK_TIMEOUT, send(connection.clone())).await {
            Ok(response) => response.map(Response::into_inner).map_err(Error::from_status),
            Err(_) => Err(self.dialer.no_answer()),
        };
        result.inspect_err(|error| self.report(&connection, error))
    }

    /// Makes a unary call, and repeats it until it ends in a way that another try would not mend.
    ///
    /// A call is silent until it ends, so a search that is under way looks just like a proxy that is
    /// slow to say it has no server. A quick call beside it tells them apart.
    pub(crate) async fn call<R: Clone, T, F>(
        &self,
        mut outage: Outage,
        request: R,
        send: impl Fn(SolverServiceClient<Connection>, R) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let mut backoff = Backoff::default();
        let mut breaks = Breaks::default();
        loop {
            let is_retry = outage.has_begun();
            let connect = async {
                if is_retry {
                    sleep(backoff.next_pause()).await;
                }
                self.connection().await
            };
            let connection = tokio::select! {
                biased;
                error = outage.wait_until_too_long() => return Err(error),
                connection = connect => connection,
            };
            let connection = match connection {
                Ok(connection) => connection,
                Err(error) => {
                    outage.note(error.if_retryable()?);
                    continue;
                }
            };
            let mut is_under_way = false;
            let probe = async {
                sleep(PROBE_DELAY).await;
                is_under_way = connection.solver().get_limits(GetLimitsRequest {}).await.is_ok();
                std::future::pending().await
            };
            let response = tokio::select! {
                response = send(connection.solver(), request.clone()) => response,
                never = probe, if is_retry => never,
            };
            let error = match response {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) => Error::from_status(status).if_retryable()?,
            };
            self.report(&connection, &error);
            if is_under_way && !error.is_overload() {
                breaks.count(&error)?;
                outage.end();
            }
            outage.note(error);
        }
    }

    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    /// Gives the dial that is under way or has an open connection, and otherwise starts one.
    fn dial(&mut self, dialer: &Arc<Dialer>) -> Dial {
        let mut start = None;
        if let Some(latest) = &self.latest {
            match latest.clone().now_or_never() {
                Some(Err((_, failed_at))) => start = Some(failed_at + self.backoff.next_pause()),
                Some(Ok(connection)) if connection.is_closed() => {}
                Some(Ok(_)) | None => return latest.clone(),
            }
        }
        if start.is_none() {
            self.backoff = Backoff::default();
        }
        // As a task of its own, the dial goes on even if the call that started it is dropped.
        let dialer = dialer.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            if let Some(start) = start {
                sleep_until(start).await;
            }
            dialer.dial().await.map_err(|error| (error, Instant::now()))
        }));
        let lost = |_| Err((Error::new(ErrorKind::Unavailable, "the runtime has shut down"), Instant::now()));
        self.latest.insert(task.map(move |joined| joined.unwrap_or_else(lost)).boxed().shared()).clone()
    }
}
