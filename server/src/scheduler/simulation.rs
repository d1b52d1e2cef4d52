//! The scheduler's promise as a property: seeded mixes of callers, in simulated time.

use std::collections::BTreeMap;

use curling_core::Generator;

use super::seats::{SearchId, Seats};
use super::{Owner, cores::Cores, rotation::Rotation, slow::SLICE};
use crate::{caller::Caller, limits::Budget};

/// The manual promises that a call takes at most this many times its own work, times the number of
/// callers, times the number of calls that its own caller has open. The worst mix seen comes to 28.
const MULTIPLE: u64 = 50;

/// Time is counted in slices. This is the default time limit.
const MAX_WORK: u64 = 3333;

struct Call {
    owner: Owner,
    habit: usize,
    /// The work of each search that has not ended.
    searches: BTreeMap<SearchId, u64>,
    first_id: SearchId,
    work: u64,
    began: u64,
    cancels_at: u64,
    /// The most callers, and calls of its own caller, that it has seen at once.
    callers: u64,
    own_calls: u64,
}

/// A caller that keeps some calls open, all much alike.
struct Habit {
    calls_to_open: usize,
    batch: usize,
    max_work: usize,
    max_pause: usize,
    cancels: bool,
    /// Each call comes on a new connection.
    reconnects: bool,
    next_call_at: u64,
}

impl Habit {
    fn random(dice: &mut Generator) -> Self {
        let mut pick = |choices: &[usize]| choices[dice.number(0..=choices.len() - 1)];
        Self {
            calls_to_open: pick(&[1, 1, 1, 2, 5, 40]),
            batch: pick(&[1, 1, 1, 3, 200]),
            max_work: pick(&[2, 8, 30, 70, 200, 900, 10_000, 10_000]),
            max_pause: pick(&[0, 0, 30, 3000]),
            cancels: pick(&[0, 0, 0, 1]) == 1,
            reconnects: pick(&[0, 0, 0, 1]) == 1,
            next_call_at: pick(&[0, 0, 500, 4000]) as u64,
        }
    }
}

/// The slow lane, with threads that do one slice of work at each step.
struct Lane {
    seats: Seats,
    cores: Cores,
    /// The work that each search under way has done in its present run.
    progress: BTreeMap<SearchId, u64>,
}

impl Lane {
    fn step(&mut self, calls: &mut [Call]) {
        for (id, _) in self.progress.extract_if(.., |&id, _| !self.seats.is_seated(id)) {
            self.cores.leave(id);
        }
        // The calls are in the order of their searches' ids.
        let call_of = |calls: &[Call], id| calls.partition_point(|call| call.first_id <= id) - 1;
        for id in self.seats.seated().filter(|id| !self.progress.contains_key(id)).collect::<Vec<_>>() {
            self.progress.insert(id, 0);
            self.cores.line_up(id, calls[call_of(calls, id)].owner.caller);
        }
        for id in std::iter::from_fn(|| self.cores.start_next()).collect::<Vec<_>>() {
            let call = &mut calls[call_of(calls, id)];
            let done = *self.progress.entry(id).and_modify(|done| *done += 1).or_default();
            self.cores.line_up(id, call.owner.caller);
            if done == call.searches[&id] {
                call.searches.remove(&id);
                self.seats.finish(id);
            } else {
                self.seats.advance(id, SLICE * done as u32);
            }
        }
    }
}

