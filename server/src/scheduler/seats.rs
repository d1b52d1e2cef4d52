//! Which searches of the slow lane have a seat, by rules 3 and 4 of [the scheduler](super).

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Owner;

/// A search outgrows class 0 after this much processor time, and each later class after five times
/// as much as the one before: 80 ms, 400 ms, 2 s, 10 s and so on. The last class has no end.
const FIRST_CLASS_TIME: Duration = Duration::from_millis(16);
const CLASS_RATIO: u32 = 5;
const MAX_CLASSES: usize = 9;

/// A search can fill memory only so fast, so the seats of the first classes are smaller. These sizes
/// are a quarter above the most that any known board takes in that time.
const SMALL_SEAT_BYTES: [usize; 3] = [8 << 20, 20 << 20, 40 << 20];
const FULL_SEAT_BYTES: usize = 64 << 20;

/// More seats than one for each class and this many for each core would only slow them all.
const LENT_SEATS_PER_CORE: usize = 2;

pub(super) type SearchId = u64;

pub(super) struct Seats {
    cores: usize,
    memory: usize,
    last_class: usize,
    /// The searches that compete for seats: the first of each call, and more if cores would be idle.
    searches: Vec<Search>,
    /// The other searches of each call, in order. No queue is empty.
    later: FxHashMap<u64, (Owner, VecDeque<SearchId>)>,
    /// This rises with each event, to tell their order.
    clock: u64,
}

struct Search {
    id: SearchId,
    owner: Owner,
    class: usize,
    /// When it came into its class.
    since: u64,
    /// The same, or when its caller last got the turn of that class.
    caller_since: u64,
    has_turn: bool,
    is_seated: bool,
}

impl Seats {
    /// There are as many classes as `memory` has seats for.
    pub(super) fn new(cores: usize, memory: usize) -> Self {
        let fits = |&last: &usize| (0..=last).map(|class| seat_bytes(class, last)).sum::<usize>() <= memory;
        let last_class = (0..MAX_CLASSES).rfind(fits).unwrap_or(0);
        Self { cores, memory, last_class, searches: Vec::new(), later: FxHashMap::default(), clock: 0 }
    }

    pub(super) fn seated(&self) -> impl Iterator<Item = SearchId> {
        // The plan leaves them at the front.
        self.searches.iter().take_while(|search| search.is_seated).map(|search| search.id)
    }

    pub(super) fn is_seated(&self, id: SearchId) -> bool {
        self.seated().any(|other| other == id)
    }

    /// The memory that the seated searches may take.
    pub(super) fn memory_used(&self) -> usize {
        let seated = self.searches.iter().take_while(|search| search.is_seated);
        seated.map(|search| seat_bytes(search.class, self.last_class)).sum()
    }

    pub(super) fn add(&mut self, owner: Owner) -> SearchId {
        let id = self.tick();
        let (_, queue) = self.later.entry(owner.call).or_insert((owner, VecDeque::new()));
        queue.push_back(id);
        if queue.len() == 1 {
            self.plan(owner);
        }
        id
    }

    /// Notes how much processor time a search's present run has had.
    pub(super) fn advance(&mut self, id: SearchId, cpu_used: Duration) {
        let has_outgrown = |class: &usize| cpu_used >= FIRST_CLASS_TIME * CLASS_RATIO.pow(*class as u32);
        let class = (0..self.last_class).take_while(has_outgrown).count();
        let now = self.tick();
        if let Some(search) =
            self.searches.iter_mut().find(|search| search.id == id).filter(|search| search.class < class)
        {
            *search = Search { class, since: now, caller_since: now, has_turn: false, ..*search };
            let owner = search.owner;
            self.plan(owner);
        }
    }

    pub(super) fn finish(&mut self, id: SearchId) {
        if let Some(index) = self.searches.iter().position(|search| search.id == id) {
            let owner = self.searches.swap_remove(index).owner;
            self.plan(owner);
        }
    }

    /// Removes all the searches of a call, and gives their ids.
    pub(super) fn withdraw(&mut self, owner: Owner) -> VecDeque<SearchId> {
        let mut ids = self.later.remove(&owner.call).map(|(_, ids)| ids).unwrap_or_default();
        ids.extend(self.searches.extract_if(.., |search| search.owner == owner).map(|search| search.id));
        if !ids.is_empty() {
            self.plan(owner);
        }
        ids
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Shares out the seats anew, after a change to one of `owner`'s searches.
    fn plan(&mut self, owner: Owner) {
        if self.searches.iter().all(|search| search.owner != owner) {
            self.bring_in_next(owner);
        }
        while self.searches.len() < self.cores
            && let Some(&(oldest, _)) = self.later.values().min_by_key(|(_, queue)| queue.front())
        {
            self.bring_in_next(oldest);
        }
        (0..=self.last_class).for_each(|class| self.pass_turn(class));
        self.lend_seats();
    }

    fn bring_in_next(&mut self, owner: Owner) {
        let Some((_, queue)) = self.later.get_mut(&owner.call) else { return };
        let Some(id) = queue.pop_front() else { return };
        if queue.is_empty() {
            self.later.remove(&owner.call);
        }
        let now = self.tick();
        self.searches.push(Search {
            id,
            owner,
            class: 0,
            since: now,
            caller_since: now,
            has_turn: false,
            is_seated: false,
        });
    }

    /// If nobody has the turn of a class, gives it to the caller that has waited longest.
    fn pass_turn(&mut self, class: usize) {
        let now = self.tick();
        let members = self.searches.iter_mut().filter(|search| search.class == class);
        let next = members.min_by_key(|search| (!search.has_turn, search.caller_since, search.since));
        let Some(next) = next.filter(|next| !next.has_turn) else { return };
        next.has_turn = true;
        let caller = next.owner.caller;
        for search in
            self.searches.iter_mut().filter(|search| search.class == class && search.owner.caller == caller)
        {
            search.caller_since = now;
        }
    }

    /// Seats those that have a turn. Then it seats each caller's first search, each caller's second,
    /// and so on, while there is room. Among equals, those with the most to lose come first.
    fn lend_seats(&mut self) {
        self.searches.sort_by_key(|search| {
            (!search.has_turn, Reverse(search.is_seated.then_some(search.class)), search.caller_since)
        });
        let mut counts = FxHashMap::default();
        let rank = |(index, search): (usize, &Search)| {
            let count = counts.entry(search.owner.caller).and_modify(|count| *count += 1).or_insert(0usize);
            (if search.has_turn { 0 } else { *count }, index)
        };
        let mut order: Vec<_> = self.searches.iter().enumerate().map(rank).collect();
        order.sort_unstable();

        let max_seats = self.last_class + 1 + LENT_SEATS_PER_CORE * self.cores;
        let mut seats = 0;
        let mut free = self.memory;
        for (rank, index) in order {
            let search = &mut self.searches[index];
            let bytes = seat_bytes(search.class, self.last_class);
            // A caller that has a seat gains nothing from a new one, unless a core would be idle.
            let is_useful = search.is_seated || rank == 0 || seats < self.cores;
            search.is_seated = search.has_turn || is_useful && seats < max_seats && bytes <= free;
            if search.is_seated {
                seats += 1;
                free = free.saturating_sub(bytes);
            }
        }
        self.searches.sort_by_key(|search| !search.is_seated);
    }
}

fn seat_bytes(class: usize, last_class: usize) -> usize {
    SMALL_SEAT_BYTES.get(class).filter(|_| class < last_class).copied().unwrap_or(FULL_SEAT_BYTES)
}
