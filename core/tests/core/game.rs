//! Route counts, ratings and levels, against a plain exhaustive search.

use std::collections::HashSet;

use curling_core::{Board, Direction, Generator, LevelError, LevelSpec, ThrowLimit, Verdict};
use curling_core::{count_routes, design_level, rate, reference, replay, solve};

use crate::limit;

/// The winning routes of exactly `throws` throws that start with `route`.
fn routes(board: &Board, route: &mut Vec<Direction>, throws: u32) -> u32 {
    match replay(board, route, ThrowLimit::MAX).verdict {
        Verdict::Wins => u32::from(route.len() == throws as usize),
        Verdict::EndsShort if route.len() < throws as usize => Direction::ALL
            .map(|next| {
                route.push(next);
                (routes(board, route, throws), route.pop()).0
            })
            .iter()
            .sum(),
        _ => 0,
    }
}

#[test]
fn counts_equal_an_exhaustive_search_and_stop_where_asked() {
    let (mut dice, mut most) = (Generator::new(11), 0);
    for _ in 0..4000 {
        let (width, height, density) = (dice.number(2..=36), dice.number(1..=20), dice.share(0.1..=0.6));
        let board = dice.board(width, height, density).unwrap();
        let Some(throws) = reference::deepening(&board, limit(11)) else { continue };
        let all = routes(&board, &mut Vec::new(), throws);
        for up_to in [0, 1, 2, 5, u32::MAX] {
            assert_eq!(
                count_routes(&board, limit(throws), up_to, &mut || false),
                Some(all.min(up_to)),
                "{board}"
            );
        }
        most = most.max(all);
    }
    assert!(most > 5, "{most}");
}

/// The chance that a careful guesser wins within `throws`, by the definition.
fn chance(board: &Board, throws: u32) -> f64 {
    let replays = Direction::ALL.map(|direction| replay(board, &[direction], limit(1)));
    if replays.iter().any(|replay| replay.verdict == Verdict::Wins) {
        return 1.0;
    }
    let legal = replays.iter().filter(|replay| replay.verdict == Verdict::EndsShort && throws > 1);
    let chances: Vec<_> = legal.map(|replay| chance(&replay.position(board).unwrap(), throws - 1)).collect();
    chances.iter().sum::<f64>() / chances.len().max(1) as f64
}

#[test]
fn ratings_equal_a_plain_recursion() {
    let mut dice = Generator::new(21);
    let mut hardest: f64 = 0.0;
    for _ in 0..3000 {
        let width = dice.number(2..=24);
        let height = dice.number(1..=20);
        let density = dice.share(0.1..=0.6);
        let board = dice.board(width, height, density).unwrap();
        let Some(throws) = reference::deepening(&board, limit(11)) else {
            assert_eq!(rate(&board, limit(11), &mut || false), None);
            continue;
        };
        let bits = rate(&board, limit(throws), &mut || false).unwrap();
        assert!((bits + chance(&board, throws).log2()).abs() < 1e-9 && bits.is_sign_positive(), "{board}");
        hardest = hardest.max(bits);
    }
    assert!(hardest > 10.0, "{hardest}");
}

#[test]
fn counts_and_ratings_stay_exact_when_they_take_long_enough_to_remember_positions() {
    let mut dice = Generator::new(3);
    let mut long_ones = 0;
    for _ in 0..4000 {
        let board = dice.board(14, 14, 0.7).unwrap();
        let Some(throws) = solve(&board, limit(22)).throws() else { continue };
        let mut polls = 0;
        let count_polls = &mut || {
            polls += 1;
            false
        };
        let bits = rate(&board, limit(throws), count_polls).unwrap();
        if polls > 1 && long_ones < 5 {
            assert!((bits + chance(&board, throws).log2()).abs() < 1e-9, "{board}");
            let count = count_routes(&board, limit(throws), u32::MAX, &mut || false);
            assert_eq!(count, Some(routes(&board, &mut Vec::new(), throws)), "{board}");
            assert_eq!(rate(&board, limit(throws), &mut || true), None);
            long_ones += 1;
        }
    }
    assert_eq!(long_ones, 5);
}

#[test]
fn levels_slide_and_can_be_lost_and_their_blocks_are_in_play() {
    let mut short_throws = 0;
    let mut idle_blocks = 0;
    let mut all_blocks = 0;
    for throws in 6..=18 {
        let mut spec = LevelSpec::new(7, 9, limit(throws));
        spec.unique = throws % 2 == 0;
        let level = design_level(&spec, &mut || false).unwrap();
        let route = level.solution.route().unwrap();
        assert!(route.chunk_by(Direction::eq).all(|run| run.len() < 4), "{route:?}");
        assert!(rate(&level.board, spec.length(), &mut || false).unwrap() > f64::from(throws) / 2.0);
        let mut stone = level.board.start();
        for step in replay(&level.board, route, spec.length()).steps {
            short_throws +=
                u32::from(stone.row.abs_diff(step.stop.row) + stone.column.abs_diff(step.stop.column) == 1);
            stone = step.stop;
        }

        let mut positions = vec![level.board];
        let mut hit = HashSet::new();
        let mut seen = HashSet::new();
        while let Some(position) = positions.pop() {
            for replay in Direction::ALL.map(|direction| replay(&position, &[direction], limit(1))) {
                hit.extend(replay.steps.iter().filter_map(|step| step.broken));
                positions.extend(replay.position(&position).filter(|next| seen.insert(next.clone())));
            }
        }
        all_blocks += spec.check().unwrap();
        idle_blocks += spec.check().unwrap() - hit.len();
    }
    assert!(short_throws * 100 <= 40 * (6..=18).sum::<u32>(), "{short_throws}");
    assert!(idle_blocks * 100 <= 5 * all_blocks, "{idle_blocks} of {all_blocks}");
}

