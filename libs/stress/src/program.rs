//! Runs a contestant's program once, within limits, and leaves nothing of it running.

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{cell::Cell, env, fs::File, path::Path, pin::pin};

use futures_util::{FutureExt, future::FusedFuture};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::{task::spawn_blocking, time::sleep};
use wait4::Wait4;

use crate::Error;
use crate::excerpt::Excerpt;
use crate::system::{ProcessGroup, Supervisor};

pub(crate) const MAX_OUTPUT: usize = 1 << 20;

/// This is ENOEXEC on every Unix, and ERROR_BAD_EXE_FORMAT on Windows.
const NOT_A_PROGRAM: i32 = if cfg!(windows) { 193 } else { 8 };

/// How long the output may stay open after the program has ended.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

/// The stopwatch looks at the time this often.
const TICK: Duration = Duration::from_millis(50);

const COMPILED_LANGUAGES: [&str; 11] =
    ["c", "cc", "cpp", "cxx", "c++", "cs", "go", "java", "kt", "pas", "rs"];

/// Counts only the time for which this process runs. While it is suspended, as by SIGSTOP, it reads no output and
/// sees no exit, so that time is not the program's. A suspension shows as one very long tick.
struct Stopwatch {
    counted: Cell<Duration>,
    last_tick: Cell<Instant>,
}

impl Stopwatch {
    fn start() -> Self {
        Self { counted: Cell::default(), last_tick: Cell::new(Instant::now()) }
    }

    fn elapsed(&self) -> Duration {
        let tick = self.last_tick.replace(Instant::now()).elapsed();
        self.counted.set(self.counted.get() + tick.min(2 * TICK));
        self.counted.get()
    }

    async fn wait_until(&self, time: Duration) {
        while let Some(left) = time.checked_sub(self.elapsed()) {
            sleep(left.min(TICK)).await;
        }
    }
}

/// A contestant's program.
pub struct Program {
    command: Vec<OsString>,
    timeout: Option<Duration>,
    supervisor: Supervisor,
}

#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) ending: Ending,
    pub(crate) stdout: Vec<u8>,
    /// Judges ignore standard error, so any amount is allowed.
    pub(crate) stderr: Excerpt,
    pub(crate) time: Duration,
    /// The peak memory in bytes, as the system reports it, or 0 if the program had to be killed.
    pub(crate) memory: u64,
    /// Whether the output stayed open after the program ended, because a process that it had started had left
    /// its process group.
    pub(crate) left_output_open: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    TooMuchOutput,
}

impl Program {
    /// The `command` is the program and its arguments, and `timeout` the time for one file.
    pub fn new(command: Vec<OsString>, timeout: Option<Duration>) -> io::Result<Self> {
        Ok(Self { command, timeout, supervisor: Supervisor::new()? })
    }

    fn name(&self) -> &OsStr {
        self.command.first().map_or(OsStr::new(""), OsString::as_os_str)
    }

