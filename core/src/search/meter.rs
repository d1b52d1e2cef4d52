//! Counts work, and asks now and then whether to stop.

/// The caller asked the search to stop.
#[derive(Debug)]
pub(super) struct Stopped;

/// Work is counted in units of about ten nanoseconds. The count never depends on the processor,
/// so neither does any choice that the search bases on it.
pub(super) struct Meter<'a> {
    spent: u64,
    next_poll: u64,
    stop: &'a mut dyn FnMut() -> bool,
}

const WORK_BETWEEN_POLLS: u64 = 4096;

impl<'a> Meter<'a> {
    pub(super) fn new(stop: &'a mut dyn FnMut() -> bool) -> Self {
        Self { spent: 0, next_poll: WORK_BETWEEN_POLLS, stop }
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stopped> {
        self.spent += work as u64;
        if self.spent >= self.next_poll {
            self.next_poll = self.spent + WORK_BETWEEN_POLLS;
            if (self.stop)() {
                return Err(Stopped);
            }
        }
        Ok(())
    }
}
