//! The grammar of a board in a judge file.

use std::io::Read;

use curling_core::Board;

use crate::problem::{Problem, Result};
use crate::{
    entry::{Entry, Form},
    plain,
    words::Words,
};

pub(crate) const HEADER_HELP: &str =
    "a board starts with `width height` on a line; start a title or comment with `#`";
const TABLE_HELP: &str = "a table with one board a row needs a header that names width, height and cells";
const MARKS_HELP: &str = "give this board exactly one 2 and one 3";
const CELL_HELP: &str = "write 0 for ice, 1 for a block, 2 for the start and 3 for the goal";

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

/// How a board was written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Rows,
    /// A line for the header, and one for all the cells.
    Joined,
    OneLine,
    Free,
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    line: u64,
    width: usize,
    height: usize,
}

impl Header {
    pub(crate) fn is_terminator(self) -> bool {
        self.width == 0 && self.height == 0
    }

    fn problem(self, cause: String, help: impl Into<String>) -> Box<Problem> {
        Problem::quoting(self.line, cause, format!("{} {}", self.width, self.height).as_bytes(), help)
    }
}

/// Reads boards, and remembers enough of the last one to explain a fault in the next.
pub(crate) struct Boards<R> {
    pub(crate) words: Words<R>,
    layout: Layout,
    previous: Option<(Header, Shape)>,
    /// The line on which the previous board ended.
    last_line: u64,
    /// The same, if its last row was `0 0`.
    pub(crate) row_like_the_end: Option<u64>,
    /// A valid board has been read, so the file does give its sizes.
    saw_board: bool,
}

impl<R: Read> Boards<R> {
    pub(crate) fn new(source: R, layout: Layout) -> Self {
        let words = Words::new(source);
        Self { words, layout, previous: None, last_line: 0, row_like_the_end: None, saw_board: false }
    }

    pub(crate) fn is_on_line_of_board(&self) -> bool {
        self.last_line == self.words.line()
    }

    /// Forgets the last board, at the end of one of several joined files.
    pub(crate) fn start_file(&mut self) {
        self.previous = None;
        self.last_line = 0;
        self.row_like_the_end = None;
    }

    /// Notes that a board was read from behind a label.
    pub(crate) fn note_one_line_board(&mut self) {
        let header = Header { line: self.words.line(), width: 0, height: 0 };
        self.remember(header, Shape::OneLine, &[]);
    }

    pub(crate) fn follows_one_line_board(&self) -> bool {
        matches!(self.previous, Some((_, Shape::OneLine)))
    }

