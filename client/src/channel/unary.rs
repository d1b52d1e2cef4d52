//! Unary calls, which go to the replicas round robin.

use std::{sync::Arc, time::Duration};

use curling_proto::{SolverServiceClient, v1::GetLimitsRequest};
use tokio::time::{Instant, sleep, timeout};
use tonic::{Response, Status};

use super::{Backoff, Breaks, Channel, Connection, Outage, QUICK_TIMEOUT, Reaction, Stage, react};
use crate::Error;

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
        let mut moves_left = self.replica_count();
        let mut pause = None;
        let mut is_retry = false;
        loop {
            let connect = async {
                if let Some(pause) = pause.take() {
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
            let replica = connection.as_ref().ok().map(|connection| connection.replica);
            let mut stage = if replica.is_some() { Stage::Sent } else { Stage::Unconnected };
            let error = match connection {
                Err(error) => error,
                Ok(connection) => {
                    let probe = async {
                        sleep(PROBE_DELAY).await;
                        if connection.solver().get_limits(GetLimitsRequest {}).await.is_ok() {
                            stage = Stage::Taken(began);
                        }
                        std::future::pending().await
                    };
                    let waiting = scopeguard::guard((), |()| self.suspect(&connection));
                    let response = tokio::select! {
                        response = send(connection.solver(), request.clone()) => response,
                        never = probe, if is_retry => never,
                    };
                    scopeguard::ScopeGuard::into_inner(waiting);
                    match response {
                        Ok(response) => {
                            outage.end();
                            return Ok(response.into_inner());
                        }
                        Err(status) => self.report(&connection, Error::from_status(status)),
                    }
                }
            };
            match react(&error, stage, moves_left > 0) {
                Reaction::GiveUp => return Err(error),
                Reaction::MoveOn => moves_left -= 1,
                Reaction::LeaveReplica => refusals.extend(replica.map(|id| (id, error))),
                retry @ (Reaction::Retry | Reaction::RetryAndCount) => {
                    if retry == Reaction::RetryAndCount {
                        breaks.count(&error)?;
                        outage.end();
                    }
                    outage.note(&error, stage);
                    pause = Some(backoff.pause_after(&error));
                    is_retry = true;
                }
            }
        }
    }
}
