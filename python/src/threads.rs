//! The threads that run a client, and how Python waits for them.

use std::time::{Duration, Instant};
use std::{pin::pin, sync::Arc};

use pyo3::{exceptions::PyOSError, prelude::*};
use tokio::{runtime::Runtime, time::timeout};

use crate::errors::timed_out;

/// How often a wait looks for Ctrl-C.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The client's threads. They never touch Python, so they do not keep the interpreter from exiting.
pub(crate) struct Threads(Option<Runtime>);

impl Threads {
    pub(crate) fn start() -> PyResult<Arc<Self>> {
        let runtime = curling_client::runtime::start().map_err(PyOSError::new_err)?;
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
