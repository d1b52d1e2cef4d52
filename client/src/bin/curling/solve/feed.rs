//! The reading thread. Boards go to the solver, and a note on every entry goes to the report.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, thread};

use curling_client::Board;
use curling_client::judge::{BoardReader, Entry, Layout, Problem};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;

use crate::exit::Failure;

/// Entries cross between threads in parcels of at most this many.
const PARCEL: usize = 512;

/// The parcels of notes that may wait for their answers.
const NOTES_AHEAD: usize = 64;

pub(super) enum Note {
    /// The board on this line went to the solver. A copy comes along if it will be drawn.
    Sent(u64, Option<Box<Board>>),
    Invalid(Box<Problem>),
    Warning(u64, &'static str),
    Error(Box<Problem>),
}

pub(super) struct Feed {
    notes: mpsc::Receiver<(usize, Vec<Note>)>,
    extent: Arc<Extent>,
}

/// How much input there is, and how much has been read.
#[derive(Default)]
pub(super) struct Extent {
    /// Someone is typing the boards.
    pub(super) is_typed: bool,
    all_bytes: Option<u64>,
    bytes: AtomicU64,
    entries: AtomicU64,
}

impl Extent {
    /// The likely number of boards, if every input is a regular file.
    pub(super) fn boards(&self) -> Option<u64> {
        let share_read = self.bytes.load(Relaxed).max(1) as f64 / self.all_bytes? as f64;
        Some((self.entries.load(Relaxed) as f64 / share_read.min(1.0)) as u64)
    }
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_stdin(path) { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) })
}

/// The length of a regular file, which a pipe or a terminal is not.
fn length(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(if is_stdin(path) { Path::new("/dev/stdin") } else { path }).ok()?;
    metadata.is_file().then_some(metadata.len())
}

impl Feed {
    pub(super) fn start(
        files: Vec<PathBuf>,
        layout: Layout,
        copy_boards: bool,
    ) -> Result<(Self, impl Stream<Item = Board>), Failure> {
        let extent = Arc::new(Extent {
            is_typed: files.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal(),
            all_bytes: files.iter().map(|path| length(path)).sum(),
            ..Extent::default()
        });
        let ((to_report, notes), (to_solver, mut boards)) = (mpsc::channel(NOTES_AHEAD), mpsc::channel(4));
        let outbox = Outbox {
            file: 0,
            notes: Vec::new(),
            boards: Vec::new(),
            copy_boards,
            to_report,
            to_solver,
            extent: extent.clone(),
        };
        thread::Builder::new()
            .name("reader".to_owned())
            .spawn(move || read_all(&files, layout, &RefCell::new(outbox)))
            .map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
        let boards = stream::poll_fn(move |context| boards.poll_recv(context)).flat_map(stream::iter);
        Ok((Self { notes, extent }, boards))
    }

    /// Some more notes, and the number of their file.
    pub(super) async fn next(&mut self) -> Option<(usize, Vec<Note>)> {
        self.notes.recv().await
    }

    pub(super) fn extent(&self) -> Arc<Extent> {
        self.extent.clone()
    }
}

/// Gives `None` if the run ended first.
fn read_all(files: &[PathBuf], layout: Layout, outbox: &RefCell<Outbox>) -> Option<()> {
    for (file, path) in files.iter().enumerate() {
        outbox.borrow_mut().file = file;
        match open(path) {
            Ok(source) => {
                for entry in BoardReader::new(SendFirst { source, outbox }, layout, length(path).is_none()) {
                    outbox.borrow_mut().add(entry)?;
                }
            }
            Err(error) => outbox.borrow_mut().add(Entry::Error(error.into()))?,
        }
        outbox.borrow_mut().send()?;
    }
    Some(())
}

struct Outbox {
    file: usize,
    notes: Vec<Note>,
    boards: Vec<Board>,
    copy_boards: bool,
    to_report: mpsc::Sender<(usize, Vec<Note>)>,
    to_solver: mpsc::Sender<Vec<Board>>,
    extent: Arc<Extent>,
}

impl Outbox {
    fn add(&mut self, entry: Entry) -> Option<()> {
        self.notes.push(match entry {
            Entry::Board(line, board) => {
                let copy = self.copy_boards.then(|| Box::new(board.clone()));
                self.boards.push(board);
                Note::Sent(line, copy)
            }
            Entry::Invalid(problem) => Note::Invalid(problem),
            Entry::Warning(line, text) => Note::Warning(line, text),
            Entry::Error(problem) => Note::Error(problem),
        });
        if self.notes.len() < PARCEL { Some(()) } else { self.send() }
    }

    /// Notes go first: the report then takes the answers that make room for more boards.
    fn send(&mut self) -> Option<()> {
        if !self.notes.is_empty() {
            self.extent.entries.fetch_add(self.notes.len() as u64, Relaxed);
            self.to_report.blocking_send((self.file, mem::take(&mut self.notes))).ok()?;
        }
        // Nothing takes boards before the report has seen a note of one, so empty parcels would jam.
        if !self.boards.is_empty() {
            self.to_solver.blocking_send(mem::take(&mut self.boards)).ok()?;
        }
        Some(())
    }
}

/// A source that empties the outbox before each read, since a read may wait for a long time.
struct SendFirst<'a> {
    source: Box<dyn Read>,
    outbox: &'a RefCell<Outbox>,
}

impl Read for SendFirst<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outbox = self.outbox.borrow_mut();
        outbox.send().ok_or(io::ErrorKind::BrokenPipe)?;
        let count = self.source.read(buffer)?;
        outbox.extent.bytes.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
