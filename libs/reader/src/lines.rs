//! What becomes of each line of a file.
//!
//! A file is a pack or a judge file, whichever its first level or board says. Until then, the entries
//! that its lines would make in either are held back.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::Ordering::Relaxed;

use crate::boards::{Boards, HEADER_HELP, Layout};
use crate::problem::{Problem, Result};
use crate::signs::{is_digits, split, starts_with_number};
use crate::{entry::Entry, input::Pace, pack, plain, titles, words::MAX_TEXT_BYTES};

/// No title is this long, so this many entries settle what kind of file it is.
const MAX_HELD_ENTRIES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileKind {
    Unknown,
    Judge,
    /// Boards in the judge's form may follow its levels.
    Pack,
}

/// The entries of one file.
pub struct BoardReader<R> {
    boards: Boards<R>,
    pace: Pace,
    kind: FileKind,
    /// The entries to give next. While the kind is unknown, they are those of a judge file.
    queue: VecDeque<Entry>,
    queue_if_pack: VecDeque<Entry>,
    /// A `[` has opened an array of levels. Its commas are separators like any others.
    is_in_array: bool,
    has_text: bool,
    has_boards: bool,
    is_finished: bool,
}

impl<R: Read> Iterator for BoardReader<R> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        while !self.is_finished && (self.queue.is_empty() || self.kind == FileKind::Unknown) {
            if let Err(problem) = self.step() {
                self.queue.push_back(Entry::Error(problem));
                self.is_finished = true;
            }
        }
        self.queue.pop_front()
    }
}

impl<R: Read> BoardReader<R> {
    /// Reads `source` as the entries are asked for.
    pub fn new(source: R, layout: Layout, pace: Pace) -> Self {
        Self {
            boards: Boards::new(source, layout),
            pace,
            kind: FileKind::Unknown,
            queue: VecDeque::new(),
            queue_if_pack: VecDeque::new(),
            is_in_array: false,
            has_text: false,
            has_boards: false,
            is_finished: false,
        }
    }

    /// The line that it has come to. After a board, that is the board's last.
    pub fn line(&self) -> u64 {
        self.boards.words.line()
    }

