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

/// A full table starts afresh. This many positions take 2 MB, and most repeats come soon.
const MAX_POSITIONS: usize = 14_000;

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

#[derive(Default)]
pub(super) struct Memo<T>(FxHashMap<Position, T>);

impl<T> Memo<T> {
    pub(super) fn get(&self, position: &Position) -> Option<&T> {
        self.0.get(position)
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Position, T)>()
    }

    /// Gives what was known of the position before.
    pub(super) fn insert(&mut self, position: Position, value: T) -> Option<T> {
        if self.0.len() >= MAX_POSITIONS {
            self.0.clear();
        }
        self.0.insert(position, value)
    }
}
