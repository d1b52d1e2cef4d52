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

use std::hint::select_unpredictable;

use self::graph::{Edge, INDICES, Index, NONE, Numbering, Tier, index_of, square};
use self::suspects::{Future, History, Suspects};
use super::helpers::{Depth, Finding, Helper, Progress};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Direction, Generator};

/// An edge can name only this many nodes, so a larger diagram is given up.
const MAX_NODES: usize = Edge::NODES / 2;

/// The paths that vote on the next block to split on.
const SAMPLES: usize = 16;

/// In the meter's units: the work of one pass over an edge, and of one throw of a sampled path.
const EDGE_WORK: usize = 2;
const SAMPLE_WORK: usize = 32;

/// While a tier is split, each node of the next one takes up to this many more bytes.
const SPLIT_BYTES: usize = 128;

/// One tier for each throw. The first has one node, and the last one's edges all end at node 0.
#[derive(Default)]
pub(super) struct Diagram {
    tiers: Vec<Tier>,
    /// The blocks that paths were seen to misuse, the latest last.
    misused: Vec<Index>,
}

impl<V: Vector, const N: usize> Helper<V, N> for Diagram {
    /// A step that outgrows the room cannot be finished, so the diagram then starts afresh.
    fn advance(&mut self, depth: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        let progress = match self.tiers.is_empty() {
            true => self.fill(depth, room, meter)?,
            false => self.refine(depth.board, room, meter)?,
        };
        if progress == Progress::Full {
            self.tiers.clear();
        }
        Ok(progress)
    }

    /// The next depth is likely to misuse the same blocks, so those are kept.
    fn end_depth(&mut self) {
        self.tiers.clear();
    }
}

impl Diagram {
    fn bytes(&self) -> usize {
        self.tiers.iter().map(Tier::bytes).sum()
    }

    /// Starts with every route that the layers of the present depth allow.
    fn fill<V: Vector, const N: usize>(
        &mut self,
        &Depth { board, layers, throws: depth }: &Depth<V, N>,
        room: usize,
        meter: &mut Meter,
    ) -> Result<Progress, Stopped> {
        // Each resting square, with a bit for each direction in which the stone may have come.
        let mut stones = vec![(board.start(), 0)];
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
            meter.spend(2 * EDGE_WORK * tier.edges())?;
            self.tiers.push(tier.shrink());
            if self.bytes() > room {
                return Ok(Progress::Full);
            }
            stones = stops.keys.iter().map(|&stop| (square(stop as Index), arrivals[stop])).collect();
        }
        self.reduce(&Suspects::new(&self.misused), Vec::new(), meter)
    }

    /// Finds a real route among a few paths, or splits on the block that they misuse most.
    fn refine(&mut self, board: &Board, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        let mut misused = Vec::new();
        for sample in 0..SAMPLES {
            let before = misused.len();
            let route = self.sample(board, sample, &mut misused);
            if misused.len() == before {
                return Ok(Progress::Found(Finding::Route(route)));
            }
            // The flaw nearest the goal is the likeliest to be on every path, so it has extra votes.
            misused.extend([misused[misused.len() - 1]; 3]);
            meter.spend(SAMPLE_WORK * route.len())?;
        }
        misused.sort_unstable();
        let mut tally: Vec<_> = misused.chunk_by(Index::eq).collect();
        tally.sort_by_key(|votes| votes.len());
        self.misused.retain(|block| misused.binary_search(block).is_err());
        self.misused.extend(tally.iter().map(|votes| votes[0]));
        self.split(room, meter)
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
    fn split(&mut self, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        let suspects = Suspects::new(&self.misused);
        let mut halves = vec![Half::default()];
        let mut histories = Vec::new();
        let mut nodes = 0;
        for throw in 0..self.tiers.len() {
            let next_nodes = self.tiers.get(throw + 1).map(Tier::nodes);
            histories.push(halves.iter().map(|half| half.history).collect());
            nodes += halves.len();
            let bytes = self.bytes() + nodes * size_of::<History>() + next_nodes.unwrap_or(0) * SPLIT_BYTES;
            if bytes > room || nodes > MAX_NODES {
                return Ok(Progress::Full);
            }
            halves = split_tier(&mut self.tiers[throw], &halves, next_nodes, &suspects);
            meter.spend(EDGE_WORK * self.tiers[throw].edges())?;
        }
        self.reduce(&suspects, histories, meter)
    }

    /// Drops dead ends and the throws that contradict what follows them. Joins nodes with the same edges, which
    /// forgets blocks left behind. `histories` has each node's, or is empty if none is known.
    fn reduce(
        &mut self,
        suspects: &Suspects,
        mut histories: Vec<Vec<History>>,
        meter: &mut Meter,
    ) -> Result<Progress, Stopped> {
        let mut next = vec![(0, Future::default())];
        for tier in self.tiers.iter_mut().rev() {
            meter.spend(EDGE_WORK * tier.edges())?;
            next = tier.reduce(&next, &histories.pop().unwrap_or_default(), suspects);
        }
        Ok(if next[0].0 == NONE { Progress::Found(Finding::NoRouteAtDepth) } else { Progress::Open })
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
    // Each old node of the next tier has two places here, for its paths with the block standing and gone.
    let mut histories = vec![History::OF_NO_PATH; 2 * next_nodes.unwrap_or(1)];
    for half in halves {
        let (stone, edges) = tier.node(half.old_node);
        new_tier.push_kept(edges, |edge| {
            let contact = suspects.met_by(edge.thrown_from(stone));
            let is_kept = half.history.allows(contact);
            let history = half.history.after(contact);
            let place = 2 * edge.node() + usize::from(next_nodes.is_some() & history.latest_is_gone());
            histories[place].join(select_unpredictable(is_kept, history, History::OF_NO_PATH));
            (is_kept, Edge::new(edge.last(), place as u32))
        });
        new_tier.end_node(stone);
    }
    let mut next_halves = Vec::new();
    let number = |(place, history): (usize, History)| {
        let number = next_halves.len() as u32;
        if history != History::OF_NO_PATH {
            next_halves.push(Half { old_node: place / 2, history });
        }
        number
    };
    new_tier.renumber(&histories.into_iter().enumerate().map(number).collect::<Vec<_>>());
    *tier = new_tier.shrink();
    next_halves
}
