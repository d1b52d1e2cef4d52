//! A first-come, first-served semaphore for threads.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread::{self, Thread};

use crate::sync::lock;

pub(super) struct Permits(Mutex<Line>);

/// Threads draw numbered tickets, and go on once their number has been called.
struct Line {
    drawn: u64,
    called: u64,
    parked: VecDeque<Thread>,
}

impl Permits {
    pub(super) fn new(count: usize) -> Self {
        Self(Mutex::new(Line { drawn: 0, called: count as u64, parked: VecDeque::new() }))
    }

    pub(super) fn acquire(&self) {
        let mut line = lock(&self.0);
        line.drawn += 1;
        let ticket = line.drawn;
        if ticket > line.called {
            line.parked.push_back(thread::current());
        }
        while ticket > line.called {
            drop(line);
            thread::park();
            line = lock(&self.0);
        }
    }

    pub(super) fn release(&self) {
        let mut line = lock(&self.0);
        line.called += 1;
        let next = line.parked.pop_front();
        drop(line);
        if let Some(next) = next {
            next.unpark();
        }
    }
}
