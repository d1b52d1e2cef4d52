//! The solver. `deepen` is the search itself; `layers` keep it from hopeless throws, and on a hard
//! board the `helpers` join in.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod blocks;
mod deepen;
mod diagram;
mod fork;
mod helpers;
mod layers;
mod loose;
mod memo;
mod meter;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
#[cfg(test)]
mod oracle;
mod squares;
mod stops;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod tracking;
mod vector;

use self::deepen::Solve;
use self::helpers::SCHEDULE;
pub use self::meter::wants_much_memory;
use self::stops::FindStops;
use self::tally::{AddUp, Tally};
use self::{meter::Meter, vector::Vector};
use crate::{Board, Solution, Stops, ThrowLimit};

/// The polls that [`is_dead_end`] may take, and so may the search for the value of one throw.
pub(crate) const MAX_DEAD_END_POLLS: u32 = 8192;

/// Finds a shortest route within `limit`, or shows that there is none.
///
/// A board and a limit always give the same route. At a high limit a rare board takes very long;
/// [`solve_until`] can be stopped.
pub fn solve(board: &Board, limit: ThrowLimit) -> Solution {
    solve_until(board, limit, &mut || false)
}

/// Like [`solve`], but gives [`Outcome::Undecided`](crate::Outcome::Undecided) once `stop` says so.
///
/// `stop` is asked after each fixed amount of work, some tens of microseconds, so counting its
/// calls makes a budget that does not depend on the machine's load. Most boards never ask.
pub fn solve_until(board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Solution {
    with_best_vectors(board, Solve { board, limit, schedule: SCHEDULE, meter: &mut Meter::new(stop) })
}

/// The search for a level's drafts, which has no helpers. A draft that is hard is thrown away, dead or not.
pub(crate) fn solve_for_design(board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Solution {
    with_best_vectors(board, Solve { board, limit, schedule: &[], meter: &mut Meter::new(stop) })
}

/// Whether no route of any length exists. `false` means only that this was not shown.
///
/// It decides every position of an ordinary level, nearly always within a millisecond. On a hard board
/// it gives up after a fixed amount of work, which takes some tenths of a second, or when `stop` says so.
pub fn is_dead_end(board: &Board, stop: &mut dyn FnMut() -> bool) -> bool {
    let mut polls = 0..MAX_DEAD_END_POLLS;
    solve_until(board, ThrowLimit::MAX, &mut || stop() || polls.next().is_none()).proven_unreachable()
}

/// Counts the shortest routes, and stops at `up_to`. Gives `None` if `stop` says so first.
///
/// `throws` must be the board's fewest throws, as [`solve`] gives them.
pub fn count_routes(
    board: &Board,
    throws: ThrowLimit,
    up_to: u32,
    stop: &mut dyn FnMut() -> bool,
) -> Option<u32> {
    tally(board, throws, up_to.into(), stop).map(|tally| tally.routes.min(up_to.into()) as u32)
}

/// A board's difficulty in bits. Gives `None` if `stop` says so first.
///
/// It is `-log2` of the chance that a careful guesser finishes in the fewest throws. That player takes a
/// winning throw if there is one, and otherwise picks evenly among the legal throws that keep the stone on
/// the board. So 0 means that nobody can go wrong, and 10 means one try in 1,024. This is a model, not a
/// measurement of people.
///
/// `throws` must be the board's fewest throws, as [`solve`] gives them.
pub fn rate(board: &Board, throws: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Option<f64> {
    tally(board, throws, f64::INFINITY, stop).filter(|tally| tally.routes > 0.0).map(Tally::difficulty)
}

/// Adds up the shortest routes, until there are `enough`.
pub(crate) fn tally(
    board: &Board,
    throws: ThrowLimit,
    enough: f64,
    stop: &mut dyn FnMut() -> bool,
) -> Option<Tally> {
    with_best_vectors(board, AddUp { board, throws, enough, meter: &mut Meter::new(stop) }).ok()
}

/// The squares on which a throw can end, on a board that has no route within `limit`.
pub(crate) fn stops(board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Stops {
    with_best_vectors(board, FindStops { board, limit, meter: &mut Meter::new(stop) })
}

/// Work on a board that can be done with any kind of vector, `N` of which hold a set of its squares.
trait Task {
    type Output;

    fn run<V: Vector, const N: usize>(self) -> Self::Output;
}

/// The stack that a search of the largest board may need. An unoptimised build gives every
/// temporary set of squares its own room.
const STACK: usize = if cfg!(debug_assertions) { 1280 << 10 } else { 320 << 10 };

/// Runs `task` with the best vectors that the processor has, and on a stack of its own if the
/// thread's is too small.
fn with_best_vectors<T: Task>(board: &Board, task: T) -> T::Output {
    stacker::maybe_grow(STACK, 2 * STACK, || {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = avx2::Detected::new() {
            return avx2.run(board, task);
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
        return neon::run(board, task);
        #[allow(unreachable_code, reason = "Arm has returned")]
        with_integers(board, task)
    })
}

// Inlined, its large stack frame would be probed on every call of the vector path too.
#[inline(never)]
fn with_integers<T: Task>(board: &Board, task: T) -> T::Output {
    match (board.width(), board.height()) {
        (..=32, ..=12) => task.run::<u32, 12>(),
        (..=32, ..=20) => task.run::<u32, 20>(),
        (..=32, ..=32) => task.run::<u32, 32>(),
        _ => task.run::<u64, 64>(),
    }
}
