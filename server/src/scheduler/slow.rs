//! The slow lane, for work that takes long.
//!
//! Each search that has a [seat](super::seats) has a thread, but only as many run as there are
//! [cores](super::cores). At the end of its slice, a search parks inside its `stop` function and
//! loses nothing. It is charged only for its slices, so waiting costs it nothing either.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use prometheus_client::metrics::gauge::Gauge;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;

use super::seats::{SearchId, Seats};
use super::{CallState, Owner, clock::WorkClock, cores::Cores};
use crate::{metrics::Metrics, sync::lock};

pub(super) const SLICE: Duration = Duration::from_millis(3);

/// A spare thread ends after this long without work, and so frees what its allocator has kept.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct SlowLane {
    queue: Mutex<SlowQueue>,
    work_arrived: Condvar,
    queued_boards: Gauge,
    memory_reserved: Gauge,
}

struct SlowQueue {
    seats: Seats,
    cores: Cores,
    /// The searches that no thread has, and the threads of the others.
    waiting: FxHashMap<SearchId, Search>,
    under_way: FxHashMap<SearchId, Thread>,
    /// The threads that have no search, or are about to start.
    idle_threads: usize,
    is_closed: bool,
}

struct Search {
    call: Arc<CallState>,
    time_limit: Duration,
    run: Box<dyn FnMut(&mut Run) + Send>,
}

/// One run of a search, from its start.
struct Run<'a> {
    lane: &'a Arc<SlowLane>,
    call: &'a CallState,
    id: SearchId,
    time_limit: Duration,
    /// When the work that has not been charged yet began.
    clock: WorkClock,
    /// The processor time that has been charged.
    cpu_used: Duration,
    /// The processor clock costs a system call, so the wall clock says when to read it.
    slice_ends: Instant,
    /// It was told to stop because it lost its seat, or its call ended.
    is_interrupted: bool,
}

impl Run<'_> {
    fn should_stop(&mut self) -> bool {
        self.is_interrupted |= self.call.is_withdrawn();
        if !self.is_interrupted && Instant::now() >= self.slice_ends {
            self.read_clock();
            if self.cpu_used >= self.time_limit {
                return true;
            }
            self.wait_for_slice();
        }
        self.is_interrupted
    }

    fn read_clock(&mut self) {
        let now = WorkClock::now();
        let used = now.duration_since(std::mem::replace(&mut self.clock, now));
        self.cpu_used += used;
        self.call.cpu_seconds.inc_by(used.as_secs_f64());
    }

    fn wait_for_slice(&mut self) {
        let mut queue = lock(&self.lane.queue);
        queue.seats.advance(self.id, self.cpu_used);
        queue.cores.line_up(self.id, self.call.owner.caller);
        self.lane.dispatch(&mut queue);
        while queue.seats.is_seated(self.id) && !queue.cores.is_running(self.id) {
            drop(queue);
            thread::park();
            queue = lock(&self.lane.queue);
        }
        self.is_interrupted = !queue.seats.is_seated(self.id);
        drop(queue);
        self.clock = WorkClock::now();
        self.slice_ends = Instant::now() + SLICE.min(self.time_limit - self.cpu_used);
    }
}

impl SlowLane {
    pub(super) fn new(cores: usize, memory: usize, metrics: &Metrics) -> Arc<Self> {
        let queue = SlowQueue {
            seats: Seats::new(cores, memory),
            cores: Cores::new(cores),
            waiting: FxHashMap::default(),
            under_way: FxHashMap::default(),
            idle_threads: 0,
            is_closed: false,
        };
        Arc::new(Self {
            queue: Mutex::new(queue),
            work_arrived: Condvar::new(),
            queued_boards: metrics.queued_boards("slow"),
            memory_reserved: metrics.memory_reserved("searches"),
        })
    }

    /// The others start when they are needed, and the lane can do without them.
    pub(super) fn add_first_thread(self: &Arc<Self>) -> io::Result<()> {
        self.add_thread(&mut lock(&self.queue))
    }

