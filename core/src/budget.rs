//! What a `stop` function needs to bound a search's work, time and memory.
//!
//! A search *polls* each time that it calls its `stop` function, which it does after a fixed amount of work.

use std::time::Duration;

pub use crate::search::wants_much_memory;

/// A search holds at most this many bytes on the heap, until it [`wants_much_memory`].
pub const LITTLE_MEMORY: usize = 8 << 20;

/// It never wants more within this many polls, which take half a second or somewhat more.
pub const LITTLE_MEMORY_POLLS: u64 = 22_000;

/// No search holds more bytes than this.
pub const MUCH_MEMORY: usize = 62 << 20;

/// The processor time for a board or a level, unless the caller or the operator sets another.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

/// Nearly every search ends within this many polls, which take under a millisecond. The first try is counted and
/// not timed, because on a busy machine a clock would take ordinary boards for hard ones.
pub const FIRST_TRY_POLLS: u32 = 16;

/// Gives the result of `search`, unless it polls `max_polls` times and so is stopped.
#[inline]
pub fn try_for<T>(max_polls: u32, search: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> Option<T> {
    let mut polls = 0;
    let result = search(&mut || {
        polls += 1;
        polls >= max_polls
    });
    (polls < max_polls).then_some(result)
}

/// The time limit of one run of a search. However short it is, the search gets as far as a first try would.
#[derive(Debug)]
pub struct TimeLimit {
    /// The processor time that is allowed.
    pub length: Duration,
    polls: u32,
}

impl TimeLimit {
    /// For a run that is about to start.
    pub fn new(length: Duration) -> Self {
        Self { length, polls: 0 }
    }

    /// Counts a poll, and says whether the search must stop. The caller has the clock, and tells the `time_used`.
    pub fn poll(&mut self, time_used: impl FnOnce() -> Duration) -> bool {
        self.polls = FIRST_TRY_POLLS.min(self.polls + 1);
        self.polls == FIRST_TRY_POLLS && time_used() >= self.length
    }
}
