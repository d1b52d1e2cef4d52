//! Tracking: a proof that a board has no route of any length.
//!
//! The layers let a block be both there and gone, so on some boards they promise a route at every
//! depth. Tracking plays an easier game too, but one without depths, and in which a few *tracked*
//! blocks obey the real rules. Any other block is *loose*: it can always be hit, and once it has been
//! hit it can also be crossed.
//!
//! ```text
//! # . . b . S     While `b` is loose, the stone breaks it, crosses it, comes back to stop in
//! . . . . . .     front of it, and goes down to the goal. That path hits `b` twice, so `b` is
//! . . G . . .     tracked from then on. Now no path reaches the goal, and the board is dead.
//! ```
//!
//! For each subset of the tracked blocks that can be broken, it finds every square on which the stone
//! can rest. If no subset reaches the goal, the board is dead. If one does, it tracks one more block,
//! which a path to the goal misuses, and starts again.
//!
//! This is exact, because every real route is a route of this game. The route uses tracked blocks as
//! the real rules demand. It crosses a loose block only after it has hit that block, in the same subset
//! or in an earlier one, and each subset starts with all that was open in the subsets that lead to it.
//! The choice of the blocks to track therefore changes only the speed, and never the answer.

mod misuse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::helpers::{Depth, Finding, Helper, Progress};
use super::layers::{Layers, PerDirection, each_direction, layer_work, union};
use super::meter::{Meter, Stopped};
use super::{squares::Squares, vector::Vector};
use crate::{Board, Direction, Square};

/// Tracking gives up beyond this many subsets.
const MAX_SUBSETS: usize = 4000;

/// The work of passing from one subset to another, in the meter's units.
const ARRIVAL_WORK: usize = 4;

/// The tracked blocks that are broken, with one bit for each.
type BrokenBits = u64;

pub(super) struct Tracking<'a, V, const N: usize> {
    board: &'a Board,
    loose: Squares<V, N>,
    tracked: Vec<Square>,
    /// The subsets found so far. They are explored in this order, which puts smaller ones first. So by
    /// the time that a subset is explored, every way into it is known.
    subsets: Vec<Subset<V, N>>,
    /// Where each subset is in that list.
    indices: FxHashMap<BrokenBits, usize>,
    explored: usize,
    /// The state before each round of throws, in the subset that was played last.
    rounds: Vec<Reach<V, N>>,
}

/// Where the stone may rest, and which squares it may cross.
#[derive(Clone, Copy)]
struct Reach<V, const N: usize> {
    resting: Squares<V, N>,
    open: Squares<V, N>,
}

struct Subset<V, const N: usize> {
    broken: BrokenBits,
    /// What the throws that lead into this subset reach, before any throw within it.
    on_arrival: Reach<V, N>,
    /// One of those throws for each square on which they stop.
    transitions: SmallVec<[Transition; 2]>,
}

/// A throw that breaks a tracked block, and so leads from one subset to another.
#[derive(Clone, Copy)]
struct Transition {
    from_subset: usize,
    direction: Direction,
    stop: Square,
}

impl<V: Vector, const N: usize> Helper<V, N> for Tracking<'_, V, N> {
    fn advance(&mut self, _: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        // A step adds at most one subset for each tracked block, and the list grows by doubling.
        if (self.subsets.len() + self.tracked.len()).next_power_of_two() * size_of::<Subset<V, N>>() > room {
            return Ok(Progress::Full);
        }
        V::enabled(
            #[inline(always)]
            || self.explore(meter),
        )
    }
}

