//! Each way of pruning, on its own, against the plain rules.

use std::io::{self, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::blocks::Blocks;
use super::diagram::Diagram;
use super::helpers::{Depth, Finding, Helper, Progress};
use super::layers::{Layers, Prospect, Stack};
use super::oracle::{run_alone, with_layers};
use super::*;
use crate::{Direction, Generator, Step, Verdict, reference, replay};

fn boards(longest_side: usize) -> impl Strategy<Value = Board> {
    (2..=longest_side, 1..=longest_side, 0.05..0.7, any::<u64>()).prop_map(
        |(width, height, density, seed)| Generator::new(seed).board(width, height, density).unwrap(),
    )
}

/// Boards that reach the last column and row of the tightest vectors.
fn full_lanes() -> impl Strategy<Value = Board> {
    (19..=20usize, prop::sample::select(&[11, 12, 20, 23, 24]), 0.2..0.7, any::<u64>()).prop_map(
        |(width, height, density, seed)| Generator::new(seed).board(width, height, density).unwrap(),
    )
}

fn blocks(board: &Board) -> Blocks {
    let mut blocks = Blocks::NONE;
    blocks.place::<u32>(board);
    blocks
}

fn limit(throws: usize) -> ThrowLimit {
    ThrowLimit::new(throws as u32).unwrap()
}

/// Every winning route of exactly `throws` throws that starts with `route`.
fn winning_routes(board: &Board, route: &[Direction], throws: usize) -> Vec<Vec<Direction>> {
    match replay(board, route, ThrowLimit::MAX).verdict {
        Verdict::Wins if route.len() == throws => vec![route.to_vec()],
        Verdict::EndsShort if route.len() < throws => Direction::ALL
            .iter()
            .flat_map(|&next| winning_routes(board, &[route, &[next]].concat(), throws))
            .collect(),
        _ => Vec::new(),
    }
}

fn steps(board: &Board, route: &[Direction]) -> Vec<Step> {
    replay(board, route, ThrowLimit::MAX).steps
}

/// Finds a shortest route with the diagram alone, which keeps its suspects from one depth to the next.
fn by_diagram(board: &Board, limit: usize) -> Option<Vec<Direction>> {
    let mut diagram = Diagram::default();
    let mut settle = |layers: &mut Layers<u32, 20>, throws| {
        let Prospect::Possible = layers.deepen() else { return None };
        Helper::<u32, 20>::end_depth(&mut diagram);
        match run_alone(&mut diagram, &Depth { board, layers, throws }) {
            Progress::Found(Finding::Route(route)) => Some(route),
            Progress::Found(Finding::NoRouteAtDepth) => None,
            other => panic!("the diagram came to {other:?}"),
        }
    };
    with_layers(board, |layers| (1..=limit).find_map(|throws| settle(layers, throws)))
}

fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2006);
    ProptestConfig { cases: 2000, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn layers_and_every_narrowing_keep_every_winning_route(board in boards(9)) {
        let (mut stops, mut open) = (Stack::new(), Stack::new());
        let mut layers = Layers::<u32, 12>::new(&board, &blocks(&board), &mut stops, &mut open);
        for depth in 1..=8 {
            let routes = winning_routes(&board, &[], depth);
            let Prospect::Possible = layers.deepen() else {
                prop_assert_eq!(routes.len(), 0);
                continue;
            };
            let height = layers.len();
            for route in routes {
                let (mut blocks, mut layer) = (blocks(&board), 0);
                for (thrown, step) in steps(&board, &route)[..depth - 1].iter().enumerate() {
                    prop_assert!(layers.allows(layer, route[thrown], step.stop));
                    blocks.toggle(step.broken.unwrap());
                    layer = layers.narrow(&blocks, step.stop, depth - thrown - 1, layer + 1).unwrap();
                }
                layers.truncate(height);
            }
        }
    }

    #[test]
    fn the_diagram_alone_agrees_with_the_reference(board in boards(11)) {
        let route = by_diagram(&board, 14);
        prop_assert_eq!(route.as_ref().map(|route| route.len() as u32), reference::deepening(&board, limit(14)));
        if let Some(route) = route {
            prop_assert_eq!(replay(&board, &route, limit(14)).verdict, Verdict::Wins);
        }
    }
}

/// The rules about a node's future bite only after several splits, which take a crowded board and a long route.
#[test]
fn the_diagram_alone_agrees_with_the_reference_on_long_routes() {
    let mut dice = Generator::new(50);
    let mut long_routes = 0;
    for _ in 0..3000 {
        let density = dice.share(0.35..=0.7);
        let board = dice.board(9, 9, density).unwrap();
        let fewest = reference::deepening(&board, limit(18));
        assert_eq!(by_diagram(&board, 18).map(|route| route.len() as u32), fewest, "{board}");
        long_routes += usize::from(fewest > Some(10));
    }
    assert!(long_routes > 100, "{long_routes}");
}

#[test]
fn the_portable_path_does_exactly_what_the_vector_path_does() {
    #[cfg(target_arch = "x86_64")]
    let has_vectors = avx2::Detected::new().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    let has_vectors = cfg!(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"));
    if !has_vectors {
        // Written past the harness, which hides what a passing test prints.
        return io::stderr().write_all(b"SKIPPED: this processor has no vector path to compare\n").unwrap();
    }
    proptest!(seeded(), |(board in prop_oneof![boards(20), boards(25), boards(34), boards(64), full_lanes()], throws in 1..=24usize)| {
        let (board, limit) = (&board, limit(throws));
        let portable = with_integers(board, Solve { board, limit, schedule: SCHEDULE, meter: &mut Meter::new(&mut || false) });
        prop_assert_eq!(portable, solve(board, limit));
    });
}
