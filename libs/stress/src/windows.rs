//! What running another program needs of Windows.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, ExitStatus};

use win32job::{ExtendedLimitInfo, Job};

/// A program and what it has started. They are killed when this is dropped, or this process ends.
pub(crate) struct ProcessGroup {
    _job: Job,
}

impl ProcessGroup {
    /// There is none if the program has ended already.
    pub(crate) fn of(child: &Child) -> Option<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()?;
        job.assign_process(child.as_raw_handle() as isize).ok()?;
        Some(Self { _job: job })
    }
}

/// A child starts with nothing of this process's memory.
pub(crate) fn inherited_memory() -> u64 {
    0
}

/// What to try if a program has ended because its stack is full.
pub(crate) fn stack_advice(status: ExitStatus) -> Option<String> {
    const STATUS_STACK_OVERFLOW: u32 = 0xC000_00FD;
    let advice = "A deep recursion or a large local array has filled the stack. The linker sets its size.";
    (status.code() == Some(STATUS_STACK_OVERFLOW as i32)).then(|| advice.to_owned())
}

/// A Ctrl-C that has been caught.
pub struct Interrupt(());

impl Interrupt {
    /// Ends with the status that Windows gives a process which does not catch it.
    pub fn end_process(self) -> ! {
        const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
        std::process::exit(STATUS_CONTROL_C_EXIT as i32)
    }
}

/// Catches Ctrl-C.
pub fn interrupted() -> io::Result<impl Future<Output = Interrupt>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        Interrupt(())
    })
}
