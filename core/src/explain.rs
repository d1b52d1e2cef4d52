//! What each throw is worth, and why a board has no route.
//!
//! Every search here has a fixed amount of counted work, so an explanation is the same on every machine.

use crate::search::{self, MAX_DEAD_END_POLLS};
use crate::{
    Board, Direction, Outcome, Solution, Stops, ThrowLimit, ThrowValue, Verdict, replay, solve_until,
};

/// Every throw has a short search before any has its full one. Otherwise one hard throw could use up a
/// short time limit, and leave the easy ones after it unknown.
const FIRST_ROUND_POLLS: u32 = 32;

/// The search for a board's stops gives up after this many polls, which take some tens of milliseconds.
const MAX_STOPS_POLLS: u32 = 1024;

/// Why a board has no route within its limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Every throw is blocked, or leaves the board.
    CannotMove,
    /// It needs more throws. This is a shortest route.
    Needs(Vec<Direction>),
    /// No limit would help. These are the stops within the highest one.
    Dead(Stops),
    /// The work that is allowed did not settle it. No route is shorter than this.
    Unknown(u32),
}

/// The value of each throw, in the order of [`Direction::ALL`].
///
/// The board's own answer would settle some of them sooner. It is not used, because how much it tells depends on
/// its limit, and the values must not.
pub(crate) fn throw_values(board: &Board, stop: &mut dyn FnMut() -> bool) -> [ThrowValue; 4] {
    let mut values = [ThrowValue::Unknown { lower_bound: 2 }; 4];
    // A position is kept only for as long as its throw's value is open.
    let mut positions = Direction::ALL.map(|direction| {
        let played = replay(board, &[direction], ThrowLimit::MAX);
        values[direction as usize] = match played.verdict {
            Verdict::Blocked => ThrowValue::Blocked,
            Verdict::OffBoard => ThrowValue::OffBoard,
            Verdict::Wins => ThrowValue::Wins { throws: 1 },
            _ => return played.position(board),
        };
        None
    });
    for polls in [FIRST_ROUND_POLLS, MAX_DEAD_END_POLLS] {
        for (value, open_position) in values.iter_mut().zip(&mut positions) {
            let Some(position) = open_position else { continue };
            let mut was_stopped = false;
            let mut polls = 0..polls;
            let rest = solve_until(position, ThrowLimit::MAX, &mut || {
                was_stopped = stop() || polls.next().is_none();
                was_stopped
            });
            *value = match value_of_throw_to(&rest) {
                ThrowValue::Unknown { lower_bound } if lower_bound < value.lower_bound() => *value,
                found => found,
            };
            if !was_stopped {
                *open_position = None;
            }
        }
    }
    values
}

/// The value of a throw that leads to a position with this answer.
pub(crate) fn value_of_throw_to(rest: &Solution) -> ThrowValue {
    let throws = rest.lower_bound() + 1;
    match rest.outcome {
        Outcome::Solved(_) if throws <= ThrowLimit::MAX.get() => ThrowValue::Wins { throws },
        Outcome::NoRoute { proven_unreachable: true, .. } => ThrowValue::DeadEnd,
        _ => ThrowValue::Unknown { lower_bound: throws.max(2) },
    }
}

/// The squares on which a throw can end, on a board that has no route within `limit`.
pub(crate) fn stops(board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Stops {
    let mut polls = 0..MAX_STOPS_POLLS;
    search::stops(board, limit, &mut || stop() || polls.next().is_none())
}

/// Says why a board's `solution` has no route. On a hard board, this takes some tenths of a second.
pub fn why_no_route(board: &Board, solution: &Solution) -> Reason {
    let is_allowed = |&throw: &Direction| !replay(board, &[throw], ThrowLimit::MAX).steps.is_empty();
    if !Direction::ALL.iter().any(is_allowed) {
        return Reason::CannotMove;
    }
    if !solution.proven_unreachable() {
        let mut polls = 0..MAX_DEAD_END_POLLS;
        let further = solve_until(board, ThrowLimit::MAX, &mut || polls.next().is_none());
        match further.outcome {
            Outcome::Solved(route) => return Reason::Needs(route),
            Outcome::NoRoute { proven_unreachable: true, .. } => {}
            _ => return Reason::Unknown(further.lower_bound().max(solution.lower_bound())),
        }
    }
    Reason::Dead(stops(board, ThrowLimit::MAX, &mut || false))
}
