//! Chooses the next block to track, from a path to the goal in the easier game.
//!
//! On a dead board, the contradiction is nearly always close to the goal: a block must be gone for
//! the stone to get there, and must still stand to stop it. So the path is followed backward from the
//! goal, and the first contradiction on the way decides.

use crate::search::loose::{LooseGame, Reach};
use crate::search::meter::{Meter, Stopped};
use crate::search::vector::Vector;
use crate::{Direction, Square};

/// The work of finding one throw of a path, in the meter's units.
const THROW_WORK: usize = 24;

/// A path would rather be this many throws longer than cross one more loose block. A path that
/// crosses few of them leads to the blocks that no path can avoid.
const CROSSING_COST: usize = 8;

struct PathThrow {
    from: Square,
    direction: Direction,
    /// The first round that may start on `from`.
    round: usize,
}

impl<V: Vector, const N: usize> LooseGame<'_, V, N> {
    /// Gives a loose block that a path to the goal hits after it has already crossed or hit it. Failing
    /// that, it gives the last block that the path crosses without having broken it, and `None` if the
    /// path is a real route. `subset` must have been played last, and have reached the goal.
    #[inline(always)]
    pub(super) fn misused_block(
        &mut self,
        mut subset: usize,
        meter: &mut Meter,
    ) -> Result<Option<Square>, Stopped> {
        let mut hit_later = Vec::new();
        let mut crossed_unbroken = Vec::new();
        let mut end = self.board.goal();
        let mut directions = [true; 4];
        let mut round = self.rounds.len() - 1;
        while let Some(throw) = self.cheapest_throw(round, end, directions) {
            meter.spend(THROW_WORK)?;
            if end != self.board.goal()
                && let Some(hit) = self.board.neighbour(end, throw.direction)
            {
                if hit_later.contains(&hit) {
                    return Ok(Some(hit));
                }
                hit_later.push(hit);
                crossed_unbroken.retain(|&block| block != hit);
            }
            while end != throw.from
                && let Some(previous) = self.board.neighbour(end, throw.direction.opposite())
            {
                if hit_later.contains(&end) {
                    return Ok(Some(end));
                }
                if self.loose.contains(end) {
                    crossed_unbroken.push(end);
                }
                end = previous;
            }

            // The throw before this one either hit a loose block in an earlier round, or led into the subset.
            if throw.round > 0 {
                round = throw.round - 1;
                directions = Direction::ALL
                    .map(|to| self.board.neighbour(end, to).is_some_and(|next| self.loose.contains(next)));
            } else if let Some(&transition) =
                self.subsets[subset].transitions.iter().find(|into| into.stop == end)
            {
                subset = transition.from_subset;
                self.play(subset, meter)?;
                round = self.rounds.len() - 1;
                directions = Direction::ALL.map(|to| to == transition.direction);
            } else {
                break;
            }
        }
        Ok(crossed_unbroken.first().copied())
    }

    /// The best throw of `round` that reaches `end` in one of `directions`: it starts on a square that was
    /// reached early, and crosses few loose blocks.
    #[inline(always)]
    fn cheapest_throw(&self, round: usize, end: Square, directions: [bool; 4]) -> Option<PathThrow> {
        let Reach { resting, open } = &self.rounds[round];
        let mut cheapest = None;
        let mut least_cost = usize::MAX;
        for direction in Direction::ALL.into_iter().filter(|&to| directions[to as usize]) {
            let mut square = end;
            let mut crossings = usize::from(self.loose.contains(end));
            while open.contains(square)
                && let Some(from) = self.board.neighbour(square, direction.opposite())
            {
                square = from;
                crossings += usize::from(self.loose.contains(from));
                if resting.contains(from) {
                    let round = self.rounds.partition_point(|reach| !reach.resting.contains(from));
                    let cost = round + CROSSING_COST * crossings;
                    if cost < least_cost {
                        least_cost = cost;
                        cheapest = Some(PathThrow { from, direction, round });
                    }
                }
            }
        }
        cheapest
    }
}
