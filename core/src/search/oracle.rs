//! The whole solver against a plain search over positions, which is exact at any depth, and shares no
//! code with the sweep.

use std::{cell::Cell, ops::RangeInclusive};

use rustc_hash::FxHashSet;

use super::blocks::Blocks;
use super::helpers::{Depth, Finding, Helper, Progress, SCHEDULE, Stage};
use super::layers::{Layers, Stack};
use super::{Meter, Solve, sweep::Sweep, tracking::Chosen, tracking::Tracking, with_best_vectors};
use crate::{Board, Direction, Generator, Outcome, Solution, Square, ThrowLimit, Verdict, replay};

/// What a search may come to, on a board that is hard enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Repeat,
    HelperFoundRoute,
    HelperRefutedDepth,
    HelperProvedDead,
}

type Tally = [usize; 4];

thread_local! {
    static EVENTS: Cell<u8> = const { Cell::new(0) };
}

pub(super) fn note(event: Event) {
    EVENTS.set(EVENTS.get() | 1 << event as u8);
}

pub(super) fn note_finding(finding: &Finding) {
    note(match finding {
        Finding::Route(_) => Event::HelperFoundRoute,
        Finding::NoRouteAtDepth => Event::HelperRefutedDepth,
        Finding::Dead => Event::HelperProvedDead,
    });
}

/// The fewest throws on a board of up to 64 squares, or `None` if there is no route of any length.
/// It is an error if that takes too many positions.
fn breadth_first(board: &Board) -> Result<Option<u32>, ()> {
    let index = |square: Square| square.row * board.width() + square.column;
    let blocks = board.cells().iter().rev().fold(0u64, |blocks, &cell| blocks << 1 | u64::from(cell == b'1'));
    // Every throw breaks a block, so no position comes back at a later depth.
    let (mut positions, mut room) = (FxHashSet::from_iter([(board.start(), blocks)]), 500_000usize);
    for throws in 1.. {
        let mut next = FxHashSet::default();
        for (&(stone, blocks), direction) in
            positions.iter().flat_map(|position| Direction::ALL.map(|to| (position, to)))
        {
            let mut stop = stone;
            while let Some(square) = board.neighbour(stop, direction) {
                if square == board.goal() {
                    return Ok(Some(throws));
                } else if blocks >> index(square) & 1 == 1 {
                    next.extend((stop != stone).then_some((stop, blocks ^ 1 << index(square))));
                    break;
                }
                stop = square;
            }
        }
        if next.is_empty() {
            break;
        }
        (room, positions) = (room.checked_sub(next.len()).ok_or(())?, next);
    }
    Ok(None)
}

/// Which helpers take part. On boards as small as these, the sweep would leave the diagram nothing to do.
type Mode = &'static [Stage];

const WITHOUT_TRACKING: Mode = &[Stage { from: 5000, shares: [0, 30, 100], has_memo: true }];
const SWEEP: Mode = &[Stage { from: 0, shares: [0, 100, 0], has_memo: false }];
const DIAGRAM: Mode = &[Stage { from: 0, shares: [0, 0, 400], has_memo: false }];
const MEMO: Mode = &[Stage { from: 0, shares: [0, 0, 0], has_memo: true }];

/// A search that is stopped after this many polls, and its work.
fn search(board: &Board, limit: ThrowLimit, schedule: Mode, polls: u32) -> (Solution, u64) {
    let mut polls = 0..polls;
    let stop = &mut || polls.next().is_none();
    let meter = &mut Meter::new(stop);
    (with_best_vectors(board, Solve { board, limit, schedule, meter }), meter.spent())
}

fn assert_agrees(board: &Board, limit: ThrowLimit, solution: &Solution, fewest: Option<u32>) {
    assert!(solution.lower_bound() <= fewest.unwrap_or(u32::MAX), "{board}{solution:?}");
    match &solution.outcome {
        Outcome::Solved(route) => {
            assert_eq!(
                (replay(board, route, limit).verdict, solution.throws()),
                (Verdict::Wins, fewest),
                "{board}"
            );
        }
        Outcome::NoRoute { lower_bound, proven_unreachable } => {
            let has_few_blocks =
                board.cells().iter().filter(|&&cell| cell == b'1').count() < limit.get() as usize;
            assert!(*lower_bound > limit.get() && (*proven_unreachable || !has_few_blocks), "{board}");
            assert!(!proven_unreachable || fewest.is_none(), "{board}");
        }
        Outcome::Undecided { .. } => {}
    }
}

/// Climbs from a random board toward one that takes `enough` work, and gives the last few on the way.
fn climb(seed: u64, sides: RangeInclusive<usize>, mode: Mode, enough: u64) -> Vec<Board> {
    let mut dice = Generator::new(seed);
    let width = dice.number(sides.clone());
    let height = dice.number(sides);
    let mut boards = vec![dice.board(width, height, 0.55).unwrap()];
    let mut most_work = 0;
    let mut all_work = 0;
    for _ in 0..2500 {
        let mut cells = boards[boards.len() - 1].cells().to_vec();
        cells.swap(dice.number(0..=width * height - 1), dice.number(0..=width * height - 1));
        let board = Board::new(width, height, cells).unwrap();
        if most_work > enough || all_work > 100 * enough || boards.last() == Some(&board) {
            continue;
        }
        // Boards without a route are the easier to find, so every other climb keeps to those with one.
        let (solution, work) = search(&board, ThrowLimit::MAX, mode, 2000);
        all_work += work;
        if work >= most_work && (seed % 2 == 1 || solution.route().is_some()) {
            most_work = work;
            boards.push(board);
        }
    }
    boards.split_off(boards.len().saturating_sub(3))
}

