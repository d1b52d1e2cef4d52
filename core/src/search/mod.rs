//! The solver. `deepen` is the search itself; `layers` and `diagram` keep it from hopeless throws.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod blocks;
mod deepen;
mod diagram;
mod lanes;
mod layers;
mod meter;
mod squares;
#[cfg(test)]
mod tests;

use self::deepen::deepen;
use self::meter::Meter;
use crate::{Board, Solution, ThrowLimit};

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
    let meter = &mut Meter::new(stop);
    #[cfg(target_arch = "x86_64")]
    if let Some(solution) = avx2::solve(board, limit, meter) {
        return solution;
    }
    solve_portably(board, limit, meter)
}

// Inlined, its large stack frame would be probed on every call of the vector path too.
#[inline(never)]
fn solve_portably(board: &Board, limit: ThrowLimit, meter: &mut Meter) -> Solution {
    match (board.width(), board.height()) {
        (..=32, ..=12) => deepen::<u32, 12>(board, limit, meter),
        (..=32, ..=20) => deepen::<u32, 20>(board, limit, meter),
        (..=32, ..=32) => deepen::<u32, 32>(board, limit, meter),
        _ => deepen::<u64, 64>(board, limit, meter),
    }
}
