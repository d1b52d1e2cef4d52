//! What running another program needs of Windows.

use std::os::windows::io::AsRawHandle;
use std::process::{Child, ExitStatus};
use std::{cell::Cell, io};

use win32job::{ExtendedLimitInfo, Job};

/// Windows needs nothing kept from one run to the next, and has no Ctrl-Z.
pub(crate) struct Supervisor;

impl Supervisor {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self)
    }

    /// There is no group if the program has ended already.
    pub(crate) fn watch(&self, child: &Child) -> Option<ProcessGroup> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()?;
        job.assign_process(child.as_raw_handle() as isize).ok()?;
        Some(ProcessGroup(Cell::new(Some(job))))
    }

    pub(crate) async fn asked_to_suspend(&self) {
        std::future::pending().await
    }

    pub(crate) fn suspend(&self) {}
}

/// A program and what it has started. They are killed when this is dropped, or this process ends.
pub(crate) struct ProcessGroup(Cell<Option<Job>>);

impl ProcessGroup {
    pub(crate) fn kill(&self) {
        self.0.take();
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
