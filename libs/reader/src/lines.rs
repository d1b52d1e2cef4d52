//! What becomes of each line of a file.
//!
//! The reader is in one format at a time. Only an unmistakable line changes it: one that opens a JSON record, a
//! table's header, or a `0 0` that is no row. Every other line belongs to the present format.

use std::io::Read;

use curling_core::Board;

use crate::boards::{Boards, Extent, HEADER_HELP, Layout, TABLE_HELP};
use crate::entry::{Entry, Labels};
use crate::json::{self, Json};
use crate::problem::{Problem, Result};
use crate::signs::{split, trim_start};
use crate::table::{self, Table};
use crate::{input::Pace, plain, record::Record, titles};

const JOINED: &str = "a judge file cannot follow a pack or a table directly";
const JOINED_HELP: &str = "put a line `0 0` before the judge file, or give it as a file of its own";
const MAX_QUOTED_BYTES: usize = 512;

enum Format {
    Judge,
    /// Judge text under the `0 0` of this line, where people paste the expected output or their source code.
    Pasted(u64),
    Json(Json),
    Table(Table),
}

/// The entries of one file, or of several that have been joined.
pub struct BoardReader<R> {
    boards: Boards<R>,
    pace: Pace,
    format: Format,
    /// The line and the text of a title since the last entry, which may turn out to be a table's header.
    names: Option<(u64, Vec<u8>)>,
    /// If the latest entry from `next` is the first after a `0 0`, the line of that.
    pub joint: Option<u64>,
    /// If the latest entry from `next` is a record whose fields could be told apart, those fields.
    pub record: Option<Record>,
    has_text: bool,
    has_boards: bool,
    is_finished: bool,
}

impl<R: Read> Iterator for BoardReader<R> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        self.names = None;
        self.joint = None;
        self.record = None;
        while !self.is_finished {
            if let Format::Pasted(line) = self.format {
                self.joint = Some(line);
            }
            if let Some(entry) = self.step().unwrap_or_else(|problem| Some(Entry::Error(problem))) {
                self.has_boards = true;
                self.is_finished |= matches!(entry, Entry::Error(_));
                return Some(entry);
            }
        }
        None
    }
}

impl<R: Read> BoardReader<R> {
    /// Reads `source` as the entries are asked for.
    pub fn new(source: R, layout: Layout, pace: Pace) -> Self {
        Self {
            boards: Boards::new(source, layout),
            pace,
            format: Format::Judge,
            names: None,
            joint: None,
            record: None,
            has_text: false,
            has_boards: false,
            is_finished: false,
        }
    }

    /// The labels of every board in judge text. They start with the contest's limit, which a caller may take away.
    pub fn judge_labels(&mut self) -> &mut Labels {
        &mut self.boards.labels
    }

    /// The line that it has come to. After a board, that is the board's last.
    pub fn line(&self) -> u64 {
        self.boards.words.line
    }

