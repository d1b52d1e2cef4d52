//! Draws boards with their routes. A [`Gallery`] prints [`Picture`]s, for a terminal or as one SVG sheet.
//!
//! A long route crosses itself too often to follow in one drawing. So it is cut into legs, each
//! drawn on the board as it stands by then, and none with two stops on one square.

mod explanation;
mod gallery;
mod svg;
mod text;
pub mod wording;

use curling_core::{Board, Direction, Outcome, Replay, Solution, Square, Step, ThrowLimit, Verdict, replay};

pub use self::explanation::Explanation;
pub use self::gallery::{Gallery, SheetIsFull};
use crate::wording::letters;

/// The most throws in a leg.
const LEG: usize = 10;

/// How a user of the command raises the limit.
pub const LIMIT_ADVICE: &str = " (see --max-throws)";

/// A board with its route, and some words about it.
pub struct Picture {
    /// Where the board comes from, already safe to print.
    name: String,
    summary: String,
    /// More lines, under the summary.
    pub notes: Vec<String>,
    legs: Vec<Leg>,
}

#[derive(Clone)]
struct Leg {
    /// The board as it stands before the leg, with the stone as its start.
    board: Board,
    /// The number of throws before the leg.
    thrown: usize,
    throws: Vec<Arrow>,
    is_hint: bool,
    /// Where the stone can stop, if it can never reach the goal.
    stops: Vec<Square>,
}

#[derive(Clone, Copy)]
struct Arrow {
    direction: Direction,
    from: Square,
    stop: Square,
    broken: Option<Square>,
}

impl Picture {
    /// A board and its answer within `limit`, followed by any `remarks`.
    pub fn solved(
        name: String,
        board: &Board,
        solution: &Solution,
        limit: ThrowLimit,
        remarks: &str,
    ) -> Self {
        let answer = Explanation::new(board, solution, limit.get(), LIMIT_ADVICE);
        let number = if matches!(solution.outcome, Outcome::NoRoute { .. }) { "-1, " } else { "" };
        Self::answered(name, format!("{number}{}{remarks}", answer.words), board, &answer)
    }

    fn answered(name: String, summary: String, board: &Board, answer: &Explanation) -> Self {
        Self { name, summary, notes: Vec::new(), legs: answer_legs(board, 0, answer, false) }
    }

    /// A board, and the legal `steps` of a route.
    pub fn played(name: String, summary: String, board: &Board, route: &[Direction], steps: &[Step]) -> Self {
        Self { name, summary, notes: Vec::new(), legs: legs(board.clone(), 0, route, steps, false) }
    }

    /// Only the words, for a board that is not valid.
    pub fn without_board(name: String, summary: String) -> Self {
        Self { name, summary, notes: Vec::new(), legs: Vec::new() }
    }

    /// Adds the legs of a hint: the route or the stops that `answer` has for `position`.
    pub fn add_hint(&mut self, position: &Board, answer: &Explanation) {
        if answer.route.is_empty() && answer.stops.is_empty() {
            return;
        }
        self.legs.retain(|leg| !leg.throws.is_empty());
        let thrown = self.legs.iter().map(|leg| leg.throws.len()).sum();
        self.legs.extend(answer_legs(position, thrown, answer, true));
    }

    fn marks_stops(&self) -> bool {
        self.legs.iter().any(|leg| !leg.stops.is_empty())
    }
}

/// Draws one board with a legal route, which may be empty.
pub fn draw_svg(board: &Board, route: &[Direction], caption: String) -> String {
    let steps = replay(board, route, ThrowLimit::MAX).steps;
    svg::Sheet(&[Picture::played(String::new(), caption, board, route, &steps)]).to_string()
}

/// Draws a board whose `solution` has no route, with the reason. The advice names Python's argument.
pub fn draw_svg_of_no_route(board: &Board, solution: &Solution) -> String {
    let answer =
        Explanation::new(board, solution, solution.lower_bound().saturating_sub(1), " (see max_throws)");
    svg::Sheet(&[Picture::answered(String::new(), answer.words.clone(), board, &answer)]).to_string()
}

fn answer_legs(board: &Board, thrown: usize, answer: &Explanation, is_hint: bool) -> Vec<Leg> {
    let steps = replay(board, &answer.route, ThrowLimit::MAX).steps;
    let mut legs = legs(board.clone(), thrown, &answer.route, &steps, is_hint);
    legs[0].stops.clone_from(&answer.stops);
    legs
}

fn legs(board: Board, thrown: usize, route: &[Direction], steps: &[Step], is_hint: bool) -> Vec<Leg> {
    let mut legs = Vec::new();
    let mut leg = Leg { board, thrown, throws: Vec::new(), is_hint, stops: Vec::new() };
    let mut first = 0;
    for (index, (&direction, &Step { stop, broken })) in route.iter().zip(steps).enumerate() {
        let is_taken = stop == leg.board.start() || leg.throws.iter().any(|throw| throw.stop == stop);
        if (is_taken || leg.throws.len() == LEG)
            && let Some(board) =
                Replay::new(Verdict::EndsShort, steps[first..index].to_vec()).position(&leg.board)
        {
            legs.push(std::mem::replace(
                &mut leg,
                Leg { board, thrown: thrown + index, throws: Vec::new(), is_hint, stops: Vec::new() },
            ));
            first = index;
        }
        let from = leg.throws.last().map_or(leg.board.start(), |throw| throw.stop);
        leg.throws.push(Arrow { direction, from, stop, broken });
    }
    legs.push(leg);
    legs
}

impl Leg {
    /// The leg's heading, given the number of `legs` in its picture. A lone leg needs none, unless it is a
    /// hint.
    fn heading(&self, legs: usize) -> Option<String> {
        if self.throws.is_empty() {
            return (legs > 1).then(|| "the board now".to_owned());
        }
        (legs > 1 || self.is_hint).then(|| {
            let first = self.thrown + 1;
            let last = self.thrown + self.throws.len();
            let route: Vec<_> = self.throws.iter().map(|throw| throw.direction).collect();
            let throws =
                if first == last { format!("throw {first}") } else { format!("throws {first}-{last}") };
            format!("{}{throws}: {}", if self.is_hint { "hint, " } else { "" }, letters(&route))
        })
    }

    /// Each throw, with its number in the whole route.
    fn numbered(&self) -> impl Iterator<Item = (usize, &Arrow)> {
        (self.thrown + 1..).zip(&self.throws)
    }
}