    pub(super) fn push<T: Send + 'static>(
        self: &Arc<Self>,
        call: &Arc<CallState>,
        time_limit: Duration,
        mut search: impl FnMut(&mut dyn FnMut() -> bool) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let run = Box::new(move |run: &mut Run| {
            let result = search(&mut || run.should_stop());
            // A search that was interrupted must not pass for one that ran out of time.
            if let Some(sender) = sender.take_if(|_| !run.is_interrupted) {
                // It fails only if the call has ended.
                let _ = sender.send(result);
            }
        });
        let mut queue = lock(&self.queue);
        if !call.is_withdrawn() {
            let id = queue.seats.add(call.owner);
            queue.waiting.insert(id, Search { call: call.clone(), time_limit, run });
            self.dispatch(&mut queue);
        }
        receiver
    }

    pub(super) fn withdraw(self: &Arc<Self>, owner: Owner) {
        let mut queue = lock(&self.queue);
        let ids = queue.seats.withdraw(owner);
        let searches: Vec<_> = ids.iter().filter_map(|id| queue.waiting.remove(id)).collect();
        self.dispatch(&mut queue);
        // A search may hold the last handle on the scheduler, whose end takes this lock.
        drop(queue);
        drop(searches);
    }

    pub(super) fn close(&self) {
        lock(&self.queue).is_closed = true;
        self.work_arrived.notify_all();
    }

    /// Wakes or starts the threads that a change has given something to do.
    fn dispatch(self: &Arc<Self>, queue: &mut SlowQueue) {
        self.queued_boards.set(queue.waiting.len() as i64);
        self.memory_reserved.set(queue.seats.memory_used() as i64);
        while let Some(id) = queue.cores.start_next() {
            queue.under_way.get(&id).inspect(|thread| thread.unpark());
        }
        queue
            .under_way
            .iter()
            .filter(|&(&id, _)| !queue.seats.is_seated(id))
            .for_each(|(_, thread)| thread.unpark());
        // The thread that takes a search comes here again, for the next.
        if queue.next_to_start().is_none() {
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
            let mut search = Some(search);
            let mut queue = lock(&self.queue);
            queue.under_way.remove(&id);
            queue.cores.leave(id);
            queue.idle_threads += 1;
            match search.take_if(|search| is_interrupted && !search.call.is_withdrawn()) {
                Some(unfinished) => _ = queue.waiting.insert(id, unfinished),
                None => queue.seats.finish(id),
            }
            self.dispatch(&mut queue);
        }
    }

    /// Gives whether the run was interrupted.
    fn run(self: &Arc<Self>, id: SearchId, search: &mut Search) -> bool {
        let mut run = Run {
            lane: self,
            call: &search.call,
            id,
            time_limit: search.time_limit,
            clock: WorkClock::now(),
            cpu_used: Duration::ZERO,
            slice_ends: Instant::now(),
            is_interrupted: false,
        };
        run.wait_for_slice();
        let has_panicked =
            !run.is_interrupted && catch_unwind(AssertUnwindSafe(|| (search.run)(&mut run))).is_err();
        run.read_clock();
        run.is_interrupted && !has_panicked
    }

    /// Gives `None` when this thread should end. One always stays, until the lane is closed.
    fn wait_for_search(&self) -> Option<(SearchId, Search)> {
        let has_no_news = |queue: &mut SlowQueue| !queue.is_closed && queue.next_to_start().is_none();
        let waited = self.work_arrived.wait_timeout_while(lock(&self.queue), IDLE_TIMEOUT, has_no_news);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if queue.idle_threads == 1 {
            queue = self.work_arrived.wait_while(queue, has_no_news).unwrap_or_else(PoisonError::into_inner);
        }
        queue.idle_threads -= 1;
        let id = queue.next_to_start()?;
        queue.under_way.insert(id, thread::current());
        queue.waiting.remove_entry(&id)
    }
}

impl SlowQueue {
    fn next_to_start(&self) -> Option<SearchId> {
        self.seats.seated().find(|id| self.waiting.contains_key(id))
    }
}
