//! Which searches of the slow lane are under way. Each of them has a *seat*: a thread and memory.
//!
//! Seats come in classes, by how long they may be kept. Each short class has one seat, and the last
//! class, which has no end, has one for each core. A search that outgrows its seat moves to a longer
//! one. If none is free, it must start again later, in a seat of the next class or a longer one.
//!
//! A seat is never taken back before its time. A short one goes to callers in turn, and only to a call
//! that has no other. So a search waits only for turns of at most five times its own work, and at
//! worst, a call takes 50 × its work × the number of callers × the calls that its caller has open.
//! That bound needs the default memory, and a time limit of at most ten seconds.

use std::collections::VecDeque;
use std::time::Duration;

use super::Owner;
use super::cores::{Cores, SearchId};
use crate::caller::Caller;

/// How long a seat of each class may be kept, in processor time, and its size in MiB. A search can fill
/// memory only so fast, and the first sizes are a quarter above the most that any known board takes.
const CLASSES: [(Duration, usize); 5] = [
    (Duration::from_millis(16), 8),
    (Duration::from_millis(80), 20),
    (Duration::from_millis(400), 40),
    (Duration::from_secs(2), 64),
    (Duration::MAX, 64),
];
const LAST_CLASS: usize = CLASSES.len() - 1;

fn seat_bytes(class: usize) -> usize {
    CLASSES[class].1 << 20
}

/// The classes of the seats that `memory` has room for, the most needed first.
fn classes_that_fit(cores: usize, mut memory: usize) -> Vec<usize> {
    let wanted = [LAST_CLASS, 0, 1, 2].into_iter().chain(vec![LAST_CLASS; cores - 1]).chain([3]);
    let fits = |&class: &usize| memory.checked_sub(seat_bytes(class)).map(|left| memory = left).is_some();
    wanted.filter(fits).collect()
}

/// How many searches of any length can be under way at once.
pub(crate) fn seats_for_long_searches(cores: usize, memory: usize) -> usize {
    classes_that_fit(cores, memory).into_iter().filter(|&class| class == LAST_CLASS).count()
}

pub(super) struct Seats<Search> {
    /// The longest class comes first.
    seats: Vec<Seat>,
    /// The calls that have searches waiting, in the order of their turns.
    line: Vec<WaitingCall<Search>>,
    waiting: usize,
    pub(super) cores: Cores,
    last_id: SearchId,
}

struct Seat {
    class: usize,
    occupant: Option<(SearchId, Owner)>,
}

struct WaitingCall<Search> {
    owner: Owner,
    /// Each search with the least class that it needs. There is at least one, and only the first competes.
    searches: VecDeque<(usize, Search)>,
}

impl<Search> WaitingCall<Search> {
    fn class(&self) -> usize {
        self.searches[0].0
    }
}

impl<Search> Seats<Search> {
    pub(super) fn new(cores: usize, memory: usize) -> Self {
        let mut classes = classes_that_fit(cores, memory);
        classes.sort_unstable();
        let seats = classes.into_iter().rev().map(|class| Seat { class, occupant: None }).collect();
        Self { seats, line: Vec::new(), waiting: 0, cores: Cores::new(cores), last_id: 0 }
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting
    }

    /// The memory that the seated searches may take.
    pub(super) fn memory_used(&self) -> usize {
        self.seats.iter().filter(|seat| seat.occupant.is_some()).map(|seat| seat_bytes(seat.class)).sum()
    }

    pub(super) fn add(&mut self, owner: Owner, search: Search) {
        self.searches_of(owner).push_back((0, search));
        self.waiting += 1;
    }

    fn searches_of(&mut self, owner: Owner) -> &mut VecDeque<(usize, Search)> {
        match self.line.iter().rposition(|call| call.owner == owner) {
            Some(index) => &mut self.line[index].searches,
            None => &mut self.line.push_mut(WaitingCall { owner, searches: VecDeque::new() }).searches,
        }
    }

    /// Removes a call's waiting searches.
    pub(super) fn withdraw(&mut self, owner: Owner) -> VecDeque<(usize, Search)> {
        let call = self.line.extract_if(.., |call| call.owner == owner).next();
        let searches = call.map(|call| call.searches).unwrap_or_default();
        self.waiting -= searches.len();
        searches
    }

