//! The sweep: a breadth-first search over whole positions, which settles a cramped board for every
//! limit at once.
//!
//! A position is the stone's square and the blocks that are gone. Every throw breaks one block, so a
//! position fixes its own depth, and only the positions of two depths are ever kept.
//!
//! ```text
//! # . . b . S     The layers promise a route here at every depth, because they let `b` be both
//! . . . . . .     there and gone. The sweep visits the few positions that really exist, finds
//! . . G . . .     no more, and so proves that the goal is unreachable.
//! ```
//!
//! It drops only repeats, and positions that are lost even in [the loose game](super::loose). No position of a real
//! route is lost there, so the first depth at which the sweep meets the goal is the fewest throws.

use std::collections::BTreeMap;

use super::helpers::{Depth, Finding, Helper, Progress};
use super::layers::Layers;
use super::loose::{LooseGame, Outlook, Reach};
use super::meter::{Meter, Stopped};
use super::{squares::Squares, tracking::Chosen, vector::Vector};
use crate::{Board, Direction, Square};

/// The work of storing one position, sorting it and throwing from it, in the meter's units.
const POSITION_WORK: usize = 5;

/// The work of looking along the row and the column of one square.
const SQUARE_WORK: usize = 64;

/// Playing the loose game costs far more than a throw. What is lost stays lost, so it is played only at some depths.
const DEPTHS_BETWEEN_TESTS: usize = 3;

/// Each tracked block makes the game drop more, and cost more. So it tracks one for each doubling of a depth's
/// positions beyond these few, up to a limit. The tests' boards are small enough for a plain search, and need fewer.
const FEW_POSITIONS: usize = if cfg!(test) { 4 } else { 1000 };
const MAX_TRACKED: usize = 7;

/// On a dead board, the game soon drops more than this part of the positions. With a long route ahead, it drops few.
const PROMISING_PERCENT: usize = 55;

/// A set of blocks. Each block gets a bit when a throw first hits it.
type Gone = u128;

/// The positions after some number of throws, by the row and column of the stone.
type Positions = BTreeMap<(usize, usize), Vec<Gone>>;

pub(super) struct Sweep<'a, V, const N: usize> {
    board: &'a Board,
    game: LooseGame<'a, V, N>,
    chosen: Chosen,
    /// How many of the chosen blocks the game tracks at this depth.
    tracked: usize,
    /// The throws that the present positions have taken.
    pub(super) depth: usize,
    /// The positions that were tested with tracked blocks, and those that were dropped. Earlier depths count less.
    tested: usize,
    dropped: usize,
    /// The untouched board.
    ice: Squares<V, N>,
    blocks: Squares<V, N>,
    /// The bit of the block on each square, or 0 if it has none.
    bits: Vec<Gone>,
    /// The block of each bit.
    hit: Vec<Squares<V, N>>,
    /// The positions of this depth that are still to be thrown from.
    present: Positions,
    next: Positions,
    /// The number of positions in both.
    kept: usize,
}

/// A block or the goal, in the way of a throw.
struct Obstacle {
    square: Square,
    /// The square before it.
    stop: Square,
}

impl<V: Vector, const N: usize> Helper<V, N> for Sweep<'_, V, N> {
    fn advance(&mut self, _: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        // The lists grow by doubling, so on average they have half as much room again.
        if self.kept * size_of::<Gone>() * 3 / 2 > room {
            return Ok(Progress::Full);
        }
        self.throw_from_next_square(meter)
    }

    fn is_promising(&self) -> bool {
        100 * self.dropped > PROMISING_PERCENT * self.tested
    }
}

