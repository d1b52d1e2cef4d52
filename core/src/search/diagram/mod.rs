//! A decision diagram of the routes of one depth, which learns the blocks that the layers misjudge.
//!
//! The layers let one block be both there and gone. Where the only short way to the goal depends on
//! that, they keep promising a route, and the search finds the flaw anew after every opening:
//!
//! ```text
//! # . . b . S     The stone gets to the left of `b` only by breaking it. The layers still let
//! . . . . . .     it come back, stop in front of `b`, and go down to the goal.
//! . . G . . .
//! ```
//!
//! The diagram holds all routes of the layers at once, as paths through shared nodes. It takes one
//! path and plays it. If that is a real route, the depth is settled. If not, it misuses a block, and
//! every node is split in two: that block standing, and that block gone. Throws that cross it while
//! it stands or hit it when it is gone are dropped, along with the dead ends that this leaves.
//!
//! A real route does neither, so it is never dropped: an empty diagram proves that there is none.
//! No block is split on twice, so this ends, and it seldom takes more than a few dozen blocks.

mod graph;
mod suspects;

use self::graph::{Edge, INDICES, Index, NONE, Numbering, Tier, index_of, square};
use self::suspects::{History, Suspects};
use super::meter::{Meter, Part, Stopped};
use super::{layers::Layers, vector::Vector};
use crate::{Board, Direction, Generator};

/// Beyond this many edges of 4 bytes each, the diagram is dropped: in a short search, and in a long one.
const MAX_EDGES: [usize; 2] = [1 << 20, 6 << 20];

/// Beyond this many nodes it is dropped too, which bounds what is kept for each during a split.
const MAX_NODES: usize = Edge::NODES;

/// The paths that vote on the next block to split on.
const SAMPLES: usize = 32;

pub(super) enum DiagramStatus {
    Open,
    /// A route, or the proof that this depth has none.
    Settled(Option<Vec<Direction>>),
    TooLarge,
}

/// One tier for each throw. The first has one node, and the last one's edges all end at node 0.
#[derive(Default)]
pub(super) struct Diagram {
    tiers: Vec<Tier>,
    /// The blocks that paths were seen to misuse, the latest last.
    misused: Vec<Index>,
}

impl Diagram {
    pub(super) fn is_blank(&self) -> bool {
        self.tiers.is_empty()
    }

    fn bytes(&self) -> usize {
        self.tiers.iter().map(Tier::bytes).sum()
    }

