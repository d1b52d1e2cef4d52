//! The solver against the references and the rules, on seeded random boards.

use curling_core::{Board, Generator, Verdict, reference, replay, solve, solve_until};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::limit;

/// Small sides, and those at which the solver changes its number of words.
fn sides() -> impl Strategy<Value = usize> {
    prop_oneof![3 => 1..=20usize, 1 => prop::sample::select(&[12, 13, 16, 17, 20, 21, 24, 25, 31, 32, 33, 63, 64]), 1 => 1..=64usize]
}

fn boards_of<S: Strategy<Value = usize>>(sides: impl Fn() -> S) -> impl Strategy<Value = Board> {
    (sides(), sides(), 0.0..0.75, any::<u64>())
        .prop_filter_map("one square", |(width, height, density, seed)| {
            Generator::new(seed).board(width, height, density).ok()
        })
}

/// A board whose cell at a row and column is `cell(row, column)`.
fn build(width: usize, height: usize, cell: impl Fn(usize, usize) -> u8) -> Board {
    let cells = (0..width * height).map(|index| char::from(cell(index / width, index % width)));
    Board::new(width, height, cells.collect::<String>()).unwrap()
}

fn cell(board: &Board, row: usize, column: usize) -> u8 {
    board.cells()[row * board.width() + column]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(3009),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_solver_equals_both_references(board in boards_of(sides), throws in 1..=12u32) {
        let found = solve(&board, limit(throws)).throws();
        prop_assert_eq!(found, reference::backtracking(&board, limit(throws)));
        prop_assert_eq!(found, reference::deepening(&board, limit(throws)));
    }

    #[test]
    fn the_solver_equals_the_reference_at_high_limits(board in boards_of(|| 1..=7usize), throws in 13..=64u32) {
        let solution = solve(&board, limit(throws));
        prop_assert_eq!(solution.throws(), reference::backtracking(&board, limit(throws)));
    }

    #[test]
    fn a_goal_proven_unreachable_has_no_route_at_any_limit(board in boards_of(|| 1..=7usize), throws in 1..=12u32) {
        if solve(&board, limit(throws)).proven_unreachable() {
            prop_assert_eq!(reference::backtracking(&board, limit(64)), None);
        }
    }

    /// Ice around a board changes nothing, as a stone that reaches it slides off the edge.
    #[test]
    fn the_far_corner_of_a_64_square_board_is_like_any_other(board in boards_of(|| 1..=12usize)) {
        let (top, left) = (64 - board.height(), 64 - board.width());
        let padded = build(64, 64, |row, column| {
            if row < top || column < left { b'0' } else { cell(&board, row - top, column - left) }
        });
        prop_assert_eq!(solve(&padded, limit(10)).throws(), reference::deepening(&board, limit(10)));
    }

    #[test]
    fn every_route_replays_to_the_goal(board in boards_of(sides), throws in 1..=24u32) {
        let solution = solve(&board, limit(throws));
        if let Some(route) = solution.route() {
            let replay = replay(&board, route, limit(throws));
            prop_assert_eq!((replay.verdict, replay.steps.len() as u32), (Verdict::Wins, solution.lower_bound()));
        } else {
            prop_assert!(solution.lower_bound() > throws);
        }
    }

    #[test]
    fn answers_survive_mirroring_and_transposing(board in boards_of(sides), throws in 1..=20u32) {
        let (width, height) = (board.width(), board.height());
        let expected = solve(&board, limit(throws)).throws();
        for image in [
            build(width, height, |row, column| cell(&board, row, width - 1 - column)),
            build(width, height, |row, column| cell(&board, height - 1 - row, column)),
            build(height, width, |row, column| cell(&board, column, row)),
        ] {
            prop_assert_eq!(solve(&image, limit(throws)).throws(), expected);
        }
    }

    #[test]
    fn a_stopped_search_never_overstates_its_bound(board in boards_of(|| 15..=30usize)) {
        let stopped = solve_until(&board, limit(24), &mut || true);
        prop_assert!(stopped.lower_bound() <= solve(&board, limit(24)).lower_bound());
    }
}
