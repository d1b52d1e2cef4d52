//! Random boards of particular shapes.

use std::ops::RangeInclusive;

use curling_core::{Board, Generator, Square, ThrowLimit, solve_until};

use super::grid::{BLOCK, GOAL, Grid, ICE, START};
use super::{MAX_SIDE, MIN_WIDTH, every_way};

type Sides = RangeInclusive<usize>;

pub(super) fn sized(dice: &mut Generator, widths: Sides, heights: Sides) -> Board {
    filled(dice, widths, heights, 0.05..=0.65)
}

pub(super) fn filled(
    dice: &mut Generator,
    widths: Sides,
    heights: Sides,
    densities: RangeInclusive<f64>,
) -> Board {
    loop {
        let width = dice.number(widths.clone());
        let height = dice.number(heights.clone());
        let density = dice.share(densities.clone());
        if width >= MIN_WIDTH
            && let Ok(board) = dice.board(width, height, density)
        {
            return board;
        }
    }
}

fn throws(board: &Board, limit: u32) -> Option<u32> {
    solve_until(board, ThrowLimit::new(limit).ok()?, &mut || true).throws()
}

/// Most of these shapes have no route, which hides faults. So boards are made until one has.
fn with_a_route(dice: &mut Generator, make: impl Fn(&mut Generator) -> Option<Board>) -> Board {
    loop {
        if let Some(board) = make(dice).filter(|board| throws(board, 10).is_some()) {
            return board;
        }
    }
}

pub(super) fn narrow(dice: &mut Generator) -> Vec<Board> {
    let length = MAX_SIDE.min(dice.number(4..=2 * MAX_SIDE));
    let board = sized(dice, length..=length, 1..=3);
    every_way(dice, Grid::of(&board))
}

/// A large board, and then a small one that lies within what the first has left in a program's array.
pub(super) fn changing_sizes(dice: &mut Generator) -> Vec<Board> {
    vec![sized(dice, 8..=MAX_SIDE, 8..=MAX_SIDE), filled(dice, 2..=7, 1..=7, 0.0..=0.3)]
}

/// One board takes exactly the limit, and the other one throw more. About one in a hundred does.
pub(super) fn near_the_limit(dice: &mut Generator) -> Vec<Board> {
    let taking = |wanted| {
        loop {
            let board = sized(dice, 4..=12, 4..=12);
            if throws(&board, wanted) == Some(wanted) {
                return board;
            }
        }
    };
    [10, 11].map(taking).into()
}

pub(super) fn open_ice(dice: &mut Generator) -> Vec<Board> {
    let make = |dice: &mut Generator| filled(dice, 2..=MAX_SIDE, 1..=MAX_SIDE, 0.0..=0.1);
    vec![make(dice), with_a_route(dice, |dice| Some(make(dice)))]
}

pub(super) fn crowded(dice: &mut Generator) -> Vec<Board> {
    let make = |dice: &mut Generator, densities| filled(dice, 19..=MAX_SIDE, 19..=MAX_SIDE, densities);
    let density = dice.share(0.6..=0.95);
    let dig =
        |dice: &mut Generator| Some(make(dice, density..=density)).filter(|board| throws(board, 2).is_none());
    vec![make(dice, 0.6..=1.0), with_a_route(dice, dig)]
}

/// The goal lies inside a solid wall, which can still be broken through.
pub(super) fn walled_goal(dice: &mut Generator) -> Vec<Board> {
    let thickness = dice.number(1..=6);
    let make = |dice: &mut Generator| {
        let board = sized(dice, 4..=14, 4..=14);
        let goal = board.goal();
        let open = Grid::of(&board);
        let distance = |at: Square| at.row.abs_diff(goal.row).max(at.column.abs_diff(goal.column));
        let cell = |at| if (1..=thickness).contains(&distance(at)) { BLOCK } else { open.get(at) };
        Grid::new(open.width, open.height, cell).board()
    };
    vec![with_a_route(dice, make)]
}

/// The start is in one corner of the largest board, and the goal is near the opposite one. No stone can
/// stop on an edge that it did not start on, so the corner itself has no route.
pub(super) fn far_corners(dice: &mut Generator) -> Vec<Board> {
    let make = |dice: &mut Generator| {
        let density = dice.share(0.02..=0.3);
        let cell = |_| if dice.share(0.0..=1.0) < density { BLOCK } else { ICE };
        let mut grid = Grid::new(MAX_SIDE, MAX_SIDE, cell);
        let far = MAX_SIDE - 2..=MAX_SIDE - 1;
        grid.set(Square { row: 0, column: 0 }, START);
        grid.set(Square { row: dice.number(far.clone()), column: dice.number(far) }, GOAL);
        grid.board()
    };
    let boards = make(dice).into_iter().chain([with_a_route(dice, make)]);
    boards.flat_map(|board| every_way(dice, Grid::of(&board))).collect()
}
