//! Arguments on their way in. A bad one is named, with what it takes.

use std::time::{Duration, Instant};

use curling_client::{Board, Direction, LevelSpec, Options, ThrowLimit};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::{conversion::FromPyObjectOwned, intern, prelude::*, types::PyString};

use crate::errors::BoardError;

type Value<'py> = Bound<'py, PyAny>;

/// Converts the argument `name`, and has `check` make it what is needed. `takes` says what would pass.
fn take<'py, T: FromPyObjectOwned<'py>, U>(
    value: &Value<'py>,
    name: &str,
    takes: &str,
    check: impl FnOnce(T) -> Option<U>,
) -> PyResult<U> {
    let message = || format!("`{name}` takes {takes}, not {value:?}");
    match value.extract().map_err(Into::<PyErr>::into) {
        Ok(converted) => check(converted).ok_or_else(|| PyValueError::new_err(message())),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(PyValueError::new_err(message()))
        }
        Err(_) => Err(PyTypeError::new_err(message())),
    }
}

fn unless_none<'py, T>(
    value: &Value<'py>,
    convert: impl FnOnce(&Value<'py>) -> PyResult<T>,
) -> PyResult<Option<T>> {
    (!value.is_none()).then(|| convert(value)).transpose()
}

pub(crate) fn throw_limit(value: &Value, name: &str) -> PyResult<ThrowLimit> {
    take(value, name, "an integer from 1 to 64", |throws| ThrowLimit::new(throws).ok())
}

fn side(value: &Value, name: &str) -> PyResult<usize> {
    take(value, name, "an integer from 1 to 64", Some)
}

fn flag(value: &Value, name: &str) -> PyResult<bool> {
    take(value, name, "True or False", Some)
}

/// `math.inf` means no limit.
fn seconds(value: &Value, name: &str) -> PyResult<Duration> {
    let duration = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    take(value, name, "a number of seconds that is not negative", |seconds| {
        (seconds >= 0.0).then(|| duration(seconds))
    })
}

/// Takes a `curling.Board`.
pub(crate) fn board(board: &Value) -> PyResult<Board> {
    let py = board.py();
    let side = |name: &Bound<PyString>| {
        side(&board.getattr(name)?, name.to_str()?).map_err(|error| {
            match error.is_instance_of::<PyValueError>(py) {
                true => BoardError::new_err(error.value(py).to_string()),
                false => error,
            }
        })
    };
    let cells: String = take(&board.getattr(intern!(py, "cells"))?, "cells", "a string of digits", Some)?;
    Board::new(side(intern!(py, "width"))?, side(intern!(py, "height"))?, cells)
        .map_err(|error| BoardError::new_err(error.to_string()))
}

pub(crate) fn route(value: &Value, name: &str) -> PyResult<Vec<Direction>> {
    let letters = match value.extract::<String>() {
        Ok(letters) => letters,
        Err(_) => take(value, name, "a string or a list of the letters URDL", |letters: Vec<String>| {
            Some(letters.concat())
        })?,
    };
    curling_client::cli::parse_route(&letters)
        .map_err(|cause| PyValueError::new_err(format!("bad `{name}`: {cause}")))
}

/// What every call takes, from the tuple that `curling._client` makes.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) options: Options,
    pub(crate) deadline: Option<Instant>,
}

impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = PyErr;

    fn extract(tuple: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (max_throws, time_limit, count_routes, rate, explain, retry_for, timeout) =
            tuple.extract::<(Value, Value, Value, Value, Value, Value, Value)>()?;
        let time_limit = unless_none(&time_limit, |limit| seconds(limit, "time_limit"))?;
        if time_limit == Some(Duration::ZERO) {
            return Err(PyValueError::new_err("`time_limit` must be above zero"));
        }
        let is_countable = |count: u32| (count <= curling_proto::MAX_ROUTE_COUNT).then_some(count);
        let options = Options::default()
            .with_max_throws(throw_limit(&max_throws, "max_throws")?)
            .with_time_limit(time_limit)
            .with_count_routes_up_to(take(
                &count_routes,
                "count_routes",
                "an integer from 0 to 1,000,000",
                is_countable,
            )?)
            .with_rate(flag(&rate, "rate")?)
            .with_explain(flag(&explain, "explain")?)
            .with_retry_for(seconds(&retry_for, "retry_for")?);
        let timeout = unless_none(&timeout, |timeout| seconds(timeout, "timeout"))?;
        Ok(Self { options, deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)) })
    }
}

/// Takes the arguments of `generate`, in its order.
pub(crate) fn level_spec(arguments: [Value; 7]) -> PyResult<LevelSpec> {
    let [width, height, throws, difficulty, blocks, unique, seed] = arguments;
    let throws = unless_none(&throws, |throws| throw_limit(throws, "throws"))?;
    let mut spec = LevelSpec::new(side(&width, "width")?, side(&height, "height")?, ThrowLimit::MAX);
    spec.difficulty = take(&difficulty, "difficulty", "a number of bits", Some)?;
    spec.blocks = take(&blocks, "blocks", "an integer that is not negative", Some)?;
    spec.unique = flag(&unique, "unique")?;
    spec.seed = take(&seed, "seed", "an integer from 0 to 2**64 - 1", Some)?;
    spec.set_throws(throws);
    spec.check().map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(spec)
}
