//! What becomes of each line of a file.
//!
//! Any line may start any kind of entry, so files can be joined. Only where a line is ambiguous does the entry
//! before it decide: a lone number is a damaged header after a board, a damaged level after a level, and an expected
//! answer after `0 0`.

use std::io::Read;

use crate::boards::{Boards, HEADER_HELP, Layout};
use crate::entry::{Entry, Form};
use crate::problem::{Problem, Result};
use crate::signs::{split, trim_start};
use crate::{input::Pace, json, plain, table::Table, titles};

/// What was read last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    /// A judge file's board, or nothing yet.
    Board,
    /// `0 0`, on this line.
    Terminator(u64),
    Json,
    /// The start of a damaged record in JSON, with this many braces still open. Its other lines are no entries.
    OpenJson(usize),
    /// A table's header or row.
    Row,
}

/// The entries of one file, or of several that have been joined.
pub struct BoardReader<R> {
    boards: Boards<R>,
    pace: Pace,
    previous: Previous,
    /// The latest table, until a `0 0`.
    table: Option<Table>,
    /// A `[` has opened an array of levels. Its commas are separators like any others.
    is_in_array: bool,
    /// The line of a `0 0` that stands between the last two entries.
    joint: Option<u64>,
    has_text: bool,
    has_boards: bool,
    is_finished: bool,
}

