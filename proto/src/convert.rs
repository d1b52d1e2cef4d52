//! Conversions between the wire's types and the core's.
//!
//! Each one names every field of its message, so that a new field stops the build until it is handled.

use std::time::Duration;

use curling_core::{
    Board, BoardError, Direction, Hint, LevelSpec, Outcome, Replay, Solution, Square, Step, Stops,
    ThrowLimit, Verdict,
};
use curling_reader::{Entry, Problem};

use crate::values::{read_throw_values, wire_throw_values};
use crate::{DIRECTION_HELP, MAX_BATCH_BOARDS, MAX_ROUTE_COUNT, v1};

/// A message that the schema forbids.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum WireError {
    #[error(transparent)]
    Malformed(#[from] prost::DecodeError),
    #[error("malformed message: it ends inside field {0}")]
    CutOff(u32),
    #[error("the message has no {0}")]
    Missing(&'static str),
    #[error("a batch holds at most {MAX_BATCH_BOARDS} boards, not {0}")]
    TooManyBoards(usize),
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error("{0} must be 1 to {max}, not {1}", max = ThrowLimit::MAX)]
    Throws(&'static str, u32),
    #[error("time_limit must be above zero")]
    TimeLimit,
    #[error("count_routes_up_to must be at most {MAX_ROUTE_COUNT}, not {0}")]
    RouteCount(u32),
    #[error("{field}[{index}] is {value}, which is not a direction; {DIRECTION_HELP}")]
    Direction { field: &'static str, index: usize, value: i32 },
    #[error("outcome {outcome} is not an answer: {detail:?}")]
    Outcome { outcome: i32, detail: String },
    #[error("{0} is not a verdict")]
    Verdict(i32),
    #[error("throw_values must hold a known result for each of up, right, down and left")]
    ThrowValues,
    #[error("a review must hold a known direction and result for each of its two throws")]
    Review,
}

impl From<WireError> for tonic::Status {
    fn from(error: WireError) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

/// Reads a `max_throws` field.
pub fn throw_limit(max_throws: Option<u32>) -> Result<Option<ThrowLimit>, WireError> {
    max_throws.map(|max| ThrowLimit::new(max).map_err(|_| WireError::Throws("max_throws", max))).transpose()
}

/// Writes a duration, cut to the 10,000 years that protobuf allows.
pub fn duration(duration: Duration) -> prost_types::Duration {
    prost_types::Duration {
        seconds: duration.as_secs().min(315_576_000_000) as i64,
        nanos: duration.subsec_nanos() as i32,
    }
}

/// Reads a `time_limit` field, and cuts it to `longest`, which is also its default.
pub fn time_limit(asked: Option<prost_types::Duration>, longest: Duration) -> Result<Duration, WireError> {
    let Some(asked) = asked else { return Ok(longest) };
    match i128::from(asked.seconds) * 1_000_000_000 + i128::from(asked.nanos) {
        ..=0 => Err(WireError::TimeLimit),
        nanos => Ok(Duration::from_nanos_u128(longest.as_nanos().min(nanos as u128))),
    }
}

/// Reads a required `board` field.
pub fn board(board: Option<v1::Board>) -> Result<Board, WireError> {
    Ok(board.ok_or(WireError::Missing("board"))?.try_into()?)
}

/// Reads the route in `field`, and refuses unknown directions where a generated getter would skip them.
pub fn directions(field: &'static str, route: &[i32]) -> Result<Vec<Direction>, WireError> {
    route.iter().enumerate().map(|(index, &value)| direction(field, index, value)).collect()
}

#[inline]
pub(crate) fn direction(field: &'static str, index: usize, value: i32) -> Result<Direction, WireError> {
    match Direction::ALL.get(value.wrapping_sub(v1::Direction::Up as i32) as usize) {
        Some(&direction) => Ok(direction),
        None => Err(WireError::Direction { field, index, value }),
    }
}

/// Writes a route.
pub fn wire_route(route: &[Direction]) -> Vec<i32> {
    route.iter().map(|&direction| v1::Direction::from(direction).into()).collect()
}

impl From<Direction> for v1::Direction {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Up => Self::Up,
            Direction::Right => Self::Right,
            Direction::Down => Self::Down,
            Direction::Left => Self::Left,
        }
    }
}

impl TryFrom<v1::Board> for Board {
    type Error = BoardError;

    fn try_from(v1::Board { width, height, cells }: v1::Board) -> Result<Self, BoardError> {
        Self::new(width as usize, height as usize, cells)
    }
}

impl From<Board> for v1::Board {
    fn from(board: Board) -> Self {
        Self { width: board.width() as u32, height: board.height() as u32, cells: board.into_cells() }
    }
}

impl From<Solution> for v1::Solution {
    fn from(solution: Solution) -> Self {
        Self {
            route: wire_route(solution.route().unwrap_or_default()),
            throw_values: solution.throw_values.map(wire_throw_values).into_iter().flatten().collect(),
            ..without_lists(&solution)
        }
    }
}

impl From<Solution> for v1::SolveResponse {
    fn from(mut solution: Solution) -> Self {
        let stops = solution.stops.take();
        Self {
            solution: Some(solution.into()),
            may_have_more_stops: stops.as_ref().is_some_and(|stops| stops.may_be_more),
            stops: stops.into_iter().flat_map(|stops| stops.squares).map(Into::into).collect(),
        }
    }
}

impl TryFrom<v1::SolveResponse> for Solution {
    type Error = WireError;

    fn try_from(response: v1::SolveResponse) -> Result<Self, WireError> {
        let v1::SolveResponse { solution, stops, may_have_more_stops } = response;
        let mut solution = Self::try_from(solution.ok_or(WireError::Missing("solution"))?)?;
        if solution.throw_values.is_some() && matches!(solution.outcome, Outcome::NoRoute { .. }) {
            let squares = stops.into_iter().map(Into::into).collect();
            solution.stops = Some(Box::new(Stops::new(squares, may_have_more_stops)));
        }
        Ok(solution)
    }
}

/// The message for a solution, but for its route and its throw values, which would each need an allocation.
#[inline(always)]
pub(crate) fn without_lists(solution: &Solution) -> v1::Solution {
    let (outcome, detail) = match solution.outcome {
        Outcome::Solved(_) => (v1::Outcome::Solved, String::new()),
        Outcome::NoRoute { .. } => (v1::Outcome::NoRoute, String::new()),
        Outcome::Undecided { .. } => (v1::Outcome::Undecided, "the time limit ran out".to_owned()),
    };
    v1::Solution {
        outcome: outcome.into(),
        throws: solution.throws(),
        route: Vec::new(),
        lower_bound: solution.lower_bound(),
        proven_unreachable: solution.proven_unreachable(),
        nodes: solution.nodes,
        detail,
        shortest_routes: solution.shortest_routes,
        difficulty: solution.difficulty,
        throw_values: Vec::new(),
    }
}

impl From<BoardError> for v1::Solution {
    fn from(error: BoardError) -> Self {
        Self { outcome: v1::Outcome::InvalidBoard.into(), detail: error.to_string(), ..Self::default() }
    }
}

impl TryFrom<v1::Solution> for Solution {
    type Error = WireError;

    fn try_from(solution: v1::Solution) -> Result<Self, WireError> {
        let route = directions("route", &solution.route)?;
        with_route(solution, route)
    }
}

/// The solution in a message whose route has been read already.
#[inline(always)]
pub(crate) fn with_route(message: v1::Solution, route: Vec<Direction>) -> Result<Solution, WireError> {
    let v1::Solution {
        outcome,
        throws: _,
        route: _,
        lower_bound,
        proven_unreachable,
        nodes,
        detail,
        shortest_routes,
        difficulty,
        throw_values,
    } = message;
    let outcome = match v1::Outcome::try_from(outcome).unwrap_or_default() {
        v1::Outcome::Solved => Outcome::Solved(route),
        v1::Outcome::NoRoute => Outcome::NoRoute { lower_bound, proven_unreachable },
        v1::Outcome::Undecided => Outcome::Undecided { lower_bound },
        v1::Outcome::InvalidBoard | v1::Outcome::Unspecified => {
            return Err(WireError::Outcome { outcome, detail });
        }
    };
    let mut solution = Solution::new(outcome, nodes);
    solution.shortest_routes = shortest_routes;
    solution.difficulty = difficulty.filter(|bits| bits.is_finite());
    if !throw_values.is_empty() {
        solution.throw_values = Some(read_throw_values(&throw_values)?);
    }
    Ok(solution)
}

impl From<Square> for v1::Square {
    fn from(square: Square) -> Self {
        Self { row: square.row as u32, column: square.column as u32 }
    }
}

impl From<v1::Square> for Square {
    fn from(v1::Square { row, column }: v1::Square) -> Self {
        Self { row: row as usize, column: column as usize }
    }
}

impl From<Replay> for v1::CheckRouteResponse {
    fn from(replay: Replay) -> Self {
        let verdict = match replay.verdict {
            Verdict::Wins => v1::Verdict::Wins,
            Verdict::Blocked => v1::Verdict::Blocked,
            Verdict::OffBoard => v1::Verdict::OffBoard,
            Verdict::OverLimit => v1::Verdict::OverLimit,
            Verdict::EndsShort => v1::Verdict::EndsShort,
            Verdict::ThrowsAfterGoal => v1::Verdict::ThrowsAfterGoal,
        };
        let steps = replay.steps.iter();
        let steps =
            steps.map(|step| v1::Step { stop: Some(step.stop.into()), broken: step.broken.map(Into::into) });
        Self { verdict: verdict.into(), steps: steps.collect(), wins_beyond_limit: replay.wins_beyond_limit }
    }
}

impl From<Hint> for v1::HintResponse {
    fn from(hint: Hint) -> Self {
        let v1::CheckRouteResponse { verdict, steps, wins_beyond_limit } = hint.replay.into();
        Self {
            verdict,
            steps,
            position: hint.position.map(Into::into),
            solution: hint.solution.map(Into::into),
            wins_beyond_limit,
            reviews: hint.reviews.into_iter().map(Into::into).collect(),
        }
    }
}

impl TryFrom<v1::HintResponse> for Hint {
    type Error = WireError;

    fn try_from(response: v1::HintResponse) -> Result<Self, WireError> {
        let v1::HintResponse { verdict, steps, position, solution, wins_beyond_limit, reviews } = response;
        let mut hint = Self::new(
            v1::CheckRouteResponse { verdict, steps, wins_beyond_limit }.try_into()?,
            position.map(Board::try_from).transpose()?,
            solution.map(Solution::try_from).transpose()?,
        );
        hint.reviews = reviews.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
        Ok(hint)
    }
}

impl TryFrom<v1::CheckRouteResponse> for Replay {
    type Error = WireError;

    fn try_from(response: v1::CheckRouteResponse) -> Result<Self, WireError> {
        let v1::CheckRouteResponse { verdict, steps, wins_beyond_limit } = response;
        let verdict = match v1::Verdict::try_from(verdict).unwrap_or_default() {
            v1::Verdict::Wins => Verdict::Wins,
            v1::Verdict::Blocked => Verdict::Blocked,
            v1::Verdict::OffBoard => Verdict::OffBoard,
            v1::Verdict::OverLimit => Verdict::OverLimit,
            v1::Verdict::EndsShort => Verdict::EndsShort,
            v1::Verdict::ThrowsAfterGoal => Verdict::ThrowsAfterGoal,
            v1::Verdict::Unspecified => return Err(WireError::Verdict(verdict)),
        };
        let step = |v1::Step { stop, broken }| Step {
            stop: stop.unwrap_or_default().into(),
            broken: broken.map(Into::into),
        };
        let mut replay = Self::new(verdict, steps.into_iter().map(step).collect());
        replay.wins_beyond_limit = wins_beyond_limit;
        Ok(replay)
    }
}

impl From<&LevelSpec> for v1::GenerateRequest {
    fn from(spec: &LevelSpec) -> Self {
        let small = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        Self {
            seed: spec.seed,
            width: small(spec.width),
            height: small(spec.height),
            throws: spec.length().get(),
            blocks: spec.blocks.map(small),
            unique: spec.unique,
            time_limit: None,
            difficulty: spec.difficulty,
        }
    }
}

impl TryFrom<&v1::GenerateRequest> for LevelSpec {
    type Error = WireError;

    fn try_from(request: &v1::GenerateRequest) -> Result<Self, WireError> {
        let v1::GenerateRequest { seed, width, height, throws, blocks, unique, time_limit: _, difficulty } =
            *request;
        let throws = match (throws, difficulty) {
            (0, None) => {
                return Err(WireError::Missing("`throws` and no `difficulty`, but needs one or both"));
            }
            (0, Some(_)) => None,
            _ => Some(ThrowLimit::new(throws).map_err(|_| WireError::Throws("throws", throws))?),
        };
        let mut spec = Self::new(width as usize, height as usize, throws);
        spec.blocks = blocks.map(|blocks| blocks as usize);
        spec.unique = unique;
        spec.seed = seed;
        spec.difficulty = difficulty;
        Ok(spec)
    }
}

impl From<Entry> for v1::TextEntry {
    fn from(entry: Entry) -> Self {
        let (kind, problem) = match entry {
            Entry::Board(line, board, labels) => {
                return Self {
                    line: line as u32,
                    board: Some(board.into()),
                    kind: v1::TextEntryKind::Board.into(),
                    throws: labels.throws.map(ThrowLimit::get),
                    max_throws: labels.max_throws.unwrap_or(ThrowLimit::MAX).get(),
                    problem: None,
                    last_line: 0,
                };
            }
            Entry::Invalid(problem) => (v1::TextEntryKind::Invalid, problem),
            Entry::Warning(problem) => (v1::TextEntryKind::Warning, problem),
            Entry::Error(problem) => (v1::TextEntryKind::Error, problem),
        };
        let Problem { line, cause, quote, help, .. } = *problem;
        Self {
            line: line.unwrap_or_default() as u32,
            board: None,
            kind: kind.into(),
            throws: None,
            max_throws: 0,
            last_line: 0,
            problem: Some(v1::TextProblem {
                cause,
                quote: quote.unwrap_or_default(),
                help: help.unwrap_or_default(),
            }),
        }
    }
}