/// Runs one mix for a simulated minute, and checks every call, whether or not it has ended.
fn simulate(seed: u64) {
    let mut dice = Generator::new(seed);
    let cores = [1, 2, 2, 8][dice.number(0..=3)];
    let memory = Budget::new(None, cores).searches;
    let mut lane =
        Lane { seats: Seats::new(cores, memory), cores: Cores::new(cores), progress: BTreeMap::new() };
    let mut habits: Vec<_> = (0..dice.number(1..=14)).map(|_| Habit::random(&mut dice)).collect();
    let mut calls = Vec::<Call>::new();
    let mut calls_made = habits.len() as u64;
    for now in 0..20_000 {
        for call in calls.extract_if(.., |call| call.searches.is_empty() || now >= call.cancels_at) {
            lane.seats.withdraw(call.owner);
            habits[call.habit].calls_to_open += 1;
        }
        let open_before = calls.len();
        for (number, habit) in habits.iter_mut().enumerate() {
            if habit.calls_to_open > 0 && now >= habit.next_call_at {
                calls_made += 1;
                let caller = Caller::Connection(if habit.reconnects { calls_made } else { number as u64 });
                let owner = Owner { caller, call: calls_made };
                let mut work = || (dice.number(1..=habit.max_work) as u64).min(MAX_WORK);
                let searches: BTreeMap<_, _> =
                    (0..habit.batch).map(|_| (lane.seats.add(owner), work())).collect();
                let work = searches.values().sum();
                let cancels_at = if habit.cancels { now + dice.number(1..=2000) as u64 } else { u64::MAX };
                calls.push(Call {
                    owner,
                    habit: number,
                    first_id: *searches.keys().next().unwrap(),
                    searches,
                    work,
                    began: now,
                    cancels_at,
                    callers: 1,
                    own_calls: 1,
                });
                habit.calls_to_open -= 1;
                habit.next_call_at = now + dice.number(0..=habit.max_pause) as u64;
            }
        }
        if calls.len() > open_before {
            let mut open = BTreeMap::<_, u64>::new();
            calls.iter().for_each(|call| *open.entry(call.owner.caller).or_default() += 1);
            for call in &mut calls {
                call.callers = call.callers.max(open.len() as u64);
                call.own_calls = call.own_calls.max(open[&call.owner.caller]);
            }
        }
        lane.step(&mut calls);
        assert!(lane.seats.memory_used() <= memory, "seed {seed}");
        for call in calls.iter().filter(|call| call.searches.is_empty() || now % 100 == 99) {
            assert!(now - call.began <= MULTIPLE * call.work * call.callers * call.own_calls, "seed {seed}");
        }
    }
}

#[test]
fn no_call_waits_longer_than_a_multiple_of_its_work_times_the_callers() {
    (0..60).for_each(simulate);
}

#[test]
fn in_the_fast_lane_a_call_gets_a_turn_in_two_rounds_of_callers_and_of_its_callers_calls() {
    let mut dice = Generator::new(1);
    for _ in 0..200 {
        let callers = dice.number(1..=6);
        let calls = dice.number(1..=6);
        let mut rotation = Rotation::new();
        // For each call that has work waiting: its chunks, and the time of its last turn.
        let mut waiting = BTreeMap::new();
        for now in 0..500 {
            // Caller 0 has many calls, and the others have one each.
            let call = dice.number(0..=callers + calls - 2) as u64;
            let owner = Owner { caller: Caller::Connection(call.saturating_sub(calls as u64 - 1)), call };
            if dice.number(0..=20) == 0 {
                assert_eq!(
                    rotation.withdraw(owner).len(),
                    waiting.remove(&call).map_or(0, |(chunks, _)| chunks)
                );
            } else {
                for _ in 0..[1, 1, 1, 30][dice.number(0..=3)] {
                    rotation.push(owner, owner);
                    waiting.entry(call).or_insert((0, now)).0 += 1;
                }
            }
            let Some(served) = rotation.take() else { continue };
            let (chunks, _) = waiting.remove(&served.call).unwrap();
            waiting.extend((chunks > 1).then_some((served.call, (chunks - 1, now))));
            for (&call, &(_, since)) in &waiting {
                assert!(now - since <= 2 * callers * if call < calls as u64 { 2 * calls } else { 1 });
            }
        }
    }
}

#[test]
fn a_lone_seat_goes_to_callers_in_turn_and_within_a_caller_to_its_calls() {
    let mut seats = Seats::new(1, 64 << 20);
    // Caller 0 has a batch of two and two more calls, and caller 1 comes last.
    let ids = [(0, 0), (0, 0), (0, 1), (0, 2), (1, 3)]
        .map(|(caller, call)| seats.add(Owner { caller: Caller::Connection(caller), call }));
    for next in [0, 2, 4, 3, 1] {
        assert_eq!(seats.seated().collect::<Vec<_>>(), [ids[next]]);
        seats.finish(ids[next]);
    }
}
