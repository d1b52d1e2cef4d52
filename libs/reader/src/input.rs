//! Files and pipes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use flate2::bufread::GzDecoder;

use crate::words::GZIP_MARK;

/// How long a pipe has, after its `0 0`, to show that more text follows.
const MOMENT: Duration = Duration::from_millis(250);

type OnSignal = fn() -> io::Result<()>;

/// Whether reading a source may wait for long.
#[derive(Clone, Debug)]
pub enum Pace {
    /// It is a regular file, or in memory.
    Ready,
    /// It may wait, and cannot be hurried, so nothing is read after `0 0`.
    Unknown,
    /// It is a pipe or a terminal. Once the flag is set, it ends within a moment.
    Pipe(Arc<AtomicBool>),
}

/// An open file, which is expanded if its name ends in `.gz`.
pub struct Input {
    source: Box<dyn Read + Send>,
    /// How a [`BoardReader`](crate::BoardReader) must treat it.
    pub pace: Pace,
}

impl Input {
    /// Opens the file at `path`. If a signal interrupts a wait for it, an error from `on_signal` ends that.
    pub fn open(path: &Path, on_signal: OnSignal) -> io::Result<Self> {
        let input = Self::of(heeding_signals(on_signal, || open_once(path))?, true, on_signal);
        if !Self::is_gzip(path) {
            return Ok(input);
        }
        Ok(Self {
            source: Box::new(Gzip(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, input.source))))),
            ..input
        })
    }

    /// Opens standard input, without the buffer that would hide from the system what is unread.
    pub fn stdin() -> io::Result<Self> {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
        // Windows takes a pipe for a regular file.
        Ok(Self::of(handle.into(), cfg!(unix), || Ok(())))
    }

    /// Whether the file at `path` is expanded as it is read.
    pub fn is_gzip(path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
    }

    fn of(file: File, may_be_regular: bool, on_signal: OnSignal) -> Self {
        if may_be_regular && file.metadata().is_ok_and(|about| about.is_file()) {
            return Self { source: Box::new(file), pace: Pace::Ready };
        }
        let is_hurried = Arc::<AtomicBool>::default();
        let pace = Pace::Pipe(is_hurried.clone());
        Self { source: Box::new(Pipe { file, on_signal, is_hurried, deadline: None }), pace }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer)
    }
}

/// The decoder of a gzip file's present member, until the file has ended. Its errors name their cause.
struct Gzip<R>(Option<GzDecoder<BufReader<R>>>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("this gzip file is cut short"),
                io::ErrorKind::InvalidInput => io::Error::other(format!("it is not valid gzip: {error}")),
                _ => error,
            })?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some(mut rest) = self.0.take().map(GzDecoder::into_inner) else { break };
            if rest.fill_buf()?.first() == Some(&GZIP_MARK[0]) {
                self.0 = Some(GzDecoder::new(rest));
            // Tapes and some archivers pad a file with zeros, which gzip itself accepts.
            } else if rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()?.is_some() {
                return Err(io::Error::other("bytes that are not gzip follow the end of this gzip file"));
            }
        }
        Ok(0)
    }
}

struct Pipe {
    file: File,
    on_signal: OnSignal,
    is_hurried: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_hurried.load(Relaxed) {
            return heeding_signals(self.on_signal, || self.file.read(buffer));
        }
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + MOMENT);
        match deadline.checked_duration_since(Instant::now()) {
            Some(time) => read_within(&self.file, buffer, time),
            None => Ok(0),
        }
    }
}

fn heeding_signals<T>(on_signal: OnSignal, mut wait: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match wait() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => on_signal()?,
            result => return result,
        }
    }
}

/// A named pipe opens only once it has a writer, and `File::open` would wait for that through any signal.
fn open_once(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    return Ok(rustix::fs::open(path, rustix::fs::OFlags::CLOEXEC, rustix::fs::Mode::empty())?.into());
    #[cfg(windows)]
    File::open(path)
}

/// Reads what comes within `time`, which may be nothing.
#[cfg(unix)]
fn read_within(mut file: &File, buffer: &mut [u8], time: Duration) -> io::Result<usize> {
    use rustix::event::{PollFd, PollFlags, poll};
    let time = time.try_into().map_err(io::Error::other)?;
    let ready = poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&time))?;
    if ready == 0 { Ok(0) } else { file.read(buffer) }
}

/// Windows cannot wait for a pipe without reading it, so a thread does that, and may be left behind.
#[cfg(windows)]
fn read_within(file: &File, buffer: &mut [u8], time: Duration) -> io::Result<usize> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let mut file = file.try_clone()?;
    let mut bytes = vec![0; buffer.len()];
    std::thread::Builder::new().spawn(move || {
        let count = file.read(&mut bytes).unwrap_or(0);
        bytes.truncate(count);
        sender.send(bytes)
    })?;
    receiver.recv_timeout(time).unwrap_or_default().as_slice().read(buffer)
}
