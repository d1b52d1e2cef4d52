//! The server's promises as properties: seeded mixes of callers pass through the real limits and the
//! real seats, in simulated time. Only the threads are stood in for. Time and work are counted in slices.

use std::collections::BTreeMap;

use curling_core::Generator;
use tokio_util::sync::CancellationToken;

use super::seats::{SearchId, Seats};
use super::{Owner, slow::SLICE};
use crate::caller::Caller;
use crate::limits::{Budget, Claim, Holder, Limits, Place};

/// The default time limit, and the pause before a retry.
const MAX_WORK: u64 = 3333;
const RETRY_PAUSE: u64 = 333;

/// Makes one call at a time, and repeats it if it is refused or evicted. Several may be one caller.
#[derive(Clone)]
struct Worker {
    caller: Caller,
    bytes: usize,
    searches: usize,
    work: u64,
    pause: u64,
    next_call_at: u64,
    finished: u64,
    refused: u64,
}

impl Worker {
    fn new(caller: Caller, bytes: usize, searches: usize, work: u64) -> Self {
        Self { caller, bytes, searches, work, pause: 0, next_call_at: 0, finished: 0, refused: 0 }
    }
}

struct OpenCall {
    claim: Claim,
    owner: Owner,
    began: u64,
    searches_left: usize,
}

/// Runs the workers for a minute, and shows `watch` each open call's worker and age. Gives the share of
/// the work done that was not thrown away.
fn simulate(cores: usize, memory: usize, workers: &mut [Worker], watch: impl Fn(&Worker, u64)) -> f64 {
    let budget = Budget::new(Some(memory), cores);
    let limits = Limits::new(budget, 256);
    let mut seats = Seats::new(cores, budget.searches);
    let mut calls: Vec<Option<OpenCall>> = workers.iter().map(|_| None).collect();
    // For each search under way: its worker, its call, and the work of its present run.
    let mut runs = BTreeMap::<SearchId, (usize, Owner, u64)>::new();
    let mut spent = 0;
    let mut wasted = 0;
    for now in 0..20_000 {
        for (index, (worker, slot)) in workers.iter_mut().zip(&mut calls).enumerate() {
            if let Some(call) = slot.take_if(|call| call.claim.holder.evicted.is_cancelled()) {
                seats.withdraw(call.owner);
                wasted += (worker.searches - call.searches_left) as u64 * worker.work;
                worker.next_call_at = now + RETRY_PAUSE;
            } else if let Some(call) = slot {
                watch(worker, now - call.began);
            } else if now >= worker.next_call_at {
                let holder = Holder::new(worker.caller, CancellationToken::new(), None);
                std::mem::forget(holder.busy());
                let claim = limits.admit(Place::SearchingCall, holder).ok();
                let owner = Owner { caller: worker.caller, call: now << 16 | index as u64 };
                let call = |claim| OpenCall { claim, owner, began: now, searches_left: worker.searches };
                *slot = claim.filter(|claim| claim.allow(worker.bytes).is_ok()).map(call);
                slot.iter().for_each(|_| (0..worker.searches).for_each(|_| seats.add(owner, (index, owner))));
                worker.refused += u64::from(slot.is_none());
                worker.next_call_at = now + RETRY_PAUSE;
            }
        }
        while let Some((id, (index, owner))) = seats.seat_next() {
            runs.insert(id, (index, owner, 0));
        }
        assert!(seats.memory_used() <= budget.searches);
        assert!(limits.memory_used() <= budget.calls + (16 << 10) * limits.open_calls());
        for id in std::iter::from_fn(|| seats.start_next()).collect::<Vec<_>>() {
            let run = runs.get_mut(&id).unwrap();
            run.2 += 1;
            let (index, owner, done) = *run;
            let worker = &mut workers[index];
            let call = calls[index].as_mut().filter(|call| call.owner == owner);
            spent += 1;
            match call {
                Some(call) if done == worker.work => {
                    call.searches_left -= 1;
                    seats.leave(id, None);
                }
                Some(_) if seats.end_slice(id, SLICE * done as u32) => continue,
                call => {
                    wasted += done;
                    seats.leave(id, call.map(|_| (index, owner)));
                }
            }
            runs.remove(&id);
            if calls[index].take_if(|call| call.searches_left == 0).is_some() {
                worker.finished += 1;
                worker.next_call_at = now.saturating_add(worker.pause);
            }
        }
    }
    1.0 - wasted as f64 / spent as f64
}

fn pick<T: Copy>(dice: &mut Generator, choices: &[T]) -> T {
    choices[dice.number(0..=choices.len() - 1)]
}

