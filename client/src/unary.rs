//! Unary calls, on the connection that a client's clones share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use curling_proto::{Codec, Decode, Encode};
use tokio::time::{Instant, sleep, timeout};

use crate::dial::PROMPT;
use crate::retry::{Backoff, MOST_BREAKS, Outage, broke_too_often};
use crate::{Client, Error, ErrorKind, connection::Connection};

/// A call that lasted this long had reached a server, so its time was not part of an outage.
const UNDER_WAY: Duration = Duration::from_secs(1);

pub(crate) struct SharedConnection(Mutex<Option<Connection>>);

impl SharedConnection {
    pub(crate) fn new(connection: Connection) -> Self {
        Self(Mutex::new(Some(connection)))
    }

    pub(crate) fn get(&self) -> Option<Connection> {
        self.slot().clone().filter(|connection| !connection.is_closed())
    }

    fn slot(&self) -> MutexGuard<'_, Option<Connection>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Client {
    /// One try, for a call that searches nothing.
    pub(crate) async fn call_once<Out, In>(&self, path: &'static str, request: Out) -> Result<In, Error>
    where
        Out: Encode + Send + Sync + 'static,
        In: Decode + Send + Sync + 'static,
    {
        let call = self.send(self.connection().await?, path, request);
        timeout(PROMPT, call).await.unwrap_or_else(|_| {
            *self.shared.slot() = None;
            Err(self.dialer.no_answer())
        })
    }

    pub(crate) async fn call<Out, In>(
        &self,
        path: &'static str,
        request: Out,
        retry_for: Duration,
    ) -> Result<In, Error>
    where
        Out: Encode + Clone + Send + Sync + 'static,
        In: Decode + Send + Sync + 'static,
    {
        let (mut backoff, mut breaks, mut outage) = (Backoff::new(), 0, None::<Outage>);
        loop {
            let pause = outage.is_some().then(|| backoff.next_pause());
            let connect = async {
                if let Some(pause) = pause {
                    sleep(pause).await;
                }
                self.connection().await
            };
            let connection = match &mut outage {
                Some(outage) => tokio::select! {
                    biased;
                    error = outage.outlasts_patience(self.on_retry.as_ref()) => return Err(error),
                    connection = connect => connection,
                },
                None => connect.await,
            };
            let began = Instant::now();
            let error = match async { self.send(connection?, path, request.clone()).await }.await {
                Err(error) if error.kind() == ErrorKind::Unavailable => error,
                settled => return settled,
            };
            if began.elapsed() >= UNDER_WAY {
                (breaks, outage) = (breaks + 1, None);
            }
            if breaks == MOST_BREAKS {
                return Err(broke_too_often(error));
            }
            outage.get_or_insert_with(|| Outage::new(error.clone(), retry_for)).cause = error.clone();
        }
    }

    async fn connection(&self) -> Result<Connection, Error> {
        if let Some(connection) = self.shared.get() {
            return Ok(connection);
        }
        let connection = self.dialer.dial().await?;
        Ok(self.shared.slot().insert(connection).clone())
    }

    async fn send<Out, In>(
        &self,
        connection: Connection,
        path: &'static str,
        request: Out,
    ) -> Result<In, Error>
    where
        Out: Encode + Send + Sync + 'static,
        In: Decode + Send + Sync + 'static,
    {
        let (mut grpc, path) = connection.method(path);
        let response = grpc.unary(tonic::Request::new(request), path, Codec::default()).await;
        response.map(tonic::Response::into_inner).map_err(Error::from_status).inspect_err(|error| {
            // A new connection may lead to a better replica.
            if error.kind() == ErrorKind::Unavailable {
                *self.shared.slot() = None;
            }
        })
    }
}
