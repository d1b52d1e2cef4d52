//! Results on their way out. Each is a tuple of the fields of the Python class that it becomes.

use curling_client::{Board, Direction, Outcome, Replay, Solution, Square, Stops, ThrowValue};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};

pub(crate) type BoardFields = (usize, usize, String);

pub(crate) fn board(board: &Board) -> BoardFields {
    (board.width(), board.height(), String::from_utf8_lossy(board.cells()).into_owned())
}

/// These follow the solution's board.
pub(crate) type SolutionFields = (
    &'static str,
    Option<u32>,
    Option<String>,
    u32,
    bool,
    Option<u32>,
    Option<f64>,
    Option<PyThrowValues>,
    Option<PyStops>,
);

pub(crate) fn solution(solution: &Solution) -> SolutionFields {
    (
        Outcome::NAMES[solution.outcome.index()],
        solution.throws(),
        solution.route().map(|route| route.iter().map(|throw| throw.letter()).collect()),
        solution.lower_bound(),
        solution.proven_unreachable(),
        solution.shortest_routes,
        solution.difficulty,
        solution.throw_values.map(PyThrowValues),
        solution.stops.clone().map(PyStops),
    )
}

/// This becomes a dictionary from each throw's letter to its `curling.ThrowValue`.
pub(crate) struct PyThrowValues([ThrowValue; 4]);

impl<'py> IntoPyObject<'py> for PyThrowValues {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let class = CLASS.import(py, "curling._results", "ThrowValue")?;
        let values = PyDict::new(py);
        for (throw, value) in Direction::ALL.into_iter().zip(self.0) {
            values.set_item(
                throw.letter(),
                class.call1((value.name(), value.throws(), value.lower_bound()))?,
            )?;
        }
        Ok(values)
    }
}

/// This becomes a `curling.Stops`.
pub(crate) struct PyStops(Box<Stops>);

impl<'py> IntoPyObject<'py> for PyStops {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let squares = PyTuple::new(py, self.0.squares.iter().copied().map(row_and_column))?;
        CLASS.import(py, "curling._results", "Stops")?.call1((squares, self.0.may_be_more))
    }
}

type RowAndColumn = (usize, usize);
pub(crate) type ReplayFields = (&'static str, Vec<(RowAndColumn, Option<RowAndColumn>)>, bool);

fn row_and_column(square: Square) -> RowAndColumn {
    (square.row, square.column)
}

pub(crate) fn replay(replay: &Replay) -> ReplayFields {
    (
        replay.verdict.name(),
        replay
            .steps
            .iter()
            .map(|step| (row_and_column(step.stop), step.broken.map(row_and_column)))
            .collect(),
        replay.wins_beyond_limit,
    )
}