    /// The default allows for a slow start, and for a search hundreds of times slower than in C++.
    pub(crate) fn timeout(&self, boards: usize) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(4) + Duration::from_millis(100) * boards as u32)
    }

    pub(crate) async fn run(&self, input: &[u8], timeout: Duration) -> Result<Run, Error> {
        let run = loop {
            let file = input_file(input).map_err(|error| {
                let folder = env::temp_dir();
                Error(format!("cannot make a temporary file in {}: {error}; check TMPDIR", folder.display()))
            })?;
            tokio::select! {
                biased;
                () = self.supervisor.asked_to_suspend() => {}
                run = self.try_run(file, timeout) => break run,
            }
            // A run with a pause in it cannot be timed. It has been killed by now, and is made again afterwards.
            self.supervisor.suspend();
        };
        run.map_err(|error| {
            let name = self.name().to_string_lossy();
            let help = advice(&name, &error).map(|help| format!("; {help}")).unwrap_or_default();
            Error(format!("cannot run {name}: {error}{help}"))
        })
    }

    async fn try_run(&self, input: File, allowed: Duration) -> io::Result<Run> {
        let mut command = Command::new(self.name());
        command.args(self.command.iter().skip(1));
        command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let stopwatch = Stopwatch::start();
        let mut child = command.spawn()?;
        let group = self.supervisor.watch(&child);
        let (Some(out), Some(err)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let out = ChildStdout::from_std(out)?;
        let err = ChildStderr::from_std(err)?;
        // Only the call that waits for a process tells the memory of that one process.
        let exit = spawn_blocking(move || child.wait4());

        let mut memory = 0;
        let mut stdout = Vec::new();
        let mut stderr = Excerpt::default();
        let (ending, time, left_output_open) = {
            let keep_stdout = |bytes: &[u8]| {
                stdout.extend(bytes);
                stdout.len() <= MAX_OUTPUT
            };
            let keep_stderr = |bytes: &[u8]| {
                stderr.add(bytes);
                true
            };
            let mut pipes =
                pin!(async { tokio::try_join!(drain(out, keep_stdout), drain(err, keep_stderr)) }.fuse());
            let ending = tokio::select! {
                exit = exit => {
                    let exit = exit??;
                    memory = exit.rusage.maxrss;
                    Ending::Exited(exit.status)
                }
                Err(()) = &mut pipes => Ending::TooMuchOutput,
                () = stopwatch.wait_until(allowed) => Ending::TimedOut(allowed),
            };
            let time = stopwatch.elapsed();
            // Kill the program if it still runs, and any processes that it has started, which would keep its output open.
            group.iter().for_each(ProcessGroup::kill);
            let left_output_open = !pipes.is_terminated()
                && tokio::select! {
                    _ = pipes => false,
                    () = stopwatch.wait_until(time + LAST_OUTPUT) => true,
                };
            (ending, time, left_output_open)
        };
        let ending = if stdout.len() > MAX_OUTPUT { Ending::TooMuchOutput } else { ending };
        Ok(Run { ending, stdout, stderr, time, memory, left_output_open })
    }
}

/// Judges give a file, and a program may rely on that to map its input or ask for its size.
fn input_file(input: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file)
}

/// What to do about a program that cannot be started.
fn advice(name: &str, error: &io::Error) -> Option<String> {
    let path = Path::new(name);
    let interpreter = format!("name its interpreter, as in `-- python3 {name}`");
    Some(match error.kind() {
        _ if path.is_dir() => "it is a folder".to_owned(),
        _ if path.extension().is_some_and(|ending| {
            COMPILED_LANGUAGES.iter().any(|known| ending.eq_ignore_ascii_case(known))
        }) =>
        {
            "this is source code; compile it, and give the program that the compiler makes".to_owned()
        }
        _ if error.raw_os_error() == Some(NOT_A_PROGRAM) => {
            format!("it is neither a program nor a script with a `#!` line; compile it, or {interpreter}")
        }
        io::ErrorKind::PermissionDenied if cfg!(unix) && path.is_file() => {
            format!("it has no execute bit; run `chmod +x {name}`, or {interpreter}")
        }
        io::ErrorKind::NotFound if path.is_file() && !name.contains('/') => {
            format!("for a file in this folder, write ./{name}")
        }
        io::ErrorKind::NotFound if path.is_file() => {
            format!(
                "its `#!` line names a missing program, or has a Windows line ending; mend it, or {interpreter}"
            )
        }
        io::ErrorKind::NotFound if name.trim().contains(' ') => {
            format!("no shell splits it into words, so leave out the quotes: -- {name}")
        }
        _ => return None,
    })
}

/// Reads a pipe to its end, unless `keep` has had enough.
async fn drain(mut pipe: impl AsyncRead + Unpin, mut keep: impl FnMut(&[u8]) -> bool) -> Result<(), ()> {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        if !keep(&buffer[..count]) {
            return Err(());
        }
    }
    Ok(())
}
