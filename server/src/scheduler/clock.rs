//! The clock that measures a search's processor time. On Windows it is the wall clock, so never measure across
//! a wait.

/// The thread's processor time, which other load on the machine does not add to.
#[cfg(not(windows))]
pub(crate) type WorkClock = cpu_time::ThreadTime;

/// Windows counts a thread's time in ticks of 15.6 ms, far longer than the shortest slice, so the wall clock stands in.
#[cfg(windows)]
pub(crate) type WorkClock = std::time::Instant;
