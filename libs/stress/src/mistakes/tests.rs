use curling_core::{Board, ThrowLimit, solve};

use super::*;
use crate::cases::{self, memos::orders};
use crate::evidence::Evidence;

fn right_answer(board: &Board) -> i64 {
    solve(board, ThrowLimit::default()).throws().map_or(-1, i64::from)
}

/// The seeds to try. `SEEDS=20 cargo test -p curling-stress -- --nocapture` tries more, and prints the counts.
fn seeds() -> std::ops::Range<u64> {
    4711..4711 + std::env::var("SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn without_a_mistake_the_search_is_right() {
    for board in cases::mixed(1).take(1000) {
        assert_eq!(Search::new(&board).answer(), right_answer(&board), "{board}");
    }
}

#[test]
fn the_default_boards_catch_every_mistake_five_times() {
    let most = if seeds().count() > 1 { usize::MAX } else { 5 };
    let mut fewest_of_rules = [most; RULES.len()];
    let mut fewest_of_keys = [most; KEYS.len()];
    for seed in seeds() {
        let boards = Vec::from_iter(cases::mixed(seed).take(3000).map(|board| (right_answer(&board), board)));
        for (fewest, (rule, ..)) in fewest_of_rules.iter_mut().zip(RULES) {
            let answer = |board| Search { misread: Some(rule), ..Search::new(board) }.answer();
            *fewest = boards.iter().filter(|(right, board)| answer(board) != *right).take(*fewest).count();
        }
        let large =
            Vec::from_iter(boards.iter().filter(|(right, board)| *right > 4 && board.cells().len() == 400));
        for (fewest, key) in fewest_of_keys.iter_mut().zip(KEYS) {
            for order in orders() {
                let misses = |(right, board): &&&(i64, Board)| {
                    !Search { order, ..Search::new(board) }.wins_with_memo(*right as usize, key)
                };
                *fewest = large.iter().filter(misses).take(*fewest).count();
            }
        }
    }
    let rules = RULES.iter().map(|(rule, ..)| format!("{rule:?}")).zip(fewest_of_rules);
    for (mistake, fewest) in rules.chain(KEYS.iter().map(|key| format!("{key:?}")).zip(fewest_of_keys)) {
        println!("{mistake}: {fewest}");
        assert!(fewest >= 5, "{mistake}");
    }
}

#[test]
fn a_misread_rule_gets_its_own_cause_and_a_memo_gets_none() {
    for seed in seeds() {
        let boards = Vec::from_iter(cases::mixed(seed).take(3000));
        let cause = |answer: &dyn Fn(&Board) -> i64| {
            let wrong = boards.iter().find(|board| answer(board) != right_answer(board)).unwrap();
            let mut evidence = Evidence(vec![(answer(wrong), wrong.clone())]);
            evidence.0.extend(evidence.sample(seed).into_iter().map(|board| (answer(&board), board)));
            Vec::from_iter(evidence.suspects().map(|(_, cause)| cause.name))
        };
        for (rule, name, _) in RULES {
            assert_eq!(cause(&|board| Search { misread: Some(rule), ..Search::new(board) }.answer()), [name]);
        }
        for key in KEYS {
            // A memo only ever misses routes, so its search can start at the right answer.
            let answer = |board: &Board| {
                let wins = |&throws: &i64| Search::new(board).wins_with_memo(throws as usize, key);
                Some(right_answer(board)).filter(|&right| right > 0).and_then(|right| (right..=10).find(wins))
            };
            assert_eq!(cause(&|board| answer(board).unwrap_or(-1)), [""; 0], "{key:?}");
        }
    }
}
