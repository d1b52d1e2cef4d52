//! One drawn board for each rule, put to the solver and to both references.

use curling_core::{
    Board, Generator, Outcome, Square, Step, ThrowLimit, Verdict, reference, replay, solve, solve_until,
};

use crate::{draw, limit, route};

#[track_caller]
fn assert_best(picture: &str, letters: Option<&str>) {
    let (board, limit) = (draw(picture), ThrowLimit::default());
    let throws = letters.map(|letters| letters.len() as u32);
    assert_eq!(solve(&board, limit).route(), letters.map(route).as_deref());
    assert_eq!(reference::backtracking(&board, limit), throws);
    assert_eq!(reference::deepening(&board, limit), throws);
}

#[test]
fn a_throw_goes_up_down_left_or_right() {
    assert_best("G . S", Some("U"));
    assert_best("S.G", Some("R"));
    assert_best("S . G", Some("D"));
    assert_best("G.S", Some("L"));
}

#[test]
fn the_goal_stops_the_stone_in_mid_slide() {
    assert_best("S.G..#", Some("R"));
}

#[test]
fn no_throw_goes_into_a_touching_block() {
    assert_best("S#G", None);
}

#[test]
fn a_stone_that_leaves_the_board_is_lost() {
    assert_best(
        "S..
         ..G",
        None,
    );
}

#[test]
fn the_stone_rests_before_the_block() {
    assert_best(
        "S.#
         .G.",
        Some("RD"),
    );
    assert_best(
        "S.#
         ..G",
        None,
    );
}

#[test]
fn a_block_that_was_hit_is_gone_and_a_direction_may_repeat() {
    assert_best("S.#G", Some("RR"));
}

#[test]
fn a_broken_block_never_stops_the_stone_again() {
    assert_best(
        "#..#.S
         ......
         ..G...",
        None,
    );
}

#[test]
fn the_start_is_plain_ice_once_left() {
    assert_best("G#S.#", Some("RLL"));
}

#[test]
fn ten_throws_are_allowed_and_eleven_are_not() {
    assert_best("S.#########G", Some("RRRRRRRRRR"));
    assert_best("S.##########G", None);
    assert_eq!(solve(&draw("S.##########G"), limit(11)).throws(), Some(11));
}

#[test]
fn the_longest_row_takes_62_throws_each_way() {
    let row = format!("S.{}G", "#".repeat(61));
    let column: String = row.chars().flat_map(|cell| [cell, ' ']).collect();
    for line in [row, column] {
        for picture in [line.chars().rev().collect(), line] {
            assert_eq!(solve(&draw(&picture), ThrowLimit::MAX).throws(), Some(62));
        }
    }
}

#[test]
fn no_route_says_whether_a_higher_limit_could_help() {
    let outcome = |picture| solve(&draw(picture), ThrowLimit::default()).outcome;
    assert_eq!(outcome("S#G"), Outcome::NoRoute { lower_bound: 11, proven_unreachable: true });
    assert_eq!(outcome("#.S.# ....G"), Outcome::NoRoute { lower_bound: 11, proven_unreachable: true });
    assert_eq!(outcome("S.##########G"), Outcome::NoRoute { lower_bound: 11, proven_unreachable: false });
}

/// A generated board on which the layers promise routes at most depths, though none exists.
const TRAP: &str = "
    .#######
    ##.##.#.
    ..##.S##
    G.###.##
    #..#.##.
    ###.#.##
    .###...#
    ####.##.";

#[test]
fn a_board_that_fools_the_layers_is_settled_at_any_limit() {
    let mut polls = 0;
    let solution = solve_until(&draw(TRAP), ThrowLimit::MAX, &mut || {
        polls += 1;
        polls > 50_000
    });
    assert!(matches!(solution.outcome, Outcome::NoRoute { lower_bound: 65, .. }), "{solution:?}");
    assert_eq!(reference::backtracking(&draw(TRAP), limit(24)), None);
}

#[test]
fn a_stopped_search_reports_the_bound_proven_so_far() {
    let stopped_after = |board: &Board, polls: u32| {
        let mut polls = 1..polls;
        solve_until(board, ThrowLimit::MAX, &mut || polls.next().is_none())
    };
    let mut dice = Generator::new(1);
    let hard_board = (0..100_000)
        .map(|_| dice.board(20, 20, 0.7).unwrap())
        .find(|board| matches!(stopped_after(board, 100).outcome, Outcome::Undecided { .. }))
        .unwrap();
    let bounds = [1, 10, 100].map(|polls| {
        let solution = stopped_after(&hard_board, polls);
        assert!(matches!(solution.outcome, Outcome::Undecided { .. }), "{solution:?}");
        solution.lower_bound()
    });
    assert!(1 < bounds[0] && bounds[0] < bounds[2] && bounds.is_sorted(), "{bounds:?}");
}

#[test]
fn a_replay_gives_each_verdict_with_the_legal_steps_before_it() {
    let board = draw(
        "S.#
         #G.",
    );
    let at = |row, column| Square { row, column };
    let steps = [Step { stop: at(0, 1), broken: Some(at(0, 2)) }, Step { stop: at(1, 1), broken: None }];
    let cases = [
        ("RD", 2, Verdict::Wins, 2),
        ("D", 2, Verdict::Blocked, 0),
        ("RR", 2, Verdict::OffBoard, 1),
        ("RD", 1, Verdict::OverLimit, 1),
        ("R", 2, Verdict::EndsShort, 1),
        ("", 2, Verdict::EndsShort, 0),
        ("RDU", 2, Verdict::ThrowsAfterGoal, 2),
    ];
    for (letters, throws, verdict, legal) in cases {
        let replay = replay(&board, &route(letters), limit(throws));
        assert_eq!((replay.verdict, &replay.steps[..]), (verdict, &steps[..legal]), "{letters}");
    }
}

/// `.ci/run` runs this unoptimised too, where the search's frames are far larger.
#[test]
fn the_deepest_search_of_the_largest_board_works_on_any_thread() {
    let row = format!("S.{}G", "#".repeat(61));
    for picture in [row.clone(), row + &format!(" {}", ".".repeat(64)).repeat(63)] {
        for stack in [64 << 10, 1300 << 10, 2 << 20] {
            let board = draw(&picture);
            let thread = std::thread::Builder::new().stack_size(stack);
            let solution = thread.spawn(move || solve(&board, ThrowLimit::MAX)).unwrap().join().unwrap();
            assert_eq!(solution.throws(), Some(62));
        }
    }
}
