//! Counts work, and polls the caller now and then for whether to stop.

use std::cell::Cell;

thread_local! {
    static MEMORY_HELD: Cell<usize> = const { Cell::new(0) };
}

/// From within a search's `stop` function, this gives about how many bytes the search holds on the heap.
pub fn memory_held() -> usize {
    MEMORY_HELD.get()
}

/// The parts of a search that can grow large.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Tracking,
    Diagram,
    Sweep,
    Memo,
}

/// The caller asked the search to stop.
#[derive(Debug)]
pub(super) struct Stopped;

/// Work is counted in units of about ten nanoseconds. The count never depends on the processor,
/// so neither does any choice that the search bases on it.
pub(super) struct Meter<'a> {
    spent: u64,
    next_poll: u64,
    /// The polls that are left before the search counts as long.
    short_polls: u32,
    /// The bytes that each [`Part`] holds.
    held: [usize; 4],
    stop: &'a mut dyn FnMut() -> bool,
}

const WORK_BETWEEN_POLLS: u64 = 4096;

/// A search counts as long after this many polls, which take some tens of milliseconds.
const SHORT_POLLS: u32 = 512;

impl<'a> Meter<'a> {
    pub(super) fn new(stop: &'a mut dyn FnMut() -> bool) -> Self {
        Self { spent: 0, next_poll: WORK_BETWEEN_POLLS, short_polls: SHORT_POLLS, held: [0; 4], stop }
    }

    /// A meter whose search is long from its start.
    #[cfg(test)]
    pub(super) fn long(stop: &'a mut dyn FnMut() -> bool) -> Self {
        Self { short_polls: 0, ..Self::new(stop) }
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    /// Whether the search has gone on for so long that the diagram gets more time and room.
    pub(super) fn is_long(&self) -> bool {
        self.short_polls == 0
    }

    /// Notes how many bytes a part holds now. This never changes what the search does.
    pub(super) fn hold(&mut self, part: Part, bytes: usize) {
        self.held[part as usize] = bytes;
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stopped> {
        self.spent += work as u64;
        if self.spent >= self.next_poll { self.poll() } else { Ok(()) }
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Stopped> {
        self.next_poll = self.spent + WORK_BETWEEN_POLLS;
        self.short_polls = self.short_polls.saturating_sub(1);
        MEMORY_HELD.set(self.held.iter().sum());
        let must_stop = (self.stop)();
        MEMORY_HELD.set(0);
        if must_stop { Err(Stopped) } else { Ok(()) }
    }
}
