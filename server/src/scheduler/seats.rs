//! Which searches of the slow lane are under way, and which of those are running. Each that is under
//! way has a *seat*: a thread and memory. They take turns on the cores, a slice at a time.
//!
//! Seats come in classes, by how long they may be kept. Each short class has one seat, and the last
//! class, which has no end, has one for each core. A search that outgrows its seat moves to a longer
//! one. If none is free, it must start again later, in a seat of the next class or a longer one.
//!
//! A seat is never taken back before its time. A short one goes to callers in turn, and only to a call
//! that has no other. So a search waits only for turns of at most five times its own work, and at
//! worst, a call takes 50 × its work × the number of callers × the calls that its caller has open.
//! That bound needs the default memory, and a time limit of at most ten seconds.

use std::time::Duration;

use super::Owner;
use super::line::{Line, Waiting};

/// How long a seat of each class may be kept, in processor time, and its size in MiB. A search can fill
/// memory only so fast, and each size is above the most that any known board takes in that time.
const CLASSES: [(Duration, usize); 5] = [
    (Duration::from_millis(16), 8),
    (Duration::from_millis(80), 20),
    (Duration::from_millis(400), 40),
    (Duration::from_secs(2), 64),
    (Duration::MAX, 64),
];
const LAST_CLASS: usize = CLASSES.len() - 1;

/// The classes of the seats that `memory` has room for, the most needed first.
fn classes_that_fit(cores: usize, memory: usize) -> impl Iterator<Item = usize> {
    let wanted = [LAST_CLASS, 0, 1, 2].into_iter().chain(vec![LAST_CLASS; cores - 1]).chain([3]);
    let mut free = memory >> 20;
    wanted.filter(move |&class| free.checked_sub(CLASSES[class].1).map(|left| free = left).is_some())
}

/// How many searches of any length can be under way at once.
pub(crate) fn seats_for_long_searches(cores: usize, memory: usize) -> usize {
    classes_that_fit(cores, memory).filter(|&class| class == LAST_CLASS).count()
}

/// Names a search that is under way.
pub(super) type SearchId = u64;

pub(super) struct Seats<Search> {
    cores: usize,
    /// The class of each free seat, from the shortest to the longest.
    free: Vec<usize>,
    seated: Vec<Seated>,
    /// Each search with the least class that it needs. Only the first of each call competes.
    waiting: Line<(usize, Search)>,
    waiting_for_core: Line<SearchId>,
    last_id: SearchId,
}

struct Seated {
    id: SearchId,
    owner: Owner,
    class: usize,
    is_running: bool,
}

impl<Search> Seats<Search> {
    pub(super) fn new(cores: usize, memory: usize) -> Self {
        let mut free: Vec<_> = classes_that_fit(cores, memory).collect();
        free.sort_unstable();
        Self {
            cores,
            free,
            seated: Vec::new(),
            waiting: Line::new(),
            waiting_for_core: Line::new(),
            last_id: 0,
        }
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting.calls().iter().map(|call| call.work.len()).sum()
    }

    /// The memory that the seated searches may take.
    pub(super) fn memory_used(&self) -> usize {
        self.seated.iter().map(|search| CLASSES[search.class].1 << 20).sum()
    }

    pub(super) fn add(&mut self, owner: Owner, search: Search) {
        self.waiting.push(owner, (0, search));
    }

    /// Drops a call's waiting searches.
    pub(super) fn withdraw(&mut self, owner: Owner) {
        self.waiting.withdraw(owner);
    }

    /// Seats the search whose turn it is, and lines it up for a core.
    pub(super) fn seat_next(&mut self) -> Option<(SearchId, Search)> {
        let (seat, call) = self.next_turn()?;
        let (owner, (_, search)) = self.waiting.take(call, |one, other| one.0 == other.0)?;
        self.last_id += 1;
        self.seated.push(Seated {
            id: self.last_id,
            owner,
            class: self.free.remove(seat),
            is_running: false,
        });
        self.waiting_for_core.push(owner, self.last_id);
        Some((self.last_id, search))
    }

    /// The indices of the longest free seat that some call may have, and of that call.
    pub(super) fn next_turn(&self) -> Option<(usize, usize)> {
        (0..self.free.len()).rev().find_map(|seat| Some((seat, self.next_call_for(self.free[seat])?)))
    }