impl<'a, V: Vector, const N: usize> Sweep<'a, V, N> {
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>, chosen: Chosen) -> Self {
        let start = board.start();
        let game = LooseGame::new(board, layers);
        Self {
            board,
            ice: game.subsets[0].on_arrival.open,
            blocks: game.loose,
            game,
            chosen,
            tracked: 0,
            depth: 0,
            tested: 0,
            dropped: 0,
            bits: vec![0; board.cells().len()],
            hit: Vec::new(),
            present: Positions::from([((start.row, start.column), vec![0])]),
            next: Positions::new(),
            kept: 1,
        }
    }

    /// Makes every throw from the positions on one more square.
    fn throw_from_next_square(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        if self.present.is_empty() {
            std::mem::swap(&mut self.present, &mut self.next);
            self.depth += 1;
            let doublings = (self.kept / FEW_POSITIONS + 1).next_power_of_two().ilog2();
            self.tracked = MAX_TRACKED.min(doublings as usize);
            self.tested /= 2;
            self.dropped /= 2;
        }
        let Some(((row, column), mut positions)) = self.present.pop_first() else {
            return Ok(Progress::Found(Finding::Dead));
        };
        let stone = Square { row, column };
        self.kept -= positions.len();
        let kept_before = self.kept;
        // They arrive in a few sorted runs, which the stable sort only has to merge.
        positions.sort();
        positions.dedup();
        if self.depth.is_multiple_of(DEPTHS_BETWEEN_TESTS) {
            V::enabled(
                #[inline(always)]
                || self.drop_lost(stone, &mut positions, meter),
            )?;
        }

        for direction in Direction::ALL {
            // These are the positions in which nothing has stopped the stone yet.
            let mut sliding = positions.clone();
            for Obstacle { square, stop } in obstacles(self.board, stone, direction) {
                let Some(&any) = sliding.first() else { break };
                if square == self.board.goal() {
                    return self.settle_by_route(any, meter);
                }
                if stop == stone {
                    let bit = self.bit(square);
                    sliding.retain(|gone| gone & bit != 0);
                    continue;
                }
                let Some(bit) = self.bit_or_new(square) else { return Ok(Progress::GaveUp) };
                let mut stopped =
                    sliding.extract_if(.., |gone| *gone & bit == 0).map(|gone| gone | bit).peekable();
                if stopped.peek().is_some() {
                    let arrivals = self.next.entry((stop.row, stop.column)).or_default();
                    self.kept -= arrivals.len();
                    arrivals.extend(stopped);
                    self.kept += arrivals.len();
                }
            }
        }
        meter.spend(SQUARE_WORK + POSITION_WORK * (self.kept - kept_before))?;
        Ok(Progress::Open)
    }

    /// Keeps only those `positions` from which the loose game reaches the goal.
    #[inline(always)]
    fn drop_lost(
        &mut self,
        stone: Square,
        positions: &mut Vec<Gone>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let resting = Squares::only(stone);
        let chosen = self.chosen.borrow();
        let mut broken = Squares::none();
        let mut previous = 0;
        let mut kept = 0;
        for index in 0..positions.len() {
            let gone = positions[index];
            // Sorted positions differ in few blocks, so each one's squares follow quickly from the last one's.
            let mut changed = gone ^ std::mem::replace(&mut previous, gone);
            while changed != 0 {
                broken = broken ^ self.hit[changed.trailing_zeros() as usize];
                changed &= changed - 1;
            }
            self.game.start_from(Reach { resting, open: self.ice | broken }, self.blocks ^ broken);
            for &block in chosen.iter().filter(|&&block| !broken.contains(block)).take(self.tracked) {
                self.game.track(block);
            }
            let mut outlook = Outlook::Open;
            while outlook == Outlook::Open {
                outlook = self.game.explore(meter)?;
            }
            positions[kept] = gone;
            kept += usize::from(outlook == Outlook::ReachesGoal);
        }
        if self.tracked > 0 {
            self.tested += positions.len();
            self.dropped += positions.len() - kept;
        }
        positions.truncate(kept);
        Ok(())
    }

    /// The goal is in reach once these blocks are `gone`. Failing to recover that route proves nothing.
    pub(super) fn settle_by_route(&self, gone: Gone, meter: &mut Meter) -> Result<Progress, Stopped> {
        let route = self.route(self.board.start(), 0, gone, meter)?;
        Ok(route.map_or(Progress::GaveUp, |route| Progress::Found(Finding::Route(route))))
    }

    /// Finds a winning route from `stone` that breaks only blocks of `allowed`. The sweep keeps no
    /// routes, but the blocks of one leave this search very little choice.
    fn route(
        &self,
        stone: Square,
        gone: Gone,
        allowed: Gone,
        meter: &mut Meter,
    ) -> Result<Option<Vec<Direction>>, Stopped> {
        meter.spend(SQUARE_WORK)?;
        for direction in Direction::ALL {
            let is_standing = |obstacle: &Obstacle| self.bit(obstacle.square) & gone == 0;
            let Some(Obstacle { square, stop }) = obstacles(self.board, stone, direction).find(is_standing)
            else {
                continue;
            };
            if square == self.board.goal() {
                return Ok(Some(vec![direction]));
            }
            if stop != stone
                && self.bit(square) & allowed != 0
                && let Some(mut route) = self.route(stop, gone | self.bit(square), allowed, meter)?
            {
                route.insert(0, direction);
                return Ok(Some(route));
            }
        }
        Ok(None)
    }

    fn bit(&self, square: Square) -> Gone {
        self.bits[self.board.index(square)]
    }

    /// Gives `None` if the block needs a bit, and none is left.
    fn bit_or_new(&mut self, block: Square) -> Option<Gone> {
        let bit = &mut self.bits[self.board.index(block)];
        if *bit == 0 {
            *bit = Gone::checked_shl(1, self.hit.len() as u32)?;
            self.hit.push(V::enabled(
                #[inline(always)]
                || Squares::only(block),
            ));
        }
        Some(*bit)
    }
}

/// What a throw would meet on the untouched board, nearest first.
fn obstacles(board: &Board, from: Square, direction: Direction) -> impl Iterator<Item = Obstacle> {
    std::iter::successors(Some(from), move |&stop| board.neighbour(stop, direction))
        .filter_map(move |stop| Some(Obstacle { square: board.neighbour(stop, direction)?, stop }))
        .filter(|obstacle| board.has_block(obstacle.square) || obstacle.square == board.goal())
}
