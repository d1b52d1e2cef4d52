//! The rules as properties: seeded mixes of callers pass through the real allowances, in simulated time. Only the
//! threads are stood in for.

use std::collections::BTreeMap;
use std::time::Duration;

use curling_core::Generator;
use curling_core::budget::DEFAULT_TIME_LIMIT;

use super::CallId;
use super::allowances::{Allowance, Allowances, SearchId, large_allowances};
use super::long::SLICE;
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
        timed: &[Search],
        crowd: &[Search],
        arrival: Duration,
        allowed: Duration,
    ) -> Option<Duration> {
        let mut allowances = Allowances::new(self.cores, self.memory);
        for &search in crowd {
            allowances.queue(search.call, search.allowance, search);
        }
        let mut work_done = BTreeMap::<SearchId, (Search, Duration)>::new();
        let mut slice_ends = BTreeMap::<SearchId, Duration>::new();
        let mut to_come = timed;
        let mut left = timed.len();
        let mut now = Duration::ZERO;
        while now <= arrival + allowed {
            if now >= arrival {
                for &search in std::mem::take(&mut to_come) {
                    allowances.queue(search.call, search.allowance, search);
                }
            }
            work_done.extend(
                std::iter::from_fn(|| allowances.start_next())
                    .map(|(id, search)| (id, (search, Duration::ZERO))),
            );
            assert!(allowances.memory_reserved() <= self.memory);
            while let Some(id) = allowances.run_next() {
                let (search, done) = work_done.get_mut(&id)?;
                let slice = SLICE.min(search.work - *done);
                *done += slice;
                slice_ends.insert(id, now + slice);
            }
            let (&id, &end) = slice_ends.iter().min_by_key(|&(_, end)| end)?;
            slice_ends.remove(&id);
            now = end;
            let (search, done) = work_done[&id];
            let is_outgrown = search.outgrows && done > HALF_A_SECOND && !allowances.enlarge(id);
            if done < search.work && !is_outgrown {
                allowances.end_slice(id);
                continue;
            }
            allowances.end(id);
            if done < search.work {
                allowances.queue(search.call, Allowance::Large, search);
            } else if search.call != timed[0].call {
                allowances.queue(search.call, search.allowance, search);
            } else if left == 1 {
                return Some(now - arrival);
            } else {
                left -= 1;
            }
        }
        None
    }

    fn time_alone(self, timed: &[Search]) -> Duration {
        self.time_of(timed, &[], Duration::ZERO, Duration::from_hours(1)).unwrap()
    }

    /// Holds a seeded piece of ordinary work to the rule of the manual, beside this many other callers.
    fn assert_rule(self, others: u64, seed: u64) {
        let dice = &mut Generator::new(seed);
        let timed = ordinary_work(dice, call(VICTIM, 0));
        let crowd: Vec<_> = (0..others).flat_map(|caller| heavy_work(dice, caller)).collect();
        let arrival = Duration::from_millis(pick(dice, &[10, 700, 3000]));
        let allowed = self.time_alone(&timed) * 3 * (others as u32 + 1) + Duration::from_secs(1);
        assert!(self.time_of(&timed, &crowd, arrival, allowed).is_some(), "seed {seed}, {others} others");
    }
}

fn pick<T: Copy>(dice: &mut Generator, choices: &[T]) -> T {
    choices[dice.number(0..=choices.len() - 1)]
}

fn call(caller: u64, number: u64) -> CallId {
    CallId { caller: Caller::Named(caller), number }
}

fn endless_board(call: CallId) -> Search {
    Search { call, allowance: Allowance::Small, work: DEFAULT_TIME_LIMIT, outgrows: true }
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

#[test]
fn beyond_that_nobody_starves() {
    for others in [12, 24] {
        let crowd: Vec<_> = (0..others).flat_map(|caller| [endless_board(call(caller, 0)); 1000]).collect();
        let timed = [Search { work: SLICE, ..endless_board(call(VICTIM, 0)) }];
        let allowed = HALF_A_SECOND * others as u32;
        assert!(
            Machine::new(2, 192 << 20).time_of(&timed, &crowd, SLICE, allowed).is_some(),
            "{others} others"
        );
    }
}

#[test]
fn a_callers_light_call_passes_its_own_hard_boards() {
    let crowd: Vec<_> = (0..4).flat_map(|number| [endless_board(call(VICTIM, number)); 50]).collect();
    let timed = [Search { work: HALF_A_SECOND, ..endless_board(call(VICTIM, 99)) }];
    let time = Machine::by_default(2).time_of(&timed, &crowd, 4 * HALF_A_SECOND, DEFAULT_TIME_LIMIT / 2);
    assert!(time.is_some());
}

#[test]
fn a_lone_caller_uses_every_core_and_by_default_with_hard_boards_too() {
    let second = 2 * HALF_A_SECOND;
    let boards = |work, count| vec![Search { work, ..endless_board(call(VICTIM, 0)) }; count];
    assert_eq!(Machine::new(2, 192 << 20).time_alone(&boards(HALF_A_SECOND, 4)), second);
    for cores in [1, 2, 3, 7, 16, 50] {
        let machine = Machine::by_default(cores);
        assert_eq!(large_allowances(cores, machine.memory), cores);
        assert_eq!(machine.time_alone(&boards(second, 2 * cores)), 2 * second);
    }
}
