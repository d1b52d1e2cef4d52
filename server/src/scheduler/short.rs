//! A pool of threads for short work, which callers share in time slices of a fraction of a millisecond.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use prometheus_client::metrics::gauge::Gauge;

use super::{CallId, WorkClock, WorkGroup, first_try, round_robin::RoundRobin};
use crate::sync::lock;

/// A time slice ends with the first board that is finished after this long.
const SLICE: Duration = Duration::from_micros(250);

/// Most boards take about a microsecond, so reading the clock after each would slow them down.
const BOARDS_BETWEEN_CLOCKS: u32 = 8;

/// After a small call has arrived, the threads yield to the system at the end of this many slices.
const YIELDING_SLICES: u32 = 1000;

/// Some boards of one call, or one piece of other work.
pub(crate) struct Task {
    boards: usize,
    work: Box<dyn FnMut(&mut TimeSlice) -> usize + Send>,
}

impl Task {
    /// `work` runs for one slice, and gives the number of boards that are left for another.
    pub(crate) fn new(boards: usize, work: impl FnMut(&mut TimeSlice) -> usize + Send + 'static) -> Self {
        Self { boards, work: Box::new(work) }
    }
}

/// One call's use of a thread.
pub(crate) struct TimeSlice {
    began: Instant,
    until_clock: u32,
}

impl TimeSlice {
    /// Gives `search` its first try.
    #[inline]
    pub(crate) fn try_briefly<T>(&mut self, search: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> Option<T> {
        first_try(|stop| {
            search(&mut || {
                self.until_clock = 0;
                stop()
            })
        })
    }

    /// Whether to leave the next board for another slice. Ask after each board.
    #[inline]
    pub(crate) fn is_over(&mut self) -> bool {
        if self.until_clock > 0 {
            self.until_clock -= 1;
            return false;
        }
        self.until_clock = BOARDS_BETWEEN_CLOCKS;
        self.began.elapsed() >= SLICE
    }
}

pub(crate) struct Pool {
    state: Mutex<PoolState>,
    work_arrived: Condvar,
    queued_boards: Gauge,
    yielding_slices: AtomicU32,
}

struct PoolState {
    tasks: RoundRobin<(Arc<WorkGroup>, Task)>,
    last_was_new: bool,
    idle_threads: usize,
    closed: bool,
}

impl Pool {
    pub(super) fn new(queued_boards: Gauge) -> Arc<Self> {
        let state = Mutex::new(PoolState {
            tasks: RoundRobin::new(),
            last_was_new: false,
            idle_threads: 0,
            closed: false,
        });
        Arc::new(Self { state, work_arrived: Condvar::new(), queued_boards, yielding_slices: 0.into() })
    }

    pub(super) fn add_threads(self: &Arc<Self>, count: usize, name: &str) -> io::Result<()> {
        (0..count).try_for_each(|_| {
            let pool = self.clone();
            thread::Builder::new().name(name.to_owned()).spawn(move || pool.serve()).map(drop)
        })
    }

    pub(crate) fn push(&self, group: &Arc<WorkGroup>, tasks: Vec<Task>) {
        let mut state = lock(&self.state);
        if !group.may_queue() {
            return;
        }
        let wakes = tasks.len().min(state.idle_threads);
        for task in tasks {
            self.queued_boards.inc_by(task.boards as i64);
            state.tasks.push(group.id, (group.clone(), task));
        }
        drop(state);
        for _ in 0..wakes {
            self.work_arrived.notify_one();
        }
    }

    /// When these threads keep every core busy, the system may leave a small call's thread waiting for
    /// milliseconds. Yielding after each slice cures that, but costs throughput. So it is done only for a while
    /// after this is called.
    pub(crate) fn expect_small_calls(&self) {
        self.yielding_slices.store(YIELDING_SLICES, Relaxed);
    }

    pub(super) fn cancel(&self, call: CallId) {
        let tasks = lock(&self.state).tasks.remove(call);
        self.queued_boards.dec_by(tasks.iter().map(|(_, task)| task.boards as i64).sum());
    }

    pub(super) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_arrived.notify_all();
    }

    fn serve(&self) {
        while let Some((group, mut task)) = self.wait_for_task() {
            let clock = WorkClock::now();
            let slice = &mut TimeSlice { began: Instant::now(), until_clock: 0 };
            task.boards = catch_unwind(AssertUnwindSafe(|| (task.work)(slice))).unwrap_or(0);
            group.cpu_seconds.inc_by(clock.elapsed().as_secs_f64());
            if task.boards > 0 {
                self.put_back(group, task);
            }
            if self.yielding_slices.fetch_update(Relaxed, Relaxed, |slices| slices.checked_sub(1)).is_ok() {
                thread::yield_now();
            }
        }
    }

    fn put_back(&self, group: Arc<WorkGroup>, task: Task) {
        let mut state = lock(&self.state);
        if !group.is_cancelled() {
            self.queued_boards.inc_by(task.boards as i64);
            state.tasks.put_back(group.id, (group, task));
        }
    }

    /// Waits for the next task, or gives `None` once closed.
    fn wait_for_task(&self) -> Option<(Arc<WorkGroup>, Task)> {
        let mut state = lock(&self.state);
        while !state.closed {
            // Slices alternate between calls that have just arrived and calls that have been served before. So
            // a small batch does not wait for a whole round of bulk work, and bulk work is not starved by a
            // flood of small batches.
            if let Some((call, is_new)) = state.tasks.first_preferring(!state.last_was_new) {
                state.last_was_new = is_new;
                let (group, task) = state.tasks.pop(call)?;
                self.queued_boards.dec_by(task.boards as i64);
                return Some((group, task));
            }
            state.idle_threads += 1;
            state = self.work_arrived.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle_threads -= 1;
        }
        None
    }
}
