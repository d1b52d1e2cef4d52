//! A queue in which calls take turns, however much work each has waiting.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::owner::Key;

pub(super) struct Rotation<T> {
    waiting: FxHashMap<Key, VecDeque<T>>,
    /// Calls that had nothing waiting get every other turn, so one board never waits for a whole
    /// round of bulk calls, nor they for a flood of single boards.
    newcomers: VecDeque<Key>,
    regulars: VecDeque<Key>,
    newcomer_is_next: bool,
}

impl<T> Rotation<T> {
    pub(super) fn new() -> Self {
        Self {
            waiting: FxHashMap::default(),
            newcomers: VecDeque::new(),
            regulars: VecDeque::new(),
            newcomer_is_next: true,
        }
    }

    /// Adds work behind what the call has waiting.
    pub(super) fn push(&mut self, key: Key, work: T) {
        let queue = self.waiting.entry(key).or_default();
        if queue.is_empty() {
            self.newcomers.push_back(key);
        }
        queue.push_back(work);
    }

    /// Returns what is left of a turn, ahead of the call's other work.
    pub(super) fn put_back(&mut self, key: Key, work: T) {
        let queue = self.waiting.entry(key).or_default();
        if queue.is_empty() {
            self.regulars.push_back(key);
        }
        queue.push_front(work);
    }

    pub(super) fn take(&mut self) -> Option<T> {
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

    pub(super) fn withdraw(&mut self, key: Key) -> VecDeque<T> {
        let Some(work) = self.waiting.remove(&key) else { return VecDeque::new() };
        self.newcomers.retain(|&other| other != key);
        self.regulars.retain(|&other| other != key);
        work
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callers_alternate_and_a_newcomer_goes_before_the_rest_of_the_round() {
        let mut rotation = Rotation::new();
        for (key, letter) in "axbc".chars().enumerate() {
            (0..3).for_each(|_| rotation.push(key, letter));
        }
        assert_eq!(rotation.withdraw(1), ['x'; 3]);
        assert_eq!((0..6).filter_map(|_| rotation.take()).collect::<String>(), "aabacb");
        rotation.push(9, '!');
        assert_eq!(std::iter::from_fn(|| rotation.take()).collect::<String>(), "!cbc");
    }
}
