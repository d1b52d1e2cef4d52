//! The slow lane's threads. [`Seats`] decides what they do.
//!
//! Each search that has a seat has a thread, but only as many run as there are cores.
//! At the end of its slice, a search parks inside its `stop` function and loses nothing. It is charged
//! only for its slices, so waiting costs it nothing either.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use prometheus_client::metrics::gauge::Gauge;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;

use super::seats::{SearchId, Seats};
use super::{CallState, FIRST_TRY_POLLS, Owner, WorkClock};
use crate::{metrics::Metrics, sync::lock};

pub(super) const SLICE: Duration = Duration::from_millis(3);

/// A spare thread ends after this long without work, and so frees what its allocator has kept.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct SlowLane {
    queue: Mutex<SlowQueue>,
    work_arrived: Condvar,
    queued_boards: Gauge,
    memory_reserved: Gauge,
}

struct SlowQueue {
    seats: Seats<QueuedSearch>,
    threads: FxHashMap<SearchId, Thread>,
    /// The threads that have no search, or are about to start.
    idle_threads: usize,
    is_closed: bool,
}

struct QueuedSearch {
    call: Arc<CallState>,
    time_limit: Duration,
    work: Box<dyn FnMut(&mut Run) + Send>,
}

/// One run of a search, from its start.
struct Run<'a> {
    lane: &'a Arc<SlowLane>,
    call: &'a CallState,
    id: SearchId,
    time_limit: Duration,
    /// However short its time, a run gets at least as far as the search's first try did.
    free_polls: u32,
    /// When the work that has not been charged yet began.
    clock: WorkClock,
    /// The processor time that has been charged.
    cpu_used: Duration,
    /// The processor clock costs a system call, so the wall clock says when to read it.
    slice_ends: Instant,
    /// It was told to stop because it outgrew its seat, or its call ended.
    is_interrupted: bool,
}

impl Run<'_> {
    fn should_stop(&mut self) -> bool {
        self.free_polls = self.free_polls.saturating_sub(1);
        self.is_interrupted |= self.call.is_withdrawn();
        if !self.is_interrupted && self.free_polls == 0 && Instant::now() >= self.slice_ends {
            self.read_clock();
            if self.cpu_used >= self.time_limit {
                return true;
            }
            self.is_interrupted = !lock(&self.lane.queue).seats.end_slice(self.id, self.cpu_used);
            if !self.is_interrupted {
                self.wait_for_core();
            }
        }
        self.is_interrupted
    }

    fn read_clock(&mut self) {
        let now = WorkClock::now();
        let used = now.duration_since(std::mem::replace(&mut self.clock, now));
        self.cpu_used += used;
        self.call.cpu_seconds.inc_by(used.as_secs_f64());
    }

    fn wait_for_core(&mut self) {
        let mut queue = lock(&self.lane.queue);
        self.lane.dispatch(&mut queue);
        while !queue.seats.is_running(self.id) {
            drop(queue);
            thread::park();
            queue = lock(&self.lane.queue);
        }
        drop(queue);
        self.clock = WorkClock::now();
        self.slice_ends = Instant::now() + SLICE.min(self.time_limit - self.cpu_used);
    }
}

impl SlowLane {
    pub(super) fn new(cores: usize, memory: usize, metrics: &Metrics) -> Arc<Self> {
        let seats = Seats::new(cores, memory);
        Arc::new(Self {
            queue: Mutex::new(SlowQueue {
                seats,
                threads: FxHashMap::default(),
                idle_threads: 0,
                is_closed: false,
            }),
            work_arrived: Condvar::new(),
            queued_boards: metrics.queued_boards("slow"),
            memory_reserved: metrics.memory_reserved("searches"),
        })
    }

    /// The others start when they are needed, and the lane can do without them.
    pub(super) fn add_first_thread(self: &Arc<Self>) -> io::Result<()> {
        self.add_thread(&mut lock(&self.queue))
    }

