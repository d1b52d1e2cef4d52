//! The threads of long searches. [`Allowances`] decides what they do.
//!
//! Each search that has an allowance has a thread, but only as many of them run as there are cores. At the end
//! of its time slice, a search parks its thread inside its `stop` function, and so keeps its work. Its time
//! limit counts only the slices in which it ran.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use curling_core::budget::{TimeLimit, wants_much_memory};
use prometheus_client::metrics::gauge::Gauge;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;

use super::allowances::{Allowance, Allowances};
use super::cores::TICK;
use super::{CallId, SearchId, WorkClock, WorkGroup};
use crate::{metrics::Metrics, sync::lock};

/// A spare thread ends after this long without work, and so frees what its allocator has kept.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct LongSearches {
    state: Mutex<LongState>,
    work_arrived: Condvar,
    queued_boards: Gauge,
    memory_reserved: Gauge,
}

struct LongState {
    allowances: Allowances<QueuedSearch>,
    threads: FxHashMap<SearchId, Thread>,
    /// The threads that have no search, or are about to start.
    idle_threads: usize,
    is_closed: bool,
}

impl LongState {
    fn hand_out_cores(&mut self) {
        while let Some(id) = self.allowances.cores.run_next() {
            if let Some(thread) = self.threads.get(&id) {
                thread.unpark();
            }
        }
    }
}

struct QueuedSearch {
    group: Arc<WorkGroup>,
    time_limit: Duration,
    work: Box<dyn FnMut(&mut Run) + Send>,
}

/// One run of a search, from its start.
struct Run<'a> {
    pool: &'a Arc<LongSearches>,
    group: &'a WorkGroup,
    id: SearchId,
    time_limit: TimeLimit,
    /// The reading of the clock up to which `cpu_used` has been counted.
    clock: WorkClock,
    /// The processor time of this run so far.
    cpu_used: Duration,
    /// When the next tick is due, by the wall clock. Reading the processor time costs a system call, so that is
    /// done only then.
    next_tick: &'a mut Instant,
    /// It has asked for a large allowance.
    has_outgrown: bool,
    /// It was told to stop because it outgrew its allowance, or its call ended.
    is_interrupted: bool,
}

impl Run<'_> {
    fn should_stop(&mut self) -> bool {
        if wants_much_memory() && !self.has_outgrown {
            self.has_outgrown = true;
            let mut state = lock(&self.pool.state);
            self.is_interrupted |= !state.allowances.enlarge(self.id);
            self.pool.dispatch(&mut state);
        }
        self.is_interrupted |= self.group.is_cancelled();
        if !self.is_interrupted && Instant::now() >= *self.next_tick {
            let ticks = self.read_clock().div_duration_f64(TICK) as u64;
            if self.cpu_used < self.time_limit.length {
                self.pool.tick(self.id, ticks.max(1));
                self.clock = WorkClock::now();
                *self.next_tick = Instant::now() + TICK.min(self.time_limit.length - self.cpu_used);
            }
        }
        self.is_interrupted || self.time_limit.poll(|| self.cpu_used)
    }

    /// Gives the processor time since the last reading.
    fn read_clock(&mut self) -> Duration {
        let now = WorkClock::now();
        let used = now.duration_since(std::mem::replace(&mut self.clock, now));
        self.cpu_used += used;
        self.group.cpu_seconds.inc_by(used.as_secs_f64());
        used
    }
}

impl LongSearches {
    pub(super) fn new(cores: usize, memory: usize, metrics: &Metrics) -> Arc<Self> {
        let allowances = Allowances::new(cores, memory);
        Arc::new(Self {
            state: Mutex::new(LongState {
                allowances,
                threads: FxHashMap::default(),
                idle_threads: 0,
                is_closed: false,
            }),
            work_arrived: Condvar::new(),
            queued_boards: metrics.queued_boards("slow"),
            memory_reserved: metrics.memory_reserved("searches"),
        })
    }