#[test]
fn no_call_takes_more_than_50_times_its_work_times_the_callers_and_its_callers_calls() {
    for seed in 0..40 {
        let dice = &mut Generator::new(seed);
        let callers = dice.number(1..=14) as u64;
        let mut workers = Vec::new();
        for caller in (0..callers).map(Caller::Connection) {
            let most_work = pick(dice, &[2, 8, 30, 70, 200, 900, 10_000, 10_000]);
            let work = MAX_WORK.min(dice.number(1..=most_work) as u64);
            let mut worker = Worker::new(caller, 0, pick(dice, &[1, 1, 1, 3, 200]), work);
            worker.pause = pick(dice, &[0, 0, 30, 3000]);
            worker.next_call_at = pick(dice, &[0, 0, 500, 4000]);
            workers.extend(vec![worker; pick(dice, &[1, 1, 1, 2, 5, 40])]);
        }
        let mut calls = BTreeMap::<Caller, u64>::new();
        workers.iter().for_each(|worker| *calls.entry(worker.caller).or_default() += 1);
        let cores = pick(dice, &[1, 2, 2, 8]);
        simulate(cores, Budget::default_total(cores), &mut workers, |worker, age| {
            assert!(
                age <= 50 * worker.work * worker.searches as u64 * callers * calls[&worker.caller],
                "seed {seed}"
            );
        });
    }
}

#[test]
fn the_many_calls_of_one_caller_hold_up_another_for_two_turns_of_each_short_seat() {
    for seed in 0..10 {
        let dice = &mut Generator::new(seed);
        let mut workers = vec![Worker::new(Caller::Named(0), 0, 1, MAX_WORK); dice.number(10..=200)];
        workers
            .push(Worker { pause: 40, ..Worker::new(Caller::Named(1), 0, 1, dice.number(30..=130) as u64) });
        simulate(2, Budget::default_total(2), &mut workers, |worker, age| {
            assert!(worker.caller == Caller::Named(0) || age <= worker.work + 400, "seed {seed}: {age}");
        });
    }
}

#[test]
fn a_crowd_that_overfills_the_server_all_finishes_and_little_work_is_thrown_away() {
    for seed in 0..30 {
        let dice = &mut Generator::new(seed);
        let calls_each = pick(dice, &[1u64, 1, 2, 3]);
        let caller = pick(dice, &[Caller::Connection as fn(u64) -> Caller, Caller::Named]);
        let searches = pick(dice, &[1, 4, 20, 100]);
        let worker =
            |number: u64| Worker::new(caller(number / calls_each), 4 << 20, searches, 100 / searches as u64);
        let mut workers: Vec<_> = (0..90).map(worker).collect();
        for worker in &mut workers {
            worker.bytes -= dice.number(0..=1 << 20);
            worker.pause = u64::MAX;
            worker.next_call_at = dice.number(0..=300) as u64;
        }
        let memory = pick(dice, &[192 << 20, 256 << 20, 512 << 20]);
        let useful = simulate(2, memory, &mut workers, |_, _| {});
        // With less than the default memory, more searches outgrow a short seat and start again.
        assert!(useful >= if memory == 512 << 20 || searches >= 20 { 0.8 } else { 0.7 }, "seed {seed}");
        assert!(workers.iter().all(|worker| worker.finished == 1), "seed {seed}");
        assert!(workers.iter().any(|worker| worker.refused > 0), "seed {seed}");
    }
}

#[test]
fn callers_without_a_name_never_keep_out_a_named_one_or_a_small_call() {
    for seed in 0..10 {
        let dice = &mut Generator::new(seed);
        let bytes = pick(dice, &[300 << 10, 1 << 20, 4 << 20]);
        let mut workers: Vec<_> =
            (0..250).map(|number| Worker::new(Caller::Connection(number), bytes, 1, MAX_WORK)).collect();
        let late = |worker| Worker { next_call_at: 100, pause: 50, ..worker };
        workers.push(late(Worker::new(Caller::Named(0), dice.number(0..=4 << 20), 1, 2)));
        workers.push(late(Worker::new(Caller::Connection(250), 500, 1, 2)));
        simulate(2, 192 << 20, &mut workers, |_, _| {});
        assert!(workers[..250].iter().any(|worker| worker.refused > 0), "seed {seed}");
        assert!(
            workers[250..].iter().all(|worker| worker.refused == 0 && worker.finished > 5),
            "seed {seed}"
        );
    }
}

#[test]
fn the_default_memory_seats_a_hard_board_for_each_core() {
    for cores in 1..=1024 {
        let budget = Budget::new(Some(Budget::default_total(cores)), cores);
        assert_eq!(super::seats_for_long_searches(cores, budget.searches), cores);
    }
}
