//! `curling._native`: the Rust client as blocking calls. The package's own Python gives it its shape,
//! and `_native.pyi` lists its types.

mod connection;
mod convert;
mod errors;
mod job;
mod process_local;
mod reader;

use pyo3::prelude::*;

/// Batches are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    use crate::convert::{BoardArgument, RouteArgument};
    #[pymodule_export]
    use crate::{connection::Connection, job::Job, reader::Reader};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Taking the argument is the check.
    #[pyfunction]
    fn check_board(_board: BoardArgument) {}

    #[pyfunction]
    fn draw(board: BoardArgument, route: RouteArgument, caption: String) -> String {
        curling_client::cli::draw_svg(&board.0, &route.0, caption)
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
