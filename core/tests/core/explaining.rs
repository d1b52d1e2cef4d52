//! Throw values, stops and reasons, against a plain search over whole positions.

use std::collections::{BTreeSet, HashSet};

use curling_core::{Board, Direction, Generator, Outcome, Solution, ThrowLimit, ThrowValue, Verdict};
use curling_core::{Question, Reason, answer, hint, replay, solve, solve_until, why_no_route};

use crate::{draw, limit, route};

/// The positions after each throw that neither wins nor breaks a rule.
fn next_positions(board: &Board) -> impl Iterator<Item = Board> {
    let plays = Direction::ALL.into_iter().map(|throw| replay(board, &[throw], ThrowLimit::MAX));
    plays.filter(|play| play.verdict == Verdict::EndsShort).filter_map(|play| play.position(board))
}

/// The positions before the first throw, after it, after the second, and so on until none is left.
fn positions_by_depth(board: &Board) -> impl Iterator<Item = HashSet<Board>> {
    std::iter::successors(Some(HashSet::from([board.clone()])), |positions| {
        Some(positions.iter().flat_map(next_positions).collect::<HashSet<_>>())
            .filter(|next| !next.is_empty())
    })
}

pub(crate) fn plain_value(board: &Board, throw: Direction) -> ThrowValue {
    let wins_at_once = |position: &Board| {
        Direction::ALL.iter().any(|&last| replay(position, &[last], ThrowLimit::MAX).verdict == Verdict::Wins)
    };
    let play = replay(board, &[throw], ThrowLimit::MAX);
    match play.verdict {
        Verdict::Blocked => ThrowValue::Blocked,
        Verdict::OffBoard => ThrowValue::OffBoard,
        Verdict::Wins => ThrowValue::Wins { throws: 1 },
        _ => positions_by_depth(&play.position(board).unwrap())
            .position(|positions| positions.iter().any(wins_at_once))
            .map_or(ThrowValue::DeadEnd, |depth| ThrowValue::Wins { throws: depth as u32 + 2 }),
    }
}

