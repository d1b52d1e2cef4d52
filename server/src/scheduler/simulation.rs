//! The rules as properties: seeded mixes of callers pass through the real allowances and cores, in simulated time. Only the
//! threads are stood in for.

use std::collections::BTreeMap;
use std::time::Duration;

use curling_core::Generator;
use curling_core::budget::DEFAULT_TIME_LIMIT;

use super::allowances::{Allowance, Allowances, large_allowances};
use super::cores::TICK;
use super::{CallId, SearchId};
use crate::{caller::Caller, limits::Budget};

const HALF_A_SECOND: Duration = Duration::from_millis(500);

/// The caller whose work is timed.
const VICTIM: u64 = 1000;

#[derive(Clone, Copy)]
struct Search {
    call: CallId,
    allowance: Allowance,
    work: Duration,
    /// Whether it wants much memory after half a second.
    outgrows: bool,
}

#[derive(Clone, Copy)]
struct Machine {
    cores: usize,
    memory: usize,
}

impl Machine {
    fn new(cores: usize, max_memory: usize) -> Self {
        Self { cores, memory: Budget::new(Some(max_memory), cores).searches }
    }

    fn by_default(cores: usize) -> Self {
        Self::new(cores, Budget::default_total(cores))
    }

    /// The time until all the `timed` searches have ended, if that is within `allowed`. They arrive once the
    /// `crowd` has run for a while. The crowd sends each of its searches again when it ends.
    fn time_of(
        self,
        timed: &Work,
        crowd: &[Search],
        arrival: Duration,
        allowed: Duration,
    ) -> Option<Duration> {
        let mut server = Server::new(self, crowd);
        server.serve_crowd_until(arrival);
        let began = server.now;
        let mut to_come = timed.searches.iter().copied();
        to_come.by_ref().take(timed.at_once).for_each(|search| server.queue(search));
        let mut left = timed.searches.len();
        while left > 0 && server.now <= began + allowed {
            let Some(ended) = server.step() else { continue };
            if ended.call == timed.searches[0].call {
                left -= 1;
                if let Some(search) = to_come.next() {
                    server.queue(search);
                }
            } else {
                server.queue(ended);
            }
        }
        (left == 0).then(|| server.now - began)
    }

    fn time_alone(self, timed: &Work) -> Duration {
        self.time_of(timed, &[], Duration::ZERO, Duration::from_hours(1)).unwrap()
    }

    /// Whether the rule of the manual holds for some work, beside a `crowd` of this many `others`.
    fn keeps_rule(self, timed: &Work, crowd: &[Search], others: u64, arrival: Duration) -> bool {
        let allowed = self.time_alone(timed) * 3 * (others as u32 + 1) + Duration::from_secs(1);
        self.time_of(timed, crowd, arrival, allowed).is_some()
    }

    /// Holds a seeded piece of ordinary work to the rule, beside this many other callers.
    fn assert_rule(self, others: u64, seed: u64) {
        let dice = &mut Generator::new(seed);
        let searches = ordinary_work(dice, call(VICTIM, 0));
        let timed = Work { searches, at_once: pick(dice, &[1, 3, usize::MAX, usize::MAX]) };
        let crowd: Vec<_> = (0..others).flat_map(|caller| heavy_work(dice, caller)).collect();
        let arrival = Duration::from_millis(pick(dice, &[10, 700, 3000]));
        assert!(self.keeps_rule(&timed, &crowd, others, arrival), "seed {seed}, {others} others");
    }
}

/// The searches of one call, and how many of them it has open at a time.
struct Work {
    searches: Vec<Search>,
    at_once: usize,
}

impl Work {
    fn all_at_once(searches: Vec<Search>) -> Self {
        Self { searches, at_once: usize::MAX }
    }
}

/// Stands in for the threads of `long.rs`.
struct Server {
    machine: Machine,
    allowances: Allowances<Search>,
    /// The searches that have started, with the time that each has run.
    started: BTreeMap<SearchId, (Search, Duration)>,
    running: Vec<Running>,
    now: Duration,
    /// How often a core has gone to a thread that had to be woken.
    switches: u32,
}

/// A search on a core, up to its next tick or its end.
#[derive(Clone, Copy)]
struct Running {
    id: SearchId,
    until: Duration,
    next_tick: Duration,
}

impl Server {
    fn new(machine: Machine, crowd: &[Search]) -> Self {
        let mut server = Self {
            machine,
            allowances: Allowances::new(machine.cores, machine.memory),
            started: BTreeMap::new(),
            running: Vec::new(),
            now: Duration::ZERO,
            switches: 0,
        };
        crowd.iter().for_each(|&search| server.queue(search));
        server
    }

