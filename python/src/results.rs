//! Results on their way out, as the classes of `curling._results`. Each is given its fields in their order there.

use std::sync::OnceLock;

use curling_client::{
    Board, Direction, Hint, Level, Replay, Solution, Square, Stops, ThrowLimit, ThrowReview, ThrowValue,
};
use curling_picture::wording::letters;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

pub(crate) type Object<'py> = Bound<'py, PyAny>;

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
    // PyO3's own cell gives up the GIL while it is filled. A fork at that moment would leave the child waiting for ever.
    static MODULE: OnceLock<Py<PyModule>> = OnceLock::new();
    let module = match MODULE.get() {
        Some(module) => module,
        None => {
            let module = py.import("curling._results")?.unbind();
            MODULE.get_or_init(|| module)
        }
    };
    module.bind(py).getattr(name)
}

fn make<'py>(py: Python<'py>, name: &str, fields: impl PyCallArgs<'py>) -> PyResult<Object<'py>> {
    class(py, name)?.call1(fields)
}

pub(crate) fn board<'py>(
    py: Python<'py>,
    board: &Board,
    max_throws: Option<ThrowLimit>,
) -> PyResult<Object<'py>> {
    let cells = String::from_utf8_lossy(board.cells());
    make(py, "Board", (board.width(), board.height(), cells, max_throws.map(ThrowLimit::get)))
}

pub(crate) fn solution<'py>(board: &Object<'py>, solution: &Solution) -> PyResult<Object<'py>> {
    let py = board.py();
    let fields = (
        board,
        solution.outcome.name(),
        solution.throws(),
        solution.route().map(letters),
        solution.lower_bound(),
        solution.proven_unreachable(),
        solution.shortest_routes,
        solution.difficulty,
        solution.throw_values.map(|values| throw_values(py, values)).transpose()?,
        solution.stops.as_deref().map(|found| stops(py, found)).transpose()?,
    );
    make(py, "Solution", fields)
}

fn throw_values(py: Python<'_>, values: [ThrowValue; 4]) -> PyResult<Bound<'_, PyDict>> {
    let by_letter = PyDict::new(py);
    for (throw, value) in Direction::ALL.into_iter().zip(values) {
        by_letter.set_item(throw.letter(), throw_value(py, value)?)?;
    }
    Ok(by_letter)
}

fn throw_value(py: Python<'_>, value: ThrowValue) -> PyResult<Object<'_>> {
    make(py, "ThrowValue", (value.name(), value.throws(), value.lower_bound()))
}

fn review(
    py: Python<'_>,
    ThrowReview { throw, played, best_throw, best }: ThrowReview,
) -> PyResult<Object<'_>> {
    make(
        py,
        "ThrowReview",
        (throw.letter(), throw_value(py, played)?, best_throw.letter(), throw_value(py, best)?),
    )
}

fn stops<'py>(py: Python<'py>, stops: &Stops) -> PyResult<Object<'py>> {
    let squares = PyTuple::new(py, stops.squares.iter().copied().map(row_and_column))?;
    make(py, "Stops", (squares, stops.may_be_more))
}

fn row_and_column(square: Square) -> (usize, usize) {
    (square.row, square.column)
}

pub(crate) fn replay<'py>(py: Python<'py>, replay: &Replay) -> PyResult<Object<'py>> {
    // `Step` is a named tuple, and calling its own constructor would take longer than the throw did.
    let new_tuple = py.get_type::<PyTuple>().getattr("__new__")?;
    let step_class = class(py, "Step")?;
    let steps = replay.steps.iter().map(|step| {
        new_tuple.call1((&step_class, (row_and_column(step.stop), step.broken.map(row_and_column))))
    });
    let steps = PyTuple::new(py, steps.collect::<PyResult<Vec<_>>>()?)?;
    make(py, "Replay", (replay.verdict.name(), steps, replay.wins_beyond_limit))
}

pub(crate) fn hint<'py>(py: Python<'py>, hint: &Hint) -> PyResult<Object<'py>> {
    let position = hint.position.as_ref().map(|position| board(py, position, None)).transpose()?;
    let finish = position.as_ref().zip(hint.solution.as_ref());
    let finish = finish.map(|(position, finish)| solution(position, finish)).transpose()?;
    let reviews = hint.reviews.iter().map(|&throw| review(py, throw)).collect::<PyResult<Vec<_>>>()?;
    make(py, "Hint", (replay(py, &hint.replay)?, position, finish, PyTuple::new(py, reviews)?))
}

pub(crate) fn level<'py>(py: Python<'py>, level: &Level) -> PyResult<Object<'py>> {
    let board = board(py, &level.board, None)?;
    make(py, "Level", (&board, solution(&board, &level.solution)?))
}
