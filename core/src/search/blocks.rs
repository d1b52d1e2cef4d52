//! The blocks that stand now, as one word for each row and each column.

use crate::{Board, Direction, Square};

pub(super) struct Blocks {
    rows: [u64; Board::MAX_SIDE],
    columns: [u64; Board::MAX_SIDE],
}

impl Blocks {
    #[inline(always)]
    pub(super) fn new(board: &Board) -> Self {
        let (width, cells) = (board.width(), board.cells().as_bytes());
        let mut blocks = Self { rows: [0; _], columns: [0; _] };
        // Eight rows by eight columns at a time. The low bit of a digit marks a block or the goal.
        for top in (0..board.height()).step_by(8) {
            for left in (0..width).step_by(8) {
                let on_board = LOW_BITS >> (8 * (left + 8).saturating_sub(width));
                let mut byte_per_column = 0;
                for row in top..board.height().min(top + 8) {
                    let marks = eight_cells(cells, row * width + left) & on_board;
                    blocks.rows[row % 64] |= (marks.wrapping_mul(GATHER) >> 56) << left;
                    byte_per_column |= marks << (row - top);
                }
                for (column, byte) in
                    blocks.columns[left..left + 8].iter_mut().zip(byte_per_column.to_le_bytes())
                {
                    *column |= u64::from(byte) << top;
                }
            }
        }
        blocks.toggle(board.goal());
        blocks
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> u64 {
        self.rows[row]
    }

    /// Breaks a block, or puts it back.
    #[inline(always)]
    pub(super) fn toggle(&mut self, Square { row, column }: Square) {
        self.rows[row % 64] ^= 1 << column;
        self.columns[column % 64] ^= 1 << row;
    }

    /// Where a throw stops and the block that it hits, unless it is blocked or meets no block.
    #[inline(always)]
    pub(super) fn throw(&self, from: Square, direction: Direction) -> Option<(Square, Square)> {
        let gap = self.gap(from, direction);
        let ahead = |steps: usize| match direction {
            Direction::Up => Square { row: from.row - steps, ..from },
            Direction::Right => Square { column: from.column + steps, ..from },
            Direction::Down => Square { row: from.row + steps, ..from },
            Direction::Left => Square { column: from.column - steps, ..from },
        };
        (2..64).contains(&gap).then(|| (ahead(gap - 1), ahead(gap)))
    }

    /// The throw that takes the stone straight to `goal`, if there is one.
    #[inline(always)]
    pub(super) fn winning_throw(&self, from: Square, goal: Square) -> Option<Direction> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let (direction, distance) = match (goal.row.cmp(&from.row), goal.column.cmp(&from.column)) {
            (Less, Equal) => (Direction::Up, from.row - goal.row),
            (Equal, Greater) => (Direction::Right, goal.column - from.column),
            (Greater, Equal) => (Direction::Down, goal.row - from.row),
            (Equal, Less) => (Direction::Left, from.column - goal.column),
            _ => return None,
        };
        (distance < self.gap(from, direction)).then_some(direction)
    }

    /// The steps from an empty square to the next block, or 64 if there is none.
    #[inline(always)]
    fn gap(&self, Square { row, column }: Square, direction: Direction) -> usize {
        (match direction {
            Direction::Up => (self.columns[column % 64] << (63 - row)).leading_zeros(),
            Direction::Right => (self.rows[row % 64] >> column).trailing_zeros(),
            Direction::Down => (self.columns[column % 64] >> row).trailing_zeros(),
            Direction::Left => (self.rows[row % 64] << (63 - column)).leading_zeros(),
        }) as usize
    }
}

const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);

/// Multiplying by this gathers the low bits of eight bytes in the top byte.
const GATHER: u64 = 0x0102_0408_1020_4080;

/// The cells from `index` on, a byte each, with zeros past the end.
#[inline(always)]
fn eight_cells(cells: &[u8], index: usize) -> u64 {
    match cells[index..].first_chunk() {
        Some(&eight) => u64::from_le_bytes(eight),
        None => cells[index..].iter().rev().fold(0, |word, &cell| word << 8 | u64::from(cell)),
    }
}
