//! Arguments on their way in. The error for a bad one names it, and says what it takes.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use curling_client::{Board, Direction, LevelSpec, Options, Pack, PackSpec, ThrowLimit};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::{conversion::FromPyObjectOwned, prelude::*};

use crate::errors::BoardError;

pub(crate) struct Argument<'py> {
    pub(crate) name: &'static str,
    pub(crate) value: Bound<'py, PyAny>,
}

/// The argument that a record holds under this name.
fn field<'py>(record: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Argument<'py>> {
    Ok(Argument { name, value: record.getattr(name)? })
}

impl<'py> Argument<'py> {
    /// Converts the value, and has `check` make it what is needed. `takes` says what would pass.
    fn take<T: FromPyObjectOwned<'py>, U>(
        self,
        takes: &str,
        check: impl FnOnce(T) -> Option<U>,
    ) -> PyResult<U> {
        let Self { name, value } = self;
        let message = || format!("`{name}` takes {takes}, not {value:?}");
        match value.extract().map_err(Into::<PyErr>::into) {
            Ok(converted) => check(converted).ok_or_else(|| PyValueError::new_err(message())),
            Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
                Err(PyValueError::new_err(message()))
            }
            Err(_) => Err(PyTypeError::new_err(message())),
        }
    }

    fn unless_none<T>(self, convert: impl FnOnce(Self) -> PyResult<T>) -> PyResult<Option<T>> {
        (!self.value.is_none()).then(|| convert(self)).transpose()
    }

    fn throw_limit(self) -> PyResult<ThrowLimit> {
        self.take("an integer from 1 to 64", |throws| ThrowLimit::new(throws).ok())
    }

    /// One value, or a pair of the least and the most.
    fn range<T: PartialOrd + Copy>(self, convert: fn(Self) -> PyResult<T>) -> PyResult<RangeInclusive<T>> {
        let Self { name, value } = self;
        if value.len().is_err() {
            return convert(Self { name, value }).map(|only| only..=only);
        }
        let message = format!("`{name}` takes a number, or a pair of the least and the most, not {value:?}");
        let Ok([least, most]) = value.extract::<[Bound<PyAny>; 2]>() else {
            return Err(PyTypeError::new_err(message));
        };
        let range = convert(Self { name, value: least })?..=convert(Self { name, value: most })?;
        if range.is_empty() { Err(PyValueError::new_err(message)) } else { Ok(range) }
    }

    fn bits(self) -> PyResult<f64> {
        self.take("a number of bits", Some)
    }

    fn side(self) -> PyResult<usize> {
        self.take("an integer from 1 to 64", Some)
    }

    fn flag(self) -> PyResult<bool> {
        self.take("True or False", Some)
    }

    /// `math.inf` means no limit.
    fn seconds(self) -> PyResult<Duration> {
        let duration = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        self.take("a number of seconds that is not negative", |seconds| {
            (seconds >= 0.0).then(|| duration(seconds))
        })
    }

    pub(crate) fn route(self) -> PyResult<Vec<Direction>> {
        let name = self.name;
        let joined = |letters: Vec<String>| Some(letters.concat());
        let letters = match self.value.extract() {
            Ok(letters) => letters,
            Err(_) => self.take("a string or a list of the letters URDL", joined)?,
        };
        curling_reader::parse_route(&letters)
            .map_err(|cause| PyValueError::new_err(format!("bad `{name}`: {cause}")))
    }
}

/// Takes a `curling.Board`.
pub(crate) fn board(board: &Bound<PyAny>) -> PyResult<Board> {
    let side = |name| field(board, name)?.side().map_err(|error| bad_board(board.py(), error));
    let cells: String = field(board, "cells")?.take("a string of digits", Some)?;
    Board::new(side("width")?, side("height")?, cells).map_err(|error| BoardError::new_err(error.to_string()))
}

/// A bad value in a board's field is a `BoardError`.
fn bad_board(py: Python<'_>, error: PyErr) -> PyErr {
    if error.is_instance_of::<PyValueError>(py) {
        BoardError::new_err(error.value(py).to_string())
    } else {
        error
    }
}

/// What every call takes, from a `curling._requests.Settings`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub(crate) options: Options,
    pub(crate) deadline: Option<Instant>,
}

impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = PyErr;

    fn extract(settings: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let field = |name| field(&settings, name);
        let time_limit = field("time_limit")?.unless_none(Argument::seconds)?;
        if time_limit == Some(Duration::ZERO) {
            return Err(PyValueError::new_err("`time_limit` must be above zero"));
        }
        let countable = |count: u32| (count <= curling_proto::MAX_ROUTE_COUNT).then_some(count);
        let options = Options::default()
            .with_max_throws(field("max_throws")?.unless_none(Argument::throw_limit)?)
            .with_time_limit(time_limit)
            .with_count_routes_up_to(
                field("count_routes")?.take("an integer from 0 to 1,000,000", countable)?,
            )
            .with_rate(field("rate")?.flag()?)
            .with_explain(field("explain")?.flag()?)
            .with_review(field("review")?.flag()?)
            .with_retry_for(field("retry_for")?.seconds()?);
        let timeout = field("timeout")?.unless_none(Argument::seconds)?;
        Ok(Self { options, deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)) })
    }
}

/// Takes a `curling._requests.LevelSpec`.
pub(crate) fn level_spec(wanted: &Bound<PyAny>) -> PyResult<LevelSpec> {
    let mut spec = level_shape(wanted)?;
    spec.throws = field(wanted, "throws")?.unless_none(Argument::throw_limit)?;
    spec.difficulty = field(wanted, "difficulty")?.unless_none(Argument::bits)?;
    spec.check().map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(spec)
}

/// Takes a `curling._requests.LevelSpec` whose `throws` and `difficulty` may be pairs.
pub(crate) fn pack(count: Argument, wanted: &Bound<PyAny>) -> PyResult<Pack> {
    let is_allowed = |count| (count <= PackSpec::MAX_COUNT).then_some(count);
    let mut spec =
        PackSpec::new(count.take("an integer from 0 to 100,000", is_allowed)?, level_shape(wanted)?);
    spec.throws = field(wanted, "throws")?.unless_none(|throws| throws.range(Argument::throw_limit))?;
    spec.difficulty = field(wanted, "difficulty")?.unless_none(|bits| bits.range(Argument::bits))?;
    Pack::new(spec).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The fields that are the same for a level and for a pack.
fn level_shape(wanted: &Bound<PyAny>) -> PyResult<LevelSpec> {
    let field = |name| field(wanted, name);
    let mut spec = LevelSpec::new(field("width")?.side()?, field("height")?.side()?, None);
    spec.blocks = field("blocks")?.take("an integer that is not negative", Some)?;
    spec.unique = field("unique")?.flag()?;
    spec.seed = field("seed")?.take("an integer from 0 to 2**64 - 1", Some)?;
    Ok(spec)
}

/// The limit for solving a `curling.Board`.
pub(crate) fn limit_for(board: &Bound<PyAny>, given: Option<ThrowLimit>) -> PyResult<ThrowLimit> {
    let own = field(board, "max_throws")?.unless_none(Argument::throw_limit);
    Ok(given.or(own.map_err(|error| bad_board(board.py(), error))?).unwrap_or(ThrowLimit::MAX))
}
