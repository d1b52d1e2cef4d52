//! Arguments on their way in, and results on their way out. A result is a dictionary with the fields
//! of the Python class that it becomes.

use std::time::Duration;

use curling_client::{Board, Direction, Options, Outcome, Replay, Solution, Square, ThrowLimit};
use pyo3::{intern, prelude::*};

use crate::errors::{BoardError, bad_argument};

/// A `curling.Board`.
pub(crate) struct BoardArgument(pub(crate) Board);

impl FromPyObject<'_, '_> for BoardArgument {
    type Error = PyErr;

    fn extract(board: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let py = board.py();
        let width = board.getattr(intern!(py, "width"))?.extract()?;
        let height = board.getattr(intern!(py, "height"))?.extract()?;
        let cells: String = board.getattr(intern!(py, "cells"))?.extract()?;
        Board::new(width, height, cells).map(Self).map_err(|error| BoardError::new_err(error.to_string()))
    }
}

/// A string of the letters `URDL`.
pub(crate) struct RouteArgument(pub(crate) Vec<Direction>);

impl FromPyObject<'_, '_> for RouteArgument {
    type Error = PyErr;

    fn extract(route: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let letters: String = route.extract()?;
        curling_client::cli::parse_route(&letters).map(Self).map_err(|cause| bad_argument("route", cause))
    }
}

/// A `curling._client._Options`.
#[derive(FromPyObject)]
pub(crate) struct OptionsArgument {
    max_throws: i64,
    time_limit: Option<f64>,
    count_routes: i64,
    rate: bool,
    retry_for: f64,
}

impl OptionsArgument {
    pub(crate) fn check(&self) -> PyResult<Options> {
        let count_routes = u32::try_from(self.count_routes).ok();
        let count_routes = count_routes
            .filter(|&count| count <= curling_proto::MAX_ROUTE_COUNT)
            .ok_or_else(|| bad_argument("count_routes", "it must be 0 to 1,000,000"))?;
        let time_limit = self.time_limit.map(|limit| seconds("time_limit", limit)).transpose()?;
        if time_limit == Some(Duration::ZERO) {
            return Err(bad_argument("time_limit", "it must be above zero"));
        }
        Ok(Options::default()
            .with_max_throws(throw_limit("max_throws", self.max_throws)?)
            .with_time_limit(time_limit)
            .with_count_routes_up_to(count_routes)
            .with_rate(self.rate)
            .with_retry_for(seconds("retry_for", self.retry_for)?))
    }
}

pub(crate) fn throw_limit(name: &str, throws: i64) -> PyResult<ThrowLimit> {
    ThrowLimit::new(throws.try_into().unwrap_or(0)).map_err(|error| bad_argument(name, error))
}

/// `math.inf` means no limit.
fn seconds(name: &str, seconds: f64) -> PyResult<Duration> {
    if seconds >= 0.0 {
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    } else {
        Err(bad_argument(name, "it must be a number of seconds, and not negative"))
    }
}

#[derive(IntoPyObject)]
pub(crate) struct BoardFields {
    width: usize,
    height: usize,
    cells: String,
}

impl From<Board> for BoardFields {
    fn from(board: Board) -> Self {
        let cells = String::from_utf8_lossy(board.cells()).into_owned();
        Self { width: board.width(), height: board.height(), cells }
    }
}

#[derive(IntoPyObject)]
pub(crate) struct SolutionFields {
    outcome: &'static str,
    throws: Option<u32>,
    route: Option<String>,
    lower_bound: u32,
    proven_unreachable: bool,
    shortest_routes: Option<u32>,
    difficulty: Option<f64>,
}

impl From<Solution> for SolutionFields {
    fn from(solution: Solution) -> Self {
        Self {
            outcome: Outcome::NAMES[solution.outcome.index()],
            throws: solution.throws(),
            route: solution.route().map(|route| route.iter().map(|throw| throw.letter()).collect()),
            lower_bound: solution.lower_bound(),
            proven_unreachable: solution.proven_unreachable(),
            shortest_routes: solution.shortest_routes,
            difficulty: solution.difficulty,
        }
    }
}

type RowAndColumn = (usize, usize);

#[derive(IntoPyObject)]
pub(crate) struct ReplayFields {
    verdict: &'static str,
    steps: Vec<(RowAndColumn, Option<RowAndColumn>)>,
}

impl From<Replay> for ReplayFields {
    fn from(replay: Replay) -> Self {
        let pair = |square: Square| (square.row, square.column);
        let steps = replay.steps.iter().map(|step| (pair(step.stop), step.broken.map(pair)));
        Self { verdict: replay.verdict.name(), steps: steps.collect() }
    }
}
