//! Boards that are laid out along a route which goes as far as a board allows.

use curling_core::{Board, Direction, Generator, Square, ThrowLimit, solve};

use super::grid::{BLOCK, GOAL, Grid, ICE, START};
use super::{MAX_SIDE, every_way};

const TRIES: usize = 200;

/// From one to ten slides, each from one side of the board nearly to the other.
pub(super) fn long(dice: &mut Generator) -> Vec<Board> {
    // The plainest are the likeliest to be missed, so half are of one or two throws.
    let most = [2, 10][dice.number(0..=1)];
    let throws = dice.number(1..=most);
    let height = match throws {
        1 => [1, 2, MAX_SIDE][dice.number(0..=2)],
        _ => MAX_SIDE,
    };
    let start = Square { row: dice.number(0..=height - 1), column: 0 };
    laid_out(dice, height, start, throws)
}

/// A few such slides from a corner, so that they run along the edges and break the other corners.
pub(super) fn along_the_edges(dice: &mut Generator) -> Vec<Board> {
    let throws = dice.number(1..=3);
    laid_out(dice, MAX_SIDE, Square { row: 0, column: 0 }, throws)
}

/// One lane with up to ten blocks in a row before the goal. The rest is all ice, or all blocks.
pub(super) fn tunnel(dice: &mut Generator) -> Vec<Board> {
    let run_up = [ICE].repeat(dice.number(1..=8));
    let wall = [BLOCK].repeat(dice.number(5..=10));
    let lane = [&[START], &run_up[..], &wall, &[GOAL]].concat();
    let height = [1, 3, MAX_SIDE][dice.number(0..=2)];
    let row = dice.number(0..=height - 1);
    let rest = [ICE, BLOCK][dice.number(0..=1)];
    let cell = |at: Square| lane.get(at.column).copied().filter(|_| at.row == row).unwrap_or(rest);
    every_way(dice, Grid::new(MAX_SIDE, height, cell))
}

/// Gives no board if every route that it lays has a short cut.
fn laid_out(dice: &mut Generator, height: usize, start: Square, throws: usize) -> Vec<Board> {
    let is_shortest = |board: &Board| solve(board, ThrowLimit::default()).throws() == Some(throws as u32);
    let board = (0..TRIES).find_map(|_| lay_route(dice, height, start, throws)?.board().filter(is_shortest));
    board.map(|board| every_way(dice, Grid::of(&board))).unwrap_or_default()
}

fn lay_route(dice: &mut Generator, height: usize, start: Square, throws: usize) -> Option<Grid> {
    let mut grid = Grid::new(MAX_SIDE, height, |at| if at == start { START } else { ICE });
    let mut stone = start;
    let mut is_across = height < MAX_SIDE || dice.number(0..=1) == 0;
    for throw in 1..=throws {
        let ways =
            if is_across { [Direction::Left, Direction::Right] } else { [Direction::Up, Direction::Down] };
        let ahead = ways.map(|way| squares_ahead(stone, way, height)).into_iter().max_by_key(Vec::len)?;
        // A long route has to wind inward, or it would come back to its own stops.
        let end = ahead.len().checked_sub(1 + dice.number(0..=(throws - 1) / 3))?;
        grid.set(ahead[end], if throw == throws { GOAL } else { BLOCK });
        stone = ahead[end.checked_sub(1)?];
        is_across = !is_across;
    }
    Some(grid)
}

/// The squares from the stone to the edge, nearest first.
fn squares_ahead(Square { row, column }: Square, direction: Direction, height: usize) -> Vec<Square> {
    match direction {
        Direction::Up => (0..row).rev().map(|row| Square { row, column }).collect(),
        Direction::Right => (column + 1..MAX_SIDE).map(|column| Square { row, column }).collect(),
        Direction::Down => (row + 1..height).map(|row| Square { row, column }).collect(),
        Direction::Left => (0..column).rev().map(|column| Square { row, column }).collect(),
    }
}