fn explain(board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Solution {
    answer(
        board,
        Question { limit: Some(limit), explain: true, stops: true, ..Question::default() },
        &solve_until,
        stop,
    )
}

#[test]
fn values_and_stops_equal_those_of_a_plain_search() {
    let mut dice = Generator::new(38);
    let mut kinds = HashSet::new();
    let mut with_many_stops = 0;
    for _ in 0..4000 {
        let width = dice.number(2..=7);
        let height = dice.number(1..=6);
        let density = dice.share(0.15..=0.6);
        let board = dice.board(width, height, density).unwrap();
        let throws = dice.number(1..=14);
        let solution = explain(&board, limit(throws as u32), &mut || false);
        assert_eq!(solution.outcome, solve(&board, limit(throws as u32)).outcome);
        let values = Direction::ALL.map(|throw| plain_value(&board, throw));
        assert_eq!(solution.throw_values, Some(values), "{board}");
        kinds.extend(values.map(ThrowValue::name));

        assert_eq!(solution.stops.is_some(), solution.route().is_none());
        let Some(stops) = solution.stops else { continue };
        let reached = positions_by_depth(&board).skip(1).take(throws).flatten();
        let expected: BTreeSet<_> =
            reached.map(|position| (position.start().row, position.start().column)).collect();
        assert!(
            stops.squares.iter().map(|stop| (stop.row, stop.column)).eq(expected),
            "{throws} throws on\n{board}"
        );
        assert!(!stops.may_be_more);
        with_many_stops += usize::from(stops.squares.len() >= 6);
    }
    assert!(kinds.len() == 4 && with_many_stops > 25, "{kinds:?}, {with_many_stops}");
}

#[test]
fn stops_that_are_cut_short_say_so_and_are_all_real() {
    let mut dice = Generator::new(39);
    let mut cut_short = 0;
    for _ in 0..3000 {
        let board = dice.board(40, 40, 0.45).unwrap();
        let Some(all) = explain(&board, limit(9), &mut || false).stops else { continue };
        let Some(some) = explain(&board, limit(9), &mut || true).stops else { continue };
        assert!(!all.may_be_more && some.squares.iter().all(|stop| all.squares.contains(stop)));
        assert!(some.may_be_more || some == all);
        cut_short += usize::from(some.squares.len() < all.squares.len());
        if cut_short == 10 {
            return;
        }
    }
    panic!("only {cut_short} lists were cut short");
}

#[test]
fn a_hint_explains_the_position_even_with_no_throw_left() {
    let question = Question { limit: Some(limit(1)), explain: true, ..Question::default() };
    let hint = hint(&draw("S.# .G."), &route("R"), question, &solve_until, &mut || false);
    let off = ThrowValue::OffBoard;
    assert_eq!(hint.solution.unwrap().throw_values, Some([off, off, ThrowValue::Wins { throws: 1 }, off]));
}

#[test]
fn a_win_that_takes_over_sixty_four_throws_is_unknown_and_no_dead_end() {
    // The stone breaks a whole row, one block a throw, and then turns down into a wall.
    let rows = [format!("S.{}", "#".repeat(62)), format!("{}..", "#".repeat(62))];
    let board = draw(&format!("{} {} {2} {2} {2} {3}G#", rows[0], rows[1], "#".repeat(64), "#".repeat(62)));
    let solution = explain(&board, limit(10), &mut || false);
    let [_, right, ..] = solution.throw_values.unwrap();
    assert!(matches!(right, ThrowValue::Unknown { lower_bound: 65.. }), "{right:?}");
    assert!(matches!(why_no_route(&board, &solution), Reason::Unknown(65)));
}

#[test]
fn each_board_with_no_route_gets_its_own_reason() {
    let reason = |picture| {
        let board = draw(picture);
        let solution = solve(&board, ThrowLimit::default());
        assert!(matches!(solution.outcome, Outcome::NoRoute { .. }));
        why_no_route(&board, &solution)
    };
    assert_eq!(reason("S#G"), Reason::CannotMove);
    assert_eq!(reason("S.##########G"), Reason::Needs(route(&"R".repeat(11))));
    let Reason::Dead(stops) = reason("#..#.S ...... ..G...") else { panic!("it is dead") };
    assert!(stops.squares.iter().map(|stop| stop.column).eq([1, 4]) && !stops.may_be_more);
}

#[test]
fn only_a_route_that_would_win_is_said_to_win_beyond_the_limit() {
    let board = draw("S.###G");
    let played = |letters, throws| {
        let replay = replay(&board, &route(letters), limit(throws));
        (replay.verdict, replay.steps.len(), replay.wins_beyond_limit)
    };
    assert_eq!(played("RRRR", 4), (Verdict::Wins, 4, false));
    assert_eq!(played("RRRR", 3), (Verdict::OverLimit, 3, true));
    for losing in ["RRR", "RRU", "RRRU", "RRRRR"] {
        assert_eq!(played(losing, 2), (Verdict::OverLimit, 2, false), "{losing}");
    }
}

#[test]
fn values_do_not_depend_on_the_limit_even_when_their_work_runs_out() {
    let mut dice = Generator::new(48);
    let mut unknown_though_solved = 0;
    for _ in 0..300 {
        let board = dice.board(40, 40, 0.7).unwrap();
        // This search ignores `stop`, so only the values are cut short.
        let whole_search = |board: &Board, limit, _: &mut dyn FnMut() -> bool| solve(board, limit);
        let [short, long] = [10, 30].map(|throws| {
            let question = Question { limit: Some(limit(throws)), explain: true, ..Question::default() };
            answer(&board, question, &whole_search, &mut || true)
        });
        assert_eq!(short.throw_values, long.throw_values, "{board}");
        let best_value = long.route().map(|route| long.throw_values.unwrap()[route[0] as usize]);
        unknown_though_solved += usize::from(matches!(best_value, Some(ThrowValue::Unknown { .. })));
    }
    assert!(unknown_though_solved > 3, "{unknown_though_solved}");
}