/// Checks the boards of these climbs, and gives how many of them came to each [`Event`].
fn check(seeds: impl Iterator<Item = u64>, mode: Mode, enough: u64) -> Tally {
    let mut tally = Tally::default();
    let mut dice = Generator::new(0);
    for board in seeds.flat_map(|seed| climb(seed, 7..=8, mode, enough)) {
        let Ok(fewest) = breadth_first(&board) else { continue };
        assert_agrees(&board, ThrowLimit::MAX, &decide(&board, mode, &mut tally), fewest);
        let limit = ThrowLimit::new(dice.number(1..=40) as u32).unwrap();
        let polls = dice.number(0..=30) as u32;
        assert_agrees(&board, limit, &search(&board, limit, mode, polls).0, fewest);
    }
    tally
}

/// Searches to the end, and adds each [`Event`] on the way to `tally`.
fn decide(board: &Board, mode: Mode, tally: &mut Tally) -> Solution {
    EVENTS.set(0);
    let (solution, _) = search(board, ThrowLimit::MAX, mode, 100_000);
    assert!(!matches!(solution.outcome, Outcome::Undecided { .. }), "{board}");
    for (event, count) in tally.iter_mut().enumerate() {
        *count += usize::from(EVENTS.get() >> event & 1);
    }
    solution
}

#[track_caller]
fn assert_ran(tally: Tally, events: &[Event]) {
    for &event in events {
        assert!(tally[event as usize] >= 3, "{event:?} hardly ran: {tally:?}");
    }
}

#[test]
fn the_solver_agrees_with_it_on_boards_climbed_until_the_helpers_run() {
    let tally = check(0..40, SCHEDULE, 200_000);
    assert_ran(tally, &[Event::Repeat, Event::HelperProvedDead]);
}

#[test]
fn so_does_a_search_with_the_diagram_alone() {
    assert_ran(check(100..124, DIAGRAM, 1_000_000), &[Event::HelperRefutedDepth]);
}

#[test]
fn so_does_a_search_with_the_sweep_alone() {
    assert_ran(check(200..216, SWEEP, 200_000), &[Event::HelperFoundRoute, Event::HelperProvedDead]);
}

/// Runs a helper to its end, with the portable vectors. It starts with no room, and gets a little more each time
/// that it is full, so it must go on rightly after many pauses.
pub(super) fn run_alone(helper: &mut dyn Helper<u32, 20>, depth: &Depth<u32, 20>) -> Progress {
    let mut never = || false;
    let meter = &mut Meter::new(&mut never);
    let mut room = 0;
    loop {
        match helper.advance(depth, room, meter).unwrap() {
            Progress::Open => {}
            Progress::Full => room = 2 * room + 1000,
            ending => return ending,
        }
    }
}

/// Lends `work` the layers of a board, before its first depth.
pub(super) fn with_layers<T>(board: &Board, work: impl FnOnce(&mut Layers<u32, 20>) -> T) -> T {
    let mut blocks = Blocks::NONE;
    blocks.place::<u32>(board);
    work(&mut Layers::new(board, &blocks, &mut Stack::new(), &mut Stack::new()))
}

/// What the sweep comes to if its game tracks the `chosen` blocks, and at which depth.
fn sweep_alone(board: &Board, chosen: Vec<Square>) -> (Progress, usize) {
    with_layers(board, |layers| {
        let mut sweep = Sweep::new(board, layers, Chosen::new(chosen.into()));
        (run_alone(&mut sweep, &Depth { board, layers, throws: 0 }), sweep.depth)
    })
}

/// The most throws that can be made one after another.
fn longest_game(board: &Board) -> usize {
    let mut longest = 0;
    crate::reference::for_each_arrival(board, 64, &mut |arrival| {
        longest = longest.max(arrival.throws as usize)
    });
    longest
}

#[test]
fn the_sweep_drops_lost_positions_and_more_of_them_with_any_blocks_tracked() {
    let mut dice = Generator::new(16);
    let mut cut_by_loose_game = 0;
    let mut cut_by_tracked_blocks = 0;
    for _ in 0..20_000 {
        let density = dice.share(0.3..=0.5);
        let board = dice.board(8, 8, density).unwrap();
        let Ok(fewest) = breadth_first(&board) else { continue };
        let mut blocks: Vec<_> = board.squares().filter(|&square| board.has_block(square)).collect();
        blocks.sort_by_cached_key(|_| dice.number(0..=1000));
        let [loose, tracked] = [Vec::new(), blocks].map(|chosen| match sweep_alone(&board, chosen) {
            (Progress::Found(Finding::Route(route)), _) if Some(route.len() as u32) == fewest => 0,
            (Progress::Found(Finding::Dead), depth) if fewest.is_none() => depth,
            other => panic!("{other:?} on\n{board}"),
        });
        // A sweep that drops nothing ends one depth after the longest game.
        cut_by_loose_game += usize::from(loose > 1 && loose <= longest_game(&board));
        cut_by_tracked_blocks += usize::from(tracked < loose);
    }
    assert!(
        cut_by_loose_game > 100 && cut_by_tracked_blocks > 20,
        "{cut_by_loose_game}, {cut_by_tracked_blocks}"
    );
}