    /// The short cut for bulk work: takes the next board of a judge file into `cells` if it is valid,
    /// plainly written and read already. Gives its line, width and height. Otherwise it takes nothing.
    #[inline]
    pub fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        if self.is_finished || !self.has_boards || !self.queue.is_empty() {
            return None;
        }
        self.read_ahead(plain::MAX_LENGTH);
        self.boards.next_plain(cells)
    }

    #[inline]
    fn read_ahead(&mut self, bytes: usize) {
        if let Pace::Ready = self.pace {
            // A failure comes again when the text is read word by word, and is reported then.
            let _ = self.boards.words.read_ahead(bytes);
        }
    }

    /// Reads a board or some text, and queues any entry that it makes.
    fn step(&mut self) -> Result<()> {
        if self.boards.is_on_line_of_board() && self.boards.words.next_on_line()? {
            return self.board(false);
        }
        let words = &mut self.boards.words;
        let Some(first_byte) = words.skip_blanks()? else { return self.end_without_terminator() };
        // A board that is typed must be answered before its line ends.
        if first_byte.is_ascii_digit() && self.kind != FileKind::Pack {
            words.next_on_line()?;
            return self.board(true);
        }
        let mut text = words.peek_text()?;
        if self.kind != FileKind::Judge {
            if pack::opens_array(&text) || self.is_in_array && first_byte == b']' {
                self.is_in_array = first_byte == b'[';
                self.has_text = true;
                words.skip(1);
                return Ok(());
            }
            if pack::is_unfinished(&text) {
                text = words.peek_json().unwrap_or(text);
            }
        }
        let starts_board = match self.kind {
            FileKind::Pack => split(&text).take(2).filter(|word| is_digits(word)).count() == 2,
            _ => split(&text).next().is_some_and(|word| starts_with_number(&word)),
        };
        if starts_board && words.next_on_line()? { self.board(true) } else { self.text(&text) }
    }

    /// Reads the board or the terminator that starts with the present word.
    fn board(&mut self, starts_line: bool) -> Result<()> {
        let header = match self.boards.header() {
            Ok(header) => header,
            // A stray number would end a judge file, but not a pack.
            Err(problem) if self.kind == FileKind::Unknown && self.level_follows() => {
                let line = self.boards.words.line();
                let text = problem.quote.unwrap_or_default().into_bytes();
                let json = pack::entry(line, 0, &text).map(|(entry, _)| entry);
                self.queue_if_pack.extend(json.or_else(|| titles::in_pack(line, &text)));
                return self.boards.words.skip_line();
            }
            Err(problem) => return Err(problem),
        };
        if self.kind == FileKind::Unknown {
            self.kind = FileKind::Judge;
        }
        if header.is_terminator() {
            return self.terminator(starts_line);
        }
        self.has_boards = true;
        self.queue.push_back(self.boards.board(header)?);
        Ok(())
    }

    /// Whether the next line is a level. A pipe is not waited for.
    fn level_follows(&mut self) -> bool {
        self.read_ahead(MAX_TEXT_BYTES);
        let unread = self.boards.words.at_hand();
        let lines = unread[..unread.len().min(MAX_TEXT_BYTES)].split(|byte| matches!(byte, b'\n' | b'\r'));
        lines.skip(1).map(<[u8]>::trim_ascii).find(|line| !line.is_empty()).is_some_and(pack::is_level)
    }

    /// Reads `text`, which is the rest of a line that starts no board.
    fn text(&mut self, text: &[u8]) -> Result<()> {
        self.has_text |= split(text).next().is_some();
        if self.kind == FileKind::Unknown {
            if pack::is_level(text) || self.queue_if_pack.len() >= MAX_HELD_ENTRIES {
                self.kind = FileKind::Pack;
                self.queue = std::mem::take(&mut self.queue_if_pack);
            } else if self.queue.len() >= MAX_HELD_ENTRIES {
                self.kind = FileKind::Judge;
            }
        }
        let words = &mut self.boards.words;
        let line = words.line();
        if self.kind != FileKind::Pack {
            self.queue.extend(titles::in_judge_file(line, text));
        }
        if self.kind == FileKind::Judge {
            return words.skip_line();
        }
        let (json, length) = pack::entry(line, words.column(), text).unzip();
        let entry = json.or_else(|| titles::in_pack(line, text));
        if self.kind == FileKind::Unknown {
            let is_title = length.flatten().is_none() && !titles::is_debris(text);
            self.queue_if_pack.extend(entry.filter(|_| !is_title));
            return words.skip_line();
        }
        self.has_boards |= length.is_some();
        self.queue.extend(entry);
        match length.flatten() {
            Some(length) => words.skip(length),
            None => words.skip_line()?,
        }
        Ok(())
    }

    fn terminator(&mut self, starts_line: bool) -> Result<()> {
        self.boards.check_terminator(starts_line)?;
        self.is_finished = true;
        let words = &mut self.boards.words;
        match &self.pace {
            Pace::Ready => {}
            Pace::Unknown => words.stop_reading(),
            Pace::Pipe(is_hurried) => is_hurried.store(true, Relaxed),
        }
        let line = words.line();
        if words.next_anywhere()? {
            let cause = "`0 0` ends the file here; the text after it is not solved";
            let help =
                "give several files one by one, as in `curling solve a.txt b.txt`, or delete this `0 0`";
            self.queue.push_back(Entry::Warning(Problem::quoting(line, cause, b"0 0", help)));
        }
        Ok(())
    }

    fn end_without_terminator(&mut self) -> Result<()> {
        self.is_finished = true;
        if self.has_text && !self.has_boards {
            self.queue.clear();
            let cause = "this file holds text, but no board".to_owned();
            let help = Some(format!("{HEADER_HELP}; a pack is a run or an array of JSON objects"));
            return Err(Box::new(Problem { line: Some(1), cause, quote: None, help }));
        }
        if let Some(line) = self.boards.row_like_the_end {
            let cause = "this `0 0` was read as the board's last row; if it ends the file, a row is missing";
            let help = "add the missing row, or another `0 0` to end the file";
            self.queue.push_back(Entry::Warning(Problem::quoting(line, cause, b"0 0", help)));
        }
        Ok(())
    }
}
