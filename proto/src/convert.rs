//! Conversions between the wire's types and the core's.

use std::time::Duration;

use curling_core::{Board, BoardError, Direction, Outcome, Replay, Solution, Square, ThrowLimit, Verdict};

use crate::v1;

/// A field whose value the schema forbids.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum WireError {
    #[error("max_throws must be 1 to {max}, not {0}", max = ThrowLimit::MAX)]
    MaxThrows(u32),
    #[error("time_limit must be above zero")]
    TimeLimit,
    #[error("route[{index}] is {value}, which is not a direction")]
    Direction { index: usize, value: i32 },
    #[error("outcome {outcome} is not an answer: {detail:?}")]
    Outcome { outcome: i32, detail: String },
}

impl From<WireError> for tonic::Status {
    fn from(error: WireError) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

/// Reads a `max_throws` field.
pub fn throw_limit(max_throws: Option<u32>) -> Result<ThrowLimit, WireError> {
    max_throws
        .map_or(Ok(ThrowLimit::default()), |max| ThrowLimit::new(max).map_err(|_| WireError::MaxThrows(max)))
}

/// Writes a duration, cut to the 10,000 years that protobuf allows.
pub fn duration(duration: Duration) -> prost_types::Duration {
    prost_types::Duration {
        seconds: duration.as_secs().min(315_576_000_000) as i64,
        nanos: duration.subsec_nanos() as i32,
    }
}

impl v1::SolveOptions {
    /// The search time asked for, cut to `longest`.
    pub fn time_limit_within(&self, longest: Duration) -> Result<Duration, WireError> {
        let Some(asked) = self.time_limit else { return Ok(longest) };
        match i128::from(asked.seconds) * 1_000_000_000 + i128::from(asked.nanos) {
            ..=0 => Err(WireError::TimeLimit),
            nanos => Ok(Duration::from_nanos_u128(longest.as_nanos().min(nanos as u128))),
        }
    }
}

impl v1::CheckRouteRequest {
    /// The route, refusing unknown directions where the generated getter would skip them.
    pub fn directions(&self) -> Result<Vec<Direction>, WireError> {
        self.route.iter().copied().enumerate().map(direction).collect()
    }
}

fn direction((index, value): (usize, i32)) -> Result<Direction, WireError> {
    let clockwise_from_up =
        usize::try_from(value).ok().and_then(|value| value.checked_sub(v1::Direction::Up as usize));
    clockwise_from_up
        .and_then(|turns| Direction::ALL.get(turns).copied())
        .ok_or(WireError::Direction { index, value })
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

    fn try_from(board: v1::Board) -> Result<Self, BoardError> {
        Self::new(board.width as usize, board.height as usize, board.cells)
    }
}

impl From<Board> for v1::Board {
    fn from(board: Board) -> Self {
        Self { width: board.width() as u32, height: board.height() as u32, cells: board.into_cells() }
    }
}

impl From<Solution> for v1::Solution {
    fn from(solution: Solution) -> Self {
        let (throws, lower_bound, proven_unreachable) =
            (solution.throws(), solution.lower_bound(), solution.proven_unreachable());
        let (outcome, route, detail) = match solution.outcome {
            Outcome::Solved(route) => (v1::Outcome::Solved, route, String::new()),
            Outcome::NoRoute { .. } => (v1::Outcome::NoRoute, Vec::new(), String::new()),
            Outcome::Undecided { .. } => {
                (v1::Outcome::Undecided, Vec::new(), "the time limit ran out".to_owned())
            }
        };
        let route = route.into_iter().map(|direction| v1::Direction::from(direction) as u8).collect();
        Self {
            outcome: outcome.into(),
            throws,
            route,
            lower_bound,
            proven_unreachable,
            nodes: solution.nodes,
            detail,
        }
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
        let v1::Solution { lower_bound, proven_unreachable, .. } = solution;
        let outcome = match solution.outcome() {
            v1::Outcome::Solved => {
                let route = solution.route.into_iter().map(i32::from).enumerate().map(direction);
                Outcome::Solved(route.collect::<Result<_, _>>()?)
            }
            v1::Outcome::NoRoute => Outcome::NoRoute { lower_bound, proven_unreachable },
            v1::Outcome::Undecided => Outcome::Undecided { lower_bound },
            v1::Outcome::InvalidBoard | v1::Outcome::Unspecified => {
                return Err(WireError::Outcome { outcome: solution.outcome, detail: solution.detail });
            }
        };
        Ok(Self::new(outcome, solution.nodes))
    }
}

impl From<Square> for v1::Square {
    fn from(square: Square) -> Self {
        Self { row: square.row as u32, column: square.column as u32 }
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
        Self { verdict: verdict.into(), steps: steps.collect() }
    }
}
