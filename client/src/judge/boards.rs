//! The grammar of a judge file.

use std::io::Read;

use curling_core::{Board, ThrowLimit};

use super::{pack, plain, problem::Problem, words::Words};

type Result<T> = std::result::Result<T, Box<Problem>>;

const HEADER_HELP: &str = "a board starts with `width height` on a line; start a title or comment with `#`";
const TABLE_HELP: &str =
    "in a table with one board a row, the first two columns must be the width and the height";
const MARKS_HELP: &str = "give this board exactly one 2 and one 3";
const CELL_HELP: &str = "write 0 for ice, 1 for a block, 2 for the start and 3 for the goal";

/// What line breaks mean inside a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A board stands on one line, or has a line for its header and then one for each row, or for all.
    Strict,
    /// Nothing, as for `scanf`.
    Free,
}

/// The next thing in a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// A board, and the line of its header.
    Board(u64, Board),
    /// A line of a pack, its level, and the throws that it says the level takes.
    Level(u64, Board, ThrowLimit),
    /// A board that reads, but lacks exactly one start and one goal, or a pack's line that is no level.
    Invalid(Box<Problem>),
    /// A line, and something odd about it that loses no answer.
    Warning(u64, &'static str),
    /// Text that cannot be read. It is the last entry.
    Error(Box<Problem>),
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
struct Header {
    line: u64,
    width: usize,
    height: usize,
}

/// The entries of one file.
pub struct BoardReader<R> {
    words: Words<R>,
    layout: Layout,
    may_wait: bool,
    previous: Option<(Header, Shape)>,
    /// The line of the previous board's last row, if that was `0 0`.
    row_like_the_end: Option<u64>,
    saw_text: bool,
    saw_level: bool,
    /// A valid board has been read, so the file does give its sizes.
    saw_board: bool,
    finished: bool,
}

impl<R: Read> Iterator for BoardReader<R> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        if self.finished {
            return None;
        }
        let entry = self.entry().unwrap_or_else(|problem| Some(Entry::Error(problem)));
        self.saw_board |= matches!(entry, Some(Entry::Board(..)));
        self.finished = !matches!(entry, Some(Entry::Board(..) | Entry::Level(..) | Entry::Invalid(_)));
        entry
    }
}

impl<R: Read> BoardReader<R> {
    /// Nothing is read after `0 0` if reading `may_wait`, as for a pipe or a terminal.
    pub fn new(source: R, layout: Layout, may_wait: bool) -> Self {
        let words = Words::new(source);
        Self {
            words,
            layout,
            may_wait,
            previous: None,
            row_like_the_end: None,
            saw_text: false,
            saw_level: false,
            saw_board: false,
            finished: false,
        }
    }

    /// The short cut for bulk work: takes the next board into `cells` if it is valid, plainly written
    /// and read already. Gives its line, width and height. Otherwise it takes nothing.
    #[inline]
    pub fn next_plain(&mut self, cells: &mut Vec<u8>) -> Option<(u64, usize, usize)> {
        let line = (!self.finished).then_some(self.words.line() + 1)?;
        if !self.may_wait {
            // A failure comes again when the board is read word by word, and is reported then.
            self.words.read_ahead(plain::MAX_LENGTH).ok()?;
        }
        let board = |text: &[u8]| plain::board(text, cells).map(|(size, length)| (size, 1 + size.1, length));
        let (width, height) = self.words.take_lines(board)?;
        self.remember(Header { line, width, height }, Shape::Rows, cells);
        self.saw_board = true;
        Some((line, width, height))
    }

    #[inline]
    fn remember(&mut self, header: Header, shape: Shape, cells: &[u8]) {
        self.previous = Some((header, if self.layout == Layout::Free { Shape::Free } else { shape }));
        let is_like_the_end = header.width == 2 && shape != Shape::Joined && cells.ends_with(b"00");
        self.row_like_the_end = is_like_the_end.then_some(self.words.line());
    }

    fn entry(&mut self) -> Result<Option<Entry>> {
        let last_line = self.previous.map(|_| self.words.line());
        let starts_line = loop {
            if !self.words.next_anywhere()? {
                return self.end_without_terminator();
            }
            let starts_line = last_line != Some(self.words.line());
            if self.words.word_starts_with_number() || !starts_line {
                break starts_line;
            }
            self.saw_text = true;
            // Among the boards of a judge file, such a line is a comment like any other.
            if self.previous.is_none() && self.words.word().starts_with(b"{") {
                let text = self.words.take_line(pack::MAX_LINE_BYTES)?;
                self.saw_level |= text.contains("\"cells\"");
                if self.saw_level {
                    return Ok(Some(pack::entry(self.words.line(), &text)));
                }
            }
            self.words.take_line(0)?;
        };
        let header = self.header()?;
        if (header.width, header.height) == (0, 0) {
            return self.terminator(starts_line);
        }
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
        self.board(header).map(Some)
    }

    fn board(&mut self, header: Header) -> Result<Entry> {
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
        Ok(match Board::new(header.width, header.height, cells) {
            Ok(board) => Entry::Board(header.line, board),
            Err(error) => Entry::Invalid(Box::new(Problem {
                line: Some(header.line),
                cause: error.to_string(),
                quote: Some(format!("{} {}", header.width, header.height)),
                help: Some(match shape == Shape::OneLine && !self.saw_board {
                    true => format!("{MARKS_HELP}; {TABLE_HELP}"),
                    false => MARKS_HELP.to_owned(),
                }),
            })),
        })
    }

    fn header(&mut self) -> Result<Header> {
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
                    _ => "mend the row or the header; if rows are wrapped or joined, use --free-layout"
                        .to_owned(),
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

    fn terminator(&mut self, starts_line: bool) -> Result<Option<Entry>> {
        if starts_line && self.layout == Layout::Strict && self.words.next_on_line()? {
            let cause = match self.saw_board {
                true => "`0 0` ends a file only alone on its line",
                false => "this line does not start with a width and a height",
            };
            return Err(self.bad_header(cause.to_owned()));
        }
        if self.may_wait {
            self.words.stop_reading();
        }
        let line = self.words.line();
        let has_more = self.words.next_anywhere()?;
        Ok(has_more
            .then_some(Entry::Warning(line, "`0 0` ends the file here; the text after it is not solved")))
    }

    fn end_without_terminator(&self) -> Result<Option<Entry>> {
        if self.saw_text && !self.saw_level && self.previous.is_none() {
            let cause = "this file holds text, but no board".to_owned();
            let help = Some(format!("{HEADER_HELP}; a pack has one JSON object a line, and no array"));
            return Err(Box::new(Problem { line: Some(1), cause, quote: None, help }));
        }
        let warning = "this `0 0` was read as the board's last row; if it ends the file, a row is missing";
        Ok(self.row_like_the_end.map(|line| Entry::Warning(line, warning)))
    }
}

fn cut_off(header: Header, got: String) -> Box<Problem> {
    Box::new(Problem {
        line: Some(header.line),
        cause: format!("the file ends inside this board, after {got}"),
        quote: Some(format!("{} {}", header.width, header.height)),
        help: Some("add the rest of the board, or mend its height".to_owned()),
    })
}