    /// The short cut for bulk work: takes the next board of a judge file into `cells` if it is valid,
    /// plainly written and read already. Gives its line, width and height. Otherwise it takes nothing.
    #[inline]
    pub fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        if self.is_finished || !matches!(self.format, Format::Judge) {
            return None;
        }
        if self.pace == Pace::Ready {
            // A failure comes again when the text is read word by word, and is reported then.
            let _ = self.boards.words.peek(plain::MAX_LENGTH);
        }
        self.boards.next_plain(cells).inspect(|_| self.has_boards = true)
    }

    /// Reads a board or some text, and gives the entry that it makes, if any.
    fn step(&mut self) -> Result<Option<Entry>> {
        let mut cells = Vec::new();
        if let Some((line, width, height)) = self.next_plain(&mut cells) {
            let board = Board::new(width, height, cells).ok();
            return Ok(board.map(|board| Entry::Board(line, board, self.boards.labels)));
        }
        if self.boards.is_on_line_of_board() && self.boards.words.next_on_line()? {
            return self.board();
        }
        if !self.boards.words.skip_line_ends()? {
            return self.end();
        }
        let line = self.boards.words.peek_text()?;
        let text = trim_start(&line);
        if text.is_empty() || text.starts_with(b"\"") && split(text).next().is_none() {
            self.boards.words.skip(line.len());
            return Ok(None);
        }
        self.has_text = true;
        if self.change_format(&line)? {
            return Ok(None);
        }
        let words = &mut self.boards.words;
        let number = words.line;
        let (fields, help) = match &mut self.format {
            Format::Json(json) => (json.read(words, &line)?, json::HELP),
            Format::Table(table) => (table.read(words, &line)?, table.help.as_str()),
            Format::Judge | Format::Pasted(_) => return self.judge_text(text),
        };
        let text = &line[..line.len().min(MAX_QUOTED_BYTES)];
        let invalid = |cause: &str, help| Entry::Invalid(Problem::quoting(number, cause, text, help));
        Ok(fields.map(|fields| match fields.and_then(|record| self.record.insert(record).board()) {
            Ok((board, labels)) => Entry::Board(number, board, labels),
            Err(_) if titles::is_size(text) => invalid(JOINED, JOINED_HELP),
            Err(cause) => invalid(&cause, help),
        }))
    }

    /// Goes over to the format that `line` starts, if any. Says whether that has used the line up.
    fn change_format(&mut self, line: &[u8]) -> Result<bool> {
        let words = &mut self.boards.words;
        let text = trim_start(line);
        let indent = line.len() - text.len();
        let is_terminator = match self.format {
            Format::Judge | Format::Pasted(_) => titles::has_run_into_next_file(text),
            Format::Json(_) | Format::Table(_) => text.trim_ascii_end() == b"0 0",
        };
        match &self.format {
            _ if is_terminator => {
                words.skip(indent + b"0 0".len());
                self.end_file();
                return Ok(true);
            }
            Format::Json(_) if json::goes_on(text) || json::has_cells(text) => {}
            _ if json::opens_record(words, indent) || json::has_cells(text) => {
                self.format = Format::Json(Json::default())
            }
            Format::Table(table) if table.was_title(line) => self.format = Format::Judge,
            // A row's note, or a call in pasted source code, may list the same three names as a header.
            Format::Table(table) if table::has_number(line, table.delimiter) => {}
            Format::Pasted(_) if line.contains(&b'(') => {}
            _ if let Some(table) = Table::starting_with(words.line, line) => {
                self.format = Format::Table(table);
                self.has_boards = true;
                return words.skip_line().map(|()| true);
            }
            _ => {}
        }
        Ok(false)
    }

    /// Reads a line of judge text: the start of a board, a title that may end in a board, or a comment.
    fn judge_text(&mut self, text: &[u8]) -> Result<Option<Entry>> {
        let line = self.line();
        let is_pasted = matches!(self.format, Format::Pasted(_));
        if titles::starts_board(text, is_pasted) {
            self.refuse_row_without_header(text)?;
            self.boards.words.next_on_line()?;
            return self.board();
        }
        self.boards.words.skip_line()?;
        if titles::is_comment(text) {
            return Ok(None);
        }
        let follows_one_line_board = self.boards.previous.is_some_and(|last| last.line == last.last_line);
        let entry = titles::board(text, follows_one_line_board).map(|board| match board {
            Ok(board) => Entry::Board(line, board, self.boards.labels),
            Err(cause) => Entry::Invalid(Problem::quoting(line, &cause, text, HEADER_HELP)),
        });
        if entry.is_some() {
            self.refuse_row_without_header(text)?;
            self.format = Format::Judge;
            self.boards.previous = Some(Extent { line, last_line: line, ..Extent::default() });
        } else if !is_pasted || !text.contains(&b'(') {
            self.names = table::is_names(text).then(|| (line, text.to_vec())).or(self.names.take());
        }
        Ok(entry)
    }

    /// Taking a table's columns by their position could swap the width and the height.
    fn refuse_row_without_header(&mut self, row: &[u8]) -> Result<()> {
        let header = self.names.take().filter(|(_, names)| table::is_above_row(names, row));
        header.map_or(Ok(()), |(line, names)| Err(table::refusal(line, &names)))
    }

    /// Reads the board or the terminator that starts with the present word.
    fn board(&mut self) -> Result<Option<Entry>> {
        self.format = Format::Judge;
        let entry = self.boards.read()?;
        if entry.is_none() {
            self.end_file();
        }
        Ok(entry)
    }

    fn end_file(&mut self) {
        self.format = Format::Pasted(self.line());
        self.has_boards = true;
        self.boards.previous = None;
        self.is_finished = self.pace == Pace::Terminal;
    }

    fn end(&mut self) -> Result<Option<Entry>> {
        self.is_finished = true;
        if self.has_text && !self.has_boards {
            let help = format!("{HEADER_HELP}; a pack is JSON objects; {TABLE_HELP}");
            return Err(Problem::new(1, "this file holds text, but no board", &help));
        }
        let cause = "this `0 0` was read as the board's last row; if it ends the file, a row is missing";
        let help = "add the missing row, or another `0 0` to end the file";
        let last = self.boards.previous.filter(|last| last.ends_like_a_file);
        Ok(last.map(|last| Entry::Warning(Problem::quoting(last.last_line, cause, b"0 0", help))))
    }
}
