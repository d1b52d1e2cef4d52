//! The clock that measures a search's processor time, and ends a first try. On Windows it is the wall clock, so
//! never measure across a wait.

use std::time::Duration;

use curling_core::budget::{FIRST_TRY_POLLS, try_for};

/// The thread's processor time, which other load on the machine does not add to.
#[cfg(not(windows))]
pub(crate) type WorkClock = cpu_time::ThreadTime;

/// Windows counts a thread's time in ticks of 15.6 ms, far longer than the shortest slice, so the wall clock stands in.
#[cfg(windows)]
pub(crate) type WorkClock = std::time::Instant;

/// A first try takes half of this at most, unless its polls are far slower than they should be.
const FIRST_TRY_TIME: Duration = Duration::from_millis(1);

/// Gives the result of `search`, unless it outlasts a first try, by its polls or by the clock.
#[inline]
pub(crate) fn first_try<T>(search: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> Option<T> {
    // Nearly every search ends before it polls, and so never pays for reading the clock.
    let mut clock = None;
    let mut is_late = false;
    let result = try_for(FIRST_TRY_POLLS, |stop| {
        search(&mut || {
            is_late = clock.get_or_insert_with(WorkClock::now).elapsed() >= FIRST_TRY_TIME;
            is_late || stop()
        })
    });
    result.filter(|_| !is_late)
}
