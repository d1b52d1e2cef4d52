//! Standard output, standard error and the progress bar, kept in step, and the exit code so far.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{pin::pin, sync::Arc};

use curling_client::judge::Problem;
use futures_util::FutureExt;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use tokio::time::timeout;

use crate::exit::{Exit, Failure, say};
use crate::wording::Location;

const BUFFER: usize = 32 << 10;

/// A shorter run shows no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

/// How much input there is, and how much has been read.
#[derive(Default)]
pub(crate) struct Progress {
    is_hidden: bool,
    all_bytes: Option<u64>,
    bytes: AtomicU64,
    entries: AtomicU64,
}

impl Progress {
    /// For input of this length, if that is known.
    pub(crate) fn of_bytes(all_bytes: Option<u64>) -> Self {
        Self { all_bytes, ..Self::default() }
    }

    /// For a known number of entries.
    pub(crate) fn of(entries: u64) -> Self {
        Self { is_hidden: false, all_bytes: Some(1), bytes: 1.into(), entries: entries.into() }
    }

    /// For a run that shows no bar, as when someone is typing the boards.
    pub(crate) fn hidden() -> Self {
        Self { is_hidden: true, ..Self::default() }
    }

    pub(crate) fn add_bytes(&self, bytes: usize) {
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }

    pub(crate) fn add_entries(&self, entries: usize) {
        self.entries.fetch_add(entries as u64, Relaxed);
    }

    /// The likely number of entries in all.
    fn total(&self) -> Option<u64> {
        let share_read = self.bytes.load(Relaxed).max(1) as f64 / self.all_bytes? as f64;
        Some((self.entries.load(Relaxed) as f64 / share_read.min(1.0)) as u64)
    }
}

pub(crate) struct Console {
    stdout: io::StdoutLock<'static>,
    pending: Vec<u8>,
    /// What is counted, in the plural.
    noun: &'static str,
    done: u64,
    began: Instant,
    /// `None` where no bar may be shown.
    progress: Option<Arc<Progress>>,
    bar: ProgressBar,
    exit: Exit,
}

impl Console {
    pub(crate) fn new(noun: &'static str, progress: Arc<Progress>) -> Self {
        Self {
            stdout: io::stdout().lock(),
            pending: Vec::new(),
            noun,
            done: 0,
            began: Instant::now(),
            progress: (io::stderr().is_terminal() && !progress.is_hidden).then_some(progress),
            bar: ProgressBar::hidden(),
            exit: Exit::Answered,
        }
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

    /// Awaits `next`, and shows everything so far if that takes any time.
    pub(crate) async fn wait_for<T>(&mut self, next: impl Future<Output = T>) -> io::Result<T> {
        let mut next = pin!(next);
        if let Some(ready) = next.as_mut().now_or_never() {
            return Ok(ready);
        }
        loop {
            self.flush()?;
            if self.progress.is_none() {
                return Ok(next.await);
            }
            if let Ok(ready) = timeout(REDRAW, next.as_mut()).await {
                return Ok(ready);
            }
        }
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let mut write = || self.stdout.write_all(&self.pending).and_then(|()| self.stdout.flush());
            let shares_screen = self.progress.is_some() && io::stdout().is_terminal();
            let written = if shares_screen { self.bar.suspend(write) } else { write() };
            self.pending.clear();
            written?;
        }
        self.show_progress();
        Ok(())
    }

    /// Writes a message, after the results that came before it.
    pub(crate) fn say(&mut self, message: impl Display) -> io::Result<()> {
        let flushed = self.flush();
        self.bar.suspend(|| say(message));
        flushed
    }

    /// Reports bad input.
    pub(crate) fn explain(&mut self, file: &str, problem: &Problem) -> io::Result<()> {
        self.raise(Exit::BadInput);
        let mut text = format!("{}: {}", Location { file, line: problem.line }, problem.cause);
        if let (Some(line), Some(quote)) = (problem.line, &problem.quote) {
            text += &format!("\n{line:>6} | {quote}");
        }
        if let Some(help) = &problem.help {
            text += &format!("\n  help: {help}");
        }
        self.say(text)
    }

    fn show_progress(&mut self) {
        let Some(progress) = self.progress.as_ref().filter(|_| self.began.elapsed() >= LONG_RUN) else {
            return;
        };
        let all = progress.total().map(|all| all.max(self.done + 1));
        if self.bar.is_hidden() {
            self.bar = ProgressBar::with_draw_target(all, ProgressDrawTarget::stderr())
                .with_style(style(self.noun, all.is_some()))
                .with_elapsed(self.began.elapsed());
        }
        self.bar.update(|state| {
            state.set_pos(self.done);
            if let Some(all) = all {
                state.set_len(all);
            }
        });
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The rate and the time left are averages over the whole run, since hard boards come in bursts.
fn style(noun: &str, end_is_known: bool) -> ProgressStyle {
    let template = match end_is_known {
        true => "{wide_bar} {human_pos} NOUN, {rate}/s, {left} left",
        false => "{spinner} {human_pos} NOUN, {rate}/s, {elapsed} so far",
    };
    let rate = |state: &ProgressState| state.pos() as f64 / state.elapsed().as_secs_f64();
    ProgressStyle::with_template(&template.replace("NOUN", noun))
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .with_key("rate", move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let decimals = usize::from(rate(state) < 10.0);
            write!(out, "{:#.decimals$}", indicatif::HumanFloatCount(rate(state))).unwrap_or_default();
        })
        .with_key("left", move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let seconds = state.len().unwrap_or_default().saturating_sub(state.pos()) as f64 / rate(state);
            match Duration::try_from_secs_f64(seconds) {
                Ok(left) => write!(out, "{:#}", indicatif::HumanDuration(left)),
                Err(_) => write!(out, "?"),
            }
            .unwrap_or_default();
        })
}