    /// Queues a search, whose `stop` says yes after `time_limit` of processor time.
    ///
    /// It may be stopped and run again from its start; only the last run's result is sent. There is
    /// none if the call is withdrawn, or the search panics.
    pub(crate) fn push<T: Send + 'static>(
        self: &Arc<Self>,
        call: &Arc<CallState>,
        time_limit: Duration,
        search: impl Fn(&mut dyn FnMut() -> bool) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let work = Box::new(move |run: &mut Run| {
            let result = search(&mut || run.should_stop());
            // A search that was interrupted must not pass for one that ran out of time.
            if let Some(sender) = sender.take_if(|_| !run.is_interrupted) {
                // It fails only if the call has ended.
                let _ = sender.send(result);
            }
        });
        let mut queue = lock(&self.queue);
        if call.may_queue() {
            queue.seats.add(call.owner, QueuedSearch { call: call.clone(), time_limit, work });
            self.dispatch(&mut queue);
        }
        receiver
    }

    pub(super) fn withdraw(self: &Arc<Self>, owner: Owner) {
        let mut queue = lock(&self.queue);
        queue.seats.withdraw(owner);
        self.dispatch(&mut queue);
    }

    pub(super) fn close(&self) {
        lock(&self.queue).is_closed = true;
        self.work_arrived.notify_all();
    }

    /// Wakes or starts the threads that a change has given something to do.
    fn dispatch(self: &Arc<Self>, queue: &mut SlowQueue) {
        self.queued_boards.set(queue.seats.waiting() as i64);
        self.memory_reserved.set(queue.seats.memory_used() as i64);
        while let Some(id) = queue.seats.start_next() {
            queue.threads.get(&id).inspect(|thread| thread.unpark());
        }
        // The thread that takes a search comes here again, for the next.
        if queue.seats.next_turn().is_none() {
            return;
        }
        if queue.idle_threads > 0 {
            self.work_arrived.notify_one();
        } else if let Err(error) = self.add_thread(queue) {
            tracing::debug!(%error, "the slow lane cannot start another thread");
        }
    }

    fn add_thread(self: &Arc<Self>, queue: &mut SlowQueue) -> io::Result<()> {
        let lane = self.clone();
        thread::Builder::new().name("slow lane".to_owned()).spawn(move || lane.serve())?;
        queue.idle_threads += 1;
        Ok(())
    }

    fn serve(self: &Arc<Self>) {
        while let Some((id, mut search)) = self.wait_for_search() {
            let is_interrupted = self.run(id, &mut search);
            // A search may hold the last handle on the scheduler, so it is dropped after the lock.
            let mut search = Some(search);
            let mut queue = lock(&self.queue);
            queue.threads.remove(&id);
            queue.idle_threads += 1;
            queue.seats.leave(id, search.take_if(|search| is_interrupted && !search.call.is_withdrawn()));
            self.dispatch(&mut queue);
        }
    }

    /// Gives whether the run was interrupted.
    fn run(self: &Arc<Self>, id: SearchId, search: &mut QueuedSearch) -> bool {
        let mut run = Run {
            lane: self,
            call: &search.call,
            id,
            time_limit: search.time_limit,
            free_polls: FIRST_TRY_POLLS,
            clock: WorkClock::now(),
            cpu_used: Duration::ZERO,
            slice_ends: Instant::now(),
            is_interrupted: false,
        };
        run.wait_for_core();
        let has_panicked = catch_unwind(AssertUnwindSafe(|| (search.work)(&mut run))).is_err();
        run.read_clock();
        run.is_interrupted && !has_panicked
    }

    /// Gives `None` when this thread should end. One always stays, until the lane is closed.
    fn wait_for_search(&self) -> Option<(SearchId, QueuedSearch)> {
        let has_no_news = |queue: &mut SlowQueue| !queue.is_closed && queue.seats.next_turn().is_none();
        let waited = self.work_arrived.wait_timeout_while(lock(&self.queue), IDLE_TIMEOUT, has_no_news);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if queue.idle_threads == 1 {
            queue = self.work_arrived.wait_while(queue, has_no_news).unwrap_or_else(PoisonError::into_inner);
        }
        queue.idle_threads -= 1;
        let (id, search) = queue.seats.seat_next()?;
        queue.threads.insert(id, thread::current());
        Some((id, search))
    }
}
