//! A board that exists is valid: it has a legal size, one start and one goal.

use std::{fmt, str::FromStr};

/// A place on a board, counted from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Square {
    /// The row, from the top.
    pub row: usize,
    /// The column, from the left.
    pub column: usize,
}

impl Square {
    /// The square as messages name it, counted from 1.
    pub fn place(self) -> String {
        format!("row {}, column {}", self.row + 1, self.column + 1)
    }
}

/// The direction of a throw. It displays as its letter in `URDL`, and parses from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Toward the first row.
    Up,
    /// Toward the last column.
    Right,
    /// Toward the last row.
    Down,
    /// Toward the first column.
    Left,
}

impl Direction {
    /// The four directions, clockwise from up.
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];

    /// Its letter in `URDL`.
    pub fn letter(self) -> char {
        b"URDL"[self as usize].into()
    }

    /// The direction with this letter, in upper or lower case.
    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|direction| direction.letter() == letter.to_ascii_uppercase())
    }

    pub(crate) const fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Write::write_char(f, self.letter())
    }
}

/// Text that is not one of the letters `URDL`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a throw is one of the letters U, R, D and L")]
#[non_exhaustive]
pub struct DirectionError;

impl FromStr for Direction {
    type Err = DirectionError;

    fn from_str(text: &str) -> Result<Self, DirectionError> {
        text.parse().ok().and_then(Self::from_letter).ok_or(DirectionError)
    }
}

/// Why some cells are not a board. Messages count rows and columns from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// A side is 0 or longer than [`Board::MAX_SIDE`].
    #[error("width and height must be 1 to {}, not {width}x{height}", Board::MAX_SIDE)]
    Size {
        /// The width given.
        width: usize,
        /// The height given.
        height: usize,
    },
    /// The cells do not fill the board exactly.
    #[error("the size calls for {expected} cells, but there are {found}")]
    CellCount {
        /// Width times height.
        expected: usize,
        /// The number of cells given.
        found: usize,
    },
    /// A cell is not one of the digits `0123`.
    #[error("{} holds {found:?}, but a cell is one of 0, 1, 2 and 3", .at.place())]
    Cell {
        /// Where the cell is.
        at: Square,
        /// What it holds.
        found: char,
    },
    /// No cell is a `2`.
    #[error("the board has no start (2)")]
    NoStart,
    /// No cell is a `3`.
    #[error("the board has no goal (3)")]
    NoGoal,
    /// A second cell is a `2`.
    #[error("the board has a second start (2) at {}", .0.place())]
    SecondStart(Square),
    /// A second cell is a `3`.
    #[error("the board has a second goal (3) at {}", .0.place())]
    SecondGoal(Square),
    /// A board's text does not start with two whole numbers.
    #[error("a board starts with its width and height")]
    Header,
}

/// A rectangle of ice and blocks, with one start and one goal.
///
/// It displays as it stands in a judge file: `width height`, then a line a row. It parses from
/// that too, with any white space or none between the cells.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Board {
    cells: Vec<u8>,
    width: u16,
    height: u16,
    /// These are a row and a column each.
    start: [u8; 2],
    goal: [u8; 2],
}

impl Board {
    /// The greatest width and height.
    pub const MAX_SIDE: usize = 64;

    /// Checks `cells`: row after row of ASCII digits, `0` for ice, `1` a block, `2` the start and `3` the goal.
    pub fn new(width: usize, height: usize, cells: impl Into<Vec<u8>>) -> Result<Self, BoardError> {
        let cells = cells.into();
        Self::check_size(width, height)?;
        let expected = width * height;
        if cells.len() != expected {
            // Any other mismatch is a character of several bytes, which is named below.
            let found = String::from_utf8_lossy(&cells).chars().count();
            if found != expected {
                return Err(BoardError::CellCount { expected, found });
            }
        }
        let (start, goal) = find_start_and_goal(&cells).ok_or_else(|| fault(&cells, width))?;
        let [start, goal] = [start, goal].map(|index| {
            let Square { row, column } = square_at(index, width);
            [row as u8, column as u8]
        });
        Ok(Self { cells, width: width as u16, height: height as u16, start, goal })
    }

