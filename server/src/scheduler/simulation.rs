//! The two rules as properties: seeded mixes of callers pass through the real allowances, in simulated
//! time. Only the threads are stood in for. Time and work are counted in slices.

use std::collections::BTreeMap;

use curling_core::Generator;

use super::CallId;
use super::allowances::{Allowance, Allowances, SearchId, large_allowances};
use crate::{caller::Caller, limits::Budget};

/// The default time limit.
const ENDLESS: u64 = 3333;

/// A search that needs much memory outgrows a small allowance after this much work.
const OUTGROWS_AFTER: u64 = 5;

#[derive(Clone, Copy)]
struct Search {
    call: CallId,
    work: u64,
    needs_much: bool,
}

/// Queues the `crowd`, and the `probe` at `arrival`. Gives the time that the probe then takes, if that is `allowed`.
fn time_of(
    probe: Search,
    arrival: u64,
    allowed: u64,
    crowd: &[Search],
    cores: usize,
    memory: usize,
) -> Option<u64> {
    let memory = Budget::new(Some(memory), cores).searches;
    let mut allowances = Allowances::new(cores, memory);
    for &search in crowd {
        allowances.queue(search.call, Allowance::Small, search);
    }
    let mut work_done = BTreeMap::<SearchId, (Search, u64)>::new();
    for now in 0..arrival + allowed {
        if now == arrival {
            allowances.queue(probe.call, Allowance::Small, probe);
        }
        while let Some((id, search)) = allowances.start_next() {
            work_done.insert(id, (search, 0));
        }
        let holds_much = |(search, done): &&(Search, u64)| search.needs_much && *done > OUTGROWS_AFTER;
        assert!(work_done.values().filter(holds_much).count() <= large_allowances(cores, memory));
        assert!(allowances.memory_reserved() <= memory);
        for id in std::iter::from_fn(|| allowances.run_next()).collect::<Vec<_>>() {
            let (search, done) = work_done.remove(&id).unwrap();
            if search.needs_much && done >= OUTGROWS_AFTER && !allowances.enlarge(id) {
                allowances.end(id);
                allowances.queue(search.call, Allowance::Large, search);
            } else if done + 1 < search.work {
                allowances.end_slice(id);
                work_done.insert(id, (search, done + 1));
            } else if search.call == probe.call {
                return Some(now + 1 - arrival);
            } else {
                allowances.end(id);
            }
        }
    }
    None
}

fn pick<T: Copy>(dice: &mut Generator, choices: &[T]) -> T {
    choices[dice.number(0..=choices.len() - 1)]
}

/// One caller's open calls, each with this many searches that last until the time limit.
fn endless(caller: u64, calls: u64, searches: usize, needs_much: bool) -> Vec<Search> {
    let call = |number| CallId { caller: Caller::Named(caller), number };
    (0..calls)
        .flat_map(|number| vec![Search { call: call(number), work: ENDLESS, needs_much }; searches])
        .collect()
}

fn probe(dice: &mut Generator, caller: u64, needs_much: bool) -> Search {
    let call = CallId { caller: Caller::Named(caller), number: u64::MAX };
    Search { call, work: dice.number(50..=300) as u64, needs_much }
}

/// This fails if a search keeps its small allowance while it needs a large one, or if any is stopped for its age.
#[test]
fn work_that_needs_little_memory_never_waits_for_work_that_needs_much() {
    for seed in 0..60 {
        let dice = &mut Generator::new(seed);
        let callers = pick(dice, &[1, 1, 8]);
        let crowd = (0..callers).map(|caller| endless(caller, 8 / callers, dice.number(1..=20), true));
        let crowd: Vec<_> = crowd.flatten().collect();
        let caller = pick(dice, &[0, 99]);
        let level = probe(dice, caller, false);
        let cores = pick(dice, &[2, 2, 8]);
        let memory = pick(dice, &[192 << 20, 256 << 20, 512 << 20, 2048 << 20]);
        let arrival = pick(dice, &[10, 500, 4000]);
        assert!(time_of(level, arrival, 5 * level.work, &crowd, cores, memory).is_some(), "seed {seed}");
    }
}

/// This fails if slices go round the calls and not the callers, or if one caller may hold every allowance.
#[test]
fn one_callers_many_searches_cost_another_at_most_half_of_its_time() {
    for seed in 0..60 {
        let dice = &mut Generator::new(seed);
        let crowd = endless(0, pick(dice, &[1, 30, 600]), pick(dice, &[1, 9]), pick(dice, &[false, true]));
        let hard_board = probe(dice, 1, true);
        let cores = pick(dice, &[1, 2, 2, 8]);
        let arrival = pick(dice, &[1, 100]);
        let time = time_of(
            hard_board,
            arrival,
            2 * hard_board.work + 2,
            &crowd,
            cores,
            Budget::default_total(cores),
        );
        assert!(time.is_some(), "seed {seed}");
    }
}

#[test]
fn the_default_memory_keeps_every_core_busy_with_hard_boards() {
    for cores in [1, 2, 3, 16, 100] {
        let memory = Budget::new(Some(Budget::default_total(cores)), cores).searches;
        assert_eq!(large_allowances(cores, memory), cores + 1);
        let mut allowances = Allowances::new(cores, memory);
        for search in endless(0, 1, 500, false) {
            allowances.queue(search.call, Allowance::Small, search);
        }
        assert_eq!(std::iter::from_fn(|| allowances.start_next()).count(), cores);
    }
}