#[test]
fn a_long_level_needs_few_changes_and_never_drills() {
    let mut changes = 0;
    for seed in 0..20 {
        let mut spec = LevelSpec::new(12, 12, limit(25));
        spec.unique = true;
        spec.seed = seed;
        let count_changes = &mut || {
            changes += 1;
            false
        };
        let level = design_level(&spec, count_changes).unwrap();
        assert!(level.solution.route().unwrap().chunk_by(Direction::eq).all(|run| run.len() < 3));
    }
    assert!(changes < 20 * 10_000, "{changes}");
}

#[test]
fn taste_gives_way_to_a_tight_request() {
    let mut spec = LevelSpec::new(8, 8, limit(30));
    spec.unique = true;
    let mut polls = 0..500_000;
    assert_eq!(design_level(&spec, &mut || polls.next().is_none()).unwrap().solution.throws(), Some(30));
}

#[test]
fn a_level_is_within_half_a_bit_of_the_wish_and_its_own_difficulty_gives_it_back() {
    for tenths in (0..130).step_by(3) {
        let wish = f64::from(tenths) / 10.0;
        let mut spec = LevelSpec::new(7, 9, None);
        spec.difficulty = Some(wish);
        spec.unique = tenths % 2 == 0;
        let level = design_level(&spec, &mut || false).unwrap();
        let bits = -chance(&level.board, spec.length().get()).log2();
        assert!((bits - wish).abs() <= 0.5 && (bits - level.solution.difficulty.unwrap()).abs() < 1e-9);
        spec.difficulty = level.solution.difficulty;
        assert_eq!(design_level(&spec, &mut || false), Ok(level));
    }
}

#[test]
fn a_plainly_impossible_difficulty_is_refused() {
    let check = |height, bits| {
        let mut spec = LevelSpec::new(20, height, limit(5));
        spec.difficulty = Some(bits);
        spec.check().err()
    };
    assert_eq!(check(9, 8.5), None);
    assert_eq!(check(9, 8.6), Some(LevelError::TooHard { throws: 5, bits: 8 }));
    assert_eq!(check(1, 4.6), Some(LevelError::TooHard { throws: 5, bits: 4 }));
    for bits in [-0.1, f64::NAN, f64::INFINITY] {
        assert_eq!(check(9, bits), Some(LevelError::BadDifficulty));
    }
}

#[test]
fn a_level_has_its_throws_its_blocks_and_if_asked_only_one_route() {
    let (mut dice, mut with_several) = (Generator::new(12), 0);
    for seed in 0..300 {
        let throws = dice.number(1..=13) as u32;
        let mut spec = LevelSpec::new(dice.number(7..=16), dice.number(6..=12), limit(throws));
        (spec.seed, spec.unique) = (seed, seed % 2 == 0);
        spec.blocks = (seed % 3 == 0).then(|| throws as usize + dice.number(3..=12));
        let level = design_level(&spec, &mut || false).unwrap();
        let board = &level.board;
        assert_eq!((board.width(), board.height()), (spec.width, spec.height));
        let blocks = board.cells().iter().filter(|&&cell| cell == b'1').count();
        assert_eq!(blocks, spec.blocks.unwrap_or(spec.check().unwrap()));
        assert_eq!(reference::deepening(board, spec.length()), Some(throws));
        assert_eq!(level.solution.outcome, solve(board, spec.length()).outcome);
        let has_several = routes(board, &mut Vec::new(), throws) > 1;
        assert!(!(spec.unique && has_several), "{board}");
        with_several += usize::from(has_several);
        assert_eq!(design_level(&spec, &mut || false), Ok(level));
    }
    assert!(with_several > 0);
}

#[test]
fn a_design_that_is_stopped_says_how_near_it_came() {
    let mut polls = 0..10_000;
    let stopped = design_level(&LevelSpec::new(2, 2, limit(2)), &mut || polls.next().is_none());
    assert_eq!(stopped, Err(LevelError::Stopped { throws: 1, wanted: 2 }));
}

#[test]
fn a_design_that_is_stopped_while_polishing_says_so() {
    let spec = LevelSpec::new(12, 12, limit(20));
    let mut polls = 0;
    design_level(&spec, &mut || {
        polls += 1;
        false
    })
    .unwrap();
    // The last polls may be those of the rating.
    let mut polls = 0..polls - 10;
    assert_eq!(design_level(&spec, &mut || polls.next().is_none()), Err(LevelError::Unpolished));
}

#[test]
fn the_counts_of_a_packs_lengths_differ_by_at_most_one() {
    for (count, least, most) in (2..=70).flat_map(|count| (3..=30).map(move |most| (count, 3, most))) {
        let mut spec = curling_core::PackSpec::new(count, LevelSpec::new(12, 12, None));
        spec.throws = Some(ThrowLimit::new(least).unwrap()..=ThrowLimit::new(most).unwrap());
        let lengths: Vec<_> = spec.first_designs().map(|level| level.length().get()).collect();
        let counts = (least..=most).map(|length| lengths.iter().filter(|&&other| other == length).count());
        assert!(counts.clone().max().unwrap() - counts.min().unwrap() <= 1, "{lengths:?}");
        assert!(lengths.is_sorted() && lengths[0] == least && lengths.ends_with(&[most]), "{lengths:?}");
    }
}