    fn next_call_for(&self, class: usize) -> Option<usize> {
        if class == LAST_CLASS {
            return self.first_with_fewest(self.waiting.calls(), |search| search.class == LAST_CLASS);
        }
        // A second search of one call would only risk its work here, unless a core has none.
        let has_no_seat =
            |owner| self.seated.len() < self.cores || self.seated.iter().all(|search| search.owner != owner);
        let calls = self.waiting.calls().iter().enumerate();
        let calls = calls.filter(|(_, call)| call.work[0].0 <= class && has_no_seat(call.owner));
        calls.min_by_key(|(_, call)| call.work[0].0 != class).map(|(index, _)| index)
    }

    /// The first of `calls` among the callers that have the fewest such searches.
    fn first_with_fewest<T>(&self, calls: &[Waiting<T>], such: impl Fn(&Seated) -> bool) -> Option<usize> {
        let count = |owner: Owner| {
            self.seated.iter().filter(|other| other.owner.caller == owner.caller && such(other)).count()
        };
        (0..calls.len()).min_by_key(|&index| count(calls[index].owner))
    }

    /// Gives a free core to the search whose turn it is.
    pub(super) fn start_next(&mut self) -> Option<SearchId> {
        if self.seated.iter().filter(|search| search.is_running).count() == self.cores {
            return None;
        }
        let calls = self.waiting_for_core.calls();
        let first = self.first_with_fewest(calls, |search| search.is_running)?;
        // A caller spends its turn on a seat that another waits for, so that its many calls cannot draw out the wait.
        let caller = calls[first].owner.caller;
        let urgent =
            calls.iter().position(|call| call.owner.caller == caller && self.is_awaited(call.work[0]));
        let (_, id) = self.waiting_for_core.take(urgent.unwrap_or(first), |_, _| true)?;
        self.seated.iter_mut().find(|search| search.id == id)?.is_running = true;
        Some(id)
    }

    /// Whether a caller that has no seat is waiting for the short seat of this search.
    fn is_awaited(&self, id: SearchId) -> bool {
        let search = self.seated.iter().find(|search| search.id == id && search.class != LAST_CLASS);
        let has_no_seat = |owner: Owner| self.seated.iter().all(|other| other.owner.caller != owner.caller);
        search.is_some_and(|search| {
            self.waiting.calls().iter().any(|call| call.work[0].0 == search.class && has_no_seat(call.owner))
        })
    }

    pub(super) fn is_running(&self, id: SearchId) -> bool {
        self.seated.iter().any(|search| search.id == id && search.is_running)
    }

    /// Lines a running search up for another slice. Gives `false` if it must [`leave`](Self::leave) instead.
    pub(super) fn end_slice(&mut self, id: SearchId, cpu_used: Duration) -> bool {
        let Some(search) = self.seated.iter_mut().find(|search| search.id == id) else { return false };
        if cpu_used >= CLASSES[search.class].0 {
            // A seat that a call is waiting for is free only until a thread comes for it.
            let is_spare = |class| self.waiting.calls().iter().all(|call| call.work[0].0 != class);
            let longer =
                self.free.iter_mut().rfind(|class| cpu_used < CLASSES[**class].0 && is_spare(**class));
            let Some(longer) = longer else { return false };
            std::mem::swap(longer, &mut search.class);
            self.free.sort_unstable();
        }
        search.is_running = false;
        self.waiting_for_core.push(search.owner, id);
        true
    }

    /// Frees a running search's seat. If it is `unfinished`, it waits for a longer one.
    pub(super) fn leave(&mut self, id: SearchId, unfinished: Option<Search>) {
        let Some(left) = self.seated.extract_if(.., |search| search.id == id).next() else { return };
        self.free.push(left.class);
        self.free.sort_unstable();
        if let Some(search) = unfinished {
            let classes = self.seated.iter().map(|search| search.class).chain(self.free.iter().copied());
            let next_class = classes.filter(|&class| class > left.class).min().unwrap_or(LAST_CLASS);
            self.waiting.put_back(left.owner, (next_class, search));
        }
    }
}