#[test]
fn the_sweep_alone_settles_every_small_board() {
    let mut dice = Generator::new(14);
    let mut hopeless = 0;
    for _ in 0..3000 {
        let width = dice.number(2..=8);
        let height = dice.number(1..=7);
        let density = dice.share(0.2..=0.7);
        let board = dice.board(width, height, density).unwrap();
        let Ok(fewest) = breadth_first(&board) else { continue };
        let route = match sweep_alone(&board, Vec::new()).0 {
            Progress::Found(Finding::Route(route)) => Some(route),
            Progress::Found(Finding::Dead) => None,
            _ => panic!("it gave up on\n{board}"),
        };
        assert_eq!(route.as_ref().map(|route| route.len() as u32), fewest, "{board}");
        assert!(route.is_none_or(|route| replay(&board, &route, ThrowLimit::MAX).verdict == Verdict::Wins));
        hopeless += usize::from(fewest.is_none());
    }
    assert!((500..2500).contains(&hopeless));
}

fn is_dead_by_tracking(board: &Board) -> bool {
    let track = |layers: &mut Layers<u32, 20>| {
        run_alone(&mut Tracking::new(board, layers), &Depth { board, layers, throws: 0 })
    };
    with_layers(board, track) == Progress::Found(Finding::Dead)
}

/// Checks tracking on each board. Gives how many have a route, and how many it proves dead although the
/// layers promise them a route at every depth.
fn check_tracking(boards: impl Iterator<Item = Board>) -> (usize, usize) {
    let mut with_route = 0;
    let mut proven = 0;
    for board in boards {
        let Ok(fewest) = breadth_first(&board) else { continue };
        let is_dead = is_dead_by_tracking(&board);
        assert!(!is_dead || fewest.is_none(), "it has a route:\n{board}");
        // With no more blocks than throws, only the layers can say that no limit would help.
        let blocks = board.cells().iter().filter(|&&cell| cell == b'1').count();
        let limit = ThrowLimit::new(blocks.clamp(1, 20) as u32).unwrap();
        with_route += usize::from(fewest.is_some());
        proven += usize::from(is_dead && !search(&board, limit, DIAGRAM, 100).0.proven_unreachable());
    }
    (with_route, proven)
}

#[test]
fn tracking_alone_proves_only_dead_boards_dead() {
    let mut dice = Generator::new(15);
    let boards = (0..20_000).map(|_| {
        let width = dice.number(2..=8);
        let height = dice.number(1..=8);
        let density = dice.share(0.1..=0.6);
        dice.board(width, height, density).unwrap()
    });
    let (with_route, proven) = check_tracking(boards);
    assert!(with_route > 5000 && proven > 500, "{with_route} with a route, {proven} proven");
}

#[test]
fn so_it_does_on_boards_climbed_to_be_hard_without_it() {
    let boards = (300..360).flat_map(|seed| climb(seed, 6..=8, WITHOUT_TRACKING, 50_000));
    let (with_route, proven) = check_tracking(boards);
    assert!(with_route > 40 && proven > 20, "{with_route} with a route, {proven} proven");
}

#[test]
fn tracking_proves_the_board_of_its_picture_dead() {
    assert!(is_dead_by_tracking(&Board::new(6, 3, "100102000000003000").unwrap()));
}

#[test]
fn a_route_that_the_sweep_cannot_recover_is_no_proof() {
    // The only route breaks a block, and here the sweep is told that none is gone.
    let board = Board::new(3, 2, "201030").unwrap();
    let sweep = with_layers(&board, |layers| Sweep::new(&board, layers, Chosen::default()));
    let progress = sweep.settle_by_route(0, &mut Meter::new(&mut || false));
    assert!(matches!(progress, Ok(Progress::GaveUp)));
}

#[test]
fn on_larger_boards_the_helpers_change_no_answer_of_the_search_with_its_memo_alone() {
    for (schedule, sides, enough) in [(SCHEDULE, 16..=20, 300_000), (DIAGRAM, 11..=14, 1_000_000)] {
        let mut tally = Tally::default();
        for board in (0..30).step_by(2).flat_map(|seed| climb(seed, sides.clone(), schedule, enough)) {
            let fewest = decide(&board, MEMO, &mut Tally::default()).throws();
            assert_agrees(&board, ThrowLimit::MAX, &decide(&board, schedule, &mut tally), fewest);
        }
        assert_ran(tally, if schedule[0].from == 0 { &[Event::HelperFoundRoute] } else { &[Event::Repeat] });
    }
}
