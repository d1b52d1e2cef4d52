//! Each way of pruning, on its own, against the plain rules.

use std::io::{self, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::blocks::Blocks;
use super::diagram::{Diagram, DiagramStatus};
use super::layers::{Layers, Prospect, Stack};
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

/// Settles one depth with the diagram alone.
fn by_diagram(board: &Board, layers: &Layers<u32, 12>, depth: usize) -> Option<Vec<Direction>> {
    let mut never = || false;
    let meter = &mut Meter::new(&mut never);
    let mut diagram = Diagram::default();
    let mut progress = diagram.fill(board, layers, depth, meter).unwrap();
    loop {
        match progress {
            DiagramStatus::Open => progress = diagram.refine(board, meter).unwrap(),
            DiagramStatus::Settled(route) => return route,
            DiagramStatus::TooLarge => panic!("a small board outgrew the diagram"),
        }
    }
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
        let (mut stops, mut open) = (Stack::new(), Stack::new());
        let mut layers = Layers::<u32, 12>::new(&board, &blocks(&board), &mut stops, &mut open);
        let route = (1..=14).find_map(|depth| match layers.deepen() {
            Prospect::Possible => by_diagram(&board, &layers, depth),
            Prospect::NotYet | Prospect::Never => None,
        });
        prop_assert_eq!(route.as_ref().map(|route| route.len() as u32), reference::deepening(&board, limit(14)));
        if let Some(route) = route {
            prop_assert_eq!(replay(&board, &route, limit(14)).verdict, Verdict::Wins);
        }
    }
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
        let portable = with_integers(board, Solve { board, limit, purpose: Purpose::Answer, meter: &mut Meter::new(&mut || false) });
        prop_assert_eq!(portable, solve(board, limit));
    });
}