    /// Starts with every route that the layers of the present depth allow.
    pub(super) fn fill<V: Vector, const N: usize>(
        &mut self,
        board: &Board,
        layers: &Layers<V, N>,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<DiagramStatus, Stopped> {
        // Each resting square, with a bit for each direction in which the stone may have come.
        let mut stones = vec![(board.start(), 0)];
        let mut edges = 0;
        for throw in 0..depth {
            let mut tier = Tier::default();
            let mut stops = Numbering::new(INDICES);
            let mut arrivals = [0u8; INDICES];
            for (stone, arrived) in stones {
                for direction in Direction::ALL {
                    let this_way = 1 << direction as u8;
                    let mut at = stone;
                    while let Some(next) = board.neighbour(at, direction) {
                        let stop = usize::from(index_of(at));
                        let last = index_of(next);
                        if throw + 1 == depth {
                            if next == board.goal() {
                                tier.push(Edge::new(last, 0));
                            }
                        } else if at != stone && layers.allows(throw, direction, at) {
                            tier.push(Edge::new(last, stops.number(stop)));
                            arrivals[stop] |= this_way;
                        }
                        let just_broken = at == stone && arrived & this_way != 0;
                        if next == board.goal() || !(just_broken || layers.is_open(throw, direction, next)) {
                            break;
                        }
                        at = next;
                    }
                }
                tier.end_node(index_of(stone));
            }
            edges += tier.edges();
            if edges > max_edges(meter) {
                return Ok(DiagramStatus::TooLarge);
            }
            meter.spend(2 * tier.edges())?;
            self.tiers.push(tier.shrink());
            meter.hold(Part::Diagram, self.bytes());
            stones = stops.keys.iter().map(|&stop| (square(stop as Index), arrivals[stop])).collect();
        }
        self.reduce(meter)
    }

    /// Finds a real route among a few paths, or splits on the block that they misuse most.
    pub(super) fn refine(&mut self, board: &Board, meter: &mut Meter) -> Result<DiagramStatus, Stopped> {
        let mut misused = Vec::new();
        for sample in 0..SAMPLES {
            let before = misused.len();
            let route = self.sample(board, sample, &mut misused);
            if misused.len() == before {
                return Ok(DiagramStatus::Settled(Some(route)));
            }
            // The flaw nearest the goal is the likeliest to be on every path, so it has extra votes.
            misused.extend([misused[misused.len() - 1]; 3]);
            meter.spend(16 * route.len())?;
        }
        misused.sort_unstable();
        let mut tally: Vec<_> = misused.chunk_by(Index::eq).collect();
        tally.sort_by_key(|votes| votes.len());
        self.misused.retain(|block| misused.binary_search(block).is_err());
        self.misused.extend(tally.iter().map(|votes| votes[0]));
        self.split(meter)
    }

    /// Follows one path, by the throws that misuse the fewest blocks, and notes those blocks.
    fn sample(&self, board: &Board, seed: usize, misused: &mut Vec<Index>) -> Vec<Direction> {
        let mut dice = Generator::new(seed as u64);
        let mut gone = [false; INDICES];
        let mut route = Vec::new();
        let mut node = 0;
        for tier in &self.tiers {
            let (stone, edges) = tier.node(node);
            let faults = |edge: Edge| {
                let crossed = edge.thrown_from(stone).crossed();
                let crossed = crossed.filter(|&at| board.has_block(square(at)) && !gone[usize::from(at)]);
                crossed.chain(gone[usize::from(edge.last())].then_some(edge.last()))
            };
            let (low, high) = edges.split_at(dice.number(0..=edges.len() - 1));
            let edge = *high.iter().chain(low).min_by_key(|&&edge| faults(edge).count()).unwrap_or(&high[0]);
            let before = misused.len();
            misused.extend(faults(edge));
            misused[before..].iter().chain([&edge.last()]).for_each(|&block| gone[usize::from(block)] = true);
            route.push(edge.thrown_from(stone).direction());
            node = edge.node();
        }
        route
    }

    /// Makes every path true to the last misused block, and drops the throws that the [`Suspects`] rule out.
    fn split(&mut self, meter: &mut Meter) -> Result<DiagramStatus, Stopped> {
        let suspects = Suspects::new(&self.misused);
        let mut halves = vec![Half::default()];
        let mut edges = 0;
        let mut nodes = 0;
        for throw in 0..self.tiers.len() {
            let next_nodes = self.tiers.get(throw + 1).map(Tier::nodes);
            halves = split_tier(&mut self.tiers[throw], &halves, next_nodes, &suspects);
            edges += self.tiers[throw].edges();
            nodes += halves.len();
            if edges > max_edges(meter) || nodes > MAX_NODES {
                return Ok(DiagramStatus::TooLarge);
            }
            meter.hold(Part::Diagram, self.bytes() + size_of_val(&halves[..]));
            meter.spend(self.tiers[throw].edges())?;
        }
        self.reduce(meter)
    }

    /// Drops dead ends, and joins nodes with the same future, which forgets blocks left behind.
    fn reduce(&mut self, meter: &mut Meter) -> Result<DiagramStatus, Stopped> {
        let mut numbers = vec![0];
        for tier in self.tiers.iter_mut().rev() {
            meter.spend(tier.edges())?;
            numbers = tier.reduce(&numbers);
        }
        Ok(if numbers == [NONE] { DiagramStatus::Settled(None) } else { DiagramStatus::Open })
    }
}

/// The paths to an old node on which the block stands, or those on which it is gone.
#[derive(Clone, Copy, Default)]
struct Half {
    old_node: usize,
    history: History,
}

/// Makes a node of each of the `halves`, and gives the halves of the next tier that their throws lead to.
/// The last tier has no `next_nodes`, and its throws all end at one node.
fn split_tier(tier: &mut Tier, halves: &[Half], next_nodes: Option<usize>, suspects: &Suspects) -> Vec<Half> {
    let mut new_tier = Tier::with_capacity(tier.edges());
    let mut numbering = Numbering::new(2 * next_nodes.unwrap_or(1));
    let mut next_halves: Vec<Half> = Vec::new();
    for half in halves {
        let (stone, edges) = tier.node(half.old_node);
        for &edge in edges {
            let Some(history) = suspects.after(half.history, edge.thrown_from(stone)) else { continue };
            let is_gone = next_nodes.is_some() & history.latest_is_gone();
            let number = numbering.number(2 * edge.node() + usize::from(is_gone));
            match next_halves.get_mut(number as usize) {
                Some(known) => known.history.join(history),
                None => next_halves.push(Half { old_node: edge.node(), history }),
            }
            new_tier.push(Edge::new(edge.last(), number));
        }
        new_tier.end_node(stone);
    }
    *tier = new_tier.shrink();
    next_halves
}

fn max_edges(meter: &Meter) -> usize {
    #[cfg(test)]
    if let Some(edges) = super::oracle::MAX_EDGES.get() {
        return edges;
    }
    MAX_EDGES[usize::from(meter.is_long())]
}