    /// Checks a width and a height.
    pub fn check_size(width: usize, height: usize) -> Result<(), BoardError> {
        let sides = 1..=Self::MAX_SIDE;
        if sides.contains(&width) && sides.contains(&height) {
            Ok(())
        } else {
            Err(BoardError::Size { width, height })
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width.into()
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height.into()
    }

    /// The cells, as [`Board::new`] takes them.
    pub fn cells(&self) -> &[u8] {
        &self.cells
    }

    /// The cells, without a copy.
    pub fn into_cells(self) -> Vec<u8> {
        self.cells
    }

    /// Where the stone stands before the first throw.
    pub fn start(&self) -> Square {
        Square { row: self.start[0].into(), column: self.start[1].into() }
    }

    /// Where the stone must get to.
    pub fn goal(&self) -> Square {
        Square { row: self.goal[0].into(), column: self.goal[1].into() }
    }

    /// Whether a block stands on `square` before the first throw.
    pub fn has_block(&self, square: Square) -> bool {
        square.row < self.height() && square.column < self.width() && self.cells[self.index(square)] == b'1'
    }

    /// Every square, row after row.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        (0..self.height()).flat_map(|row| (0..self.width()).map(move |column| Square { row, column }))
    }

    /// Where a square of this board is among the cells.
    pub(crate) fn index(&self, square: Square) -> usize {
        square.row * self.width() + square.column
    }

    /// The square next to `square`, unless that is off the board.
    #[inline]
    pub fn neighbour(&self, square: Square, direction: Direction) -> Option<Square> {
        let Square { mut row, mut column } = square;
        match direction {
            Direction::Up => row = row.checked_sub(1)?,
            Direction::Right => column += 1,
            Direction::Down => row += 1,
            Direction::Left => column = column.checked_sub(1)?,
        }
        (row < self.height() && column < self.width()).then_some(Square { row, column })
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = String::with_capacity(2 * self.cells.len());
        for row in self.cells.chunks(self.width()) {
            rows.extend(row.iter().flat_map(|&cell| [char::from(cell), ' ']));
            rows.pop();
            rows.push('\n');
        }
        write!(f, "{} {}\n{rows}", self.width, self.height)
    }
}

impl FromStr for Board {
    type Err = BoardError;

    fn from_str(text: &str) -> Result<Self, BoardError> {
        let mut words = text.split_whitespace();
        let mut side = || words.next().and_then(|word| word.parse().ok()).ok_or(BoardError::Header);
        Self::new(side()?, side()?, words.collect::<String>())
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board({}x{}, {})", self.width, self.height, self.cells.escape_ascii())
    }
}

fn square_at(index: usize, width: usize) -> Square {
    Square { row: index / width, column: index % width }
}

/// The indices of the start and the goal, if the cells are valid. It looks at eight cells in each
/// step, and closer only at the two stretches that hold a `2` or a `3`.
#[inline]
fn find_start_and_goal(cells: &[u8]) -> Option<(usize, usize)> {
    const STRETCH: usize = 32;
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let mut padded = [b'0'; STRETCH];
    let cells = if cells.len() < STRETCH {
        padded[..cells.len()].copy_from_slice(cells);
        &padded
    } else {
        cells
    };
    let (mut all_bits, mut marks, mut found) = (0, 0, [None; 2]);
    for stretch in 0..cells.len().div_ceil(STRETCH) {
        // The last stretch overlaps the one before it.
        let first = (STRETCH * stretch).min(cells.len() - STRETCH);
        let (eights, _) = cells[first..first + STRETCH].as_chunks();
        let digits: [u64; 4] =
            std::array::from_fn(|eight| u64::from_le_bytes(eights[eight]) ^ (EACH_BYTE * 0x30));
        let bits = digits[0] | digits[1] | digits[2] | digits[3];
        all_bits |= bits;
        if bits & (EACH_BYTE * 2) != 0 {
            // The multiplication moves one bit of each byte into the top byte.
            let gather =
                |digits: u64| ((digits >> 1 & EACH_BYTE).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            let mut marked = u32::from_le_bytes(digits.map(gather)) >> (STRETCH * stretch - first);
            while marked != 0 {
                let index = STRETCH * stretch + marked.trailing_zeros() as usize;
                found[usize::from(cells[index] & 1)] = Some(index);
                (marks, marked) = (marks + 1, marked & (marked - 1));
            }
        }
    }
    found[0].zip(found[1]).filter(|_| marks == 2 && all_bits & !(EACH_BYTE * 3) == 0)
}

/// The first fault of cells that are not valid.
#[cold]
fn fault(cells: &[u8], width: usize) -> BoardError {
    let (mut has_start, mut has_goal) = (false, false);
    for (index, cell) in String::from_utf8_lossy(cells).chars().enumerate() {
        let at = square_at(index, width);
        match cell {
            '0' | '1' => {}
            '2' if has_start => return BoardError::SecondStart(at),
            '3' if has_goal => return BoardError::SecondGoal(at),
            '2' => has_start = true,
            '3' => has_goal = true,
            found => return BoardError::Cell { at, found },
        }
    }
    if has_start { BoardError::NoGoal } else { BoardError::NoStart }
}
