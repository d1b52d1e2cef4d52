//! Route counts and levels, against a plain exhaustive search.

use curling_core::{Board, Direction, Generator, LevelError, LevelSpec, ThrowLimit, Verdict};
use curling_core::{count_routes, design_level, reference, replay, solve};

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
        assert_eq!(reference::deepening(board, spec.throws), Some(throws));
        assert_eq!(level.solution, solve(board, spec.throws));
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
