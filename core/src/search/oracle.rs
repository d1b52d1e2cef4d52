//! The whole solver against a breadth-first search over positions, which is exact at any depth.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::{Meter, Solve, with_best_vectors};
use crate::{Board, Direction, Generator, Outcome, Solution, ThrowLimit, Verdict, replay};

/// What a search may come to, on a board that is hard enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Needs,
    DiagramFoundRoute,
    DiagramRefutedDepth,
    DiagramDropped,
    Proof,
}

thread_local! {
    static EVENTS: Cell<u8> = const { Cell::new(0) };
    /// A lower limit on the diagram, which small boards can outgrow.
    pub(super) static MOST_EDGES: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn note(event: Event) {
    EVENTS.set(EVENTS.get() | 1 << event as u8);
}

/// The fewest throws on a board of up to 64 squares, or `None` if there is no route of any length.
/// It is an error if that takes too many positions.
fn breadth_first(board: &Board) -> Result<Option<u32>, ()> {
    let index = |square: crate::Square| square.row * board.width() + square.column;
    let blocks = board.cells().iter().rev().fold(0u64, |blocks, &cell| blocks << 1 | u64::from(cell == b'1'));
    // Every throw breaks a block, so no position comes back at a later depth.
    let (mut positions, mut room) = (FxHashSet::from_iter([(board.start(), blocks)]), 100_000usize);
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

/// A search that is stopped after this many polls, and its work.
fn search(board: &Board, limit: ThrowLimit, is_long: bool, polls: u32) -> (Solution, u64) {
    let mut polls = 0..polls;
    let stop = &mut || polls.next().is_none();
    let meter = &mut if is_long { Meter::long(stop) } else { Meter::new(stop) };
    (with_best_vectors(board, Solve { board, limit, meter }), meter.spent())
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

/// Climbs from random boards toward ones that take more work, and checks every board on the way.
/// Gives how many of them came to each [`Event`].
fn climb(seeds: std::ops::Range<u64>, is_long: bool) -> [usize; 5] {
    let mut tally = [0; 5];
    for seed in seeds {
        let mut dice = Generator::new(seed);
        let (width, height) = (dice.number(6..=8), dice.number(6..=8));
        let (mut best, mut most_work) = (dice.board(width, height, 0.6).unwrap(), 0);
        for _ in 0..150 {
            let mut cells = best.cells().to_vec();
            cells.swap(dice.number(0..=width * height - 1), dice.number(0..=width * height - 1));
            let board = Board::new(width, height, cells).unwrap();
            EVENTS.set(0);
            let ((solution, work), events) = (search(&board, ThrowLimit::MAX, is_long, 700), EVENTS.get());
            // Boards without a route are the easier to find, so every other climb keeps to those with one.
            if work < most_work || board == best || seed % 2 == 0 && solution.route().is_none() {
                continue;
            }
            let Ok(fewest) = breadth_first(&board) else { continue };
            assert_agrees(&board, ThrowLimit::MAX, &solution, fewest);
            let (limit, polls) =
                (ThrowLimit::new(dice.number(1..=40) as u32).unwrap(), dice.number(0..=30) as u32);
            assert_agrees(&board, limit, &search(&board, limit, is_long, polls).0, fewest);
            (0..5).for_each(|event| tally[event] += usize::from(events >> event & 1));
            (best, most_work) = (board, work);
        }
    }
    tally
}

#[track_caller]
fn assert_ran(tally: [usize; 5], events: &[Event]) {
    events.iter().for_each(|&event| assert!(tally[event as usize] >= 5, "{event:?} hardly ran: {tally:?}"));
}

#[test]
fn the_solver_agrees_with_it_on_boards_climbed_until_every_helper_runs() {
    let tally = climb(0..25, false);
    assert_ran(tally, &[Event::Needs, Event::DiagramRefutedDepth, Event::Proof]);
}

#[test]
fn so_does_a_search_that_counts_as_long_from_its_start() {
    let tally = climb(100..160, true);
    assert_ran(tally, &[Event::Needs, Event::DiagramFoundRoute, Event::DiagramRefutedDepth, Event::Proof]);
}

#[test]
fn so_does_a_search_whose_diagram_grows_too_large() {
    MOST_EDGES.set(Some(600));
    assert_ran(climb(200..230, true), &[Event::DiagramDropped, Event::Proof]);
}

#[test]
fn the_lemmas_alone_prove_every_small_hopeless_board_and_no_other() {
    let (mut dice, mut hopeless) = (Generator::new(14), 0);
    for _ in 0..3000 {
        let (width, height, density) = (dice.number(2..=7), dice.number(2..=7), dice.share(0.2..=0.7));
        let board = dice.board(width, height, density).unwrap();
        let Ok(fewest) = breadth_first(&board) else { continue };
        let (mut lemmas, mut never) = (super::lemmas::Lemmas::new(&board), || false);
        let meter = &mut Meter::long(&mut never);
        // Short turns, so that taking up the work again is tested too.
        let mut turns = std::iter::repeat_with(|| lemmas.prove(meter, meter.spent() + 20));
        let proof = turns.find(|proof| *proof != Err(super::lemmas::Unproven::OutOfTurn)).unwrap();
        assert_eq!(proof.is_ok(), fewest.is_none(), "{board}");
        hopeless += usize::from(fewest.is_none());
    }
    assert!(hopeless > 500);
}
