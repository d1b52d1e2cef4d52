//! Decides which long searches may start. An *allowance* is the memory that is set aside for one search. There are
//! two rules.
//!
//! **Every caller can start a search.** A board starts with a small allowance, which covers its first half second,
//! and a level with a tiny one. A part of the memory is *reserved* for each caller's first such search. Its further
//! searches get only what is *spare*, so they never keep another caller out.
//!
//! **Only a hard board waits for hard boards.** A search that outgrows its small allowance takes one of the few
//! large ones. If none is free, it drops its work so far, frees its small allowance, and queues for a large one.

use curling_core::budget::{LITTLE_MEMORY, MUCH_MEMORY};

use super::cores::Cores;
use super::round_robin::RoundRobin;
use super::{CallId, SearchId};

/// Memory is reserved for this many callers, if the budget allows, and never for fewer than the least.
const RESERVED_CALLERS: usize = 9;
const LEAST_RESERVED_CALLERS: usize = 3;

/// On a large machine, one search would leave a caller far below its share of the cores. So each caller has a
/// search reserved for every this many cores.
const CORES_PER_RESERVED_SEARCH: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Allowance {
    /// A level's design holds next to nothing however long it runs, so it never outgrows this.
    Tiny,
    Small,
    Large,
}

impl Allowance {
    /// Each covers the thread's stack and the allocator's spare room too.
    const fn bytes(self) -> usize {
        match self {
            Self::Tiny => 1 << 20,
            Self::Small => LITTLE_MEMORY + (512 << 10),
            Self::Large => MUCH_MEMORY + (2 << 20),
        }
    }
}

/// The part of the memory that an allowance is taken from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Reserved,
    Spare,
    Large,
}

/// The number of large allowances: one for each core, as far as `memory` allows once the small ones have their room.
pub(crate) fn large_allowances(cores: usize, memory: usize) -> usize {
    let for_small_ones = wanted_reserve(cores) + cores * Allowance::Small.bytes();
    (memory.saturating_sub(for_small_ones) / Allowance::Large.bytes()).clamp(1, cores)
}

fn wanted_reserve(cores: usize) -> usize {
    RESERVED_CALLERS * cores.div_ceil(CORES_PER_RESERVED_SEARCH) * Allowance::Small.bytes()
}

pub(super) struct Allowances<Search> {
    /// The bytes of each [`Part`].
    parts: [usize; 3],
    /// How many searches of one caller may be in the reserved part.
    reserved_searches: usize,
    /// The searches that wait for their first allowance.
    new: RoundRobin<(Allowance, Search)>,
    /// The searches that wait for a large one.
    outgrown: RoundRobin<Search>,
    /// The searches that have an allowance.
    started: Vec<Started>,
    /// Shares the cores among those searches.
    pub(super) cores: Cores,
    last_id: SearchId,
}

struct Started {
    id: SearchId,
    call: CallId,
    allowance: Allowance,
    part: Part,
}

impl<Search> Allowances<Search> {
    pub(super) fn new(cores: usize, memory: usize) -> Self {
        let small = Allowance::Small.bytes();
        let large = large_allowances(cores, memory) * Allowance::Large.bytes();
        // The spare part is to let a lone caller use every core. Where memory is short, it yields half to the reserve.
        let wanted_spare = (cores * small).min((memory - large) / 2);
        let room_to_reserve = memory - large - wanted_spare;
        let reserved = room_to_reserve.clamp(LEAST_RESERVED_CALLERS * small, wanted_reserve(cores));
        Self {
            parts: [reserved, memory - large - reserved, large],
            reserved_searches: (reserved / small / RESERVED_CALLERS).max(1),
            new: RoundRobin::new(),
            outgrown: RoundRobin::new(),
            started: Vec::new(),
            cores: Cores::new(cores),
            last_id: 0,
        }
    }

    pub(super) fn queued(&self) -> usize {
        self.new.len() + self.outgrown.len()
    }

    pub(super) fn memory_reserved(&self) -> usize {
        self.started.iter().map(|search| search.allowance.bytes()).sum()
    }

