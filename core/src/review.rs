//! What each throw of a game was worth, and what would have been better.
//!
//! One search of a position gives two things: the best throw from it, and the value of the throw that led to it. Many
//! positions need no search at all. After the first throw of a shortest route, the rest of that route is a shortest
//! one. And every position after a dead end is dead.

use crate::explain::{throw_values, value_of_throw_to};
use crate::search::MAX_DEAD_END_POLLS;
use crate::{Board, Direction, Outcome, Solution, ThrowLimit, ThrowValue, replay, solve_until};

/// What a throw that was played was worth, beside a best throw from the same position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThrowReview {
    /// The throw that was played.
    pub throw: Direction,
    /// Its value.
    pub played: ThrowValue,
    /// A best throw. It is `throw` itself if none is known to be better.
    pub best_throw: Direction,
    /// Its value.
    pub best: ThrowValue,
}

/// Reviews some throws, which must all be legal. Once `stop` says so, no other search is started.
pub(crate) fn review(
    board: &Board,
    throws: &[Direction],
    stop: &mut dyn FnMut() -> bool,
) -> Vec<ThrowReview> {
    let mut searches = Searches { stop, is_stopped: false };
    let mut position = board.clone();
    let mut finish = searches.finish(board);
    let mut reviews = Vec::new();
    for &throw in throws {
        let best_known = searches.best_throw(&position, &finish);
        let next = replay(&position, &[throw], ThrowLimit::MAX).position(&position);
        finish = match (&next, finish.route()) {
            (None, _) => Solution::new(Outcome::Solved(Vec::new()), 0),
            (_, Some([first, rest @ ..])) if *first == throw => {
                Solution::new(Outcome::Solved(rest.to_vec()), 0)
            }
            _ if finish.proven_unreachable() => finish.clone(),
            (Some(next), _) => searches.finish(next),
        };
        let played = value_of_throw_to(&finish);
        let (best_throw, best) = match best_known {
            Some((other, throws)) if played == ThrowValue::DeadEnd || throws < played.lower_bound() => {
                (other, ThrowValue::Wins { throws })
            }
            _ => (throw, played),
        };
        reviews.push(ThrowReview { throw, played, best_throw, best });
        let Some(next) = next else { break };
        position = next;
    }
    reviews
}

struct Searches<'a> {
    stop: &'a mut dyn FnMut() -> bool,
    is_stopped: bool,
}

impl Searches<'_> {
    fn must_stop(&mut self) -> bool {
        self.is_stopped = self.is_stopped || (self.stop)();
        self.is_stopped
    }

    /// The answer for a position, from as much work as the value of a throw may take.
    fn finish(&mut self, position: &Board) -> Solution {
        if self.is_stopped {
            return Solution::new(Outcome::Undecided { lower_bound: 1 }, 0);
        }
        let mut polls = 0..MAX_DEAD_END_POLLS;
        solve_until(position, ThrowLimit::MAX, &mut || self.must_stop() || polls.next().is_none())
    }

    /// The throw that is known to win soonest from a position with this `finish`, and the throws that it needs.
    fn best_throw(&mut self, position: &Board, finish: &Solution) -> Option<(Direction, u32)> {
        if self.is_stopped || !matches!(finish.outcome, Outcome::Undecided { .. }) {
            return finish.route()?.first().copied().zip(finish.throws());
        }
        // The position is too hard for one search. But each throw has work of its own, which may settle it.
        let values = throw_values(position, &mut || self.must_stop());
        let wins =
            Direction::ALL.into_iter().filter_map(|throw| Some((throw, values[throw as usize].throws()?)));
        wins.min_by_key(|&(_, throws)| throws)
    }
}
