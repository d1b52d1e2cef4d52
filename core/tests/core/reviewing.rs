//! Reviews of random games, against a breadth-first search.

use std::collections::HashSet;

use curling_core::{Board, Direction, Generator, Question, ThrowLimit, ThrowReview, ThrowValue, Verdict};
use curling_core::{Outcome, Solution, hint, replay, solve, solve_until};

use crate::explaining::plain_value;
use crate::limit;

/// Some legal throws, of which about half are best ones, and the position before each.
fn random_game(board: &Board, most: usize, dice: &mut Generator) -> (Vec<Direction>, Vec<Board>) {
    let mut played = Vec::new();
    let mut positions = Vec::new();
    for _ in 0..4 * most {
        let Some(position) = replay(board, &played, ThrowLimit::MAX).position(board) else { break };
        let best = solve(&position, limit(12)).route().map(|route| route[0]);
        let throw = best.filter(|_| dice.number(0..=2) == 0).unwrap_or(Direction::ALL[dice.number(0..=3)]);
        if played.len() < most && !replay(&position, &[throw], ThrowLimit::MAX).steps.is_empty() {
            played.push(throw);
            positions.push(position);
        }
    }
    (played, positions)
}

fn review(board: &Board, played: &[Direction], stop: &mut dyn FnMut() -> bool) -> Vec<ThrowReview> {
    // The hint's own search is left out, so that `stop` counts the review's work alone.
    let no_search =
        |_: &Board, _, _: &mut dyn FnMut() -> bool| Solution::new(Outcome::Undecided { lower_bound: 1 }, 0);
    hint(board, played, Question { review: true, ..Question::default() }, &no_search, stop).reviews
}

#[test]
fn reviews_equal_those_of_a_breadth_first_search() {
    let mut dice = Generator::new(62);
    let mut kinds = HashSet::new();
    for _ in 0..4000 {
        let width = dice.number(3..=7);
        let height = dice.number(3..=6);
        let density = dice.share(0.2..=0.5);
        let board = dice.board(width, height, density).unwrap();
        let (mut played, positions) = random_game(&board, dice.number(0..=10), &mut dice);
        // Neither a last throw that is not allowed, nor a limit, changes the reviews of the legal throws.
        let position = replay(&board, &played, ThrowLimit::MAX).position(&board);
        let is_refused = |&throw: &Direction| {
            position.as_ref().is_none_or(|at| replay(at, &[throw], limit(1)).steps.is_empty())
        };
        played.extend(Direction::ALL.into_iter().find(is_refused).filter(|_| dice.number(0..=3) == 0));
        let question =
            Question { review: true, limit: Some(limit(dice.number(4..=12) as u32)), ..Question::default() };
        let found = hint(&board, &played, question, &solve_until, &mut || false);
        assert_eq!(found.reviews.len(), found.replay.steps.len());
        for ((review, &throw), position) in found.reviews.iter().zip(&played).zip(&positions) {
            let values = Direction::ALL.map(|throw| plain_value(position, throw));
            let fewest = values.iter().filter_map(|value| value.throws()).min();
            assert_eq!(
                (review.throw, review.played),
                (throw, values[throw as usize]),
                "{played:?} on\n{board}"
            );
            assert_eq!((review.best, review.best.throws()), (values[review.best_throw as usize], fewest));
            assert_eq!(review.best_throw == throw, review.played.throws() == fewest);
            kinds.insert((
                review.played.name(),
                review.best_throw == throw,
                found.replay.verdict == Verdict::Wins,
            ));
        }
    }
    assert_eq!(kinds.len(), 6, "{kinds:?}");
}

#[test]
fn a_review_that_is_cut_short_is_never_wrong() {
    let mut dice = Generator::new(63);
    let mut unknown = 0;
    for _ in 0..300 {
        let board = dice.board(30, 30, 0.55).unwrap();
        let (played, _) = random_game(&board, 6, &mut dice);
        let whole = review(&board, &played, &mut || false);
        let mut polls = 0..dice.number(0..=6);
        for (short, whole) in review(&board, &played, &mut || polls.next().is_none()).into_iter().zip(whole) {
            if let ThrowValue::Unknown { lower_bound } = short.played {
                assert!(whole.played.throws().is_none_or(|throws| lower_bound <= throws));
                assert!(short.best == short.played || short.best == whole.best);
                unknown += 1;
            } else {
                assert_eq!(short, whole, "{played:?} on\n{board}");
            }
        }
    }
    assert!(unknown > 20, "{unknown}");
}

#[test]
fn best_throws_and_throws_after_a_dead_end_cost_no_work() {
    let polls_of = |board: &Board, played: &[Direction]| {
        let mut polls = 0;
        review(board, played, &mut || {
            polls += 1;
            false
        });
        polls
    };
    let mut dice = Generator::new(64);
    let mut hard = HashSet::new();
    for _ in 0..10_000 {
        let side = dice.number(10..=16);
        let board = dice.board(side, side, 0.35).unwrap();
        let polls = polls_of(&board, &[]);
        // A board that one search may not settle has no shortcuts.
        if polls > 1000 {
            continue;
        }
        let solution = solve(&board, ThrowLimit::MAX);
        let played = solution.route().map_or_else(|| random_game(&board, 6, &mut dice).0, Vec::from);
        assert_eq!(polls_of(&board, &played), polls, "{board}");
        hard.extend((polls > 1).then_some(solution.outcome.name()));
    }
    assert_eq!(hard.len(), 2);
}
