//! The loose game: an easier game without depths, which shows that a position is lost at every limit.
//!
//! A few *tracked* blocks obey the real rules. Any other block is *loose*: it can always be hit, and once it has been
//! hit it can also be crossed.
//!
//! ```text
//! # . . b . S     While `b` is loose, the stone breaks it, crosses it, comes back to stop in
//! . . . . . .     front of it, and goes down to the goal. If `b` is tracked, it is gone after
//! . . G . . .     the first throw, and no path reaches the goal.
//! ```
//!
//! For each subset of the tracked blocks that can be broken, the game finds every square on which the stone can
//! rest. If no subset reaches the goal, the position is lost.
//!
//! This is exact, because every real route is a route of this game. The route uses tracked blocks as the real rules
//! demand. It crosses a loose block only after it has hit that block, in the same subset or in an earlier one, and
//! each subset starts with all that was open in the subsets that lead to it. The choice of the blocks to track
//! therefore changes only the speed, and never the answer.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layers::{Layers, PerDirection, each_direction, layer_work, union};
use super::meter::{Meter, Stopped};
use super::{squares::Squares, vector::Vector};
use crate::{Board, Direction, Square};

/// The work of passing from one subset to another, in the meter's units.
const ARRIVAL_WORK: usize = 4;

/// The tracked blocks that are broken, with one bit for each.
pub(super) type BrokenBits = u64;

pub(super) struct LooseGame<'a, V, const N: usize> {
    pub(super) board: &'a Board,
    goal: Squares<V, N>,
    pub(super) loose: Squares<V, N>,
    pub(super) tracked: Vec<Square>,
    /// The subsets found so far. They are explored in this order, which puts smaller ones first. So by
    /// the time that a subset is explored, every way into it is known.
    pub(super) subsets: Vec<Subset<V, N>>,
    /// Where each subset is in that list.
    indices: FxHashMap<BrokenBits, usize>,
    pub(super) explored: usize,
    /// The state before each round of throws, in the subset that was played last.
    pub(super) rounds: Vec<Reach<V, N>>,
}

/// Where the stone may rest, and which squares it may cross.
#[derive(Clone, Copy)]
pub(super) struct Reach<V, const N: usize> {
    pub(super) resting: Squares<V, N>,
    pub(super) open: Squares<V, N>,
}

pub(super) struct Subset<V, const N: usize> {
    broken: BrokenBits,
    /// What the throws that lead into this subset reach, before any throw within it.
    pub(super) on_arrival: Reach<V, N>,
    /// One of those throws for each square on which they stop.
    pub(super) transitions: SmallVec<[Transition; 2]>,
}

/// A throw that breaks a tracked block, and so leads from one subset to another.
#[derive(Clone, Copy)]
pub(super) struct Transition {
    pub(super) from_subset: usize,
    pub(super) direction: Direction,
    pub(super) stop: Square,
}

/// How far the game has been played.
#[derive(PartialEq)]
pub(super) enum Outlook {
    Open,
    /// The subset `explored` reaches the goal.
    ReachesGoal,
    Lost,
}

impl<'a, V: Vector, const N: usize> LooseGame<'a, V, N> {
    /// A game from the board's start, in which every block is loose.
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>) -> Self {
        let (stone, goal, (ice, blocks)) = V::enabled(
            #[inline(always)]
            || (Squares::only(board.start()), Squares::only(board.goal()), layers.ice_and_blocks()),
        );
        let on_arrival = Reach { resting: stone, open: ice };
        Self {
            board,
            goal,
            loose: blocks,
            tracked: Vec::new(),
            subsets: vec![Subset { broken: 0, on_arrival, transitions: SmallVec::new() }],
            indices: FxHashMap::default(),
            explored: 0,
            rounds: Vec::new(),
        }
    }

    /// Starts again from another position, in which all of the `blocks` are loose.
    #[inline(always)]
    pub(super) fn start_from(&mut self, start: Reach<V, N>, blocks: Squares<V, N>) {
        self.subsets[0].on_arrival = start;
        self.loose = blocks;
        self.tracked.clear();
        self.start_again();
    }

    /// Starts again from the same position, with one more block tracked.
    #[inline(always)]
    pub(super) fn track(&mut self, block: Square) {
        self.tracked.push(block);
        self.loose = self.loose ^ Squares::only(block);
        self.start_again();
    }

    #[inline(always)]
    fn start_again(&mut self) {
        self.subsets.truncate(1);
        self.indices.clear();
        self.explored = 0;
    }

    /// Explores one more subset.
    #[inline(always)]
    pub(super) fn explore(&mut self, meter: &mut Meter) -> Result<Outlook, Stopped> {
        let crossed = self.play(self.explored, meter)?;
        if self.goal.is_within(union(&crossed)) {
            return Ok(Outlook::ReachesGoal);
        }
        self.hit_tracked_blocks(self.explored, &crossed, meter)?;
        self.explored += 1;
        Ok(if self.explored == self.subsets.len() { Outlook::Lost } else { Outlook::Open })
    }

    /// Throws from every resting square at once, round after round, until that meets the goal or
    /// reaches nothing new. Gives the squares that the last round crossed.
    #[inline(always)]
    pub(super) fn play(&mut self, subset: usize, meter: &mut Meter) -> Result<PerDirection<V, N>, Stopped> {
        let Reach { mut resting, mut open } = self.subsets[subset].on_arrival;
        self.rounds.clear();
        loop {
            meter.spend(2 * layer_work(self.board))?;
            self.rounds.push(Reach { resting, open });
            let crossed = each_direction!(|to| (resting.step(to) & open).slide(to, open));
            let hit = each_direction!(|to| crossed[to as usize].step(to) & self.loose);
            let stops = union(&each_direction!(|to| hit[to as usize].step(to.opposite())));
            let hit = union(&hit);
            if self.goal.is_within(union(&crossed)) || stops.is_within(resting) && hit.is_within(open) {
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
        let hit = union(&each_direction!(|to| crossed[to as usize].step(to)));
        for (bit, &block) in self.tracked.iter().enumerate() {
            let broken = broken_before | 1 << bit;
            if broken == broken_before || !hit.contains(block) {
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
        meter.spend(self.tracked.len())
    }
}
