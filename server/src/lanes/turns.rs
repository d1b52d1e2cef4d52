//! A queue in which calls take turns, however much work each has waiting.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use prometheus_client::metrics::gauge::Gauge;
use rustc_hash::FxHashMap;

use crate::{call::Call, lock};

pub(super) trait Work {
    fn boards(&self) -> usize;
}

pub(super) struct Turns<T> {
    state: Mutex<State<T>>,
    work_arrived: Condvar,
    queued_boards: Gauge,
}

/// A call's address. Its waiting work keeps the call alive, so no other can have the same.
type Key = usize;

fn key(call: &Arc<Call>) -> Key {
    Arc::as_ptr(call).addr()
}

struct State<T> {
    waiting: FxHashMap<Key, VecDeque<T>>,
    /// Calls that had nothing waiting get every other turn, so one board never waits for a whole
    /// round of bulk callers, nor they for a flood of single boards.
    newcomers: VecDeque<Key>,
    regulars: VecDeque<Key>,
    newcomer_is_next: bool,
    sleepers: usize,
    closed: bool,
}

impl<T: Work> Turns<T> {
    pub(super) fn new(queued_boards: Gauge) -> Self {
        let state = State {
            waiting: FxHashMap::default(),
            newcomers: VecDeque::new(),
            regulars: VecDeque::new(),
            newcomer_is_next: true,
            sleepers: 0,
            closed: false,
        };
        Self { state: Mutex::new(state), work_arrived: Condvar::new(), queued_boards }
    }

    /// Adds work behind what the call has waiting.
    pub(super) fn push(&self, call: &Arc<Call>, work: Vec<T>) {
        if !work.is_empty() {
            self.add(
                call,
                boards(&work),
                work.len(),
                |state| &mut state.newcomers,
                |queue| queue.extend(work),
            );
        }
    }

    /// Returns what is left of a turn, ahead of the call's other work.
    pub(super) fn put_back(&self, call: &Arc<Call>, work: T) {
        self.add(call, boards([&work]), 1, |state| &mut state.regulars, |queue| queue.push_front(work));
    }

    fn add(
        &self,
        call: &Arc<Call>,
        boards: i64,
        turns: usize,
        line: fn(&mut State<T>) -> &mut VecDeque<Key>,
        insert: impl FnOnce(&mut VecDeque<T>),
    ) {
        let mut state = lock(&self.state);
        if call.is_over() {
            return;
        }
        if !state.waiting.contains_key(&key(call)) {
            line(&mut state).push_back(key(call));
        }
        insert(state.waiting.entry(key(call)).or_default());
        self.queued_boards.inc_by(boards);
        let wakes = turns.min(state.sleepers);
        drop(state);
        (0..wakes).for_each(|_| self.work_arrived.notify_one());
    }

    /// Waits for the next turn's work, or gives `None` once closed.
    pub(super) fn next(&self) -> Option<T> {
        let mut state = lock(&self.state);
        while !state.closed {
            if let Some(work) = state.take() {
                self.queued_boards.dec_by(boards([&work]));
                return Some(work);
            }
            state.sleepers += 1;
            state = self.work_arrived.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        None
    }

    pub(super) fn withdraw(&self, call: &Arc<Call>) {
        let mut state = lock(&self.state);
        if let Some(work) = state.waiting.remove(&key(call)) {
            self.queued_boards.dec_by(boards(&work));
            state.newcomers.retain(|&other| other != key(call));
            state.regulars.retain(|&other| other != key(call));
        }
    }

    pub(super) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_arrived.notify_all();
    }
}

impl<T> State<T> {
    fn take(&mut self) -> Option<T> {
        let newcomer = !self.newcomers.is_empty() && (self.newcomer_is_next || self.regulars.is_empty());
        self.newcomer_is_next = !newcomer;
        let key = if newcomer { self.newcomers.pop_front() } else { self.regulars.pop_front() }?;
        let queue = self.waiting.get_mut(&key)?;
        let work = queue.pop_front();
        if queue.is_empty() {
            self.waiting.remove(&key);
        } else {
            self.regulars.push_back(key);
        }
        work
    }
}

fn boards<'a, T: Work + 'a>(work: impl IntoIterator<Item = &'a T>) -> i64 {
    work.into_iter().map(|work| work.boards() as i64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quota::Tenant;

    impl Work for char {
        fn boards(&self) -> usize {
            1
        }
    }

    #[test]
    fn calls_alternate_and_a_newcomer_skips_the_round() {
        let turns = Turns::new(Gauge::default());
        let [a, b, c, gone, late] = [(); 5].map(|()| Call::on(Tenant::new(None)));
        let take = |count| (0..count).map(|_| turns.next().unwrap()).collect::<String>();
        for (call, letter) in [(&a, 'a'), (&gone, 'x'), (&b, 'b'), (&c, 'c')] {
            turns.push(call, vec![letter; 3]);
        }
        turns.withdraw(&gone);
        assert_eq!(take(6), "aabacb");
        turns.push(&late, vec!['!']);
        assert_eq!(take(4), "!cbc");
        assert_eq!(turns.queued_boards.get(), 0);
    }
}
