//! What running another program needs of a Unix system.

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use futures_util::future::select_all;
use nix::sys::resource::{RLIM_INFINITY, Resource, UsageWho, getrlimit, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::signal::unix::{SignalKind, signal};

/// A program that leads a group of its own, and what it has started. They are killed when this is dropped.
pub(crate) struct ProcessGroup(Pid);

impl ProcessGroup {
    pub(crate) fn of(child: &Child) -> Option<Self> {
        Some(Self(Pid::from_raw(child.id().try_into().ok()?)))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // It fails if the group is gone already.
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}

/// A child starts as a copy of this process, so the system may count this many bytes as the child's peak memory,
/// although the program held less.
pub(crate) fn inherited_memory() -> u64 {
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| unit * usage.max_rss() as u64)
}

/// What to try if a program has ended as one does whose stack is full.
pub(crate) fn stack_advice(status: ExitStatus) -> Option<String> {
    // A shell script that ran the program reports the signal as 128 more than its number.
    let signal = status.signal().or(status.code().map(|code| code - 128))?;
    let (bytes, _) = getrlimit(Resource::RLIMIT_STACK).ok()?;
    (signal == Signal::SIGSEGV as i32 && bytes != RLIM_INFINITY).then(|| {
        format!(
            "A deep recursion or a large local array may have filled the stack, whose size is {} KiB here. If it \
             crashes with a larger `ulimit -s` too, look for an index outside an array.",
            bytes >> 10
        )
    })
}

/// A signal that has been caught.
pub struct Interrupt(SignalKind);

impl Interrupt {
    /// Dies of the signal. A shell leaves a loop after Ctrl-C only if its command has died of that.
    pub fn end_process(self) -> ! {
        let signal = self.0.as_raw_value();
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal)
    }
}

/// Completes on a signal that would end this process. The program is in its own process group and does not get
/// that signal, so we must catch it and kill the program.
pub fn interrupted() -> io::Result<impl Future<Output = Interrupt>> {
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()];
    kinds.extend((!is_under_nohup()).then(SignalKind::hangup));
    let mut signals = kinds.iter().copied().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(async move {
        let (_, index, _) = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
        Interrupt(kinds[index])
    })
}

/// Whether SIGHUP is being ignored, as under `nohup`. We must not catch it then. Linux lists the ignored
/// signals. Elsewhere we guess from the output, which `nohup` redirects away from the terminal.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or(!io::stdout().is_terminal() && !io::stderr().is_terminal(), |signals| signals & 1 == 1)
}
