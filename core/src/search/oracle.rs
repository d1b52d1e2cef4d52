//! The whole solver against a plain search over positions, which is exact at any depth, and shares no
//! code with the sweep.

use std::{cell::Cell, ops::RangeInclusive};

use rustc_hash::FxHashSet;

use super::squares::Squares;
use super::sweep::{Sweep, SweepStatus};
use super::tracking::{Tracking, TrackingStatus};
use super::{Meter, Purpose, Solve, with_best_vectors};
use crate::{Board, Direction, Generator, Outcome, Solution, Square, ThrowLimit, Verdict, replay};

/// What a search may come to, on a board that is hard enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    DiagramFoundRoute,
    DiagramRefutedDepth,
    DiagramDropped,
    Repeat,
    SweepFoundRoute,
    SweepDiedOut,
    SweepGaveUp,
    TrackingProvedDead,
}

thread_local! {
    static EVENTS: Cell<u8> = const { Cell::new(0) };
    /// A lower limit on the diagram, which small boards can outgrow.
    pub(super) static MAX_EDGES: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn note(event: Event) {
    EVENTS.set(EVENTS.get() | 1 << event as u8);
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
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    AllHelpers,
    WithoutTracking,
    Diagram,
    DiagramOfLongSearch,
}

/// A search that is stopped after this many polls, and its work.
fn search(board: &Board, limit: ThrowLimit, mode: Mode, polls: u32) -> (Solution, u64) {
    let mut polls = 0..polls;
    let stop = &mut || polls.next().is_none();
    let meter = &mut if mode == Mode::DiagramOfLongSearch { Meter::long(stop) } else { Meter::new(stop) };
    let purpose = match mode {
        Mode::AllHelpers => Purpose::Answer,
        Mode::WithoutTracking => Purpose::Design,
        Mode::Diagram | Mode::DiagramOfLongSearch => Purpose::DiagramTest,
    };
    (with_best_vectors(board, Solve { board, limit, purpose, meter }), meter.spent())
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
fn check(seeds: impl Iterator<Item = u64>, mode: Mode, enough: u64) -> [usize; 8] {
    let mut tally = [0; 8];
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
fn decide(board: &Board, mode: Mode, tally: &mut [usize; 8]) -> Solution {
    EVENTS.set(0);
    let (solution, _) = search(board, ThrowLimit::MAX, mode, 100_000);
    assert!(!matches!(solution.outcome, Outcome::Undecided { .. }), "{board}");
    for (event, count) in tally.iter_mut().enumerate() {
        *count += usize::from(EVENTS.get() >> event & 1);
    }
    solution
}

#[track_caller]
fn assert_ran(tally: [usize; 8], events: &[Event]) {
    for &event in events {
        assert!(tally[event as usize] >= 3, "{event:?} hardly ran: {tally:?}");
    }
}

#[test]
fn the_solver_agrees_with_it_on_boards_climbed_until_the_helpers_run() {
    let tally = check(0..40, Mode::AllHelpers, 200_000);
    assert_ran(
        tally,
        &[Event::Repeat, Event::SweepFoundRoute, Event::SweepDiedOut, Event::TrackingProvedDead],
    );
}

#[test]
fn so_does_a_search_with_the_diagram_alone() {
    assert_ran(check((1..16).step_by(2), Mode::Diagram, 2_500_000), &[Event::DiagramRefutedDepth]);
}

#[test]
fn so_does_a_search_that_counts_as_long_from_its_start() {
    assert_ran(check(100..124, Mode::DiagramOfLongSearch, 1_000_000), &[Event::DiagramRefutedDepth]);
}

#[test]
fn so_does_a_search_whose_diagram_grows_too_large() {
    MAX_EDGES.set(Some(600));
    assert_ran(check(200..210, Mode::DiagramOfLongSearch, 100_000), &[Event::DiagramDropped]);
}

fn sweep_alone(board: &Board) -> SweepStatus {
    let mut sweep = Sweep::new(board);
    let mut never = || false;
    let meter = &mut Meter::new(&mut never);
    loop {
        match sweep.advance(meter).unwrap() {
            SweepStatus::Open => {}
            progress => return progress,
        }
    }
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
        let route = match sweep_alone(&board) {
            SweepStatus::Route(route) => Some(route),
            SweepStatus::DiedOut => None,
            _ => panic!("it gave up on\n{board}"),
        };
        assert_eq!(route.as_ref().map(|route| route.len() as u32), fewest, "{board}");
        assert!(route.is_none_or(|route| replay(&board, &route, ThrowLimit::MAX).verdict == Verdict::Wins));
        hopeless += usize::from(fewest.is_none());
    }
    assert!((500..2500).contains(&hopeless));
}

/// Runs tracking to its end, with the portable vectors.
fn is_dead_by_tracking(board: &Board) -> bool {
    let squares = |is_block: bool| {
        Squares::<u32, 20>::from_rows(|row| {
            let is_wanted =
                |&column: &usize| row < board.height() && board.has_block(Square { row, column }) == is_block;
            (0..board.width()).filter(is_wanted).map(|column| 1 << column).sum()
        })
    };
    let mut tracking = Tracking::new(board, squares(false), squares(true));
    let mut never = || false;
    let meter = &mut Meter::new(&mut never);
    loop {
        match tracking.advance(meter).unwrap() {
            TrackingStatus::Open => {}
            progress => return progress == TrackingStatus::Dead,
        }
    }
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
        proven += usize::from(is_dead && !search(&board, limit, Mode::Diagram, 100).0.proven_unreachable());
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
    let boards = (300..360).flat_map(|seed| climb(seed, 6..=8, Mode::WithoutTracking, 50_000));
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
    let progress = Sweep::new(&board).settle_by_route(0, &mut Meter::new(&mut || false));
    assert!(matches!(progress, Ok(SweepStatus::GaveUp)));
}

#[test]
fn on_larger_boards_the_other_helpers_change_no_answer_of_the_search_with_the_diagram_alone() {
    let mut tally = [0; 8];
    for board in (0..40).step_by(2).flat_map(|seed| climb(seed, 16..=20, Mode::AllHelpers, 300_000)) {
        let fewest = decide(&board, Mode::Diagram, &mut [0; 8]).throws();
        assert_agrees(&board, ThrowLimit::MAX, &decide(&board, Mode::AllHelpers, &mut tally), fewest);
    }
    assert_ran(tally, &[Event::Repeat, Event::SweepGaveUp]);
}

#[test]
fn on_larger_boards_the_diagram_finds_routes_as_short_as_the_search_without_it() {
    let mode = Mode::DiagramOfLongSearch;
    let boards: Vec<_> = (0..24).step_by(2).flat_map(|seed| climb(seed, 11..=14, mode, 1_000_000)).collect();
    let mut tally = [0; 8];
    let solutions: Vec<_> = boards.iter().map(|board| decide(board, mode, &mut tally)).collect();
    assert_ran(tally, &[Event::DiagramFoundRoute, Event::DiagramRefutedDepth]);
    MAX_EDGES.set(Some(0));
    for (board, solution) in boards.iter().zip(&solutions) {
        assert_agrees(
            board,
            ThrowLimit::MAX,
            solution,
            decide(board, Mode::AllHelpers, &mut [0; 8]).throws(),
        );
    }
}