    /// Starts the one thread that the pool cannot do without. Others start on demand, and it is no error if
    /// they cannot.
    pub(super) fn add_first_thread(self: &Arc<Self>) -> io::Result<()> {
        self.add_thread(&mut lock(&self.state))
    }

    /// Queues a search, whose `stop` says yes after `time_limit` of processor time.
    ///
    /// It may be stopped and run again from its start; only the last run's result is sent. There is
    /// none if the call is cancelled, or the search panics.
    pub(crate) fn push<T: Send + 'static>(
        self: &Arc<Self>,
        group: &Arc<WorkGroup>,
        allowance: Allowance,
        time_limit: Duration,
        search: impl Fn(&mut dyn FnMut() -> bool) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let work = Box::new(move |run: &mut Run| {
            let result = search(&mut || run.should_stop());
            // An interrupted search gives `Undecided`, just as one that ran out of time does. That result must
            // not be sent, because the search will be run again or its call has ended.
            if !run.is_interrupted
                && let Some(sender) = sender.take()
            {
                // It fails only if the call has ended.
                let _ = sender.send(result);
            }
        });
        let mut state = lock(&self.state);
        if group.may_queue() {
            state.allowances.queue(
                group.id,
                allowance,
                QueuedSearch { group: group.clone(), time_limit, work },
            );
            self.dispatch(&mut state);
        }
        receiver
    }

    pub(super) fn cancel(self: &Arc<Self>, call: CallId) {
        let mut state = lock(&self.state);
        state.allowances.cancel(call);
        self.dispatch(&mut state);
    }

    pub(super) fn close(&self) {
        lock(&self.state).is_closed = true;
        self.work_arrived.notify_all();
    }

    /// Wakes or starts the threads that a change has given something to do.
    fn dispatch(self: &Arc<Self>, state: &mut LongState) {
        self.queued_boards.set(state.allowances.queued() as i64);
        self.memory_reserved.set(state.allowances.memory_reserved() as i64);
        state.hand_out_cores();
        // One thread is enough even if several searches can start, because the thread that takes a search calls
        // this function again.
        if !state.allowances.can_start() {
            return;
        }
        if state.idle_threads > 0 {
            self.work_arrived.notify_one();
        } else if let Err(error) = self.add_thread(state) {
            tracing::debug!(%error, "cannot start another thread for long searches");
        }
    }

    fn add_thread(self: &Arc<Self>, state: &mut LongState) -> io::Result<()> {
        let pool = self.clone();
        thread::Builder::new().name("slow lane".to_owned()).spawn(move || pool.serve())?;
        state.idle_threads += 1;
        Ok(())
    }

    fn serve(self: &Arc<Self>) {
        while let Some(first) = self.wait_for_search() {
            self.wait_for_core(first.0);
            // The ticks go on from one search to the next, or else a backlog of searches that are each shorter
            // than a tick would keep the core for ever. A search that is out of time counts no tick, so one that is
            // due is counted here.
            let mut next_tick = Instant::now() + TICK;
            let mut next = Some(first);
            while let Some((id, mut search)) = next {
                if Instant::now() >= next_tick {
                    self.tick(id, 1);
                    next_tick = Instant::now() + TICK;
                }
                let is_interrupted = self.run(id, &mut search, &mut next_tick);
                next = self.end(id, search, is_interrupted);
            }
        }
    }

    /// Counts some ticks of this thread's search, and returns once that search has a core again.
    fn tick(&self, id: SearchId, ticks: u64) {
        lock(&self.state).allowances.cores.tick(id, ticks);
        self.wait_for_core(id);
    }

    fn wait_for_core(&self, id: SearchId) {
        let mut state = lock(&self.state);
        state.hand_out_cores();
        while !state.allowances.cores.is_running(id) {
            drop(state);
            thread::park();
            state = lock(&self.state);
        }
    }

    /// Gives whether the run was interrupted.
    fn run(self: &Arc<Self>, id: SearchId, search: &mut QueuedSearch, next_tick: &mut Instant) -> bool {
        *next_tick = (*next_tick).min(Instant::now() + TICK.min(search.time_limit));
        let mut run = Run {
            pool: self,
            group: &search.group,
            id,
            time_limit: TimeLimit::new(search.time_limit),
            clock: WorkClock::now(),
            cpu_used: Duration::ZERO,
            next_tick,
            has_outgrown: false,
            is_interrupted: false,
        };
        let has_panicked = catch_unwind(AssertUnwindSafe(|| (search.work)(&mut run))).is_err();
        run.read_clock();
        run.is_interrupted && !has_panicked
    }

    /// Ends a run, and gives the search that takes over this thread and its core.
    fn end(
        self: &Arc<Self>,
        id: SearchId,
        search: QueuedSearch,
        is_interrupted: bool,
    ) -> Option<(SearchId, QueuedSearch)> {
        // `search` may hold the last reference to the scheduler, whose `drop` takes this lock. So the guard must be
        // dropped first, which it is because local variables are dropped before parameters.
        let mut state = lock(&self.state);
        state.threads.remove(&id);
        if is_interrupted && !search.group.is_cancelled() {
            state.allowances.queue(search.group.id, Allowance::Large, search);
        }
        let next = state.allowances.end(id);
        if let Some((id, _)) = next {
            state.threads.insert(id, thread::current());
        } else {
            state.idle_threads += 1;
        }
        self.dispatch(&mut state);
        next
    }

    /// Gives `None` when this thread should end. One always stays, until the pool is closed.
    fn wait_for_search(self: &Arc<Self>) -> Option<(SearchId, QueuedSearch)> {
        let has_no_news = |state: &mut LongState| !state.is_closed && !state.allowances.can_start();
        let waited = self.work_arrived.wait_timeout_while(lock(&self.state), IDLE_TIMEOUT, has_no_news);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if state.idle_threads == 1 {
            state = self.work_arrived.wait_while(state, has_no_news).unwrap_or_else(PoisonError::into_inner);
        }
        state.idle_threads -= 1;
        let (id, search) = state.allowances.start_next()?;
        state.threads.insert(id, thread::current());
        self.dispatch(&mut state);
        Some((id, search))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use curling_core::budget::DEFAULT_TIME_LIMIT;

    use super::*;
    use crate::limits::{Budget, Permit};
    use crate::metrics::Seconds;

    const BACKLOG: usize = 500;

    #[test]
    fn a_backlog_of_searches_that_are_shorter_than_a_tick_gives_up_the_core() {
        for time_limit in [DEFAULT_TIME_LIMIT, Duration::from_nanos(1)] {
            assert!((1..BACKLOG / 2).contains(&searches_in_a_row(time_limit)), "{time_limit:?}");
        }
    }

    /// How many short searches with this limit end on a single core, before another caller has it again.
    fn searches_in_a_row(time_limit: Duration) -> usize {
        let budget = Budget::new(None, 1);
        let pool = LongSearches::new(1, budget.searches, &Metrics::new(Default::default(), budget.total));
        let [other_caller, backlogged_caller] =
            [(); 2].map(|()| WorkGroup::new(&Permit::for_connection(), Seconds::default()));
        let ended = Arc::new(AtomicUsize::new(0));

        // This search is the first to start, so it is waiting for the core whenever the backlog has it.
        let seen = ended.clone();
        let ended_before_its_turn =
            pool.push(&other_caller, Allowance::Small, DEFAULT_TIME_LIMIT, move |stop| {
                while seen.load(Relaxed) == 0 && !stop() {}
                seen.load(Relaxed)
            });
        for _ in 0..BACKLOG {
            let ended = ended.clone();
            pool.push(&backlogged_caller, Allowance::Small, time_limit, move |stop| {
                stop();
                thread::sleep(TICK / 20);
                ended.fetch_add(1, Relaxed);
            });
        }
        let count = ended_before_its_turn.blocking_recv().unwrap();
        pool.close();
        count
    }
}
