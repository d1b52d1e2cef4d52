//! A client with the threads that run it.

use std::time::{Duration, Instant};
use std::{pin::pin, sync::Arc};

use curling_client::{Client, Error, Options, Remote};
use pyo3::{exceptions::PyOSError, prelude::*};
use tokio::{runtime::Runtime, sync::OnceCell, time::timeout};

use crate::errors::{failed_call, timed_out};
use crate::{arguments::Settings, job::Job, process_local::ProcessLocal};

/// How often a wait looks for Ctrl-C.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The client's threads. They never touch Python, so they do not keep the interpreter from exiting.
pub(crate) struct Threads(Option<Runtime>);

impl Threads {
    fn start() -> PyResult<Arc<Self>> {
        let runtime = curling_client::cli::start_client_runtime().map_err(PyOSError::new_err)?;
        Ok(Arc::new(Self(Some(runtime))))
    }

    /// Waits without the GIL. If a signal's handler raises or the deadline passes, the future is dropped,
    /// which stops its searches.
    pub(crate) fn wait<T: Send>(
        &self,
        py: Python<'_>,
        deadline: Option<Instant>,
        future: impl Future<Output = T> + Send,
    ) -> PyResult<T> {
        let runtime = self.0.as_ref().expect("only `drop` takes the runtime");
        let mut future = pin!(future);
        loop {
            let left = deadline
                .map_or(Some(SIGNAL_INTERVAL), |deadline| deadline.checked_duration_since(Instant::now()));
            let slice = SIGNAL_INTERVAL.min(left.ok_or_else(timed_out)?);
            let slice = async { timeout(slice, &mut future).await };
            match py.detach(|| runtime.block_on(slice)) {
                Ok(output) => return Ok(output),
                Err(_) => py.check_signals()?,
            }
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // A plain drop would wait for a name lookup that hangs.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// A `curling._client._Remote`.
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
        self.call(py, Settings { options: Options::default(), deadline: None }, async |_| Ok(()))
    }

    fn start_job(&self, py: Python<'_>, settings: Settings) -> PyResult<Job> {
        let client = self.call(py, settings, async |client| Ok(client))?;
        Ok(Job::start(&client, self.client.get()?.1.clone(), settings))
    }
}

impl Connection {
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
