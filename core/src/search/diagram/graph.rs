//! How a diagram is stored.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Board, Direction, Square};

/// The nodes before one throw. Each is a square on which the stone rests, and a run of edges.
#[derive(Default)]
pub(super) struct Tier {
    edges: Vec<Edge>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    stone: Index,
    end: u32,
}

impl Tier {
    pub(super) fn with_capacity(edges: usize) -> Self {
        Self { edges: Vec::with_capacity(edges), nodes: Vec::new() }
    }

    pub(super) fn edges(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.edges[..]) + size_of_val(&self.nodes[..])
    }

    pub(super) fn nodes(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub(super) fn node(&self, node: usize) -> (Index, &[Edge]) {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before].end);
        (self.nodes[node].stone, &self.edges[start as usize..self.nodes[node].end as usize])
    }

    #[inline]
    pub(super) fn push(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    /// Makes a node of the edges pushed since the last one.
    pub(super) fn end_node(&mut self, stone: Index) {
        self.nodes.push(Node { stone, end: self.edges.len() as u32 });
    }

    pub(super) fn shrink(mut self) -> Self {
        self.edges.shrink_to_fit();
        self.nodes.shrink_to_fit();
        self
    }

    /// Points the edges at the next tier's new numbers, drops dead ends, and joins nodes with the
    /// same edges. Gives this tier's new numbers.
    pub(super) fn reduce(&mut self, next_numbers: &[u32]) -> Vec<u32> {
        let mut reduced = Self::with_capacity(self.edges());
        let mut by_hash = FxHashMap::with_capacity_and_hasher(self.nodes(), FxBuildHasher);
        let renumber = |node| {
            let (stone, edges) = self.node(node);
            let start = reduced.edges();
            let alive = edges
                .iter()
                .map(|edge| (edge.last(), next_numbers[edge.node()]))
                .filter(|&(_, node)| node != NONE);
            reduced.edges.extend(alive.map(|(last, node)| Edge::new(last, node)));
            let kept = &reduced.edges[start..];
            if kept.is_empty() {
                return NONE;
            }
            let new = reduced.nodes() as u32;
            let hash = FxBuildHasher.hash_one((stone, bytemuck::cast_slice::<_, u8>(kept)));
            let twin = *by_hash.entry(hash).or_insert(new);
            if twin != new && reduced.node(twin as usize) == (stone, kept) {
                reduced.edges.truncate(start);
                return twin;
            }
            reduced.end_node(stone);
            new
        };
        let numbers = (0..self.nodes()).map(renumber).collect();
        *self = reduced.shrink();
        numbers
    }
}

/// No node.
pub(super) const NONE: u32 = u32::MAX;

/// A throw's last square, which is the block that it hits or the goal, and the node that it leads to.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(transparent)]
pub(super) struct Edge(u32);

impl Edge {
    /// The most nodes in a tier.
    pub(super) const NODES: usize = ((1 << u32::BITS) / INDICES as u64) as usize;

    #[inline]
    pub(super) fn new(last: Index, node: u32) -> Self {
        Self(node.wrapping_mul(INDICES as u32) | u32::from(last))
    }

    #[inline]
    pub(super) fn last(self) -> Index {
        (self.0 % INDICES as u32) as Index
    }

    #[inline]
    pub(super) fn node(self) -> usize {
        self.0 as usize / INDICES
    }

    #[inline]
    pub(super) fn thrown_from(self, from: Index) -> Throw {
        Throw { from, last: self.last() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Throw {
    pub(super) from: Index,
    pub(super) last: Index,
}

impl Throw {
    pub(super) fn direction(self) -> Direction {
        match (self.last > self.from, self.is_vertical()) {
            (true, false) => Direction::Right,
            (false, false) => Direction::Left,
            (true, true) => Direction::Down,
            (false, true) => Direction::Up,
        }
    }

    #[inline]
    pub(super) fn is_vertical(self) -> bool {
        self.from ^ self.last >= ROW
    }

    pub(super) fn crossed(self) -> impl Iterator<Item = Index> {
        let stride = if self.is_vertical() { ROW } else { 1 };
        (self.from.min(self.last)..self.from.max(self.last)).step_by(stride.into()).skip(1)
    }
}

/// A square in twelve bits.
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
    numbers: Vec<u32>,
    pub(super) keys: Vec<usize>,
}

impl Numbering {
    pub(super) fn new(keys: usize) -> Self {
        Self { numbers: vec![NONE; keys], keys: Vec::new() }
    }

    #[inline]
    pub(super) fn number(&mut self, key: usize) -> u32 {
        if self.numbers[key] == NONE {
            self.numbers[key] = self.keys.len() as u32;
            self.keys.push(key);
        }
        self.numbers[key]
    }
}
