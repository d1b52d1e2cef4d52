//! The threads on which the command and the Python package run a client.

use std::thread;

use tokio::runtime::{Builder, Runtime};

/// Starts only a few threads, since the cores are for the embedded server's searches.
pub fn start() -> Result<Runtime, String> {
    let cores = crate::embedded_threads().ok().flatten().or(thread::available_parallelism().ok());
    let threads = (cores.map_or(1, usize::from) / 2).clamp(1, 4);
    curling_support::startup::start_runtime(Builder::new_multi_thread().worker_threads(threads))
}
