//! Standard output, standard error and the progress bar, kept in step.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};
use std::{pin::pin, sync::Arc};

use curling_client::judge::Problem;
use futures_util::FutureExt;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use tokio::time::timeout;

use super::{Place, feed::Extent};
use crate::exit::say;

const BUFFER: usize = 32 << 10;

/// A shorter run shows no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

pub(super) struct Console {
    stdout: Box<dyn Write>,
    pending: Vec<u8>,
    boards: u64,
    began: Instant,
    /// `None` where no bar may be shown.
    extent: Option<Arc<Extent>>,
    bar: ProgressBar,
}

impl Console {
    /// Output that is `styled` loses its colours unless it goes to a terminal that wants them.
    pub(super) fn new(styled: bool, extent: Arc<Extent>) -> Self {
        Self {
            stdout: if styled { Box::new(anstream::stdout().lock()) } else { Box::new(io::stdout().lock()) },
            pending: Vec::new(),
            boards: 0,
            began: Instant::now(),
            extent: (io::stderr().is_terminal() && !extent.is_typed).then_some(extent),
            bar: ProgressBar::hidden(),
        }
    }

    pub(super) fn output(&mut self) -> &mut Vec<u8> {
        &mut self.pending
    }

    pub(super) fn boards(&self) -> u64 {
        self.boards
    }

    pub(super) fn count_board(&mut self) -> io::Result<()> {
        self.boards += 1;
        if self.pending.len() < BUFFER { Ok(()) } else { self.flush() }
    }

    /// Awaits `next`, and shows everything so far if that takes any time.
    pub(super) async fn wait_for<T>(&mut self, next: impl Future<Output = T>) -> io::Result<T> {
        let mut next = pin!(next);
        if let Some(ready) = next.as_mut().now_or_never() {
            return Ok(ready);
        }
        loop {
            self.flush()?;
            if self.extent.is_none() {
                return Ok(next.await);
            }
            if let Ok(ready) = timeout(REDRAW, next.as_mut()).await {
                return Ok(ready);
            }
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let mut write = || self.stdout.write_all(&self.pending).and_then(|()| self.stdout.flush());
            let shares_screen = self.extent.is_some() && io::stdout().is_terminal();
            let written = if shares_screen { self.bar.suspend(write) } else { write() };
            self.pending.clear();
            written?;
        }
        self.show_progress();
        Ok(())
    }

    /// Writes a message, after the results that came before it.
    pub(super) fn say(&mut self, message: impl Display) -> io::Result<()> {
        self.flush()?;
        self.bar.suspend(|| say(message));
        Ok(())
    }

    pub(super) fn explain(&mut self, file: &str, problem: &Problem) -> io::Result<()> {
        let mut text = format!("{}: {}", Place { file, line: problem.line }, problem.cause);
        if let (Some(line), Some(quote)) = (problem.line, &problem.quote) {
            text += &format!("\n{line:>6} | {quote}");
        }
        if let Some(help) = &problem.help {
            text += &format!("\n  help: {help}");
        }
        self.say(text)
    }

    fn show_progress(&mut self) {
        let Some(extent) = self.extent.as_ref().filter(|_| self.began.elapsed() >= LONG_RUN) else { return };
        let all = extent.boards().map(|all| all.max(self.boards + 1));
        if self.bar.is_hidden() {
            self.bar = ProgressBar::with_draw_target(all, ProgressDrawTarget::stderr())
                .with_style(style(all.is_some()))
                .with_elapsed(self.began.elapsed());
        }
        self.bar.update(|state| {
            state.set_pos(self.boards);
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
fn style(end_is_known: bool) -> ProgressStyle {
    let template = match end_is_known {
        true => "{wide_bar} {human_pos} boards, {rate}/s, {left} left",
        false => "{spinner} {human_pos} boards, {rate}/s, {elapsed} so far",
    };
    let rate = |state: &ProgressState| state.pos() as f64 / state.elapsed().as_secs_f64();
    ProgressStyle::with_template(template)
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
