//! A board's cells while they are being arranged.

use curling_core::{Board, Square};

pub(super) const ICE: u8 = b'0';
pub(super) const BLOCK: u8 = b'1';
pub(super) const START: u8 = b'2';
pub(super) const GOAL: u8 = b'3';

#[derive(Clone)]
pub(super) struct Grid {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) cells: Vec<u8>,
}

impl Grid {
    pub(super) fn new(width: usize, height: usize, mut cell: impl FnMut(Square) -> u8) -> Self {
        let squares = (0..width * height).map(|index| Square { row: index / width, column: index % width });
        Self { width, height, cells: squares.map(&mut cell).collect() }
    }

    pub(super) fn of(board: &Board) -> Self {
        Self { width: board.width(), height: board.height(), cells: board.cells().into() }
    }

    /// There is none unless it has one start and one goal.
    pub(super) fn board(self) -> Option<Board> {
        Board::new(self.width, self.height, self.cells).ok()
    }

    pub(super) fn get(&self, square: Square) -> u8 {
        self.cells[square.row * self.width + square.column]
    }

    pub(super) fn set(&mut self, square: Square, cell: u8) {
        self.cells[square.row * self.width + square.column] = cell;
    }

    pub(super) fn mirrored(&self) -> Self {
        Self::new(self.width, self.height, |at| self.get(Square { column: self.width - 1 - at.column, ..at }))
    }

    /// Turns it a quarter clockwise.
    pub(super) fn turned(&self) -> Self {
        let cell = |at: Square| self.get(Square { row: self.height - 1 - at.column, column: at.row });
        Self::new(self.height, self.width, cell)
    }

    /// Adds ice on the right and below, up to this size. A stone is lost there too, so the answer stays.
    pub(super) fn widened(&self, width: usize, height: usize) -> Self {
        let cell =
            |at: Square| if at.row < self.height && at.column < self.width { self.get(at) } else { ICE };
        Self::new(width.max(self.width), height.max(self.height), cell)
    }
}