impl<R: Read> Iterator for BoardReader<R> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        self.joint = None;
        while !self.is_finished {
            if let Previous::Terminator(line) = self.previous {
                self.joint = Some(line);
            }
            match self.step() {
                Ok(None) => {}
                Ok(entry) => return entry,
                Err(problem) => {
                    self.is_finished = true;
                    return Some(Entry::Error(problem));
                }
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
            previous: Previous::Board,
            table: None,
            is_in_array: false,
            joint: None,
            has_text: false,
            has_boards: false,
            is_finished: false,
        }
    }

    /// The line that it has come to. After a board, that is the board's last.
    pub fn line(&self) -> u64 {
        self.boards.words.line()
    }

    /// If the latest entry from `next` is the first after a `0 0`, the line of that.
    pub fn joint(&self) -> Option<u64> {
        self.joint
    }

    /// The short cut for bulk work: takes the next board of a judge file into `cells` if it is valid,
    /// plainly written and read already. Gives its line, width and height. Otherwise it takes nothing.
    #[inline]
    pub fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        if self.is_finished || !self.has_boards || self.previous != Previous::Board || self.table.is_some() {
            return None;
        }
        if self.pace == Pace::Ready {
            // A failure comes again when the text is read word by word, and is reported then.
            let _ = self.boards.words.read_ahead(plain::MAX_LENGTH);
        }
        self.boards.next_plain(cells)
    }

    /// Reads a board or some text, and gives the entry that it makes, if any.
    fn step(&mut self) -> Result<Option<Entry>> {
        let expects_board = self.previous == Previous::Board;
        if expects_board && self.boards.is_on_line_of_board() && self.boards.words.next_on_line()? {
            return self.board(false);
        }
        let words = &mut self.boards.words;
        if !words.skip_line_ends()? {
            return self.end();
        }
        // A board that is typed must be answered before its line ends, so its line is not looked at first.
        if expects_board && self.table.is_none() && words.starts_with_two_numbers()? {
            words.next_on_line()?;
            return self.board(true);
        }
        let line = words.peek_text()?;
        if split(&line).next().is_none() {
            words.skip(line.len());
            return Ok(None);
        }
        self.has_text = true;
        self.text(&line)
    }

    /// Reads what `line` starts with, trying the kinds of entry from the most distinct to the least.
    fn text(&mut self, line: &[u8]) -> Result<Option<Entry>> {
        let text = trim_start(line);
        let indent = line.len() - text.len();
        let is_pasted = matches!(self.previous, Previous::Terminator(_));
        let words = &mut self.boards.words;
        let number = words.line();
        if json::opens_array(text) || self.is_in_array && text.starts_with(b"]") {
            self.is_in_array = text.starts_with(b"[");
            words.skip(indent + 1);
            return Ok(None);
        }
        if ends_without_newline(text) {
            words.skip(indent + b"0 0".len());
            return self.terminator();
        }
        if text.starts_with(b"{") {
            words.skip(indent);
            return self.json(text);
        }
        // A call in pasted source code may list the same three names as a header.
        if let Some(table) =
            Table::starting_with(number, line).filter(|_| !(is_pasted && line.contains(&b'(')))
        {
            self.table = Some(table);
            self.previous = Previous::Row;
            self.has_boards = true;
            return self.pass_over_line();
        }
        let is_comment = titles::is_comment(text);
        let is_surely_board = titles::is_surely_of_a_board(text);
        if self.is_row(line, is_comment, is_surely_board) {
            return self.row(line);
        }
        if is_comment {
            return self.pass_over_line();
        }
        if self.is_json(text) {
            self.boards.words.skip(indent);
            return self.json(text);
        }
        let is_header = self.previous == Previous::Board && titles::starts_like_a_header(text);
        if is_header || is_surely_board || titles::has_foreign_spaces(text) {
            self.boards.words.next_on_line()?;
            return self.board(true);
        }
        self.title(text)
    }

    /// Reads the board or the terminator that starts with the present word.
    fn board(&mut self, starts_line: bool) -> Result<Option<Entry>> {
        let header = self.boards.header()?;
        if header.is_terminator() {
            self.boards.check_terminator(starts_line)?;
            return self.terminator();
        }
        self.previous = Previous::Board;
        self.has_boards = true;
        self.boards.board(header).map(Some)
    }

    fn terminator(&mut self) -> Result<Option<Entry>> {
        self.previous = Previous::Terminator(self.line());
        self.table = None;
        self.has_boards = true;
        self.boards.start_file();
        self.is_finished = self.pace == Pace::Terminal;
        Ok(None)
    }

    /// Whether `text` is meant as a record in JSON, or is a part of one.
    fn is_json(&self, text: &[u8]) -> bool {
        json::has_key_of_record(text)
            || match self.previous {
                Previous::Terminator(_) => false,
                Previous::Board | Previous::Row => json::opens_object(text) || text.trim_ascii() == b"null",
                Previous::Json => text.starts_with(b"{") || json::has_key(text) || json::is_value(text),
                Previous::OpenJson(_) => {
                    text.iter().any(|byte| b"{}\"".contains(byte)) || json::is_value(text)
                }
            }
    }

    fn json(&mut self, line: &[u8]) -> Result<Option<Entry>> {
        let whole = json::is_unfinished(line).then(|| self.boards.words.peek_json()).flatten();
        let text = whole.as_deref().unwrap_or(line);
        if !self.is_json(text) {
            return self.title(line);
        }
        let words = &mut self.boards.words;
        let (entry, length) = json::entry(words.line(), words.column(), text);
        let count = |brace| memchr::memchr_iter(brace, &text[..length.unwrap_or(text.len())]).count();
        let (entry, open_braces) = match self.previous {
            Previous::OpenJson(open) if !text.starts_with(b"{") => (None, open + count(b'{')),
            // Only a damaged record can be left open, and it may have lost its first brace.
            _ if length.is_none() => (Some(entry), count(b'{').max(1)),
            _ => (Some(entry), 0),
        };
        self.previous = match open_braces.saturating_sub(count(b'}')) {
            0 => Previous::Json,
            open => Previous::OpenJson(open),
        };
        self.has_boards = true;
        match length {
            Some(length) => words.skip(length),
            None => words.skip_line()?,
        }
        Ok(entry)
    }

    /// Every line below a header is a row, unless it lacks a row's columns and is plainly something else.
    fn is_row(&self, line: &[u8], is_comment: bool, is_surely_board: bool) -> bool {
        let is_judge_line = || is_surely_board && line.contains(&b' ');
        self.table.as_ref().is_some_and(|table| match table.has_columns(line) {
            true if matches!(self.previous, Previous::OpenJson(_)) => !json::has_key(line),
            true => !(is_comment && line.starts_with(b"# ")),
            false => self.previous == Previous::Row && !is_comment && !is_judge_line(),
        })
    }

    fn row(&mut self, line: &[u8]) -> Result<Option<Entry>> {
        let Some(table) = &mut self.table else { return Ok(None) };
        let words = &mut self.boards.words;
        let number = words.line();
        let (mut entry, is_whole) = table.row(number, line);
        // A quoted field may hold line breaks. But a stray quote must not swallow the rows below it.
        if !is_whole
            && let Some(lines) = words.peek_quoted_lines()?
            && let (longer, true) = table.row(number, &lines)
        {
            entry = longer;
            words.skip(lines.len());
        }
        self.previous = Previous::Row;
        words.skip_line()?;
        Ok(Some(entry))
    }

    /// Passes over a title, unless a board stands behind it.
    fn title(&mut self, text: &[u8]) -> Result<Option<Entry>> {
        let line = self.line();
        let invalid = |cause: String| Entry::Invalid(Problem::quoting(line, cause, text, HEADER_HELP));
        let entry = match titles::labelled_board(text) {
            Some(Ok(board)) => Entry::Board(line, board, Form::Judge),
            Some(Err(error)) => invalid(error.to_string()),
            None if titles::ends_in_cells(text, self.boards.follows_one_line_board()) => {
                invalid("this line ends like a board, but has no size that fits its cells".to_owned())
            }
            None => return self.pass_over_line(),
        };
        self.previous = Previous::Board;
        self.has_boards = true;
        self.pass_over_line()?;
        self.boards.note_one_line_board();
        Ok(Some(entry))
    }

    fn pass_over_line(&mut self) -> Result<Option<Entry>> {
        self.boards.words.skip_line().map(|()| None)
    }

    fn end(&mut self) -> Result<Option<Entry>> {
        self.is_finished = true;
        if self.has_text && !self.has_boards {
            let cause = "this file holds text, but no board".to_owned();
            let help = Some(format!(
                "{HEADER_HELP}; a pack is JSON objects; a table's header names width, height and cells"
            ));
            return Err(Box::new(Problem { line: Some(1), cause, quote: None, help }));
        }
        let cause = "this `0 0` was read as the board's last row; if it ends the file, a row is missing";
        let help = "add the missing row, or another `0 0` to end the file";
        Ok(self
            .boards
            .row_like_the_end
            .map(|line| Entry::Warning(Problem::quoting(line, cause, b"0 0", help))))
    }
}

/// Whether a file's last line, `0 0`, has run into the first line of the next file.
fn ends_without_newline(text: &[u8]) -> bool {
    text.strip_prefix(b"0 0").is_some_and(|rest| {
        rest.starts_with("\u{feff}".as_bytes())
            || trim_start(rest).len() == rest.len() && !rest.starts_with(b".")
    })
}
