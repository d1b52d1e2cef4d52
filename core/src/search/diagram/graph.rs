//! How a diagram is stored.

use std::hint::select_unpredictable;

use super::suspects::{Future, History, Suspects};
use crate::{Board, Direction, Square};

/// The nodes before one throw. Each is a square on which the stone rests, and a run of edges.
#[derive(Default)]
pub(super) struct Tier {
    edges: Vec<Edge>,
    /// While the tier is being made, only this many of the edges count.
    filled: usize,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    stone: Index,
    end: u32,
}

impl Tier {
    pub(super) fn with_capacity(edges: usize) -> Self {
        Self { edges: vec![Edge(0); edges], filled: 0, nodes: Vec::new() }
    }

    pub(super) fn edges(&self) -> usize {
        self.filled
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
        self.push_kept(&[edge], |edge| (true, edge));
    }

    /// Pushes what `change` makes of each edge, if it says to keep that. There is no branch here, because the
    /// processor could not predict one.
    #[inline(always)]
    pub(super) fn push_kept(&mut self, edges: &[Edge], mut change: impl FnMut(Edge) -> (bool, Edge)) {
        if self.edges.len() < self.filled + edges.len() {
            self.edges.resize(2 * (self.filled + edges.len()), Edge(0));
        }
        let mut filled = self.filled;
        for &edge in edges {
            let (is_kept, changed) = change(edge);
            self.edges[filled] = changed;
            filled += usize::from(is_kept);
        }
        self.filled = filled;
    }

    /// Points the edges at the next tier's new numbers.
    pub(super) fn renumber(&mut self, numbers: &[u32]) {
        for edge in &mut self.edges[..self.filled] {
            *edge = Edge::new(edge.last(), numbers[edge.node()]);
        }
    }

    /// Makes a node of the edges pushed since the last one.
    pub(super) fn end_node(&mut self, stone: Index) {
        self.nodes.push(Node { stone, end: self.filled as u32 });
    }

    pub(super) fn shrink(mut self) -> Self {
        self.edges.truncate(self.filled);
        self.edges.shrink_to_fit();
        self.nodes.shrink_to_fit();
        self
    }

    /// Points the edges at the `next` tier's new numbers, drops those that lead nowhere or to a future that does not
    /// fit, and joins nodes with the same edges. Gives each node's new number and its future.
    pub(super) fn reduce(
        &mut self,
        next: &[(u32, Future)],
        histories: &[History],
        suspects: &Suspects,
    ) -> Vec<(u32, Future)> {
        let mut reduced = Self::with_capacity(self.edges());
        reduced.nodes.reserve(self.nodes());
        // This has the latest node with each hash, and is much quicker than a map. A twin that it misses only takes room.
        let mut by_hash = vec![NONE; (4 * self.nodes()).next_power_of_two()];
        let renumber = |node| {
            let (stone, edges) = self.node(node);
            let history = histories.get(node).copied().unwrap_or(History::UNKNOWN);
            let start = reduced.edges();
            let mut future = Future::OF_NO_PATH;
            let mut hash = u64::from(stone);
            reduced.push_kept(edges, |edge| {
                let (number, later) = next[edge.node()];
                let contact = suspects.met_by(edge.thrown_from(stone));
                let is_kept = (number != NONE) & history.after(contact).fits(later);
                let edge = Edge::new(edge.last(), number);
                future.join(select_unpredictable(is_kept, later.before(contact), Future::OF_NO_PATH));
                hash = select_unpredictable(is_kept, mixed(hash, edge), hash);
                (is_kept, edge)
            });
            let kept = &reduced.edges[start..reduced.filled];
            if kept.is_empty() {
                return (NONE, future);
            }
            let slot = (hash >> 32) as usize & (by_hash.len() - 1);
            let twin = &mut by_hash[slot];
            if *twin != NONE && reduced.node(*twin as usize) == (stone, kept) {
                reduced.filled = start;
            } else {
                *twin = reduced.nodes() as u32;
                reduced.end_node(stone);
            }
            (*twin, future)
        };
        let renumbered = (0..self.nodes()).map(renumber).collect();
        *self = reduced.shrink();
        renumbered
    }
}

/// A multiplicative hash, whose upper half is well mixed.
#[inline]
fn mixed(hash: u64, edge: Edge) -> u64 {
    (hash.rotate_left(26) ^ u64::from(edge.0)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// No node.
pub(super) const NONE: u32 = u32::MAX;

/// A throw's last square, which is the block that it hits or the goal, and the node that it leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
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