    pub(super) fn has_search_to_seat(&self) -> bool {
        self.next_turn().is_some()
    }

    /// Seats the search whose turn it is, and lines it up for a core.
    pub(super) fn seat_next(&mut self) -> Option<(SearchId, Search)> {
        let (seat, index) = self.next_turn()?;
        let mut call = self.line.remove(index);
        let owner = call.owner;
        let (class, search) = call.searches.pop_front()?;
        // The caller has had this class's turn, so its other calls go behind everyone else's.
        self.line.sort_by_key(|other| other.owner.caller == owner.caller && other.class() == class);
        self.line.extend((!call.searches.is_empty()).then_some(call));
        self.waiting -= 1;
        self.last_id += 1;
        self.seats[seat].occupant = Some((self.last_id, owner));
        self.cores.line_up(self.last_id, owner.caller);
        Some((self.last_id, search))
    }

    /// The indices of the longest free seat that a call may have, and of that call.
    fn next_turn(&self) -> Option<(usize, usize)> {
        let mut free = self.seats.iter().enumerate().filter(|(_, seat)| seat.occupant.is_none());
        free.find_map(|(index, seat)| Some((index, self.next_call_for(seat.class)?)))
    }

    fn next_call_for(&self, class: usize) -> Option<usize> {
        let occupants = || self.seats.iter().filter_map(|seat| Some((seat.class, seat.occupant?.1)));
        let calls = self.line.iter().enumerate();
        if class == LAST_CLASS {
            let holds = |caller: Caller| {
                occupants().filter(|&(other, owner)| other == class && owner.caller == caller).count()
            };
            return calls.min_by_key(|(_, call)| holds(call.owner.caller)).map(|(index, _)| index);
        }
        // A second search of one call would only risk its work here, unless a core has none.
        let has_idle_core = occupants().count() < self.cores.count;
        let may_sit = |call: &WaitingCall<Search>| {
            call.class() <= class && (has_idle_core || occupants().all(|(_, owner)| owner != call.owner))
        };
        calls
            .filter(|(_, call)| may_sit(call))
            .min_by_key(|(_, call)| call.class() != class)
            .map(|(index, _)| index)
    }

    fn seat_of(&self, id: SearchId) -> Option<usize> {
        self.seats.iter().position(|seat| seat.occupant.is_some_and(|(other, _)| other == id))
    }

    /// Lines a search up for another slice. Gives `false` if it must [`leave`](Self::leave) instead.
    pub(super) fn end_slice(&mut self, id: SearchId, cpu_used: Duration) -> bool {
        let Some(mut seat) = self.seat_of(id) else { return false };
        let lasts = |seat: &Seat| cpu_used < CLASSES[seat.class].0;
        if !lasts(&self.seats[seat]) {
            // A seat that is free only until its thread starts is another's turn.
            let is_spare = |seat: &Seat| {
                seat.occupant.is_none() && self.line.iter().all(|call| call.class() != seat.class)
            };
            let Some(longer) = self.seats.iter().position(|seat| lasts(seat) && is_spare(seat)) else {
                return false;
            };
            self.seats[longer].occupant = self.seats[seat].occupant.take();
            seat = longer;
        }
        self.seats[seat].occupant.inspect(|(_, owner)| self.cores.line_up(id, owner.caller));
        true
    }

    /// Frees a search's seat. If it is `unfinished`, it waits for a longer one, ahead of its call's others.
    pub(super) fn leave(&mut self, id: SearchId, unfinished: Option<Search>) {
        self.cores.leave(id);
        let Some(seat) = self.seat_of(id) else { return };
        let outgrown = self.seats[seat].class;
        if let Some(((_, owner), search)) = self.seats[seat].occupant.take().zip(unfinished) {
            let next_class = self.seats.iter().map(|seat| seat.class).rfind(|&class| class > outgrown);
            self.searches_of(owner).push_front((next_class.unwrap_or(LAST_CLASS), search));
            self.waiting += 1;
        }
    }
}
