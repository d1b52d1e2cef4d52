//! The slow lane, for searches that take long.
//!
//! Each search that has a [seat](super::seats) has a thread, but only as many run as there are
//! cores. They take turns: at the end of its slice, a search parks inside its `stop` function and
//! loses nothing. It is charged its thread's processor time, so waiting costs it nothing either.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use cpu_time::ThreadTime;
use futures_executor::block_on;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};

use super::{owner::Owner, seats::Seats};
use crate::sync::lock;

const SLICE: Duration = Duration::from_millis(3);

pub(super) struct SlowLane {
    state: Mutex<SlowQueue>,
    work_arrived: Condvar,
    cores: Semaphore,
    queued_boards: Gauge,
}

struct SlowQueue {
    seats: Seats<Search>,
    threads: usize,
    /// The threads that have no search, or are about to start.
    idle_threads: usize,
    closed: bool,
}

struct Search {
    owner: Arc<Owner>,
    time_limit: Duration,
    run: Box<dyn FnMut(&mut Run) + Send>,
}

/// One run of a search, from its start.
struct Run<'a> {
    lane: &'a SlowLane,
    owner: &'a Owner,
    number: u64,
    time_limit: Duration,
    began: ThreadTime,
    /// The processor clock costs a system call, so the wall clock says when to read it.
    slice_ends: Instant,
    lost_seat: bool,
    core: Option<SemaphorePermit<'a>>,
}

impl Run<'_> {
    fn is_interrupted(&self) -> bool {
        self.lost_seat || self.owner.has_withdrawn()
    }

    fn should_stop(&mut self) -> bool {
        if self.is_interrupted() || Instant::now() < self.slice_ends {
            return self.is_interrupted();
        }
        let used = self.began.elapsed();
        let Some(left) = self.time_limit.checked_sub(used) else { return true };
        self.lost_seat = lock(&self.lane.state).seats.must_leave(self.number, used);
        if !self.lost_seat {
            self.core = None;
            self.core = block_on(self.lane.cores.acquire()).ok();
            self.slice_ends = Instant::now() + SLICE.min(left);
        }
        self.is_interrupted()
    }
}

impl SlowLane {
    pub(super) fn new(cores: usize, queued_boards: Gauge) -> Arc<Self> {
        let state =
            Mutex::new(SlowQueue { seats: Seats::new(cores), threads: 0, idle_threads: 0, closed: false });
        Arc::new(Self { state, work_arrived: Condvar::new(), cores: Semaphore::new(cores), queued_boards })
    }

    /// The others start when they are needed, and the lane can do without them.
    pub(super) fn add_first_thread(self: &Arc<Self>) -> io::Result<()> {
        self.add_thread(&mut lock(&self.state))
    }

    pub(super) fn push<T: Send + 'static>(
        self: &Arc<Self>,
        owner: &Arc<Owner>,
        time_limit: Duration,
        mut search: impl FnMut(&mut dyn FnMut() -> bool) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let run = Box::new(move |run: &mut Run| {
            let result = search(&mut || run.should_stop());
            // A search that was interrupted must not pass for one that ran out of time.
            if let Some(sender) = sender.take_if(|_| !run.is_interrupted()) {
                // It fails only if the call has ended.
                let _ = sender.send(result);
            }
        });
        let mut state = lock(&self.state);
        if !owner.has_withdrawn() {
            state.seats.push(owner.key(), Search { owner: owner.clone(), time_limit, run });
            self.queued_boards.inc();
            self.find_thread(&mut state);
        }
        receiver
    }

    pub(super) fn withdraw(&self, owner: &Arc<Owner>) {
        let searches = lock(&self.state).seats.withdraw(owner.key());
        self.queued_boards.dec_by(searches.len() as i64);
    }

    pub(super) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_arrived.notify_all();
    }

    /// Wakes or starts a thread, if a search is due. That thread does the same for the next.
    fn find_thread(self: &Arc<Self>, state: &mut SlowQueue) {
        if !state.seats.can_seat() {
            return;
        }
        if state.idle_threads > 0 {
            self.work_arrived.notify_one();
        } else if let Err(error) = self.add_thread(state) {
            tracing::warn!(%error, threads = state.threads, "the slow lane cannot start another thread");
            state.seats.shrink_to(state.threads);
        }
    }

    fn add_thread(self: &Arc<Self>, state: &mut SlowQueue) -> io::Result<()> {
        let lane = self.clone();
        thread::Builder::new().name("slow lane".to_owned()).spawn(move || lane.serve())?;
        state.threads += 1;
        state.idle_threads += 1;
        Ok(())
    }

    fn serve(self: &Arc<Self>) {
        while let Some((number, mut search)) = self.next() {
            let lost_seat = self.run(number, &mut search);
            let mut search = Some(search);
            let mut state = lock(&self.state);
            let unfinished = search.take_if(|search| lost_seat && !search.owner.has_withdrawn());
            self.queued_boards.inc_by(unfinished.is_some().into());
            state.seats.leave(number, unfinished);
            state.idle_threads += 1;
        }
    }

    /// Gives whether the search lost its seat.
    fn run(&self, number: u64, Search { owner, time_limit, run: search }: &mut Search) -> bool {
        let core = block_on(self.cores.acquire()).ok();
        let began = ThreadTime::now();
        let slice_ends = Instant::now() + SLICE.min(*time_limit);
        let mut run = Run {
            lane: self,
            owner,
            number,
            time_limit: *time_limit,
            began,
            slice_ends,
            lost_seat: false,
            core,
        };
        let ended = catch_unwind(AssertUnwindSafe(|| search(&mut run)));
        ended.is_ok() && run.lost_seat
    }

    /// Waits for a search to seat, or gives `None` once closed.
    fn next(self: &Arc<Self>) -> Option<(u64, Search)> {
        let mut state = lock(&self.state);
        while !state.closed {
            if let Some(seated) = state.seats.seat_next() {
                self.queued_boards.dec();
                state.idle_threads -= 1;
                self.find_thread(&mut state);
                return Some(seated);
            }
            state = self.work_arrived.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }
}
