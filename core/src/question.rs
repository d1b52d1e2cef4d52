//! Whole answers, as the server, Python and the WebAssembly example all give them.

use crate::review::review;
use crate::{
    Board, Direction, Outcome, Replay, Solution, Subject, ThrowLimit, ThrowReview, Verdict, count_routes,
    explain, is_dead_end, rate, replay,
};

/// The search for a shortest route. It is [`solve_until`](crate::solve_until), or a stand-in with its contract.
pub type Solver<'a> = &'a dyn Fn(&Board, ThrowLimit, &mut dyn FnMut() -> bool) -> Solution;

/// What is asked about a board.
#[derive(Clone, Copy, Debug, Default)]
pub struct Question {
    /// The most throws that a route may take. If it is not given, [`answer`] takes ten, as `Solve` does, and a
    /// [`hint`] has no limit.
    pub limit: Option<ThrowLimit>,
    /// Count the shortest routes, and stop at this many. With 0, they are not counted.
    pub count_routes_up_to: u32,
    /// Give the board's difficulty.
    pub rate: bool,
    /// Give the value of each throw.
    pub explain: bool,
    /// If there is no route, give the squares on which a throw can end. A [`hint`] never has them.
    pub stops: bool,
    /// In a [`hint`], say what each throw played was worth.
    pub review: bool,
}

/// Where a game stands, and how best to finish it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The throws so far, played out. The game is still on if they end in [`Verdict::EndsShort`].
    pub replay: Replay,
    /// While the game is on: the board as it stands, with the stone as its start.
    pub position: Option<Board>,
    /// While the game is on: the answer for `position`, within the throws that are left.
    pub solution: Option<Solution>,
    /// One for each step of `replay`, if a review was asked for.
    pub reviews: Vec<ThrowReview>,
}

impl Hint {
    /// Puts a hint together from its parts, with no review.
    pub fn new(replay: Replay, position: Option<Board>, solution: Option<Solution>) -> Self {
        Self { replay, position, solution, reviews: Vec::new() }
    }
}

/// Solves a board, and then answers the rest of the question, for as long as `stop` allows.
///
/// ```
/// use curling_core::{Board, Question, answer, solve_until};
///
/// let question = Question { count_routes_up_to: 5, ..Question::default() };
/// let solution = answer(&Board::new(3, 2, "201030")?, question, &solve_until, &mut || false);
/// assert_eq!((solution.throws(), solution.shortest_routes), (Some(2), Some(1)));
/// # Ok::<(), curling_core::BoardError>(())
/// ```
#[inline]
pub fn answer(board: &Board, question: Question, search: Solver, stop: &mut dyn FnMut() -> bool) -> Solution {
    let limit = Subject::SolveCall.limit(question.limit);
    let mut solution = search(board, limit, stop);
    add_details(board, &mut solution, question, stop);
    if question.stops && matches!(solution.outcome, Outcome::NoRoute { .. }) {
        solution.stops = Some(Box::new(explain::stops(board, limit, stop)));
    }
    solution
}

/// The values come first, because their work is bounded, whereas a count may use all the time that is left.
#[inline]
fn add_details(board: &Board, solution: &mut Solution, question: Question, stop: &mut dyn FnMut() -> bool) {
    if question.explain {
        solution.throw_values = Some(explain::throw_values(board, stop));
    }
    if let Some(Ok(throws)) = solution.throws().map(ThrowLimit::new) {
        if question.count_routes_up_to > 0 {
            solution.shortest_routes = count_routes(board, throws, question.count_routes_up_to, stop);
        }
        if question.rate {
            solution.difficulty = rate(board, throws, stop);
        }
    }
}

/// Plays the throws made so far, and finds the best finish. The question's limit is for the whole game.
///
/// If no route fits into the throws that are left, this also settles whether the player could ever win.
pub fn hint(
    board: &Board,
    played: &[Direction],
    question: Question,
    search: Solver,
    stop: &mut dyn FnMut() -> bool,
) -> Hint {
    let limit = Subject::Game.limit(question.limit);
    let replay = replay(board, played, limit);
    let position = replay.position(board).filter(|_| replay.verdict == Verdict::EndsShort);
    let best_finish = |position: &Board| {
        let throws_left = ThrowLimit::new(limit.get() - replay.steps.len() as u32).ok();
        let mut solution = match throws_left {
            Some(limit) => search(position, limit, stop),
            None => Solution::new(Outcome::NoRoute { lower_bound: 1, proven_unreachable: false }, 0),
        };
        if let Outcome::NoRoute { proven_unreachable: is_proven @ false, .. } = &mut solution.outcome {
            *is_proven = is_dead_end(position, stop);
        }
        add_details(position, &mut solution, question, stop);
        solution
    };
    let solution = position.as_ref().map(best_finish);
    let reviews =
        if question.review { review(board, &played[..replay.steps.len()], stop) } else { Vec::new() };
    Hint { replay, position, solution, reviews }
}
