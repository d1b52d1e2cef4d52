//! Unary calls, which go to the replicas round robin.

use std::{sync::Arc, time::Duration};

use curling_proto::{SolverServiceClient, v1::GetLimitsRequest};
use tokio::time::{Instant, sleep, timeout};
use tonic::{Response, Status};

use super::{Backoff, Breaks, Channel, Connection, Outage, QUICK_TIMEOUT, Setback};
use crate::{Error, ErrorKind};

/// When a retried unary call has lasted this long, a quick call checks that a server is there.
const PROBE_DELAY: Duration = Duration::from_secs(1);

impl Channel {
    /// Makes a call that needs no search, with a short timeout and no pauses. It tries each replica at most
    /// once.
    pub(crate) async fn call_once<T, F>(self: &Arc<Self>, send: impl Fn(Connection) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let mut tries = 0;
        loop {
            let connection = self.connection(&Vec::new()).await?;
            let error = match timeout(QUICK_TIMEOUT, send(connection.clone())).await {
                Ok(Ok(response)) => return Ok(response.into_inner()),
                Ok(Err(status)) => Error::from_status(status),
                Err(_) => Error::no_answer(&connection.name),
            };
            let error = self.report(&connection, error);
            tries += 1;
            if !error.is_retryable() || tries >= self.replica_count() + usize::from(error.was_never_sent()) {
                return Err(error);
            }
        }
    }

    /// Makes a unary call, and repeats it until it ends in a way that another try would not mend.
    ///
    /// A unary call gives no sign of life until it ends. So when a retry fails after a long wait, we cannot
    /// tell whether a server was searching, or a proxy was slow to say that it has none. Only the second is an
    /// outage. To tell them apart, a retry that lasts makes a quick `GetLimits` call on the same connection.
    pub(crate) async fn call<R: Clone, T, F>(
        self: &Arc<Self>,
        mut outage: Outage,
        request: R,
        send: impl Fn(SolverServiceClient<Connection>, R) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let mut backoff = Backoff::default();
        let mut breaks = Breaks::default();
        let mut refusals = Vec::new();
        let mut free_tries = 0..self.replica_count();
        let mut pause = None;
        loop {
            let connect = async {
                if let Some(pause) = pause {
                    sleep(pause).await;
                }
                self.connection(&refusals).await
            };
            let connection = tokio::select! {
                biased;
                error = outage.wait_until_too_long() => return Err(error),
                connection = connect => connection,
            };
            let began = Instant::now();
            let mut taken_at = None;
            let error = match connection {
                Err(error) => error,
                Ok(connection) => {
                    let probe = async {
                        sleep(PROBE_DELAY).await;
                        taken_at =
                            connection.solver().get_limits(GetLimitsRequest {}).await.ok().map(|_| began);
                        std::future::pending().await
                    };
                    let waiting = scopeguard::guard((), |()| self.suspect(&connection));
                    let response = tokio::select! {
                        response = send(connection.solver(), request.clone()) => response,
                        never = probe, if pause.is_some() => never,
                    };
                    scopeguard::ScopeGuard::into_inner(waiting);
                    let error = match response {
                        Ok(response) => {
                            outage.end();
                            return Ok(response.into_inner());
                        }
                        Err(status) => Error::from_status(status),
                    };
                    let error = self.report(&connection, error);
                    // In two cases we go on to the next replica at once, even with a `retry_for` of zero: this
                    // one refused the token, or the call was never sent.
                    if error.kind() == ErrorKind::Unauthenticated {
                        refusals.push((connection.replica, error));
                        continue;
                    } else if error.was_never_sent() && free_tries.next().is_some() {
                        continue;
                    }
                    error
                }
            };
            if outage.judge(&error, taken_at)? == Setback::Break {
                breaks.count(&error)?;
            }
            pause = Some(backoff.pause_after(&error));
        }
    }
}
