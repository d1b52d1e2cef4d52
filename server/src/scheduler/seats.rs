//! Which searches of the slow lane are under way, and which wait.
//!
//! A search that is under way has a *seat*: a thread, and its memory. Seats are few, and a waiting
//! search holds nothing. Three rules share the seats:
//!
//! 1. A call gets a second seat only if a core would otherwise be idle.
//! 2. A free seat goes to the search that has had the least time. If there is none, a search that
//!    has had four times as much gives up its own, and starts again later. It then runs four times
//!    as far, so the work lost stays within a constant factor.
//! 3. One seat for each core is *reserved* for the oldest searches, and never given up. So every
//!    search ends, however many new ones keep coming.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::owner::Key;

const SEATS_PER_CORE: usize = 4;

/// Rule 2's factor.
const LEAD: u32 = 4;

/// A new search counts as having had this much, so none gives up its seat within 20 ms.
const HEAD_START: Duration = Duration::from_millis(5);

/// A search's standing. Numbers rise in the order of arrival.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    owner: Key,
    number: u64,
    /// The furthest that any run of this search has come.
    cpu_used: Duration,
}

struct Seat {
    standing: Standing,
    /// What the present run would lose.
    progress: Duration,
    reserved: bool,
}

pub(super) struct Seats<T> {
    cores: usize,
    capacity: usize,
    seats: Vec<Seat>,
    held: FxHashMap<Key, usize>,
    /// No queue is empty.
    waiting: FxHashMap<Key, VecDeque<(Standing, T)>>,
    arrivals: u64,
}

impl<T> Seats<T> {
    pub(super) fn new(cores: usize) -> Self {
        let capacity = cores.saturating_mul(SEATS_PER_CORE);
        Self {
            cores,
            capacity,
            seats: Vec::new(),
            held: FxHashMap::default(),
            waiting: FxHashMap::default(),
            arrivals: 0,
        }
    }

    /// For when the system allows fewer threads than there are seats.
    pub(super) fn shrink_to(&mut self, capacity: usize) {
        self.capacity = capacity;
    }

    pub(super) fn push(&mut self, owner: Key, search: T) {
        self.arrivals += 1;
        let standing = Standing { owner, number: self.arrivals, cpu_used: HEAD_START };
        self.waiting.entry(owner).or_default().push_back((standing, search));
    }

    pub(super) fn withdraw(&mut self, owner: Key) -> VecDeque<(Standing, T)> {
        self.waiting.remove(&owner).unwrap_or_default()
    }

    pub(super) fn can_seat(&self) -> bool {
        self.seats.len() < self.capacity && self.candidates().next().is_some()
    }

    /// Seats the search that is due, if any, and gives its number.
    pub(super) fn seat_next(&mut self) -> Option<(u64, T)> {
        if self.seats.len() >= self.capacity {
            return None;
        }
        let reserved = self.seats.iter().filter(|seat| seat.reserved).count() < self.cores;
        let rank =
            |&(held, next): &(usize, Standing)| (held, (!reserved).then_some(next.cpu_used), next.number);
        let (_, standing) = self.candidates().min_by_key(rank)?;
        let queue = self.waiting.get_mut(&standing.owner)?;
        let (_, search) = queue.pop_front()?;
        if queue.is_empty() {
            self.waiting.remove(&standing.owner);
        }
        *self.held.entry(standing.owner).or_default() += 1;
        self.seats.push(Seat { standing, progress: Duration::ZERO, reserved });
        Some((standing.number, search))
    }

    /// Notes a seated search's progress, and says whether it must give up its seat. Of those that
    /// have had enough, that falls to the one with the least to lose.
    pub(super) fn must_leave(&mut self, number: u64, progress: Duration) -> bool {
        if let Some(seat) = self.seats.iter_mut().find(|seat| seat.standing.number == number) {
            seat.progress = progress;
            seat.standing.cpu_used = seat.standing.cpu_used.max(progress);
        }
        if self.seats.len() < self.capacity {
            return false;
        }
        let Some(least) = self.candidates().map(|(_, next)| next.cpu_used).min() else { return false };
        let ahead = self.seats.iter().filter(|seat| !seat.reserved && seat.standing.cpu_used >= LEAD * least);
        ahead.min_by_key(|seat| seat.progress).is_some_and(|seat| seat.standing.number == number)
    }

    /// Frees a seat. An `unfinished` search waits again, ahead of its call's others.
    pub(super) fn leave(&mut self, number: u64, unfinished: Option<T>) {
        let Some(index) = self.seats.iter().position(|seat| seat.standing.number == number) else { return };
        let standing = self.seats.swap_remove(index).standing;
        if let Some(held @ 2..) = self.held.remove(&standing.owner) {
            self.held.insert(standing.owner, held - 1);
        }
        if let Some(search) = unfinished {
            self.waiting.entry(standing.owner).or_default().push_front((standing, search));
        }
    }

    /// The next search of each call that rule 1 allows a seat, with the seats that it holds.
    fn candidates(&self) -> impl Iterator<Item = (usize, Standing)> {
        let next = self.waiting.values().filter_map(|queue| Some(queue.front()?.0));
        next.map(|next| (self.held.get(&next.owner).copied().unwrap_or(0), next))
            .filter(|&(held, _)| held == 0 || self.seats.len() < self.cores)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seat_all(seats: &mut Seats<char>) -> String {
        std::iter::from_fn(|| seats.seat_next()).map(|(_, search)| search).collect()
    }

    #[test]
    fn a_caller_gets_more_seats_only_for_idle_cores() {
        let mut seats = Seats::new(2);
        "abc".chars().for_each(|search| seats.push(1, search));
        assert_eq!(seat_all(&mut seats), "ab");
        "xy".chars().for_each(|search| seats.push(2, search));
        assert_eq!(seat_all(&mut seats), "x");
        seats.leave(1, None);
        assert_eq!(seat_all(&mut seats), "");
    }

    #[test]
    fn the_search_with_least_to_lose_gives_way_and_the_oldest_gets_the_reserved_seat() {
        let mut seats = Seats::new(1);
        "abcd".chars().enumerate().for_each(|(owner, search)| seats.push(owner, search));
        assert_eq!(seat_all(&mut seats), "abcd");
        let leavers = |seats: &mut Seats<char>| {
            let progress = [(1, 21), (2, 900), (3, 30), (4, 19)];
            progress.map(|(number, millis)| seats.must_leave(number, Duration::from_millis(millis)))
        };
        assert_eq!(leavers(&mut seats), [false; 4]);

        seats.push(5, 'e');
        assert_eq!(leavers(&mut seats), [false, false, true, false]);
        seats.leave(3, Some('c'));
        assert_eq!(seat_all(&mut seats), "e");

        seats.push(6, 'f');
        seats.leave(1, None);
        assert_eq!(seat_all(&mut seats), "c");
    }
}
