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
//! No block is split on twice, so this ends, and it seldom takes more than twenty blocks.

mod graph;
mod suspects;

use rustc_hash::FxHashMap;

use self::graph::{Edge, INDICES, Index, Level, Numbering, index_of, square};
use self::suspects::{History, Suspects};
use super::meter::{Meter, Stopped};
use super::{layers::Layers, vector::Vector};
use crate::{Board, Direction, Generator};

/// Beyond this many throws of 8 bytes each, the diagram gives way to the search.
const MAX_EDGES: usize = 1 << 20;

/// The paths that vote on the next block to split on.
const SAMPLES: usize = 32;

pub(super) enum Progress {
    Open,
    /// A route, or the proof that this depth has none.
    Settled(Option<Vec<Direction>>),
    TooLarge,
}

/// One level for each throw. The first has one node, and the last one's edges all end at node 0.
#[derive(Default)]
pub(super) struct Diagram {
    levels: Vec<Level>,
    /// The blocks that paths were seen to misuse, the latest last.
    misused: Vec<Index>,
}

impl Diagram {
    pub(super) fn is_blank(&self) -> bool {
        self.levels.is_empty()
    }

    /// Starts with every route that the layers of the present depth allow.
    pub(super) fn fill<V: Vector, const N: usize>(
        &mut self,
        board: &Board,
        layers: &Layers<V, N>,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Progress, Stopped> {
        // Each resting square, with a bit for each direction in which the stone may have come.
        let (mut stones, mut edges) = (vec![(board.start(), 0)], 0);
        for throw in 0..depth {
            let mut level = Level::default();
            let (mut stops, mut arrivals) = (Numbering::new(INDICES), [0u8; INDICES]);
            for (stone, arrived) in stones {
                for direction in Direction::ALL {
                    let (mut at, this_way) = (stone, 1 << direction as u8);
                    while let Some(next) = board.neighbour(at, direction) {
                        let (from, stop, last) = (index_of(stone), usize::from(index_of(at)), index_of(next));
                        if throw + 1 == depth {
                            level.edges.extend((next == board.goal()).then_some(Edge {
                                from,
                                last,
                                node: 0,
                            }));
                        } else if at != stone && layers.allows(throw, direction, at) {
                            level.edges.push(Edge { from, last, node: stops.number(stop) });
                            arrivals[stop] |= this_way;
                        }
                        let just_broken = at == stone && arrived & this_way != 0;
                        if next == board.goal() || !(just_broken || layers.is_open(throw, direction, next)) {
                            break;
                        }
                        at = next;
                    }
                }
                level.end_node();
            }
            edges += level.edges.len();
            if edges > MAX_EDGES {
                return Ok(Progress::TooLarge);
            }
            meter.spend(2 * level.edges.len())?;
            self.levels.push(level);
            stones = stops.keys.iter().map(|&stop| (square(stop as Index), arrivals[stop])).collect();
        }
        self.reduce(meter)
    }

    /// Finds a real route among a few paths, or splits on the block that they misuse most.
    pub(super) fn refine(&mut self, board: &Board, meter: &mut Meter) -> Result<Progress, Stopped> {
        let mut misused = Vec::new();
        for sample in 0..SAMPLES {
            let before = misused.len();
            let route = self.sample(board, sample, &mut misused);
            if misused.len() == before {
                return Ok(Progress::Settled(Some(route)));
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
        let mut gone: Vec<Index> = Vec::new();
        let mut route = Vec::new();
        let mut node = 0;
        for level in &self.levels {
            let faults = |edge: Edge| {
                let crossed = edge.crossed().filter(|&at| board.has_block(square(at)) && !gone.contains(&at));
                crossed.chain(gone.contains(&edge.last).then_some(edge.last))
            };
            let edges = level.node(node);
            let (low, high) = edges.split_at(dice.number(0..=edges.len() - 1));
            let edge = *high.iter().chain(low).min_by_key(|&&edge| faults(edge).count()).unwrap_or(&high[0]);
            let before = misused.len();
            misused.extend(faults(edge));
            gone.extend(misused[before..].iter().chain([&edge.last]));
            route.push(edge.direction());
            node = edge.node as usize;
        }
        route
    }

    /// Makes every path true to the last misused block, and drops throws that all paths to their
    /// node rule out for the blocks before it.
    fn split(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        let suspects = Suspects::new(&self.misused);
        // A new node is an old one and the block's state: `2 * node + gone`.
        let (mut nodes, mut histories, mut edges) = (vec![0], vec![History::default()], 0);
        for index in 0..self.levels.len() {
            let next_level = self.levels.get(index + 1);
            let mut next_nodes = Numbering::new(2 * next_level.map_or(1, |next| next.ends.len()));
            let mut next_histories: Vec<History> = Vec::new();
            let mut level = Level::default();
            for (node, history) in nodes.into_iter().zip(histories) {
                for &edge in self.levels[index].node(node / 2) {
                    let Some(history) = suspects.after(history, edge) else { continue };
                    let gone = history.latest_is_gone() && next_level.is_some();
                    let node = next_nodes.number(2 * edge.node as usize + usize::from(gone));
                    match next_histories.get_mut(node as usize) {
                        Some(others) => others.join(history),
                        None => next_histories.push(history),
                    }
                    level.edges.push(Edge { node, ..edge });
                }
                level.end_node();
            }
            edges += level.edges.len();
            if edges > MAX_EDGES {
                return Ok(Progress::TooLarge);
            }
            meter.spend(level.edges.len())?;
            (self.levels[index], nodes, histories) = (level, next_nodes.keys, next_histories);
        }
        self.reduce(meter)
    }

    /// Drops dead ends, and joins nodes with the same future, which forgets blocks left behind.
    fn reduce(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        let mut new_numbers = vec![Some(0)];
        for level in self.levels.iter_mut().rev() {
            meter.spend(level.edges.len())?;
            let mut alive = Level::default();
            for node in 0..level.ends.len() {
                let renumber = |&edge: &Edge| Some(Edge { node: new_numbers[edge.node as usize]?, ..edge });
                alive.edges.extend(level.node(node).iter().filter_map(renumber));
                alive.end_node();
            }
            let mut seen = FxHashMap::with_capacity_and_hasher(alive.ends.len(), Default::default());
            *level = Level::default();
            let number = |node| {
                let edges = Some(alive.node(node)).filter(|edges| !edges.is_empty())?;
                Some(*seen.entry(edges).or_insert_with(|| {
                    level.edges.extend(edges);
                    level.end_node()
                }))
            };
            new_numbers = (0..alive.ends.len()).map(number).collect();
        }
        Ok(if new_numbers == [Some(0)] { Progress::Open } else { Progress::Settled(None) })
    }
}