    #[inline]
    pub(crate) fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        let line = self.words.line() + 1;
        let board = |text: &[u8]| plain::board(text, cells).map(|(size, length)| (size, 1 + size.1, length));
        let (width, height) = self.words.take_lines(board)?;
        self.remember(Header { line, width, height }, Shape::Rows, cells);
        self.saw_board = true;
        Some((line, width, height))
    }

    #[inline]
    fn remember(&mut self, header: Header, shape: Shape, cells: &[u8]) {
        self.previous = Some((header, if self.layout == Layout::Free { Shape::Free } else { shape }));
        self.last_line = self.words.line();
        let is_like_the_end = header.width == 2 && shape != Shape::Joined && cells.ends_with(b"00");
        self.row_like_the_end = is_like_the_end.then_some(self.last_line);
    }

    /// Reads the cells after a header.
    pub(crate) fn board(&mut self, header: Header) -> Result<Entry> {
        let sides = 1..=Board::MAX_SIDE;
        if !sides.contains(&header.width) || !sides.contains(&header.height) {
            let cause = format!(
                "width and height must be 1 to {}, not {}x{}",
                Board::MAX_SIDE,
                header.width,
                header.height
            );
            return Err(self.bad_header(cause));
        }
        let (cells, shape) = match self.layout {
            Layout::Free => (self.run_of_cells(header, Shape::Free)?, Shape::Free),
            Layout::Strict if !self.words.next_on_line()? => self.rows(header)?,
            // No board has one square, so `1 1 0 ...` below some rows is one more of them.
            Layout::Strict if header.width * header.height == 1 && self.follows_rows() => {
                return Err(self.bad_header("this line is neither a header nor a board".to_owned()));
            }
            Layout::Strict => (self.run_of_cells(header, Shape::OneLine)?, Shape::OneLine),
        };
        self.remember(header, shape, &cells);
        let board = Board::new(header.width, header.height, cells);
        self.saw_board |= board.is_ok();
        Ok(match board {
            Ok(board) => Entry::Board(header.line, board, Form::Judge),
            Err(error) if shape == Shape::OneLine && !self.saw_board => {
                Entry::Invalid(header.problem(error.to_string(), format!("{MARKS_HELP}; {TABLE_HELP}")))
            }
            Err(error) => Entry::Invalid(header.problem(error.to_string(), MARKS_HELP)),
        })
    }

    /// Reads the header that starts with the present word.
    pub(crate) fn header(&mut self) -> Result<Header> {
        let line = self.words.line();
        let width = self.side("width")?;
        let word = self.words.word();
        let may_be_cells =
            word.contains(&b'2') && word.contains(&b'3') && word.iter().all(|&digit| digit <= b'3');
        let has_height = match self.layout {
            Layout::Strict => self.words.next_on_line()?,
            Layout::Free => self.words.next_anywhere()?,
        };
        if has_height {
            return Ok(Header { line, width, height: self.side("height")? });
        }
        let cause = "expected `width height`, but found one number".to_owned();
        Err(match self.previous {
            None if !may_be_cells => self
                .words
                .problem(cause, "if it counts the boards, delete it; a judge file ends with `0 0` instead"),
            _ => self.bad_header(cause),
        })
    }

    fn side(&mut self, name: &str) -> Result<usize> {
        self.words.word_as().ok_or_else(|| {
            let word = self.words.shown_word();
            self.bad_header(format!(
                "the {name} must be a whole number from 1 to {}, not {word}",
                Board::MAX_SIDE
            ))
        })
    }

    fn follows_rows(&self) -> bool {
        matches!(self.previous, Some((_, Shape::Rows | Shape::Joined)))
    }

    fn bad_header(&mut self, cause: String) -> Box<Problem> {
        let help = match self.previous {
            Some((Header { line, height, .. }, Shape::Rows)) => {
                format!("{HEADER_HELP}; if this is a row, the height of {height} on line {line} is too small")
            }
            _ if !self.saw_board => format!("{HEADER_HELP}; {TABLE_HELP}"),
            _ => HEADER_HELP.to_owned(),
        };
        self.words.problem(cause, help)
    }

    fn rows(&mut self, header: Header) -> Result<(Vec<u8>, Shape)> {
        let Header { width, height, line } = header;
        let mut cells = Vec::with_capacity(width * height);
        let rows =
            |text: &[u8]| plain::rows(text, width, height, &mut cells).map(|length| ((), height, length));
        if self.words.take_lines(rows).is_some() {
            return Ok((cells, Shape::Rows));
        }
        cells.clear();
        for row in 0..height {
            if !self.words.next_anywhere()? {
                return Err(cut_off(header, format!("{row} of its {height} rows")));
            }
            let most = Board::MAX_SIDE.max(if row == 0 { width * height } else { 0 });
            let found = self.row(width, most, &mut cells)?;
            if found != width {
                if row == 0 && found == width * height {
                    return Ok((cells, Shape::Joined));
                }
                let count = if found > most { format!("over {most}") } else { found.to_string() };
                let cause =
                    format!("the header on line {line} gives a width of {width}, but this row has {count}");
                let help = match found {
                    _ if row == 0 && found == height => {
                        format!("the width comes first: write `{height} {width}` on line {line}")
                    }
                    2 if row > 0 => {
                        format!("if this line is not a row, the board has only {row} of its {height} rows")
                    }
                    _ => ROW_HELP.to_owned(),
                };
                return Err(self.words.problem(cause, help));
            }
        }
        Ok((cells, Shape::Rows))
    }

    /// Reads the line that starts with the present word, and gives its number of cells. It stops
    /// once that is over `most`.
    fn row(&mut self, width: usize, most: usize, cells: &mut Vec<u8>) -> Result<usize> {
        let first = self.words.word().len();
        let mut found = 0;
        loop {
            // Digits run together only as a whole row: in `0 10 3`, the 10 is a slip.
            let is_next_row = first == width && self.words.word().len() == width;
            if found > 0 && first > 1 && !is_next_row {
                let cause = format!("this row runs some of its {width} cells together");
                return Err(self.words.problem(cause, "separate all the cells of a row, or none"));
            }
            found += self.take_cells(cells, |length| length == 1 || found == 0 || is_next_row)?;
            if found > most || !self.words.next_on_line()? {
                return Ok(found);
            }
        }
    }

    /// Reads cells that do not stand a row a line. On one line, the first has been found already.
    fn run_of_cells(&mut self, header: Header, shape: Shape) -> Result<Vec<u8>> {
        let width = header.width;
        let total = header.width * header.height;
        let mut cells = Vec::with_capacity(total);
        while cells.len() < total {
            let read = cells.len();
            if shape == Shape::Free && !self.words.next_anywhere()? {
                return Err(cut_off(header, format!("{read} of its {total} cells")));
            }
            if shape == Shape::OneLine && read > 0 && !self.words.next_on_line()? {
                let cause = format!(
                    "a {width}x{} board on one line needs {total} cells, but has {read}",
                    header.height
                );
                return Err(self.bad_header(cause));
            }
            let whole_rows = |length: usize| {
                read.is_multiple_of(width) && length.is_multiple_of(width) && read + length <= total
            };
            self.take_cells(&mut cells, |length| length == 1 || whole_rows(length))?;
        }
        Ok(cells)
    }

    /// Adds the present word's cells, if there `may_be` that many at once.
    fn take_cells(&mut self, cells: &mut Vec<u8>, may_be: impl Fn(usize) -> bool) -> Result<usize> {
        let word = self.words.word();
        if may_be(word.len()) && word.iter().all(|byte| matches!(byte, b'0'..=b'3')) {
            cells.extend(word);
            return Ok(word.len());
        }
        let help = match word[0] {
            b'#' | b'/' => "a comment may stand only between boards, on a line of its own",
            _ => CELL_HELP,
        };
        Err(self.words.problem(format!("{} is not a cell", self.words.shown_word()), help))
    }

    pub(crate) fn check_terminator(&mut self, starts_line: bool) -> Result<()> {
        if starts_line && self.layout == Layout::Strict && self.words.next_on_line()? {
            let cause = match self.saw_board {
                true => "`0 0` ends a file only alone on its line",
                false => "this line does not start with a width and a height",
            };
            return Err(self.bad_header(cause.to_owned()));
        }
        Ok(())
    }
}

fn cut_off(header: Header, got: String) -> Box<Problem> {
    let cause = format!("the file ends inside this board, after {got}");
    header.problem(cause, "add the rest of the board, or mend its height")
}
