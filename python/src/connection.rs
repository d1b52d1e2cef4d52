//! A client with the threads that run it, and its unary calls.

use std::{pin::pin, sync::Arc, time::Duration};

use curling_client::{Client, LevelSpec, Remote};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use tokio::{runtime::Runtime, time::timeout};

use crate::convert::{
    BoardArgument, BoardFields, OptionsArgument, ReplayFields, RouteArgument, SolutionFields, throw_limit,
};
use crate::errors::failed_call;
use crate::job::Job;
use crate::process_local::ProcessLocal;

/// How often a wait looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The client's threads. They never touch Python, so they do not keep the interpreter from exiting.
pub(crate) struct Threads(Option<Runtime>);

impl Threads {
    fn start() -> PyResult<Arc<Self>> {
        let runtime = curling_client::cli::start_client_runtime().map_err(PyOSError::new_err)?;
        Ok(Arc::new(Self(Some(runtime))))
    }

    /// Waits without the GIL. If a signal's handler raises, the future is dropped, which stops its searches.
    pub(crate) fn wait<T: Send>(
        &self,
        py: Python<'_>,
        future: impl Future<Output = T> + Send,
    ) -> PyResult<T> {
        let runtime = self.0.as_ref().expect("only `drop` takes the runtime");
        let mut future = pin!(future);
        loop {
            let slice = async { timeout(SIGNAL_INTERVAL, &mut future).await };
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

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SpecArgument {
    width: usize,
    height: usize,
    throws: Option<i64>,
    difficulty: Option<f64>,
    blocks: Option<usize>,
    unique: bool,
    seed: u64,
}

impl SpecArgument {
    fn check(&self) -> PyResult<LevelSpec> {
        let throws = self.throws.unwrap_or(curling_client::cli::DEFAULT_LEVEL_THROWS.into());
        let mut spec = LevelSpec::new(self.width, self.height, throw_limit("throws", throws)?);
        spec.difficulty = self.difficulty;
        spec.blocks = self.blocks;
        spec.unique = self.unique;
        spec.seed = self.seed;
        if self.throws.is_none() && self.difficulty.is_some() {
            spec.choose_throws();
        }
        spec.check().map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(spec)
    }
}

#[pyclass(frozen, module = "curling._native")]
pub(crate) struct Connection(ProcessLocal<(Client, Arc<Threads>)>);

#[pymethods]
impl Connection {
    /// Without a `remote`, this starts an embedded server.
    #[new]
    fn new(py: Python<'_>, remote: Option<RemoteArgument>) -> PyResult<Self> {
        let threads = Threads::start()?;
        let client = match remote {
            Some(remote) => threads.wait(py, Client::connect(remote.into()))?,
            None => threads.wait(py, Client::embedded())?,
        };
        Ok(Self(ProcessLocal::new((client.map_err(failed_call)?, threads))))
    }

    fn solve(
        &self,
        py: Python<'_>,
        board: BoardArgument,
        options: OptionsArgument,
    ) -> PyResult<SolutionFields> {
        let (client, threads) = self.0.get()?;
        let solution = threads.wait(py, client.solve_one(&board.0, options.check()?))?;
        Ok(solution.map_err(failed_call)?.into())
    }

    fn start_job(&self, options: OptionsArgument) -> PyResult<Job> {
        let (client, threads) = self.0.get()?;
        Ok(Job::start(client, threads.clone(), options.check()?))
    }

    fn check_route(
        &self,
        py: Python<'_>,
        board: BoardArgument,
        route: RouteArgument,
        options: OptionsArgument,
    ) -> PyResult<ReplayFields> {
        let (client, threads) = self.0.get()?;
        let replay = threads.wait(py, client.check_route(&board.0, &route.0, options.check()?))?;
        Ok(replay.map_err(failed_call)?.into())
    }

    fn hint(
        &self,
        py: Python<'_>,
        board: BoardArgument,
        played: RouteArgument,
        options: OptionsArgument,
    ) -> PyResult<(ReplayFields, Option<BoardFields>, Option<SolutionFields>)> {
        let (client, threads) = self.0.get()?;
        let hint =
            threads.wait(py, client.hint(&board.0, &played.0, options.check()?))?.map_err(failed_call)?;
        Ok((hint.replay.into(), hint.position.map(Into::into), hint.solution.map(Into::into)))
    }

    fn generate(
        &self,
        py: Python<'_>,
        spec: SpecArgument,
        options: OptionsArgument,
    ) -> PyResult<(BoardFields, SolutionFields)> {
        let (client, threads) = self.0.get()?;
        let level =
            threads.wait(py, client.generate(&spec.check()?, options.check()?))?.map_err(failed_call)?;
        Ok((level.board.into(), level.solution.into()))
    }
}
