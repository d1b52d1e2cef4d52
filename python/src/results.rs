//! Results on their way out. Each is a tuple of the fields of the Python class that it becomes.

use curling_client::{Board, Outcome, Replay, Solution, Square};

pub(crate) type BoardFields = (usize, usize, String);

pub(crate) fn board(board: &Board) -> BoardFields {
    (board.width(), board.height(), String::from_utf8_lossy(board.cells()).into_owned())
}

/// These follow the solution's board.
pub(crate) type SolutionFields =
    (&'static str, Option<u32>, Option<String>, u32, bool, Option<u32>, Option<f64>);

pub(crate) fn solution(solution: &Solution) -> SolutionFields {
    (
        Outcome::NAMES[solution.outcome.index()],
        solution.throws(),
        solution.route().map(|route| route.iter().map(|throw| throw.letter()).collect()),
        solution.lower_bound(),
        solution.proven_unreachable(),
        solution.shortest_routes,
        solution.difficulty,
    )
}

type RowAndColumn = (usize, usize);
pub(crate) type ReplayFields = (&'static str, Vec<(RowAndColumn, Option<RowAndColumn>)>);

pub(crate) fn replay(replay: &Replay) -> ReplayFields {
    let pair = |square: Square| (square.row, square.column);
    (
        replay.verdict.name(),
        replay.steps.iter().map(|step| (pair(step.stop), step.broken.map(pair))).collect(),
    )
}
