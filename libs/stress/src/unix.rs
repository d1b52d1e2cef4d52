//! What running another program needs of a Unix system.

use std::io::{self, IsTerminal};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::Child;
use tokio::signal::unix::{SignalKind, signal};

/// A program that leads a group of its own, and what it has started. They are killed when this is dropped.
pub(crate) struct ProcessGroup(Pid);

impl ProcessGroup {
    pub(crate) fn of(child: &Child) -> Option<Self> {
        Some(Self(Pid::from_raw(child.id()?.try_into().ok()?)))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // It fails if the group is gone already.
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}

/// The most memory that any run so far has held, in bytes.
pub(crate) fn peak_memory() -> Option<u64> {
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Some(unit * u64::try_from(getrusage(UsageWho::RUSAGE_CHILDREN).ok()?.max_rss()).ok()?)
}

/// Completes on a signal that would end this process. The program is in its own process group and does not get
/// that signal, so we must catch it and kill the program.
pub fn interrupted() -> io::Result<impl Future<Output = ()>> {
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()].into_iter();
    let kinds = kinds.chain((!is_under_nohup()).then(SignalKind::hangup));
    let mut signals = kinds.map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(async move {
        futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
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