impl<'a, V: Vector, const N: usize> Tracking<'a, V, N> {
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>) -> Self {
        let (on_arrival, blocks) = V::enabled(
            #[inline(always)]
            || {
                let (ice, blocks) = layers.ice_and_blocks();
                (Reach { resting: Squares::only(board.start()), open: ice }, blocks)
            },
        );
        Self {
            board,
            loose: blocks,
            tracked: Vec::new(),
            subsets: vec![Subset { broken: 0, on_arrival, transitions: SmallVec::new() }],
            indices: FxHashMap::default(),
            explored: 0,
            rounds: Vec::new(),
        }
    }

    /// Explores one more subset.
    #[inline(always)]
    fn explore(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        let subset = self.explored;
        if subset == self.subsets.len() {
            return Ok(Progress::Found(Finding::Dead));
        }
        if self.subsets.len() > MAX_SUBSETS {
            return Ok(Progress::GaveUp);
        }
        let crossed = self.play(subset, meter)?;
        if !union(&crossed).contains(self.board.goal()) {
            self.hit_tracked_blocks(subset, &crossed, meter)?;
            self.explored += 1;
            return Ok(Progress::Open);
        }
        match self.misused_block(subset, meter)? {
            Some(block) if self.tracked.len() < BrokenBits::BITS as usize => {
                self.start_again_with(block);
                Ok(Progress::Open)
            }
            // The path to the goal is a real route, or too many blocks would have to be tracked.
            _ => Ok(Progress::GaveUp),
        }
    }

    /// Throws from every resting square at once, round after round, until that meets the goal or
    /// reaches nothing new. Gives the squares that the last round crossed.
    #[inline(always)]
    fn play(&mut self, subset: usize, meter: &mut Meter) -> Result<PerDirection<V, N>, Stopped> {
        let goal = Squares::only(self.board.goal());
        let Reach { mut resting, mut open } = self.subsets[subset].on_arrival;
        self.rounds.clear();
        loop {
            meter.spend(2 * layer_work(self.board))?;
            self.rounds.push(Reach { resting, open });
            let crossed = each_direction!(|to| (resting.step(to) & open).slide(to, open));
            let hit = each_direction!(|to| crossed[to as usize].step(to) & self.loose);
            let stops = union(&each_direction!(|to| hit[to as usize].step(to.opposite())));
            let hit = union(&hit);
            if goal.is_within(union(&crossed)) || stops.is_within(resting) && hit.is_within(open) {
                return Ok(crossed);
            }
            resting = resting | stops;
            open = open | hit;
        }
    }

    /// Follows each throw that ends at a tracked block into the subset in which that block is broken too.
    #[inline(always)]
    fn hit_tracked_blocks(
        &mut self,
        from_subset: usize,
        crossed: &PerDirection<V, N>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let open = self.rounds[self.rounds.len() - 1].open;
        let broken_before = self.subsets[from_subset].broken;
        for (bit, &block) in self.tracked.iter().enumerate() {
            let broken = broken_before | 1 << bit;
            if broken == broken_before {
                continue;
            }
            for direction in Direction::ALL {
                let Some(stop) = self.board.neighbour(block, direction.opposite()) else { continue };
                if !crossed[direction as usize].contains(stop) {
                    continue;
                }
                meter.spend(ARRIVAL_WORK)?;
                let index = *self.indices.entry(broken).or_insert(self.subsets.len());
                if index == self.subsets.len() {
                    let on_arrival = Reach { resting: Squares::none(), open: Squares::none() };
                    self.subsets.push(Subset { broken, on_arrival, transitions: SmallVec::new() });
                }
                let Subset { on_arrival, transitions, .. } = &mut self.subsets[index];
                on_arrival.open = on_arrival.open | open | Squares::only(block);
                if !on_arrival.resting.contains(stop) {
                    on_arrival.resting = on_arrival.resting | Squares::only(stop);
                    transitions.push(Transition { from_subset, direction, stop });
                }
            }
        }
        meter.spend(2 * self.tracked.len())
    }

    /// Tracks one more block, and forgets every subset but the empty one.
    #[inline(always)]
    fn start_again_with(&mut self, block: Square) {
        self.tracked.push(block);
        self.loose = self.loose ^ Squares::only(block);
        self.subsets.truncate(1);
        self.indices.clear();
        self.explored = 0;
    }
}
