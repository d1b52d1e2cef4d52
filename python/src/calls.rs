//! The calls for one board, and for a pack. With no connection, the former run in the core, on the caller's thread.

use std::time::Instant;

use cpu_time::ThreadTime;
use curling_core::budget::{DEFAULT_TIME_LIMIT, TimeLimit, try_for};
use curling_core::{Question, Subject, design_level, solve_until};
use futures_util::TryStreamExt;
use pyo3::prelude::*;

use crate::arguments::{self, Argument, Settings};
use crate::connection::Connection;
use crate::errors::{LevelNotFoundError, timed_out};
use crate::results::{self, Object};
use crate::threads::SIGNAL_INTERVAL;

/// Holds the GIL only for a search that ends before it first polls, since giving it up may cost far more.
fn search_here<T: Send>(
    py: Python,
    settings: Settings,
    search: impl Fn(&mut dyn FnMut() -> bool) -> T + Sync,
) -> PyResult<T> {
    if let Some(result) = try_for(1, &search) {
        return Ok(result);
    }
    let length = settings.options.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
    py.detach(|| {
        let began = Instant::now();
        let clock = ThreadTime::now();
        let mut time_limit = TimeLimit::new(length);
        let mut next_signal_check = began + SIGNAL_INTERVAL;
        let mut failure = None;
        let result = search(&mut || {
            let now = Instant::now();
            if settings.deadline.is_some_and(|deadline| now >= deadline) {
                failure.get_or_insert_with(timed_out);
            } else if now >= next_signal_check && failure.is_none() {
                failure = Python::try_attach(|py| py.check_signals().err()).flatten();
                next_signal_check = Instant::now() + SIGNAL_INTERVAL;
            }
            // The processor's clock costs a system call. It is never ahead of the wall clock, so that is asked first.
            let time_used = || if now - began < length { now - began } else { clock.elapsed() };
            failure.is_some() || time_limit.poll(time_used)
        });
        failure.map_or(Ok(result), Err)
    })
}

fn question(Settings { options, .. }: Settings) -> Question {
    Question {
        limit: options.max_throws,
        count_routes_up_to: options.count_routes_up_to,
        rate: options.rate,
        explain: options.explain,
        stops: false,
        review: options.review,
    }
}

#[pyfunction]
pub(crate) fn solve<'py>(
    connection: Option<&Connection>,
    board: &Object<'py>,
    mut settings: Settings,
) -> PyResult<Object<'py>> {
    let py = board.py();
    let checked = arguments::board(board)?;
    settings.options.max_throws = Some(arguments::limit_for(board, settings.options.max_throws)?);
    let solution = match connection {
        Some(server) => {
            server.call(py, settings, async |client| client.solve_one(&checked, settings.options).await)
        }
        None => search_here(py, settings, |stop| {
            let question = Question { stops: settings.options.explain, ..question(settings) };
            curling_core::answer(&checked, question, &solve_until, stop)
        }),
    };
    results::solution(board, &solution?)
}

#[pyfunction]
pub(crate) fn check_route<'py>(
    connection: Option<&Connection>,
    board: &Object<'py>,
    route: Object,
    settings: Settings,
) -> PyResult<Object<'py>> {
    let py = board.py();
    let board = arguments::board(board)?;
    let route = Argument { name: "route", value: route }.route()?;
    let replay = match connection {
        Some(server) => server
            .call(py, settings, async |client| client.check_route(&board, &route, settings.options).await)?,
        None => curling_core::replay(&board, &route, Subject::Game.limit(settings.options.max_throws)),
    };
    results::replay(py, &replay)
}

#[pyfunction]
pub(crate) fn hint<'py>(
    connection: Option<&Connection>,
    board: &Object<'py>,
    played: Object,
    settings: Settings,
) -> PyResult<Object<'py>> {
    let py = board.py();
    let board = arguments::board(board)?;
    let played = Argument { name: "played", value: played }.route()?;
    let hint = match connection {
        Some(server) => {
            server.call(py, settings, async |client| client.hint(&board, &played, settings.options).await)
        }
        None => search_here(py, settings, |stop| {
            curling_core::hint(&board, &played, question(settings), &solve_until, stop)
        }),
    };
    results::hint(py, &hint?)
}

#[pyfunction]
pub(crate) fn generate<'py>(
    connection: Option<&Connection>,
    spec: &Object<'py>,
    settings: Settings,
) -> PyResult<Object<'py>> {
    let py = spec.py();
    let spec = arguments::level_spec(spec)?;
    let level = match connection {
        Some(server) => {
            server.call(py, settings, async |client| client.generate(&spec, settings.options).await)
        }
        None => search_here(py, settings, |stop| design_level(&spec, stop))?.map_err(|error| {
            let time_limit = settings.options.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
            LevelNotFoundError::new_err(format!("no level was found in {time_limit:?}: {error}"))
        }),
    };
    results::level(py, &level?)
}

#[pyfunction]
pub(crate) fn generate_pack<'py>(
    connection: &Connection,
    count: Object,
    spec: &Object<'py>,
    settings: Settings,
) -> PyResult<Vec<Object<'py>>> {
    let py = spec.py();
    let pack = arguments::pack(Argument { name: "count", value: count }, spec)?;
    let levels =
        connection.call(py, settings, |client| client.generate_pack(pack, settings.options).try_concat())?;
    levels.iter().map(|level| results::level(py, level)).collect()
}
