//! `curling._native`: the core and the Rust client as blocking calls. The package's own Python gives it its shape,
//! and `_native.pyi` lists its types.

mod arguments;
mod calls;
mod connection;
mod errors;
mod job;
mod process_local;
mod reader;
mod results;
mod threads;

use pyo3::prelude::*;

/// Batches are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use curling_core::{Outcome, Solution};
    use curling_reader::Record;
    use pyo3::prelude::*;

    use crate::arguments::{self, Argument};
    #[pymodule_export]
    use crate::calls::{check_route, generate, generate_pack, hint, solve};
    #[pymodule_export]
    use crate::{connection::Connection, job::Job, reader::Reader};
    use crate::{errors::BoardError, results};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn check_board(board: &Bound<PyAny>) -> PyResult<()> {
        arguments::board(board)?;
        arguments::limit_for(board, None).map(drop)
    }

    /// Makes a board from the names and texts of a record's fields.
    #[pyfunction]
    fn record(py: Python<'_>, fields: Vec<(String, String)>) -> PyResult<Bound<'_, PyAny>> {
        let record = Record::of_texts(fields);
        let (board, labels) = record.board().map_err(BoardError::new_err)?;
        results::board(py, &board, labels.max_throws)
    }

    #[pyfunction]
    fn draw(board: &Bound<PyAny>, route: Bound<PyAny>, caption: String) -> PyResult<String> {
        let route = Argument { name: "route", value: route }.route()?;
        Ok(curling_picture::draw_svg(&arguments::board(board)?, &route, caption))
    }

    /// Working out why there is no route may take some tenths of a second.
    #[pyfunction]
    fn draw_no_route(board: &Bound<PyAny>, lower_bound: u32, proven_unreachable: bool) -> PyResult<String> {
        let solution = Solution::new(Outcome::NoRoute { lower_bound, proven_unreachable }, 0);
        let py = board.py();
        let board = arguments::board(board)?;
        Ok(py.detach(|| curling_picture::draw_svg_of_no_route(&board, &solution)))
    }

    #[pyfunction]
    fn run_client(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| curling_client::cli::main(arguments))
    }

    #[pyfunction]
    fn run_server(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| curling_server::cli::main(arguments))
    }
}
