//! What running another program needs of a Unix system.

use std::fs;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use futures_util::future::select_all;
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use tokio::signal::unix::{self, SignalKind, signal};
use tokio::sync::Mutex;

/// Looks after the processes of one run after another.
pub(crate) struct Supervisor {
    /// Children that this process had before, such as a shell's. They are not the program's.
    strangers: Vec<Pid>,
    ctrl_z: Mutex<unix::Signal>,
}

impl Supervisor {
    pub(crate) fn new() -> io::Result<Self> {
        // A parent may have left SIGCHLD ignored, which discards every exit status. Any handler undoes that.
        drop(signal(SignalKind::child())?);
        // From now on, a process that loses its parent becomes our child, even if it has left the program's group.
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        let ctrl_z = Mutex::new(signal(SignalKind::from_raw(Signal::SIGTSTP as i32))?);
        Ok(Self { strangers: children(), ctrl_z })
    }

    pub(crate) fn watch(&self, child: &Child) -> Option<ProcessGroup<'_>> {
        Some(ProcessGroup { leader: Pid::from_raw(child.id().try_into().ok()?), strangers: &self.strangers })
    }

    pub(crate) async fn asked_to_suspend(&self) {
        self.ctrl_z.lock().await.recv().await;
    }

    /// Returns once this process has been resumed.
    pub(crate) fn suspend(&self) {
        let _ = signal_hook::low_level::emulate_default_handler(Signal::SIGTSTP as i32);
    }
}

/// The children of this process. Only Linux has the files that tell.
fn children() -> Vec<Pid> {
    let child_at = |process: fs::DirEntry| {
        let id = process.file_name().to_str()?.parse().ok().map(Pid::from_raw)?;
        // After the name in brackets come the state and the parent.
        let about = fs::read(process.path().join("stat")).ok()?;
        let parent = about.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(2)?;
        (parent == Pid::this().to_string().as_bytes()).then_some(id)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child_at).collect()
}

/// A program that leads a group of its own, and what it has started. They are killed when this is dropped.
pub(crate) struct ProcessGroup<'a> {
    leader: Pid,
    strangers: &'a [Pid],
}

impl ProcessGroup<'_> {
    /// Kills those that are still in the group.
    pub(crate) fn kill(&self) {
        // It fails if the group is gone already.
        let _ = killpg(self.leader, Signal::SIGKILL);
    }
}

impl Drop for ProcessGroup<'_> {
    fn drop(&mut self) {
        self.kill();
        // Each child that ends leaves its own children to us.
        while let Some(child) = children()
            .into_iter()
            .find(|child| !self.strangers.contains(child) && kill(*child, Signal::SIGKILL).is_ok())
        {
            let _ = waitpid(child, None);
        }
    }
}

/// A child starts as a copy of this process, so the system may count this many bytes as the child's peak memory,
/// although the program held less.
#[cfg(target_os = "linux")]
pub(crate) fn inherited_memory() -> u64 {
    // `getrusage` would also count the peak of whatever started this process, which no child of ours inherits.
    let kibibytes = own_status("VmHWM:").and_then(|text| text.parse::<u64>().ok());
    kibibytes.map_or(u64::MAX, |count| count << 10)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn inherited_memory() -> u64 {
    use nix::sys::resource::{UsageWho, getrusage};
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
    let ignored = own_status("SigIgn:").and_then(|text| u64::from_str_radix(&text, 16).ok());
    ignored.map_or(!io::stdout().is_terminal() && !io::stderr().is_terminal(), |signals| signals & 1 == 1)
}

/// The value after `label` in what Linux reports of this process, without its unit.
fn own_status(label: &str) -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()).map(str::to_owned)
}
