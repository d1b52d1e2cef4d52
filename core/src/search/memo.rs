//! What is known of the positions that the search of one depth has been to.
//!
//! ```text
//! # a . S . b #     Left and then right breaks the same two blocks as right and then left. Once
//! . . . . . . .     both orders stop on one square, all that follows is the same for both.
//! ```
//!
//! A key is a whole position, never a hash of one, so no position is mistaken for another.

use rustc_hash::FxHashMap;

use crate::{Board, Square, ThrowLimit};

/// The work of making a key, looking it up and storing it, in the meter's units.
pub(super) const LOOKUP_WORK: usize = 32;

/// The squares of the broken blocks, sorted, and in the last place the stone's square.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Position([u16; ThrowLimit::MAX.get() as usize]);

impl Position {
    pub(super) fn new(stone: Square, broken: &[Square]) -> Self {
        let index = |square: &Square| (square.row * Board::MAX_SIDE + square.column) as u16;
        let mut squares = [u16::MAX; _];
        squares.iter_mut().zip(broken).for_each(|(place, block)| *place = index(block));
        squares[..broken.len()].sort_unstable();
        squares[squares.len() - 1] = index(&stone);
        Self(squares)
    }
}

pub(super) struct Memo<T> {
    known: FxHashMap<Position, T>,
    max_positions: usize,
}

impl<T> Memo<T> {
    /// A memo that starts afresh whenever it has this many positions.
    pub(super) fn new(max_positions: usize) -> Self {
        Self { known: FxHashMap::default(), max_positions }
    }

    pub(super) fn get(&self, position: &Position) -> Option<&T> {
        self.known.get(position)
    }

    /// Gives what was known of the position before.
    pub(super) fn insert(&mut self, position: Position, value: T) -> Option<T> {
        if self.known.len() >= self.max_positions {
            self.known.clear();
        }
        self.known.insert(position, value)
    }
}
