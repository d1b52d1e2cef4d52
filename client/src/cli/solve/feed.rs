//! The thread that reads the input files and cuts them into batches. Each batch has [`Notes`], which tell the
//! report where its boards came from, and what else stood between them.

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::{mem, num::NonZeroUsize, thread};

use crate::batching::{Batch, Batcher};
use crate::{Board, ThrowLimit};
use curling_reader::{BoardReader, Entry, Input, Labels, Layout, Pace, Record};
use futures_util::{Stream, stream};
use serde::Serializer as _;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use crate::cli::exit::Failure;
use crate::cli::input::open;
use crate::cli::progress::Progress;

/// A batch is sent once its asides hold this much memory.
const MAX_ASIDE_BYTES: usize = 128 << 10;

/// The memory that a warning or an error is assumed to hold.
const PROBLEM_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Notes {
    /// The number of the file.
    pub(super) file: usize,
    /// The limit for all of these boards.
    pub(super) limit: ThrowLimit,
    /// The line of each board.
    pub(super) lines: Vec<u64>,
    /// The boards themselves, if the report needs them.
    pub(super) boards: Vec<Board>,
    /// What stood between the boards, each with the number of boards before it.
    pub(super) asides: Vec<(usize, Aside)>,
    aside_bytes: usize,
}

pub(super) enum Aside {
    /// An entry that is no board.
    Entry(Entry),
    /// The `0 0` on this line ends one of several joined files.
    Joint(u64),
    /// The next entry is a record, and has these fields beside its board.
    Fields(Box<RawValue>),
}

pub(super) struct Plan {
    pub(super) files: Vec<PathBuf>,
    pub(super) layout: Layout,
    pub(super) keeps_boards: bool,
    pub(super) keeps_fields: bool,
    pub(super) streams: NonZeroUsize,
    pub(super) max_throws: Option<ThrowLimit>,
}

pub(super) struct ReaderThread(thread::JoinHandle<Option<()>>);

impl ReaderThread {
    pub(super) fn start(
        plan: Plan,
        progress: Arc<Progress>,
    ) -> Result<(Self, impl Stream<Item = Batch<Notes>>), Failure> {
        let (to_solver, mut batches) = mpsc::channel(4);
        let batcher = Batcher::new(plan.streams);
        let Plan { keeps_boards, max_throws, .. } = plan;
        let outbox =
            Outbox { batcher, notes: Notes::default(), keeps_boards, max_throws, to_solver, progress };
        let thread = thread::Builder::new()
            .name("reader".to_owned())
            .spawn(move || read_all(&plan, &RefCell::new(outbox)))
            .map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
        Ok((Self(thread), stream::poll_fn(move |context| batches.poll_recv(context))))
    }

    /// Call this after the last batch. It fails if the thread panicked, which would otherwise look like the end
    /// of the input.
    pub(super) fn finish(self) -> Result<(), Failure> {
        let bug = "reading stopped early, so answers are missing; this is a bug in curling";
        self.0.join().map(drop).map_err(|_| Failure::bad_input(bug))
    }
}

/// Reads every file. Here and in [`Outbox`], `None` means that the report has stopped taking batches, so
/// reading should stop too.
fn read_all(plan: &Plan, outbox: &RefCell<Outbox>) -> Option<()> {
    let mut cells = Vec::new();
    for (file, path) in plan.files.iter().enumerate() {
        outbox.borrow_mut().notes.file = file;
        match open(path) {
            Ok(source) => {
                let pace = source.pace;
                let mut reader = BoardReader::new(Watched { source, outbox }, plan.layout, pace);
                loop {
                    while !plan.keeps_boards
                        && let Some((line, width, height)) = reader.next_plain(&mut cells)
                    {
                        let mut outbox = outbox.borrow_mut();
                        outbox.make_room(*reader.judge_labels())?;
                        outbox.add_board(line, width, height, &cells)?;
                    }
                    let Some(entry) = reader.next() else { break };
                    let mut outbox = outbox.borrow_mut();
                    if let Some(line) = reader.joint {
                        outbox.add_aside(Aside::Joint(line))?;
                    }
                    if let Some(fields) =
                        reader.record.as_ref().filter(|_| plan.keeps_fields).and_then(fields_as_json)
                    {
                        outbox.add_aside(Aside::Fields(fields))?;
                    }
                    outbox.add(entry)?;
                }
            }
            Err(error) => outbox.borrow_mut().add(Entry::Error(error.into()))?,
        }
        outbox.borrow_mut().send()?;
    }
    Some(())
}

