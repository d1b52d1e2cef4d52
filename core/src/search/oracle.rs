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

/// Climbs from a random board toward one that takes `enough` work, and gives the last few on the way.
fn climb(seed: u64, is_long: bool, enough: u64) -> Vec<Board> {
    let mut dice = Generator::new(seed);
    let (width, height) = (dice.number(7..=8), dice.number(7..=8));
    let (mut boards, mut most_work) = (vec![dice.board(width, height, 0.55).unwrap()], 0);
    let mut all_work = 0;
    for _ in 0..2500 {
        let mut cells = boards[boards.len() - 1].cells().to_vec();
        cells.swap(dice.number(0..=width * height - 1), dice.number(0..=width * height - 1));
        let board = Board::new(width, height, cells).unwrap();
        if most_work > enough || all_work > 100 * enough || boards.last() == Some(&board) {
            continue;
        }
        // Boards without a route are the easier to find, so every other climb keeps to those with one.
        let (solution, work) = search(&board, ThrowLimit::MAX, is_long, 2000);
        all_work += work;
        if work >= most_work && (seed % 2 == 1 || solution.route().is_some()) {
            most_work = work;
            boards.push(board);
        }
    }
    boards.split_off(boards.len().saturating_sub(3))
}

/// Checks the boards of these climbs, and gives how many of them came to each [`Event`].
fn check(seeds: impl Iterator<Item = u64>, is_long: bool, enough: u64) -> [usize; 5] {
    let (mut tally, mut dice) = ([0; 5], Generator::new(0));
    for board in seeds.flat_map(|seed| climb(seed, is_long, enough)) {
        let Ok(fewest) = breadth_first(&board) else { continue };
        EVENTS.set(0);
        let (solution, _) = search(&board, ThrowLimit::MAX, is_long, 20_000);
        assert!(!matches!(solution.outcome, Outcome::Undecided { .. }), "{board}");
        assert_agrees(&board, ThrowLimit::MAX, &solution, fewest);
        (0..5).for_each(|event| tally[event] += usize::from(EVENTS.get() >> event & 1));
        let (limit, polls) =
            (ThrowLimit::new(dice.number(1..=40) as u32).unwrap(), dice.number(0..=30) as u32);
        assert_agrees(&board, limit, &search(&board, limit, is_long, polls).0, fewest);
    }
    tally
}

#[track_caller]
fn assert_ran(tally: [usize; 5], events: &[Event]) {
    events.iter().for_each(|&event| assert!(tally[event as usize] >= 3, "{event:?} hardly ran: {tally:?}"));
}

#[test]
fn the_solver_agrees_with_it_on_boards_climbed_until_every_helper_runs() {
    let tally = check((1..16).step_by(2), false, 2_500_000);
    assert_ran(tally, &[Event::Needs, Event::DiagramRefutedDepth, Event::Proof]);
}

#[test]
fn so_does_a_search_that_counts_as_long_from_its_start() {
    let tally = check(100..140, true, 100_000);
    assert_ran(tally, &[Event::Needs, Event::DiagramFoundRoute, Event::DiagramRefutedDepth]);
}

#[test]
fn so_does_a_search_whose_diagram_grows_too_large() {
    MOST_EDGES.set(Some(600));
    assert_ran(check(200..210, true, 100_000), &[Event::DiagramDropped]);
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
