//! How a diagram is stored.

use crate::{Board, Direction, Square};

/// The nodes before one throw, each a run of edges.
#[derive(Default)]
pub(super) struct Level {
    pub(super) edges: Vec<Edge>,
    pub(super) ends: Vec<u32>,
}

impl Level {
    pub(super) fn node(&self, node: usize) -> &[Edge] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.edges[start as usize..self.ends[node] as usize]
    }

    /// Makes a node of the edges added since the last one, and gives its number.
    pub(super) fn end_node(&mut self) -> u32 {
        self.ends.push(self.edges.len() as u32);
        self.ends.len() as u32 - 1
    }
}

/// A throw, and the node of the next level that it leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Edge {
    pub(super) from: Index,
    /// The block that it hits, or the goal.
    pub(super) last: Index,
    pub(super) node: u32,
}

impl Edge {
    pub(super) fn direction(self) -> Direction {
        match (self.last > self.from, self.stride()) {
            (true, 1) => Direction::Right,
            (false, 1) => Direction::Left,
            (true, _) => Direction::Down,
            (false, _) => Direction::Up,
        }
    }

    pub(super) fn stride(self) -> Index {
        if self.from.abs_diff(self.last) < ROW { 1 } else { ROW }
    }

    pub(super) fn crossed(self) -> impl Iterator<Item = Index> {
        (self.from.min(self.last)..self.from.max(self.last)).step_by(self.stride().into()).skip(1)
    }
}

/// A square in two bytes.
pub(super) type Index = u16;

pub(super) const ROW: Index = Board::MAX_SIDE as Index;

pub(super) const INDICES: usize = Board::MAX_SIDE * Board::MAX_SIDE;

pub(super) fn index_of(square: Square) -> Index {
    square.row as Index * ROW + square.column as Index
}

pub(super) fn square(index: Index) -> Square {
    Square { row: (index / ROW).into(), column: (index % ROW).into() }
}

/// Numbers small keys in the order in which they first appear.
pub(super) struct Numbering {
    numbers: Vec<Option<u32>>,
    pub(super) keys: Vec<usize>,
}

impl Numbering {
    pub(super) fn new(keys: usize) -> Self {
        Self { numbers: vec![None; keys], keys: Vec::new() }
    }

    pub(super) fn number(&mut self, key: usize) -> u32 {
        *self.numbers[key].get_or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}
