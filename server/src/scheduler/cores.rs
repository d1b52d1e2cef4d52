//! Decides which of the long searches that have started run on a core.
//!
//! Time is shared in slices, which go round robin over the callers, and within a caller over its calls. A search is
//! never stopped because it has run for long.
//!
//! A search waits for one slice of each other caller, so short searches need short slices. But each new slice is a
//! switch to another thread with cold caches, and a switch at every tick would waste a fifth of a busy server's time.
//! So **a slice lasts as long as the youngest search has run**, within bounds.
//!
//! Ticks are counted by the clock. A search that polls seldom overruns its slice, and then sits out turns to pay for it.

use std::time::Duration;

use super::round_robin::RoundRobin;
use super::{CallId, SearchId};

/// A running search asks this often whether its slice is over, so this is also the shortest slice.
pub(super) const TICK: Duration = Duration::from_millis(2);

/// Longer slices than this many ticks would save little more.
const LONGEST_SLICE: u64 = 8;

pub(super) struct Cores {
    count: usize,
    running: Vec<Runner>,
    waiting: RoundRobin<Runner>,
}

struct Runner {
    id: SearchId,
    call: CallId,
    /// The ticks of its earlier slices.
    age: u64,
    /// The ticks of its present slice, or while it waits those by which it has overrun.
    ticks: u64,
}

impl Cores {
    pub(super) fn new(count: usize) -> Self {
        Self { count, running: Vec::new(), waiting: RoundRobin::new() }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Queues a search for its first slice.
    pub(super) fn queue(&mut self, id: SearchId, call: CallId) {
        self.waiting.push(call, Runner { id, call, age: 0, ticks: 0 });
    }

    /// Gives a free core to the next search of the caller that has the fewest cores.
    pub(super) fn run_next(&mut self) -> Option<SearchId> {
        if self.running.len() == self.count {
            return None;
        }
        let cores_of =
            |call: CallId| self.running.iter().filter(|runner| runner.call.caller == call.caller).count();
        loop {
            let call = self.waiting.first_with_least(|call| Some(cores_of(call)))?;
            let runner = self.waiting.pop(call)?;
            let slice = self.slice().min(runner.age).max(1);
            if runner.ticks < slice {
                return Some(self.running.push_mut(runner).id);
            }
            self.waiting.push(call, Runner { ticks: runner.ticks - slice, ..runner });
        }
    }

    fn slice(&self) -> u64 {
        self.running.iter().chain(self.waiting.iter()).map(|runner| runner.age).fold(LONGEST_SLICE, u64::min)
    }

    pub(super) fn is_running(&self, id: SearchId) -> bool {
        self.running.iter().any(|runner| runner.id == id)
    }

    /// Counts some ticks of a running search. If that ends its slice, it leaves its core and queues for another slice.
    pub(super) fn tick(&mut self, id: SearchId, ticks: u64) {
        let slice = self.slice().max(1);
        let Some(index) = self.running.iter().position(|runner| runner.id == id) else { return };
        self.running[index].ticks += ticks;
        if self.running[index].ticks >= slice {
            let runner = self.running.swap_remove(index);
            self.waiting.push(
                runner.call,
                Runner {
                    age: runner.age + runner.ticks,
                    ticks: (runner.ticks - slice).min(ticks - 1),
                    ..runner
                },
            );
        }
    }

    /// Gives a search the core of one that has `ended`, with the rest of its slice and its age. So a backlog of short
    /// searches counts as one long search: it gets as much time, and needs as few switches.
    pub(super) fn hand_over(&mut self, ended: SearchId, id: SearchId, call: CallId) {
        if let Some(runner) = self.running.iter_mut().find(|runner| runner.id == ended) {
            runner.id = id;
            runner.call = call;
        }
    }

    /// Frees the core of a search that has ended.
    pub(super) fn leave(&mut self, id: SearchId) {
        self.running.retain(|runner| runner.id != id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::caller::Caller;

    #[test]
    fn a_search_that_polls_seldom_gets_no_more_time_than_its_neighbour() {
        for ticks_between_polls in [1, 3, 20, 100] {
            let mut cores = Cores::new(1);
            for id in [0, 1] {
                cores.queue(id, CallId { caller: Caller::Connection(id), number: id });
            }
            let mut used = [0_u64; 2];
            while used[0] + used[1] < 20_000 {
                let id = cores.run_next().unwrap();
                let ticks = if id == 0 { ticks_between_polls } else { 1 };
                while cores.is_running(id) {
                    used[id as usize] += ticks;
                    cores.tick(id, ticks);
                }
            }
            assert!(used[0].abs_diff(used[1]) < 4_000, "{ticks_between_polls}: {used:?}");
        }
    }
}
