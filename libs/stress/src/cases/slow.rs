//! Boards on which a plain search takes nearly as long as it ever can, to test a time limit.

use std::iter;

use curling_core::reference::for_each_arrival;
use curling_core::{Board, Generator, Square, ThrowLimit, count_routes, solve};

use super::grid::{BLOCK, GOAL, Grid, ICE, START};
use super::{MAX_SIDE, every_way};

/// A board is scored by its positions within this many throws. One that branches most up to there goes on doing
/// so, and scoring all ten throws would take far longer.
const SCORED_THROWS: u32 = 6;
const STEPS: usize = 2000;

const CENTRE: Square = Square { row: MAX_SIDE / 2, column: MAX_SIDE / 2 };

/// Each maze gives boards with no route, and boards whose few routes take exactly the limit.
pub(crate) fn boards(seed: u64) -> impl Iterator<Item = Board> {
    let mut dice = Generator::new(seed);
    let from_one_maze = move || {
        let maze = evolve_maze(&mut dice);
        let mut boards: Vec<_> = (0..maze.cells.len()).filter_map(|index| with_goal(&maze, index)).collect();
        boards.sort_by_cached_key(routes_at_the_limit);
        let (unsolved, solved) =
            boards.split_at(boards.partition_point(|board| routes_at_the_limit(board) == 0));
        let chosen = unsolved.iter().take(10).chain(solved.iter().take(3));
        chosen.flat_map(|board| every_way(&mut dice, Grid::of(board))).collect::<Vec<_>>()
    };
    iter::repeat_with(from_one_maze).flatten()
}

/// Finds a board, as yet without a goal, on which nearly every throw is legal and stays on the board. It does
/// so by hill climbing.
fn evolve_maze(dice: &mut Generator) -> Grid {
    let cell = |at: Square| match at.row.abs_diff(CENTRE.row).max(at.column.abs_diff(CENTRE.column)) {
        0 => START,
        ring if dice.number(0..=99) < 15 + 6 * ring => BLOCK,
        _ => ICE,
    };
    let mut maze = Grid::new(MAX_SIDE, MAX_SIDE, cell);
    let mut best = 0;
    for _ in 0..STEPS {
        let mut changed = maze.clone();
        changed.cells[dice.number(1..=maze.cells.len() - 1)] ^= 1;
        let mut arrivals = 0;
        if let Some(board) = with_goal(&changed, 0) {
            for_each_arrival(&board, SCORED_THROWS, &mut |_| arrivals += 1);
        }
        if arrivals >= best.max(1) {
            maze = changed;
            best = arrivals;
        }
    }
    maze
}

fn with_goal(maze: &Grid, index: usize) -> Option<Board> {
    let mut grid = maze.clone();
    grid.cells[index] = GOAL;
    grid.board()
}

/// The key by which boards are sorted, hardest first: 0 for no route, and otherwise the number of routes of
/// exactly ten throws. Boards with a shorter route come last, since a search can stop early on them.
fn routes_at_the_limit(board: &Board) -> u32 {
    let limit = ThrowLimit::default();
    match solve(board, limit).throws() {
        None => 0,
        Some(throws) if throws == limit.get() => {
            count_routes(board, limit, 100, &mut || false).unwrap_or(u32::MAX)
        }
        Some(throws) => u32::MAX - throws,
    }
}
