//! The log on standard error. A thread of its own writes it, so that a reader who stalls holds up
//! nothing else. Lines that do not fit in the queue are dropped, and counted.
//!
//! tracing-appender has such a queue, but it panics if its thread cannot start, and with a full queue
//! it prints to standard output at the exit, which hangs if that is the same stalled pipe.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, SyncSender};
use std::{sync::Arc, thread, time::Duration};

use clap::ValueEnum;
use prometheus_client::metrics::counter::Counter;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

const MAX_QUEUED_LINES: usize = 4096;

/// How long the process waits at its exit for the last lines to be written.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

enum Queued {
    Line(Vec<u8>),
    /// The writer drops this after it has written all the lines before it, which wakes the receiver.
    Marker(#[expect(dead_code, reason = "dropping it is the signal")] mpsc::Sender<()>),
}

pub(crate) struct Log {
    /// `None` if the thread could not be started. The server cannot start then either, so the few
    /// lines that say why are written directly.
    queue: Option<SyncSender<Queued>>,
    pub(crate) dropped: Counter,
}

impl Log {
    pub(crate) fn start(format: Format, level: LevelFilter) -> Arc<Self> {
        let (queue, entries) = mpsc::sync_channel(MAX_QUEUED_LINES);
        let dropped = Counter::default();
        let writer = thread::Builder::new().name("log".to_owned()).spawn({
            let dropped = dropped.clone();
            move || write_all(&entries, &dropped)
        });
        let log = Arc::new(Self { queue: writer.is_ok().then_some(queue), dropped });

        let layer = fmt::layer().with_writer(log.clone()).with_target(false).log_internal_errors(false);
        let colour =
            io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let layer = match format {
            Format::Text => layer.with_ansi(colour).boxed(),
            Format::Json => layer.json().flatten_event(true).boxed(),
        };
        // Only this crate logs: at their finest levels, the HTTP crates could show headers.
        tracing_subscriber::registry()
            .with(layer)
            .with(Targets::new().with_target("curling_server", level))
            .init();
        log
    }

    pub(crate) fn finish(&self) {
        let (marker, written) = mpsc::channel();
        if self.queue.as_ref().is_some_and(|queue| queue.try_send(Queued::Marker(marker)).is_ok()) {
            // The process exits next, whether or not the lines were written.
            let _ = written.recv_timeout(FLUSH_TIMEOUT);
        }
    }
}

fn write_all(entries: &mpsc::Receiver<Queued>, dropped: &Counter) {
    let mut reported = 0;
    loop {
        let entry = entries.try_recv().or_else(|_| {
            let lines = dropped.get() - std::mem::replace(&mut reported, dropped.get());
            if lines > 0 {
                tracing::warn!(lines, "log lines were dropped, because standard error was not read");
            }
            entries.recv()
        });
        match entry {
            // If standard error is closed, there is nobody left to tell.
            Ok(Queued::Line(line)) => _ = io::stderr().write_all(&line),
            Ok(Queued::Marker(_)) => {}
            Err(_) => return,
        }
    }
}

/// Each write is one whole line.
impl Write for &Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match &self.queue {
            Some(queue) if queue.try_send(Queued::Line(line.to_vec())).is_err() => _ = self.dropped.inc(),
            Some(_) => {}
            None => io::stderr().write_all(line)?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
