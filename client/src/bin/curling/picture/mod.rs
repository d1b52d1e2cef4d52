//! A board with its route, as `text` and `svg` both draw it.

pub(crate) mod svg;
pub(crate) mod text;

use curling_core::{Board, Direction, Outcome, Solution, Square, ThrowLimit, replay};

use crate::count;

pub(crate) struct Picture {
    /// Where the board comes from, already safe to print.
    pub(crate) name: String,
    verdict: String,
    board: Option<Board>,
    throws: Vec<Throw>,
}

struct Throw {
    direction: Direction,
    from: Square,
    stop: Square,
    broken: Option<Square>,
}

impl Picture {
    pub(crate) fn new(name: String, board: Option<Board>, solution: &Solution, limit: ThrowLimit) -> Self {
        let verdict = match &solution.outcome {
            Outcome::Solved(route) => format!("{}, {}", count(route.len(), "throw"), letters(route)),
            Outcome::NoRoute { proven_unreachable: true, .. } => "-1, no route at any limit".to_owned(),
            Outcome::NoRoute { .. } => format!("-1, no route within {}", count(limit.get(), "throw")),
            Outcome::Undecided { lower_bound } => {
                format!("undecided, at least {}", count(*lower_bound, "throw"))
            }
        };
        let mut throws: Vec<Throw> = Vec::new();
        if let (Some(board), Some(route)) = (&board, solution.route()) {
            for (&direction, step) in route.iter().zip(replay(board, route, limit).steps) {
                let from = throws.last().map_or(board.start(), |throw| throw.stop);
                throws.push(Throw { direction, from, stop: step.stop, broken: step.broken });
            }
        }
        Self { name, verdict, board, throws }
    }

    pub(crate) fn without_board(name: String, verdict: String) -> Self {
        Self { name, verdict, board: None, throws: Vec::new() }
    }

    /// The numbers of the throws that leave the stone on `square`, such as `2` or `2,5`.
    fn stops_on(&self, square: Square) -> String {
        let stops = (1..).zip(&self.throws).filter(|(_, throw)| throw.stop == square);
        stops.map(|(number, _): (u32, _)| number.to_string()).collect::<Vec<_>>().join(",")
    }

    fn breaks(&self, square: Square) -> bool {
        self.throws.iter().any(|throw| throw.broken == Some(square))
    }
}

fn squares(board: &Board) -> impl Iterator<Item = Square> {
    (0..board.height()).flat_map(|row| (0..board.width()).map(move |column| Square { row, column }))
}

/// A route in the letters `URDL`.
pub(crate) fn letters(route: &[Direction]) -> String {
    route.iter().map(Direction::to_string).collect()
}
