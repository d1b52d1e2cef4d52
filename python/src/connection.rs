//! A client with the threads that run it.

use std::sync::Arc;

use curling_client::{Client, Error, Remote};
use pyo3::prelude::*;
use tokio::sync::OnceCell;

use crate::{arguments::Settings, errors::failed_call, process_local::ProcessLocal, threads::Threads};

/// A `curling._requests.Remote`.
#[derive(FromPyObject)]
struct RemoteArgument {
    address: String,
    token: Option<String>,
    tls_ca: Option<Vec<u8>>,
    tls_identity: Option<(Vec<u8>, Vec<u8>)>,
    tls_server_name: Option<String>,
}

impl From<RemoteArgument> for Remote {
    fn from(argument: RemoteArgument) -> Self {
        let mut remote = Remote::new(argument.address);
        if let Some(token) = argument.token {
            remote = remote.token(token);
        }
        if let Some(authority) = argument.tls_ca {
            remote = remote.tls_ca(authority);
        }
        if let Some((chain, key)) = argument.tls_identity {
            remote = remote.tls_identity(chain, key);
        }
        if let Some(name) = argument.tls_server_name {
            remote = remote.tls_server_name(name);
        }
        remote
    }
}

/// It dials, or starts its embedded server, when it is first used.
#[pyclass(frozen, module = "curling._native")]
pub(crate) struct Connection {
    remote: Option<Remote>,
    client: ProcessLocal<(OnceCell<Client>, Arc<Threads>)>,
}

#[pymethods]
impl Connection {
    #[new]
    fn new(remote: Option<RemoteArgument>) -> PyResult<Self> {
        Ok(Self {
            remote: remote.map(Into::into),
            client: ProcessLocal::new((OnceCell::new(), Threads::start()?)),
        })
    }

    fn open(&self, py: Python<'_>) -> PyResult<()> {
        self.call(py, Settings::default(), async |_| Ok(()))
    }
}

impl Connection {
    pub(crate) fn threads(&self) -> PyResult<Arc<Threads>> {
        Ok(self.client.get()?.1.clone())
    }

    pub(crate) fn call<T: Send, F: Future<Output = Result<T, Error>> + Send>(
        &self,
        py: Python<'_>,
        settings: Settings,
        call: impl FnOnce(Client) -> F + Send,
    ) -> PyResult<T> {
        let (client, threads) = self.client.get()?;
        let connect = async || match &self.remote {
            Some(remote) => Client::connect(remote.clone()).await,
            None => Client::embedded().await,
        };
        let result = async { call(client.get_or_try_init(connect).await?.clone()).await };
        threads.wait(py, settings.deadline, result)?.map_err(failed_call)
    }
}
