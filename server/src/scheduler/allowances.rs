//! Decides which long searches may start, and which of those run on a core. An *allowance* is the memory that
//! is set aside for one search. There are two rules.
//!
//! **Time is shared in slices.** They go round robin over the callers, and within a caller over its calls. A
//! search is never stopped because it has run for long.
//!
//! **Memory is granted by need.** A board's search starts with a small allowance, which is enough for nearly
//! every board. If it outgrows that, it needs one of the few large allowances. If none is free, it drops its
//! work so far, frees its small allowance, and queues for a large one. So work that needs little memory never
//! waits for work that needs much.
//!
//! A level's design holds next to nothing however long it runs, so it has a tiny allowance that it never
//! outgrows.

use curling_core::budget::LITTLE_MEMORY;

use super::CallId;
use super::round_robin::RoundRobin;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Allowance {
    Tiny,
    Small,
    Large,
}

use Allowance::{Large, Small, Tiny};

/// At least this much memory is kept for tiny and small allowances, half for each size.
const MIN_SMALLER_BYTES: usize = 32 << 20;

impl Allowance {
    /// Each covers the thread's stack and the allocator's spare room too. A large one covers any search.
    const fn bytes(self) -> usize {
        match self {
            Tiny => 1 << 20,
            Small => LITTLE_MEMORY,
            Large => 64 << 20,
        }
    }
}

/// The number of large allowances: one for each core and one to spare, as far as `memory` allows.
pub(crate) fn large_allowances(cores: usize, memory: usize) -> usize {
    ((memory - MIN_SMALLER_BYTES) / Large.bytes()).min(cores + 1)
}

pub(super) type SearchId = u64;

pub(super) struct Allowances<Search> {
    cores: usize,
    /// How many allowances there are, of each size.
    totals: [usize; 3],
    /// The searches that wait for an allowance, of each size.
    queues: [RoundRobin<Search>; 3],
    /// The searches that have an allowance.
    started: Vec<Started>,
    /// Those of them that wait for a core.
    run_queue: RoundRobin<SearchId>,
    last_id: SearchId,
}

struct Started {
    id: SearchId,
    call: CallId,
    allowance: Allowance,
    is_running: bool,
}

impl<Search> Allowances<Search> {
    pub(super) fn new(cores: usize, memory: usize) -> Self {
        let large = large_allowances(cores, memory);
        let half_of_rest = (memory - large * Large.bytes()) / 2;
        Self {
            cores,
            totals: [half_of_rest / Tiny.bytes(), half_of_rest / Small.bytes(), large],
            queues: [(); 3].map(|()| RoundRobin::new()),
            started: Vec::new(),
            run_queue: RoundRobin::new(),
            last_id: 0,
        }
    }

    pub(super) fn queued(&self) -> usize {
        self.queues.iter().map(RoundRobin::len).sum()
    }

    pub(super) fn memory_reserved(&self) -> usize {
        self.started.iter().map(|search| search.allowance.bytes()).sum()
    }

    pub(super) fn queue(&mut self, call: CallId, needs: Allowance, search: Search) {
        self.queues[needs as usize].push(call, search);
    }

    /// Drops a call's queued searches.
    pub(super) fn cancel(&mut self, call: CallId) {
        for queue in &mut self.queues {
            queue.remove(call);
        }
    }

    fn count(&self, such: impl Fn(&Started) -> bool) -> usize {
        self.started.iter().filter(|search| such(search)).count()
    }

    /// Gives `None` if `call` may not have another allowance of this size, and otherwise how many its caller
    /// holds.
    ///
    /// No caller may hold all the allowances of a size, so that another caller's search can start at once. The
    /// exception is a server with no more large allowances than cores, where keeping one free would leave a
    /// core idle.
    fn held_if_eligible(&self, call: CallId, size: Allowance) -> Option<usize> {
        let total = self.totals[size as usize];
        let held = self.count(|search| search.allowance == size && search.call.caller == call.caller);
        let is_free = self.count(|search| search.allowance == size) < total;
        (is_free && (held + 1 < total || size == Large && total <= self.cores)).then_some(held)
    }

    /// The call that is next in the queue for `needs`, among those that may have an allowance of `size`.
    fn next_call(&self, needs: Allowance, size: Allowance) -> Option<CallId> {
        self.queues[needs as usize].first_with_least(|call| {
            let of_caller = self.held_if_eligible(call, size)?;
            let of_call = self.count(|search| search.call == call);
            // A call that already has a search for each core gains nothing by starting another. That one would
            // only risk outgrowing its allowance and losing its work.
            (needs == Large || of_call < self.cores).then_some((of_caller, of_call))
        })
    }

    /// The call whose search may start next, with what it needs and what it gets.
    fn next_start(&self) -> Option<(CallId, Allowance, Allowance)> {
        // Each pair is what a search needs and what it gets. With many cores, the smaller allowances can run
        // out while cores are idle. Only then does a small search get a large allowance.
        let choices = [(Large, Large), (Small, Small), (Tiny, Tiny), (Small, Large), (Tiny, Large)];
        let choices = if self.started.len() < self.cores { &choices[..] } else { &choices[..3] };
        choices.iter().find_map(|&(needs, size)| Some((self.next_call(needs, size)?, needs, size)))
    }

    pub(super) fn can_start(&self) -> bool {
        self.next_start().is_some()
    }

    /// Gives the next search its allowance, and queues it for a core.
    pub(super) fn start_next(&mut self) -> Option<(SearchId, Search)> {
        let (call, needs, allowance) = self.next_start()?;
        let search = self.queues[needs as usize].pop(call)?;
        self.last_id += 1;
        self.started.push(Started { id: self.last_id, call, allowance, is_running: false });
        self.run_queue.push(call, self.last_id);
        Some((self.last_id, search))
    }

    /// Gives a free core to the next search of the caller that has the fewest cores.
    pub(super) fn run_next(&mut self) -> Option<SearchId> {
        if self.count(|search| search.is_running) == self.cores {
            return None;
        }
        let cores_of =
            |call: CallId| self.count(|search| search.is_running && search.call.caller == call.caller);
        let call = self.run_queue.first_with_least(|call| Some(cores_of(call)))?;
        let id = self.run_queue.pop(call)?;
        self.started.iter_mut().find(|search| search.id == id)?.is_running = true;
        Some(id)
    }

    pub(super) fn is_running(&self, id: SearchId) -> bool {
        self.started.iter().any(|search| search.id == id && search.is_running)
    }

    /// Takes a search off its core, and queues it for another slice.
    pub(super) fn end_slice(&mut self, id: SearchId) {
        if let Some(search) = self.started.iter_mut().find(|search| search.id == id) {
            search.is_running = false;
            self.run_queue.push(search.call, id);
        }
    }

    /// Gives a search a large allowance, if one is free. After `false`, the search must stop and queue for a large allowance.
    pub(super) fn enlarge(&mut self, id: SearchId) -> bool {
        let Some(index) = self.started.iter().position(|search| search.id == id) else { return false };
        if self.started[index].allowance == Large {
            return true;
        }
        // A large allowance may look free only because no thread has yet started the queued search that is due
        // to get it. That search comes first.
        let is_free = self.held_if_eligible(self.started[index].call, Large).is_some()
            && self.next_call(Large, Large).is_none();
        if is_free {
            self.started[index].allowance = Large;
        }
        is_free
    }

    /// Frees a running search's core and allowance.
    pub(super) fn end(&mut self, id: SearchId) {
        self.started.retain(|search| search.id != id);
    }
}
