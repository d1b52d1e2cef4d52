//! The grammar of a board in a judge file.

use std::io::{self, Read};

use curling_core::{Board, Subject};

use crate::entry::{Entry, Labels};
use crate::problem::{Problem, Result};
use crate::signs::{is_cells, parse};
use crate::{plain, words::Words};

pub(crate) const HEADER_HELP: &str =
    "a board starts with `width height` on a line; start a title or comment with `#`";
pub(crate) const TABLE_HELP: &str = "a table with one board a row needs the header width,height,cells";
const MARKS_HELP: &str = "give this board exactly one 2 and one 3";

/// The help for a row of the wrong length. A caller that offers [`Layout::Free`] can add how to ask for that.
pub const ROW_HELP: &str = "mend the row or the header, and give each row one line of its own";

/// What line breaks mean inside a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A board stands on one line, or has a line for its header and then one for each row, or for all.
    Strict,
    /// Nothing, as for `scanf`.
    Free,
}

/// A board's size, and the lines of its header and of its last cell.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) line: u64,
    pub(crate) last_line: u64,
    /// Its last row is `0 0`.
    pub(crate) ends_like_a_file: bool,
}

/// Reads boards, and remembers enough of the last one to explain a fault in the next.
pub(crate) struct Boards<R> {
    pub(crate) words: Words<R>,
    layout: Layout,
    pub(crate) labels: Labels,
    pub(crate) previous: Option<Extent>,
}

impl<R: Read> Boards<R> {
    pub(crate) fn new(source: R, layout: Layout) -> Self {
        let labels = Labels { max_throws: Some(Subject::JudgeFile.limit(None)), throws: None };
        Self { words: Words::new(source), layout, labels, previous: None }
    }

    pub(crate) fn is_on_line_of_board(&self) -> bool {
        self.previous.is_some_and(|board| board.last_line == self.words.line)
    }