    fn queue(&mut self, search: Search) {
        self.allowances.queue(search.call, search.allowance, search);
    }

    fn serve_crowd_until(&mut self, time: Duration) {
        while self.now < time {
            if let Some(ended) = self.step() {
                self.queue(ended);
            }
        }
    }

    fn run(&mut self, id: SearchId, next_tick: Duration) {
        let (search, done) = self.started.get_mut(&id).unwrap();
        let until = next_tick.min(self.now + search.work - *done);
        *done += until - self.now;
        self.running.push(Running { id, until, next_tick });
    }

    /// Goes on to the next tick or the next end of a run. Gives the search that this completes, if any.
    fn step(&mut self) -> Option<Search> {
        while let Some((id, search)) = self.allowances.start_next() {
            self.started.insert(id, (search, Duration::ZERO));
        }
        assert!(self.allowances.memory_reserved() <= self.machine.memory);
        while let Some(id) = self.allowances.cores.run_next() {
            self.switches += 1;
            self.run(id, self.now + TICK);
        }
        assert!(self.running.len() <= self.machine.cores);

        self.running.sort_by_key(|running| running.until);
        let Running { id, until, next_tick } = self.running.remove(0);
        self.now = until;
        let (search, done) = self.started[&id];
        let is_complete = done == search.work;
        if !is_complete {
            let is_outgrown = search.outgrows && done > HALF_A_SECOND && !self.allowances.enlarge(id);
            if !is_outgrown {
                self.allowances.cores.tick(id, 1);
                if self.allowances.cores.is_running(id) {
                    self.run(id, self.now + TICK);
                }
                return None;
            }
            self.allowances.queue(search.call, Allowance::Large, search);
        }
        self.started.remove(&id);
        if let Some((id, next)) = self.allowances.end(id) {
            self.started.insert(id, (next, Duration::ZERO));
            self.run(id, next_tick);
        }
        is_complete.then_some(search)
    }
}

fn pick<T: Copy>(dice: &mut Generator, choices: &[T]) -> T {
    choices[dice.number(0..=choices.len() - 1)]
}

fn call(caller: u64, number: u64) -> CallId {
    CallId { caller: Caller::Named(caller), number }
}

fn board(call: CallId, work: Duration) -> Search {
    Search { call, allowance: Allowance::Small, work, outgrows: true }
}

fn endless_board(call: CallId) -> Search {
    board(call, DEFAULT_TIME_LIMIT)
}

/// The long searches of a file, of a file that is explained, or of a pack of levels.
fn ordinary_work(dice: &mut Generator, call: CallId) -> Vec<Search> {
    let kinds =
        [(Allowance::Small, 40, 490_000), (Allowance::Small, 500, 2000), (Allowance::Tiny, 8, 490_000)];
    let (allowance, count, most_micros) = pick(dice, &kinds);
    let search = |_| {
        // Short searches are far more common than long ones.
        let micros = 500.0 * (f64::from(most_micros) / 500.0).powf(dice.share(0.0..=1.0));
        Search { call, allowance, work: Duration::from_micros(micros as u64), outgrows: false }
    };
    (0..count).map(search).collect()
}

/// One caller's open calls: boards that need much memory, boards that need little, or levels, all of which last
/// until the time limit, or else ordinary work.
fn heavy_work(dice: &mut Generator, caller: u64) -> Vec<Search> {
    let calls = pick(dice, &[1, 1, 3, 40]);
    let kind = dice.number(0..=4);
    let work = |number| {
        let board = endless_board(call(caller, number));
        match if kind == 4 { dice.number(0..=3) } else { kind } {
            0 => vec![board; 30],
            1 => vec![Search { outgrows: false, ..board }; 30],
            2 => vec![Search { allowance: Allowance::Tiny, outgrows: false, ..board }],
            _ => ordinary_work(dice, board.call),
        }
    };
    (0..calls).flat_map(work).collect()
}

#[test]
fn ordinary_work_keeps_moving_beside_up_to_eight_callers_by_default() {
    for seed in 0..32 {
        let cores = [2, 1, 2, 4, 2, 12, 2][seed as usize % 7];
        Machine::by_default(cores).assert_rule(1 + seed % 8, seed);
    }
}

