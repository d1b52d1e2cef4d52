//! What running another program needs of Windows.

use std::io;

use tokio::process::Child;
use win32job::{ExtendedLimitInfo, Job};

/// A program and what it has started. They are killed when this is dropped, or this process ends.
pub(crate) struct ProcessGroup {
    _job: Job,
}

impl ProcessGroup {
    /// There is none if the program has ended already.
    pub(crate) fn of(child: &Child) -> Option<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()?;
        job.assign_process(child.raw_handle()? as isize).ok()?;
        Some(Self { _job: job })
    }
}

/// Windows keeps no such figure for the programs that have ended.
pub(crate) fn peak_memory() -> Option<u64> {
    None
}

/// Catches Ctrl-C.
pub fn interrupted() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
