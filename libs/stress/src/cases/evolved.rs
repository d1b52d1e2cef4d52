//! Boards whose only shortest route does something that a wrong short cut in a search rules out.
//! Each is found by annealing: change a square, and keep the change unless the score falls too far.

use curling_core::{Board, Direction, Generator, Square, ThrowLimit, count_routes, replay, solve};

use super::grid::{GOAL, Grid, START};
use super::{MAX_SIDE, every_way, random};

const STEPS: usize = 1500;

/// The most that the score may fall in one step.
const MAX_FALL: f64 = 1.0;

/// A longer route leaves the feature more room.
const THROW_BONUS: f64 = 0.2;

/// With a second shortest route, a wrong search may still give the right answer.
const RIVAL_PENALTY: f64 = 0.7;

/// How much a route does of something.
type Feature = fn(&ShortestRoute) -> usize;

/// A board's shortest route.
pub(super) struct ShortestRoute<'a> {
    board: &'a Board,
    throws: Vec<Direction>,
    /// The start, and then where each throw stops.
    stops: Vec<Square>,
}

impl<'a> ShortestRoute<'a> {
    fn of(board: &'a Board) -> Option<Self> {
        let throws = solve(board, ThrowLimit::default()).route()?.to_vec();
        let steps = replay(board, &throws, ThrowLimit::default()).steps;
        let stops = [board.start()].into_iter().chain(steps.iter().map(|step| step.stop)).collect();
        Some(Self { board, throws, stops })
    }

    fn is_unique(&self) -> bool {
        let throws = ThrowLimit::new(self.throws.len() as u32).unwrap_or_default();
        count_routes(self.board, throws, 2, &mut || false) == Some(1)
    }
}

/// The most times that the stone is on one square.
pub(super) fn revisits(route: &ShortestRoute) -> usize {
    let visits = |square| route.stops.iter().filter(|&stop| stop == square).count();
    route.stops.iter().map(visits).max().unwrap_or(0)
}

/// The throws that slide over the start, or stop on it.
pub(super) fn start_crossings(route: &ShortestRoute) -> usize {
    let start = route.board.start();
    let is_between = |a: usize, at: usize, b: usize| (a.min(b)..=a.max(b)).contains(&at);
    let crosses = |[from, to]: &&[Square; 2]| {
        *from != start
            && is_between(from.row, start.row, to.row)
            && is_between(from.column, start.column, to.column)
    };
    route.stops.array_windows().filter(crosses).count()
}

/// The throws that go straight back.
pub(super) fn reversals(route: &ShortestRoute) -> usize {
    route.throws.array_windows().filter(|&&[a, b]| (a as usize).abs_diff(b as usize) == 2).count()
}

/// The throws that turn left or right.
pub(super) fn turns(route: &ShortestRoute) -> usize {
    route.throws.array_windows().filter(|&&[a, b]| (a as usize).abs_diff(b as usize) % 2 == 1).count()
}

/// The throws that end further from the goal than they began.
pub(super) fn detours(route: &ShortestRoute) -> usize {
    let goal = route.board.goal();
    let distance = |at: Square| at.row.abs_diff(goal.row) + at.column.abs_diff(goal.column);
    route.stops.array_windows().filter(|&&[from, to]| distance(to) > distance(from)).count()
}

/// Evolves a board until its `feature` is `enough` or the steps run out, and gives it turned every way.
/// Some lie in a corner of the largest board.
pub(super) fn boards(dice: &mut Generator, feature: Feature, enough: usize) -> Vec<Board> {
    let mut board = random::sized(dice, 5..=11, 5..=9);
    let mut current = f64::MIN;
    let mut best = (0, board.clone());
    for _ in 0..STEPS {
        let Some(changed) = change(dice, &board) else { continue };
        let Some(route) = ShortestRoute::of(&changed) else { continue };
        let value = feature(&route);
        // Small falls are often taken, and large ones seldom.
        let needed = current - MAX_FALL * dice.share(0.0..=1.0).powi(6);
        let score = value as f64 + THROW_BONUS * route.throws.len() as f64;
        if score < needed {
            continue;
        }
        let is_unique = route.is_unique();
        let score = if is_unique { score } else { score - RIVAL_PENALTY };
        if is_unique && value > best.0 {
            best = (value, changed.clone());
        }
        if best.0 >= enough {
            break;
        }
        if score >= needed {
            board = changed;
            current = score;
        }
    }
    let side = [1, MAX_SIDE][dice.number(0..=1)];
    every_way(dice, Grid::of(&best.1).widened(side, side))
}

/// Moves the start or the goal, or turns a block to ice or ice to a block.
fn change(dice: &mut Generator, board: &Board) -> Option<Board> {
    let mut grid = Grid::of(board);
    let index = dice.number(0..=grid.cells.len() - 1);
    let place_of = |cell| board.cells().iter().position(|&other| other == cell);
    match dice.number(0..=7) {
        0 => grid.cells.swap(index, place_of(START)?),
        1 => grid.cells.swap(index, place_of(GOAL)?),
        2 => grid.cells.swap(index, dice.number(0..=board.cells().len() - 1)),
        _ => grid.cells[index] ^= 1,
    }
    grid.board()
}