#[test]
fn and_beside_up_to_two_with_the_least_memory() {
    for seed in 100..130 {
        Machine::new(2, 192 << 20).assert_rule(1 + seed % 2, seed);
    }
}

/// Slices depend on the lengths of searches, so this tries lengths around the shortest and the longest slice. Some
/// callers have a backlog, and some send a board only when the last one is answered. The least length is that of a
/// board that just outlasts its first try, and so is searched twice.
#[test]
fn and_whatever_the_lengths_of_the_boards_on_either_side() {
    let lengths = [800, 2100, 4100, 15_000, 17_000, 200_000].map(Duration::from_micros);
    for seed in 0..300 {
        let dice = &mut Generator::new(seed);
        let work = pick(dice, &lengths);
        let count = Duration::from_secs(1).div_duration_f64(work) as usize;
        let timed =
            Work { searches: vec![board(call(VICTIM, 0), work); count], at_once: pick(dice, &[1, 2, 50]) };
        let others = pick(dice, &[1, 1, 2, 3, 8]);
        let boards = |caller| vec![board(call(caller, 0), pick(dice, &lengths)); pick(dice, &[1, 2, 50])];
        let crowd: Vec<_> = (0..others).flat_map(boards).collect();
        let machine = Machine::by_default(pick(dice, &[1, 2]));
        assert!(machine.keeps_rule(&timed, &crowd, others, HALF_A_SECOND), "seed {seed}");
    }
}

#[test]
fn a_caller_whose_searches_are_always_young_gets_no_more_than_its_half() {
    let timed = Work::all_at_once(vec![board(call(VICTIM, 0), HALF_A_SECOND)]);
    for millis in [1, 3, 7, 15, 40] {
        let crowd = [board(call(0, 0), Duration::from_millis(millis))];
        let time = Machine::by_default(1).time_of(&timed, &crowd, TICK, HALF_A_SECOND.mul_f64(2.1));
        assert!(time.is_some(), "beside boards of {millis} ms");
    }
}

#[test]
fn an_overloaded_server_seldom_switches_threads() {
    let time = Duration::from_secs(5);
    for seed in 0..12 {
        let dice = &mut Generator::new(seed);
        let machine = Machine::by_default(pick(dice, &[1, 2, 4]));
        let callers = pick(dice, &[1, 5, 40]);
        let calls = (0..40).map(|number| call(number % callers, number));
        let longest = pick(dice, &[2, 20, 400]);
        let crowd: Vec<_> = calls
            .flat_map(|call| [call; 40])
            .map(|call| board(call, Duration::from_micros(dice.number(500..=1000 * longest) as u64)))
            .collect();
        let mut server = Server::new(machine, &crowd);
        server.serve_crowd_until(time);
        let between_switches = time * machine.cores as u32 / server.switches;
        assert!(between_switches > 5 * TICK, "seed {seed}: {between_switches:?}");
    }
}

#[test]
fn beyond_that_nobody_starves() {
    for others in [12, 24] {
        let crowd: Vec<_> = (0..others).flat_map(|caller| [endless_board(call(caller, 0)); 1000]).collect();
        let timed = Work::all_at_once(vec![board(call(VICTIM, 0), TICK)]);
        let allowed = HALF_A_SECOND * others as u32;
        assert!(
            Machine::new(2, 192 << 20).time_of(&timed, &crowd, TICK, allowed).is_some(),
            "{others} others"
        );
    }
}

#[test]
fn a_callers_light_call_passes_its_own_hard_boards() {
    let crowd: Vec<_> = (0..4).flat_map(|number| [endless_board(call(VICTIM, number)); 50]).collect();
    let timed = Work::all_at_once(vec![board(call(VICTIM, 99), HALF_A_SECOND)]);
    let time = Machine::by_default(2).time_of(&timed, &crowd, 4 * HALF_A_SECOND, DEFAULT_TIME_LIMIT / 2);
    assert!(time.is_some());
}

#[test]
fn a_lone_caller_uses_every_core_and_by_default_with_hard_boards_too() {
    let second = 2 * HALF_A_SECOND;
    let boards = |work, count| Work::all_at_once(vec![board(call(VICTIM, 0), work); count]);
    assert_eq!(Machine::new(2, 192 << 20).time_alone(&boards(HALF_A_SECOND, 4)), second);
    for cores in [1, 2, 3, 7, 16, 50] {
        let machine = Machine::by_default(cores);
        assert_eq!(large_allowances(cores, machine.memory), cores);
        assert_eq!(machine.time_alone(&boards(second, 2 * cores)), 2 * second);
    }
}