    #[inline]
    pub(crate) fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        let line = self.words.line + 1;
        let (width, height) = self.words.take_board(|text| plain::board(text, cells))?;
        let ends_like_a_file = width == 2 && cells.ends_with(b"00");
        self.previous = Some(Extent { width, height, line, last_line: self.words.line, ends_like_a_file });
        Some((line, width, height))
    }

    /// Reads the board that starts with the present word. It gives nothing for `0 0`.
    pub(crate) fn read(&mut self) -> Result<Option<Entry>> {
        let starts_line = !self.is_on_line_of_board();
        let header @ Extent { width, height, line, .. } = self.header()?;
        if width == 0 && height == 0 {
            if starts_line && self.layout == Layout::Strict && self.words.next_on_line()? {
                return Err(self.bad_header("this line does not start with a width and a height"));
            }
            return Ok(None);
        }
        Board::check_size(width, height).map_err(|error| self.bad_header(&error.to_string()))?;
        let cells = self.cells(header)?;
        let is_first_line = self.previous.is_none() && line == self.words.line;
        let ends_like_a_file = width == 2 && cells.ends_with(b"00") && self.words.line != line + 1;
        self.previous = Some(Extent { last_line: self.words.line, ends_like_a_file, ..header });
        let help = if is_first_line { &format!("{MARKS_HELP}; {TABLE_HELP}") } else { MARKS_HELP };
        Ok(Some(match Board::new(width, height, cells) {
            Ok(board) => Entry::Board(line, board, self.labels),
            Err(error) => Entry::Invalid(header.problem(&error.to_string(), help)),
        }))
    }

    fn header(&mut self) -> Result<Extent> {
        let line = self.words.line;
        let width = self.side("width")?;
        let may_be_cells = self.words.word.contains(&b'2') && self.words.word.contains(&b'3');
        if self.next_word()? {
            return Ok(Extent { width, height: self.side("height")?, line, ..Extent::default() });
        }
        let cause = "expected `width height`, but found one number";
        if self.previous.is_some() || may_be_cells {
            return Err(self.bad_header(cause));
        }
        let help = "if it counts the boards, delete it; a judge file ends with `0 0` instead";
        Err(self.words.problem(cause, help))
    }

    fn next_word(&mut self) -> io::Result<bool> {
        if self.layout == Layout::Free { self.words.next_anywhere() } else { self.words.next_on_line() }
    }

    fn side(&mut self, name: &str) -> Result<usize> {
        parse(&self.words.word).ok_or_else(|| {
            let word = self.words.shown_word();
            self.bad_header(&format!("the {name} must be a whole number from 1 to 64, not {word}"))
        })
    }

    fn follows_rows(&self) -> bool {
        self.layout == Layout::Strict && self.previous.is_some_and(|board| board.line < board.last_line)
    }

    fn bad_header(&mut self, cause: &str) -> Box<Problem> {
        let help = match self.previous {
            Some(Extent { line, height, .. }) if self.follows_rows() => {
                &format!("{HEADER_HELP}; if this is a row, the height {height} on line {line} is too small")
            }
            Some(_) => HEADER_HELP,
            None => &format!("{HEADER_HELP}; {TABLE_HELP}"),
        };
        self.words.problem(cause, help)
    }

    /// Reads the cells after a header.
    fn cells(&mut self, header: Extent) -> Result<Vec<u8>> {
        let Extent { width, height, .. } = header;
        let total = width * height;
        let mut cells = Vec::with_capacity(total);
        while cells.len() < total && self.next_word()? {
            // No board has one square, so `1 1 0 ...` below some rows is one more of them.
            if total == 1 && self.follows_rows() {
                return Err(self.bad_header("this line is neither a header nor a board"));
            }
            self.take_cells(&mut cells, header, false)?;
        }
        let read = cells.len();
        if read > 0 && read < total && self.layout == Layout::Strict {
            let cause = format!("a {width}x{height} board on one line needs {total} cells, but has {read}");
            return Err(self.bad_header(&cause));
        }
        while cells.len() < total {
            if !self.words.next_anywhere()? {
                let rows = cells.len() / width;
                let cause = format!("the file ends inside this board, after {rows} of its {height} rows");
                return Err(header.problem(&cause, "add the rest of the board, or mend its height"));
            }
            self.row(&mut cells, header)?;
        }
        Ok(cells)
    }

    /// Reads the line that starts with the present word. It holds one row, or all of them.
    fn row(&mut self, cells: &mut Vec<u8>, header: Extent) -> Result<()> {
        let Extent { width, height, line, .. } = header;
        let before = cells.len();
        let rows = before / width;
        let most = Board::MAX_SIDE.max(width * height);
        let first = self.words.word.len();
        self.take_cells(cells, header, true)?;
        while cells.len() - before <= most && self.words.next_on_line()? {
            if first > 1 && (first != width || self.words.word.len() != width) {
                let cause = format!("this row runs some of its {width} cells together");
                return Err(self.words.problem(&cause, "separate all the cells of a row, or none"));
            }
            self.take_cells(cells, header, false)?;
        }
        let found = cells.len() - before;
        let help = match found {
            _ if found == width || found == width * height && rows == 0 => return Ok(()),
            _ if found == height && rows == 0 => {
                &format!("the width comes first: write `{height} {width}` on line {line}")
            }
            2 if rows > 0 => &format!("if this line is no row, the board has {rows} of its {height} rows"),
            _ => ROW_HELP,
        };
        let count = if found > most { format!("over {most}") } else { found.to_string() };
        let cause = format!("the header on line {line} gives a width of {width}, but this row has {count}");
        Err(self.words.problem(&cause, help))
    }

    /// Adds the present word's cells. Digits run together only as whole rows: in `0 10 3`, the 10 is a slip. A word
    /// that `starts_row` may have any length, which is checked at the end of its line.
    fn take_cells(&mut self, cells: &mut Vec<u8>, header: Extent, starts_row: bool) -> Result<()> {
        let Extent { width, height, .. } = header;
        let word = &self.words.word;
        let end = cells.len() + word.len();
        let is_rows = cells.len().is_multiple_of(width) && end.is_multiple_of(width) && end <= width * height;
        if (word.len() == 1 || is_rows || starts_row) && is_cells(word) {
            cells.extend(word);
            return Ok(());
        }
        let help = match word[0] {
            b'#' | b'/' => "a comment may stand only between boards, on a line of its own",
            _ => "write 0 for ice, 1 for a block, 2 for the start and 3 for the goal",
        };
        Err(self.words.problem(&format!("{} is not a cell", self.words.shown_word()), help))
    }
}

impl Extent {
    fn problem(self, cause: &str, help: &str) -> Box<Problem> {
        Problem::quoting(self.line, cause, format!("{} {}", self.width, self.height).as_bytes(), help)
    }
}
