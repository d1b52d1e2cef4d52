//! Counts work, and polls the caller now and then for whether to stop.

use std::cell::Cell;

thread_local! {
    static WANTS_MUCH_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// From within a search's `stop` function, this says whether the search will hold more than
/// [`LITTLE_MEMORY`](crate::budget::LITTLE_MEMORY) if it may go on.
pub fn wants_much_memory() -> bool {
    WANTS_MUCH_MEMORY.get()
}

/// The caller asked the search to stop.
#[derive(Debug)]
pub(super) struct Stopped;

/// Work is counted in units of five to ten nanoseconds, in the search and in each helper. The count never depends on
/// the processor, so neither does any choice that the search bases on it.
pub(super) struct Meter<'a> {
    spent: u64,
    next_poll: u64,
    has_much_memory: bool,
    stop: &'a mut dyn FnMut() -> bool,
}

pub(super) const WORK_BETWEEN_POLLS: u64 = 4096;

impl<'a> Meter<'a> {
    pub(super) fn new(stop: &'a mut dyn FnMut() -> bool) -> Self {
        Self { spent: 0, next_poll: WORK_BETWEEN_POLLS, has_much_memory: false, stop }
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    pub(super) fn has_much_memory(&self) -> bool {
        self.has_much_memory
    }

    /// Polls at once, so that the caller can stop the search before it grows.
    pub(super) fn ask_for_much_memory(&mut self) -> Result<(), Stopped> {
        self.has_much_memory = true;
        self.poll()
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stopped> {
        self.spent += work as u64;
        if self.spent >= self.next_poll { self.catch_up() } else { Ok(()) }
    }

    /// A large piece of work makes several polls, so that counting polls is counting work.
    #[cold]
    fn catch_up(&mut self) -> Result<(), Stopped> {
        while self.spent >= self.next_poll {
            self.next_poll += WORK_BETWEEN_POLLS;
            self.poll()?;
        }
        Ok(())
    }

    fn poll(&mut self) -> Result<(), Stopped> {
        WANTS_MUCH_MEMORY.set(self.has_much_memory);
        let must_stop = (self.stop)();
        WANTS_MUCH_MEMORY.set(false);
        if must_stop { Err(Stopped) } else { Ok(()) }
    }
}
