//! Runs a contestant's program once, within limits, and leaves nothing of its group running.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, path::Path, pin::pin};

use futures_util::{FutureExt, future::FusedFuture};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::excerpt::Excerpt;
use super::system::ProcessGroup;
use crate::cli::exit::Failure;

pub(super) const MAX_OUTPUT: usize = 1 << 20;

/// This is ENOEXEC on every Unix, and ERROR_BAD_EXE_FORMAT on Windows.
const NOT_A_PROGRAM: i32 = if cfg!(windows) { 193 } else { 8 };

/// How long the output may stay open after the program has ended.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

pub(super) struct Program {
    command: Vec<OsString>,
    timeout: Option<Duration>,
}

#[derive(Clone)]
pub(super) struct Run {
    pub(super) ending: Ending,
    pub(super) stdout: Vec<u8>,
    /// Judges ignore standard error, so any amount is allowed.
    pub(super) stderr: Excerpt,
    pub(super) time: Duration,
    /// A process that it started, outside its group, still had its output open when it had ended.
    pub(super) left_output_open: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    TooMuchOutput,
}

impl Program {
    pub(super) fn new(command: Vec<OsString>, timeout: Option<Duration>) -> Self {
        Self { command, timeout }
    }

    /// The default allows for a slow start, and for a search hundreds of times slower than in C++.
    pub(super) fn timeout(&self, boards: usize) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(4) + Duration::from_millis(100) * boards as u32)
    }

    pub(super) async fn run(&self, input: &str, timeout: Duration) -> Result<Run, Failure> {
        self.try_run(input, timeout).await.map_err(|error| {
            let name = self.command[0].to_string_lossy();
            let help = advice(&name, &error).map(|help| format!("; {help}")).unwrap_or_default();
            Failure::bad_input(format!("cannot run {name}: {error}{help}"))
        })
    }

    async fn try_run(&self, input: &str, allowed: Duration) -> io::Result<Run> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let began = Instant::now();
        let mut child = command.spawn()?;
        let group = ProcessGroup::of(&child);
        let (Some(mut stdin), Some(out), Some(err)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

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
            // A program may well exit without reading everything.
            let feed = async move { stdin.write_all(input.as_bytes()).await.or(Ok(())) };
            let mut pipes = pin!(
                async { tokio::try_join!(feed, drain(out, keep_stdout), drain(err, keep_stderr)) }.fuse()
            );
            let ending = tokio::select! {
                status = child.wait() => Ending::Exited(status?),
                Err(()) = &mut pipes => Ending::TooMuchOutput,
                () = sleep(allowed) => Ending::TimedOut(allowed),
            };
            let time = began.elapsed();
            // Its children would keep the pipes open.
            drop(group);
            (ending, time, !pipes.is_terminated() && timeout(LAST_OUTPUT, pipes).await.is_err())
        };
        if child.try_wait()?.is_none() {
            child.kill().await?;
        }
        let ending = if stdout.len() > MAX_OUTPUT { Ending::TooMuchOutput } else { ending };
        Ok(Run { ending, stdout, stderr, time, left_output_open })
    }
}

/// What to do about a program that cannot be started.
fn advice(name: &str, error: &io::Error) -> Option<String> {
    let path = Path::new(name);
    let interpreter = format!("name its interpreter, as in `-- python3 {name}`");
    Some(match error.kind() {
        _ if path.is_dir() => "it is a folder".to_owned(),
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
        keep(&buffer[..count]).then_some(()).ok_or(())?;
    }
    Ok(())
}