fn fields_as_json(record: &Record) -> Option<Box<RawValue>> {
    let mut json = Vec::new();
    serde_json::Serializer::new(&mut json)
        .collect_map(record.other_fields().map(|(name, value)| (name, value)))
        .ok()?;
    // An indented value has line breaks, though never inside a string.
    json.retain(|byte| !b"\r\n".contains(byte));
    serde_json::from_slice(&json).ok()
}

struct Outbox {
    batcher: Batcher,
    notes: Notes,
    keeps_boards: bool,
    max_throws: Option<ThrowLimit>,
    to_solver: mpsc::Sender<Batch<Notes>>,
    progress: Arc<Progress>,
}

impl Outbox {
    fn add(&mut self, entry: Entry) -> Option<()> {
        let (line, board, labels) = match entry {
            Entry::Board(line, board, labels) => (line, board, labels),
            other => return self.add_aside(Aside::Entry(other)),
        };
        self.make_room(labels)?;
        if self.keeps_boards {
            self.notes.boards.push(board.clone());
        }
        self.add_board(line, board.width(), board.height(), board.cells())
    }

    fn add_aside(&mut self, aside: Aside) -> Option<()> {
        self.notes.aside_bytes += match &aside {
            Aside::Fields(json) => 2 * size_of::<Aside>() + json.get().len(),
            Aside::Entry(_) | Aside::Joint(_) => PROBLEM_BYTES,
        };
        self.notes.asides.push((self.notes.lines.len(), aside));
        if self.notes.aside_bytes >= MAX_ASIDE_BYTES { self.send() } else { Some(()) }
    }

    /// A batch has one limit, so a board that needs another starts a new batch.
    #[inline]
    fn make_room(&mut self, labels: Labels) -> Option<()> {
        let limit = self.max_throws.or(labels.max_throws).unwrap_or(ThrowLimit::MAX);
        if limit != self.notes.limit {
            self.send()?;
            self.notes.limit = limit;
        }
        Some(())
    }

    #[inline]
    fn add_board(&mut self, line: u64, width: usize, height: usize, cells: &[u8]) -> Option<()> {
        self.batcher.push(width, height, cells);
        self.notes.lines.push(line);
        if self.batcher.is_full() { self.send() } else { Some(()) }
    }

    fn send(&mut self) -> Option<()> {
        let Notes { file, limit, ref lines, ref boards, ref asides, aside_bytes } = self.notes;
        if lines.len() + asides.len() == 0 {
            return Some(());
        }
        let problems = asides.iter().filter(|(_, aside)| matches!(aside, Aside::Entry(_))).count();
        self.progress.add_entries(lines.len() + problems);
        let kept: usize = boards.iter().map(|board| size_of::<Board>() + board.cells().len()).sum();
        let size = size_of::<u64>() * lines.capacity() + kept + aside_bytes;
        let next = Notes { file, limit, lines: Vec::with_capacity(lines.len()), ..Notes::default() };
        let notes = mem::replace(&mut self.notes, next);
        let mut batch = self.batcher.take(notes, size);
        batch.max_throws = Some(limit);
        self.to_solver.blocking_send(batch).ok()
    }
}

/// Counts the bytes read, for the progress bar. Before a read that may block, as on a pipe or a terminal, it
/// sends the unfinished batch, so that boards which have been typed are answered at once.
struct Watched<'a> {
    source: Input,
    outbox: &'a RefCell<Outbox>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outbox = self.outbox.borrow_mut();
        if self.source.pace != Pace::Ready {
            outbox.send().ok_or(io::ErrorKind::BrokenPipe)?;
        }
        let count = self.source.read(buffer)?;
        outbox.progress.add_bytes(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_panics_does_not_pass_for_the_end_of_the_input() {
        assert!(ReaderThread(thread::spawn(|| panic!("this panic is the test's"))).finish().is_err());
    }
}
