//! The sweep: a breadth-first search over whole positions, which settles a cramped board for every
//! limit at once.
//!
//! A position is the stone's square and the blocks that are gone. Every throw breaks one block, so a
//! position fixes its own depth, and only the positions of two depths are ever kept.
//!
//! ```text
//! # . . b . S     The layers promise a route here at every depth, because they let `b` be both
//! . . . . . .     there and gone. The sweep visits the three positions that really exist, finds
//! . . G . . .     no more, and so proves that the goal is unreachable.
//! ```
//!
//! It drops nothing but repeats, so the first depth at which it meets the goal is the fewest throws.

use std::collections::BTreeMap;

use super::helpers::{Depth, Finding, Helper, Progress};
use super::meter::{Meter, Stopped};
use crate::{Board, Direction, Square};

/// The work of storing one position, sorting it and throwing from it, in the meter's units.
const POSITION_WORK: usize = 5;

/// The work of looking along the row and the column of one square.
const SQUARE_WORK: usize = 64;

/// A set of blocks. Each block gets a bit when a throw first hits it.
type Gone = u128;

/// The positions after some number of throws, by the row and column of the stone.
type Positions = BTreeMap<(usize, usize), Vec<Gone>>;

pub(super) struct Sweep<'a> {
    board: &'a Board,
    /// The bit of the block on each square, or 0 if it has none.
    bits: Vec<Gone>,
    next_bit: Gone,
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

impl<V, const N: usize> Helper<V, N> for Sweep<'_> {
    fn advance(&mut self, _: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        // The lists grow by doubling, so on average they have half as much room again.
        if self.kept * size_of::<Gone>() * 3 / 2 > room {
            return Ok(Progress::Full);
        }
        self.throw_from_next_square(meter)
    }
}

impl<'a> Sweep<'a> {
    pub(super) fn new(board: &'a Board) -> Self {
        let start = board.start();
        Self {
            board,
            bits: vec![0; board.cells().len()],
            next_bit: 1,
            present: Positions::from([((start.row, start.column), vec![0])]),
            next: Positions::new(),
            kept: 1,
        }
    }

    /// Makes every throw from the positions on one more square.
    fn throw_from_next_square(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        if self.present.is_empty() {
            std::mem::swap(&mut self.present, &mut self.next);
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
            *bit = self.next_bit;
            self.next_bit <<= 1;
        }
        (*bit != 0).then_some(*bit)
    }
}

/// What a throw would meet on the untouched board, nearest first.
fn obstacles(board: &Board, from: Square, direction: Direction) -> impl Iterator<Item = Obstacle> {
    std::iter::successors(Some(from), move |&stop| board.neighbour(stop, direction))
        .filter_map(move |stop| Some(Obstacle { square: board.neighbour(stop, direction)?, stop }))
        .filter(|obstacle| board.has_block(obstacle.square) || obstacle.square == board.goal())
}
