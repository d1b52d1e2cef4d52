//! Runs a contestant's program once, within limits, and leaves nothing of it running.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::{io, time::Duration};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::exit::Failure;

pub(super) const MOST_OUTPUT: usize = 1 << 20;
const MOST_STDERR: u64 = 64 << 10;

pub(super) struct Program {
    command: Vec<OsString>,
    timeout: Option<Duration>,
}

pub(super) enum Run {
    Ended { status: ExitStatus, stdout: Vec<u8>, stderr: Vec<u8> },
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
            let name = self.command[0].display();
            let is_here =
                error.kind() == io::ErrorKind::NotFound && std::path::Path::new(&self.command[0]).is_file();
            let help =
                if is_here { format!("; for a file in this folder, write ./{name}") } else { String::new() };
            Failure::bad_input(format!("cannot run {name}: {error}{help}"))
        })
    }

    async fn try_run(&self, input: &str, timeout: Duration) -> io::Result<Run> {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let family = Family(child.id());
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

        // A program may well exit without reading everything.
        let feed = async move { Ok(stdin.write_all(input.as_bytes()).await.is_ok()) };
        let wait = async {
            let status = child.wait().await;
            // Its children would keep the pipes open.
            drop(family);
            status
        };
        let ran = tokio::time::timeout(timeout, async {
            tokio::try_join!(feed, wait, answers(stdout), complaints(stderr))
        })
        .await;
        if child.try_wait()?.is_none() {
            child.kill().await?;
        }
        match ran {
            Ok(Ok((_, status, stdout, stderr))) => Ok(Run::Ended { status, stdout, stderr }),
            Ok(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => Ok(Run::TooMuchOutput),
            Ok(Err(error)) => Err(error),
            Err(_) => Ok(Run::TimedOut(timeout)),
        }
    }
}

async fn answers(stdout: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stdout.take(MOST_OUTPUT as u64 + 1).read_to_end(&mut bytes).await?;
    if bytes.len() > MOST_OUTPUT { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// Judges ignore standard error, so any amount is allowed and only its start is kept.
async fn complaints(mut stderr: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&mut stderr).take(MOST_STDERR).read_to_end(&mut bytes).await?;
    tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await?;
    Ok(bytes)
}

/// The program's process group, which is killed when this is dropped.
struct Family(Option<u32>);

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            // It fails if the group is gone already.
            rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap_or_default();
        }
    }
}

/// Catches the signals that would end this process but miss the program, in its own group.
#[cfg(unix)]
pub(super) fn interrupted() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()];
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(async move {
        futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    })
}

#[cfg(not(unix))]
pub(super) fn interrupted() -> io::Result<impl Future<Output = ()>> {
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or_default() })
}
