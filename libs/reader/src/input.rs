//! Files and pipes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

use crate::words::GZIP_MARK;

type OnSignal = fn() -> io::Result<()>;

/// Whether reading a source may wait for long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// It is a regular file, or in memory.
    Ready,
    /// It may wait, so nothing is read ahead.
    Pipe,
    /// Someone is typing, and `0 0` ends the input.
    Terminal,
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

    /// Opens standard input, as the file, the pipe or the terminal that it is.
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
        let pace = if file.is_terminal() { Pace::Terminal } else { Pace::Pipe };
        Self { source: Box::new(Pipe { file, on_signal }), pace }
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
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        heeding_signals(self.on_signal, || self.file.read(buffer))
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
