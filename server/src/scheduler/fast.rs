//! The fast lane: threads on which callers take turns of a fraction of a millisecond.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use prometheus_client::metrics::gauge::Gauge;

use super::{CallState, Owner, clock::WorkClock, line::Line};
use crate::sync::lock;

/// How often a search may poll before it must leave this lane: under a millisecond of work. A clock
/// would send ordinary boards to the slow lane on a busy machine.
pub(crate) const FIRST_TRY_POLLS: u32 = 16;

/// After this long, a turn ends with its present board.
const TURN: Duration = Duration::from_micros(250);

/// Reading the time after every quick board would be a cost of its own.
const BOARDS_BETWEEN_CLOCKS: u32 = 8;

/// After a small call, this many turns end by offering the core to other threads.
const YIELDING_TURNS: u32 = 1000;

/// Gives the result of `search`, unless it polls `max_polls` times and so is stopped.
#[inline]
pub(crate) fn try_for<T>(max_polls: u32, search: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> Option<T> {
    let mut polls = 0;
    let result = search(&mut || {
        polls += 1;
        polls >= max_polls
    });
    (polls < max_polls).then_some(result)
}

/// Some boards of one call, or one piece of other work.
pub(crate) struct Chunk {
    boards: usize,
    work: Box<dyn FnMut(&mut Turn) -> usize + Send>,
}

impl Chunk {
    /// `work` takes one turn, and gives the number of boards that are left for another.
    pub(crate) fn new(boards: usize, work: impl FnMut(&mut Turn) -> usize + Send + 'static) -> Self {
        Self { boards, work: Box::new(work) }
    }
}

/// One call's use of a thread.
pub(crate) struct Turn {
    began: Instant,
    until_clock: u32,
}

impl Turn {
    /// Gives `search` its first try.
    #[inline]
    pub(crate) fn try_briefly<T>(&mut self, search: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> Option<T> {
        try_for(FIRST_TRY_POLLS, |stop| {
            search(&mut || {
                self.until_clock = 0;
                stop()
            })
        })
    }

    /// Whether to leave the next board for another turn. Ask after each board.
    #[inline]
    pub(crate) fn is_over(&mut self) -> bool {
        if self.until_clock > 0 {
            self.until_clock -= 1;
            return false;
        }
        self.until_clock = BOARDS_BETWEEN_CLOCKS;
        self.began.elapsed() >= TURN
    }
}

pub(crate) struct FastLane {
    state: Mutex<FastQueue>,
    work_arrived: Condvar,
    queued_boards: Gauge,
    yielding_turns: AtomicU32,
}

struct FastQueue {
    chunks: Line<(Arc<CallState>, Chunk)>,
    last_was_new: bool,
    idle_threads: usize,
    closed: bool,
}

impl FastLane {
    pub(super) fn new(queued_boards: Gauge) -> Arc<Self> {
        let state = Mutex::new(FastQueue {
            chunks: Line::new(),
            last_was_new: false,
            idle_threads: 0,
            closed: false,
        });
        Arc::new(Self { state, work_arrived: Condvar::new(), queued_boards, yielding_turns: 0.into() })
    }

    pub(super) fn add_threads(self: &Arc<Self>, count: usize, name: &str) -> io::Result<()> {
        (0..count).try_for_each(|_| {
            let lane = self.clone();
            thread::Builder::new().name(name.to_owned()).spawn(move || lane.serve()).map(drop)
        })
    }

    pub(crate) fn push(&self, call: &Arc<CallState>, chunks: Vec<Chunk>) {
        let mut state = lock(&self.state);
        if !call.may_queue() {
            return;
        }
        let wakes = chunks.len().min(state.idle_threads);
        for chunk in chunks {
            self.queued_boards.inc_by(chunk.boards as i64);
            state.chunks.push(call.owner, (call.clone(), chunk));
        }
        drop(state);
        (0..wakes).for_each(|_| self.work_arrived.notify_one());
    }

    /// The system may let a busy thread run for milliseconds while a small call waits for a core. Yielding
    /// cures that, but costs throughput, so it is done only while such calls are coming.
    pub(crate) fn expect_small_calls(&self) {
        self.yielding_turns.store(YIELDING_TURNS, Relaxed);
    }

    pub(super) fn withdraw(&self, owner: Owner) {
        let chunks = lock(&self.state).chunks.withdraw(owner);
        self.queued_boards.dec_by(chunks.iter().map(|(_, chunk)| chunk.boards as i64).sum());
    }

    pub(super) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_arrived.notify_all();
    }

    fn serve(&self) {
        while let Some((call, mut chunk)) = self.wait_for_chunk() {
            let clock = WorkClock::now();
            let turn = &mut Turn { began: Instant::now(), until_clock: BOARDS_BETWEEN_CLOCKS };
            chunk.boards = catch_unwind(AssertUnwindSafe(|| (chunk.work)(turn))).unwrap_or(0);
            call.cpu_seconds.inc_by(clock.elapsed().as_secs_f64());
            if chunk.boards > 0 {
                self.put_back(call, chunk);
            }
            if self.yielding_turns.fetch_update(Relaxed, Relaxed, |turns| turns.checked_sub(1)).is_ok() {
                thread::yield_now();
            }
        }
    }

    fn put_back(&self, call: Arc<CallState>, chunk: Chunk) {
        let mut state = lock(&self.state);
        if !call.is_withdrawn() {
            self.queued_boards.inc_by(chunk.boards as i64);
            state.chunks.put_back(call.owner, (call, chunk));
        }
    }

    /// Waits for the next turn's work, or gives `None` once closed.
    fn wait_for_chunk(&self) -> Option<(Arc<CallState>, Chunk)> {
        let mut state = lock(&self.state);
        while !state.closed {
            // Newcomers get every other turn, so a small batch never waits for a whole round of bulk
            // work, nor bulk work for a flood of small batches.
            let calls = state.chunks.calls();
            if let Some(next) =
                (0..calls.len()).min_by_key(|&index| calls[index].is_new == state.last_was_new)
            {
                state.last_was_new = calls[next].is_new;
                let (_, (call, chunk)) = state.chunks.take(next, |_, _| true)?;
                self.queued_boards.dec_by(chunk.boards as i64);
                return Some((call, chunk));
            }
            state.idle_threads += 1;
            state = self.work_arrived.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle_threads -= 1;
        }
        None
    }
}
