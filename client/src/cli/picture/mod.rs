//! A board with its route, as `text` and `svg` both draw it.
//!
//! A long route crosses itself too often to follow in one drawing. So it is cut into legs, each
//! drawn on the board as it stands by then, and none with two stops on one square.

pub(crate) mod svg;
pub(crate) mod text;

use std::io::Write;

use curling_core::{Board, Direction, Outcome, Replay, Solution, Square, Step, ThrowLimit, Verdict, replay};

use crate::cli::exit::Failure;
use crate::cli::wording::{count, letters};

/// The most throws in a leg.
const LEG: usize = 10;

pub(crate) struct Picture {
    /// Where the board comes from, already safe to print.
    name: String,
    summary: String,
    legs: Vec<Leg>,
}

struct Leg {
    /// The board as it stands before the leg, with the stone as its start.
    board: Board,
    /// The number of throws before the leg.
    thrown: usize,
    throws: Vec<Arrow>,
    is_hint: bool,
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
    pub(crate) fn solved(
        name: String,
        board: &Board,
        solution: &Solution,
        limit: ThrowLimit,
        remarks: &str,
    ) -> Self {
        let route = solution.route().unwrap_or_default();
        let summary = describe(solution, limit.get()) + remarks;
        Self::played(name, summary, board, route, &replay(board, route, limit).steps)
    }

    /// A board, and the legal `steps` of a route.
    pub(crate) fn played(
        name: String,
        summary: String,
        board: &Board,
        route: &[Direction],
        steps: &[Step],
    ) -> Self {
        Self { name, summary, legs: legs(board.clone(), 0, route, steps, false) }
    }

    pub(crate) fn without_board(name: String, summary: String) -> Self {
        Self { name, summary, legs: Vec::new() }
    }

    /// Goes on from `position` with a suggested route.
    pub(crate) fn add_hint(&mut self, position: &Board, route: &[Direction]) {
        self.legs.retain(|leg| !leg.throws.is_empty());
        let thrown = self.legs.iter().map(|leg| leg.throws.len()).sum();
        self.legs.extend(legs(
            position.clone(),
            thrown,
            route,
            &replay(position, route, ThrowLimit::MAX).steps,
            true,
        ));
    }

    /// A leg's own heading, where the picture's does not say it all.
    fn heading(&self, leg: &Leg) -> Option<String> {
        (self.legs.len() > 1 || leg.is_hint).then(|| {
            let first = leg.thrown + 1;
            let last = leg.thrown + leg.throws.len();
            let route: Vec<_> = leg.throws.iter().map(|throw| throw.direction).collect();
            let throws =
                if first == last { format!("throw {first}") } else { format!("throws {first}-{last}") };
            format!("{}{throws}: {}", if leg.is_hint { "hint, " } else { "" }, letters(&route))
        })
    }
}

/// Draws one board with a legal route, which may be empty.
pub fn draw_svg(board: &Board, route: &[Direction], caption: String) -> String {
    let steps = replay(board, route, ThrowLimit::MAX).steps;
    svg::Sheet(&[Picture::played(String::new(), caption, board, route, &steps)]).to_string()
}

/// An answer in words, for a search of at most this many throws.
pub(crate) fn describe(solution: &Solution, max_throws: u32) -> String {
    match &solution.outcome {
        Outcome::Solved(route) if route.len() > LEG => count(route.len(), "throw"),
        Outcome::Solved(route) => format!("{}, {}", count(route.len(), "throw"), letters(route)),
        Outcome::NoRoute { proven_unreachable: true, .. } => "-1, no route at any limit".to_owned(),
        Outcome::NoRoute { .. } => format!("-1, no route within {}", count(max_throws, "throw")),
        Outcome::Undecided { lower_bound } => format!("undecided, at least {}", count(*lower_bound, "throw")),
    }
}

fn legs(board: Board, thrown: usize, route: &[Direction], steps: &[Step], is_hint: bool) -> Vec<Leg> {
    let mut legs = Vec::new();
    let mut leg = Leg { board, thrown, throws: Vec::new(), is_hint };
    let mut first = 0;
    for (index, (&direction, &Step { stop, broken })) in route.iter().zip(steps).enumerate() {
        let is_taken = stop == leg.board.start() || leg.throws.iter().any(|throw| throw.stop == stop);
        if (is_taken || leg.throws.len() == LEG)
            && let Some(board) =
                Replay::new(Verdict::EndsShort, steps[first..index].to_vec()).position(&leg.board)
        {
            legs.push(std::mem::replace(
                &mut leg,
                Leg { board, thrown: thrown + index, throws: Vec::new(), is_hint },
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
    /// Each throw, with its number in the whole route.
    fn numbered(&self) -> impl Iterator<Item = (usize, &Arrow)> {
        (self.thrown + 1..).zip(&self.throws)
    }
}

/// Prints pictures: each at once for a terminal, or all together as one sheet.
pub(crate) enum Gallery {
    Text { has_colour: bool, has_legend: bool },
    Sheet(Vec<Picture>),
}

impl Gallery {
    /// It has colour if standard output is a terminal that wants it.
    pub(crate) fn text() -> Self {
        let has_colour =
            anstream::AutoStream::auto(std::io::stdout()).current_choice() != anstream::ColorChoice::Never;
        Self::Text { has_colour, has_legend: false }
    }

    pub(crate) fn add(&mut self, out: &mut Vec<u8>, picture: Picture) -> Result<(), Failure> {
        match self {
            Self::Text { has_colour, has_legend } => {
                if !std::mem::replace(has_legend, true) {
                    writeln!(out, "{}", text::LEGEND)?;
                }
                text::draw(out, &picture, *has_colour)?;
            }
            Self::Sheet(pictures) if pictures.len() < svg::MAX_BOARDS => pictures.push(picture),
            Self::Sheet(_) => {
                return Err(Failure::bad_input(format!(
                    "an SVG sheet holds at most {} boards, and the one at {} is one too many; split the input, or use --format board",
                    svg::MAX_BOARDS,
                    picture.name,
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn finish(&self, out: &mut Vec<u8>) -> std::io::Result<()> {
        match self {
            Self::Sheet(pictures) => write!(out, "{}", svg::Sheet(pictures)),
            Self::Text { .. } => Ok(()),
        }
    }
}
