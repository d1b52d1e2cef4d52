//! A run's output. It keeps results, messages and the progress bar in order, and tracks the exit code so far.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::{pin::pin, sync::Arc, time::Duration};

use curling_reader::{Problem, printable};
use futures_util::FutureExt;
use tokio::time::timeout;

use crate::cli::exit::{Exit, Failure, say};
use crate::cli::progress::{Bar, Progress};

const BUFFER: usize = 32 << 10;
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// A file's name and a line in it.
#[derive(Clone, Copy)]
pub(crate) struct Location<'a> {
    pub(crate) file: &'a str,
    pub(crate) line: Option<u64>,
}

impl Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.file))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

pub(crate) struct Console {
    stdout: io::StdoutLock<'static>,
    pending: Vec<u8>,
    done: u64,
    bar: Option<Bar>,
    exit: Exit,
}

impl Console {
    pub(crate) fn new(noun: &'static str, progress: Arc<Progress>) -> Self {
        let bar = Bar::new(noun, progress);
        Self { stdout: io::stdout().lock(), pending: Vec::new(), done: 0, bar, exit: Exit::Answered }
    }

    pub(crate) fn output(&mut self) -> &mut Vec<u8> {
        &mut self.pending
    }

    pub(crate) fn done(&self) -> u64 {
        self.done
    }

    #[inline]
    pub(crate) fn count_one(&mut self) -> io::Result<()> {
        self.done += 1;
        if self.pending.len() < BUFFER { Ok(()) } else { self.flush() }
    }

    /// Notes an exit code that applies.
    pub(crate) fn raise(&mut self, exit: Exit) {
        self.exit = self.exit.max(exit);
    }

    /// Ends a run with the highest code that applied, even if the output has been closed since.
    pub(crate) fn finish(mut self, result: Result<(), Failure>) -> Result<Exit, Failure> {
        let flushed = self.flush().map_err(Failure::from);
        result.and(flushed).map(|()| self.exit).map_err(|failure| failure.after(self.exit))
    }

    /// Awaits `next`. If that is not ready at once, the buffered output is flushed first, so that no answer
    /// waits for a later one.
    pub(crate) async fn wait_for<T>(&mut self, next: impl Future<Output = T>) -> io::Result<T> {
        let mut next = pin!(next);
        if let Some(ready) = next.as_mut().now_or_never() {
            return Ok(ready);
        }
        loop {
            self.flush()?;
            if self.bar.is_none() {
                return Ok(next.await);
            }
            if let Ok(ready) = timeout(REDRAW_INTERVAL, next.as_mut()).await {
                return Ok(ready);
            }
        }
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let mut write = || self.stdout.write_all(&self.pending).and_then(|()| self.stdout.flush());
            let written = match &self.bar {
                Some(bar) if io::stdout().is_terminal() => bar.suspend(write),
                _ => write(),
            };
            self.pending.clear();
            written?;
        }
        if let Some(bar) = &mut self.bar {
            bar.show(self.done);
        }
        Ok(())
    }

    /// Writes a message, after the results that came before it.
    pub(crate) fn say(&mut self, message: impl Display) -> io::Result<()> {
        let flushed = self.flush();
        match &self.bar {
            Some(bar) => bar.suspend(|| say(message)),
            None => say(message),
        }
        flushed
    }

    /// Reports bad input.
    pub(crate) fn explain(&mut self, file: &str, problem: &Problem) -> io::Result<()> {
        self.raise(Exit::BadInput);
        self.show(file, "", problem)
    }

    /// Reports input that may have been meant otherwise.
    pub(crate) fn warn(&mut self, file: &str, problem: &Problem) -> io::Result<()> {
        self.show(file, "warning: ", problem)
    }

    fn show(&mut self, file: &str, label: &str, problem: &Problem) -> io::Result<()> {
        let mut text = format!("{}: {label}{}", Location { file, line: problem.line }, problem.cause);
        if let (Some(line), Some(quote)) = (problem.line, &problem.quote) {
            text += &format!("\n{line:>6} | {quote}");
        }
        if let Some(help) = &problem.help {
            text += &format!("\n  help: {help}");
        }
        self.say(text)
    }
}

/// Whether standard output is a terminal that wants colour.
pub(crate) fn has_colour() -> bool {
    anstream::AutoStream::auto(io::stdout()).current_choice() != anstream::ColorChoice::Never
}
