//! The progress bar.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{
    HumanDuration, HumanFloatCount, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle,
};

/// A shorter run shows no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);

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

/// Shows a [`Progress`] on standard error, once the run has become long.
pub(crate) struct Bar {
    /// What is counted, in the plural.
    noun: &'static str,
    began: Instant,
    progress: Arc<Progress>,
    bar: ProgressBar,
}

impl Bar {
    /// Gives `None` where no bar may be shown.
    pub(crate) fn new(noun: &'static str, progress: Arc<Progress>) -> Option<Self> {
        let is_shown = io::stderr().is_terminal() && !progress.is_hidden;
        is_shown.then(|| Self { noun, began: Instant::now(), progress, bar: ProgressBar::hidden() })
    }

    /// Takes the bar off the screen while `write` runs.
    pub(crate) fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub(crate) fn show(&mut self, done: u64) {
        if self.began.elapsed() < LONG_RUN {
            return;
        }
        let all = self.progress.total().map(|all| all.max(done + 1));
        if self.bar.is_hidden() {
            self.bar = ProgressBar::with_draw_target(all, ProgressDrawTarget::stderr())
                .with_style(style(self.noun, all.is_some()))
                .with_elapsed(self.began.elapsed());
        }
        self.bar.update(|state| {
            state.set_pos(done);
            if let Some(all) = all {
                state.set_len(all);
            }
        });
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// indicatif's own rate and time left follow the last few seconds, and would jump about because hard boards
/// come in bursts. So we show averages over the whole run. Writing them cannot fail, since it is to a string.
fn style(noun: &str, end_is_known: bool) -> ProgressStyle {
    let template = match end_is_known {
        true => "{wide_bar} {human_pos} NOUN, {rate}/s, {left} left",
        false => "{spinner} {human_pos} NOUN, {rate}/s, {elapsed} so far",
    };
    let rate = |state: &ProgressState| state.pos() as f64 / state.elapsed().as_secs_f64();
    ProgressStyle::with_template(&template.replace("NOUN", noun))
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .with_key("rate", move |state: &ProgressState, out: &mut dyn Write| {
            let decimals = usize::from(rate(state) < 10.0);
            let _ = write!(out, "{:#.decimals$}", HumanFloatCount(rate(state)));
        })
        .with_key("left", move |state: &ProgressState, out: &mut dyn Write| {
            let seconds = state.len().unwrap_or_default().saturating_sub(state.pos()) as f64 / rate(state);
            let _ = match Duration::try_from_secs_f64(seconds) {
                Ok(left) => write!(out, "{:#}", HumanDuration(left)),
                Err(_) => write!(out, "?"),
            };
        })
}