    pub(super) fn queue(&mut self, call: CallId, needs: Allowance, search: Search) {
        match needs {
            Allowance::Large => self.outgrown.push(call, search),
            _ => self.new.push(call, (needs, search)),
        }
    }

    /// Drops a call's queued searches.
    pub(super) fn cancel(&mut self, call: CallId) {
        self.new.remove(call);
        self.outgrown.remove(call);
    }

    fn count(&self, such: impl Fn(&Started) -> bool) -> usize {
        self.started.iter().filter(|search| such(search)).count()
    }

    /// How many searches the caller of `call` has in a part.
    fn held(&self, call: CallId, part: Part) -> usize {
        self.count(|search| search.part == part && search.call.caller == call.caller)
    }

    fn fits(&self, allowance: Allowance, part: Part) -> bool {
        let in_part = self.started.iter().filter(|search| search.part == part);
        let used: usize = in_part.map(|search| search.allowance.bytes()).sum();
        used + allowance.bytes() <= self.parts[part as usize]
    }

    /// The call whose search may start now, and the part that it gets its allowance from.
    ///
    /// The caller that holds the least comes first. If its search does not fit, those behind it wait too, or else
    /// tiny allowances could keep a small one out for ever.
    fn next_start(&self) -> Option<(CallId, Part)> {
        if self.fits(Allowance::Large, Part::Large)
            && let Some(call) = self.outgrown.first_with_least(|call| Some(self.held(call, Part::Large)))
        {
            return Some((call, Part::Large));
        }
        let call = self.new.first_with_least(|call| {
            let of_caller = self.count(|search| search.call.caller == call.caller);
            let of_call = self.count(|search| search.call == call);
            // A caller that has a search for each core gains nothing from another, which only makes them all end
            // later. But each of its calls may have one, so that a light call does not wait for a heavy one.
            let may_start = of_caller < self.cores.count() || of_call == 0;
            may_start.then(|| (self.held(call, Part::Reserved), of_caller, of_call))
        })?;
        let &(needs, _) = self.new.peek(call)?;
        if self.held(call, Part::Reserved) < self.reserved_searches && self.fits(needs, Part::Reserved) {
            return Some((call, Part::Reserved));
        }
        self.fits(needs, Part::Spare).then_some((call, Part::Spare))
    }

    pub(super) fn can_start(&self) -> bool {
        self.next_start().is_some()
    }

    fn allow_next(&mut self) -> Option<(SearchId, CallId, Search)> {
        let (call, part) = self.next_start()?;
        let (allowance, search) = match part {
            Part::Large => (Allowance::Large, self.outgrown.pop(call)?),
            _ => self.new.pop(call)?,
        };
        self.last_id += 1;
        self.started.push(Started { id: self.last_id, call, allowance, part });
        Some((self.last_id, call, search))
    }

    /// Gives the next search its allowance, and queues it for a core.
    pub(super) fn start_next(&mut self) -> Option<(SearchId, Search)> {
        let (id, call, search) = self.allow_next()?;
        self.cores.queue(id, call);
        Some((id, search))
    }

    /// Gives a search a large allowance, if it has none and one is free. After `false`, the search must stop and
    /// queue for one.
    pub(super) fn enlarge(&mut self, id: SearchId) -> bool {
        // A large allowance may look free only because no thread has yet started the queued search that is due
        // to get it. That search comes first.
        let is_free = self.fits(Allowance::Large, Part::Large) && self.outgrown.len() == 0;
        let Some(search) = self.started.iter_mut().find(|search| search.id == id) else { return false };
        if is_free {
            search.allowance = Allowance::Large;
            search.part = Part::Large;
        }
        search.part == Part::Large
    }

    /// Frees the allowance of a running search that has `ended`. If another search can start now, it takes over the
    /// core, and the same thread must run it.
    #[must_use]
    pub(super) fn end(&mut self, ended: SearchId) -> Option<(SearchId, Search)> {
        self.started.retain(|search| search.id != ended);
        let Some((id, call, search)) = self.allow_next() else {
            self.cores.leave(ended);
            return None;
        };
        self.cores.hand_over(ended, id, call);
        Some((id, search))
    }
}
