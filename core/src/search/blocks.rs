//! The blocks that stand now, as one word for each row and each column.

use super::vector::Vector;
use crate::{Board, Direction, Square};

/// Digits become bits in tiles of this many rows and columns.
const TILE: usize = 32;

pub(super) struct Blocks {
    rows: [u64; Board::MAX_SIDE],
    columns: [u64; Board::MAX_SIDE],
}

impl Blocks {
    pub(super) const NONE: Self = Self { rows: [0; _], columns: [0; _] };

    /// Sets up a board's blocks. It works in place, to spare every board a copy of 1 KiB.
    #[inline(always)]
    pub(super) fn place<V: Vector>(&mut self, board: &Board) {
        let width = board.width();
        let height = board.height();
        let mut padded = [0; TILE];
        let cells = match board.cells() {
            few if few.len() < TILE => {
                padded[..few.len()].copy_from_slice(few);
                &padded
            }
            cells => cells,
        };
        let last_start = cells.len() - TILE;
        for top in (0..height).step_by(TILE) {
            for left in (0..width).step_by(TILE) {
                let columns = TILE.min(width - left);
                let mut tile = [0; TILE];
                for (row, marks) in (top..height).zip(&mut tile) {
                    // Near the end, the digits are read from further back. Their low bit marks a block or the goal.
                    let first = row * width + left;
                    let start = first.min(last_start);
                    let Some(digits) = cells[start..].first_chunk() else { continue };
                    *marks = V::bit_of_each(digits, 0) >> (first - start) & u32::MAX >> (TILE - columns);
                    self.rows[row % 64] |= u64::from(*marks) << left;
                }
                let eights = self.columns[left..].as_chunks_mut::<8>().0;
                for (index, eight) in eights.iter_mut().enumerate().take(columns.div_ceil(8)) {
                    // These are eight columns of the tile, with a byte for each row.
                    let mut strip = [0; TILE];
                    for (byte, marks) in strip.iter_mut().zip(tile) {
                        *byte = (marks >> (8 * index)) as u8;
                    }
                    for (bit, column) in eight.iter_mut().enumerate() {
                        *column |= u64::from(V::bit_of_each(&strip, bit)) << top;
                    }
                }
            }
        }
        self.toggle(board.goal());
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

    /// Where a throw stops: on `from` itself if it is blocked or meets no block. There is no branch
    /// here, because the processor could not predict one.
    #[inline(always)]
    pub(super) fn stop(&self, from: Square, direction: Direction) -> Square {
        ahead(from, direction, (self.gap(from, direction) % 64).saturating_sub(1))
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

/// The square some `steps` from another, which the caller knows to be on the board.
#[inline(always)]
pub(super) fn ahead(from: Square, direction: Direction, steps: usize) -> Square {
    let (down, right) = [(-1, 0), (0, 1), (1, 0), (0, -1)][direction as usize];
    Square {
        row: from.row.wrapping_add_signed(down * steps as isize),
        column: from.column.wrapping_add_signed(right * steps as isize),
    }
}
