//! The command line's reader of judge files and packs.

use std::sync::{Mutex, PoisonError};
use std::{fs::File, io::Cursor, path::PathBuf};

use curling_client::Board;
use curling_client::judge::{Problem, printable, read_boards};
use pyo3::{exceptions::PyOSError, prelude::*};

use crate::convert::BoardFields;
use crate::errors::BoardError;

type Boards = Box<dyn Iterator<Item = Result<Board, Problem>> + Send>;

/// The boards of a file or a text. After a bad board, it goes on with the next.
#[pyclass(module = "curling._native")]
pub(crate) struct Reader {
    /// The mutex is never locked, and only makes the class `Sync`, as PyO3 demands.
    boards: Mutex<Boards>,
    /// What a message says before the line.
    prefix: String,
}

#[pymethods]
impl Reader {
    #[staticmethod]
    fn of_file(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let name = path.to_string_lossy();
        let file = py.detach(|| File::open(&path)).map_err(|error| match error.raw_os_error() {
            // With these arguments, Python picks the subclass and names the file.
            Some(code) => PyOSError::new_err((code, error.kind().to_string(), name.to_string(), code)),
            None => error.into(),
        })?;
        Ok(Self { boards: Mutex::new(Box::new(read_boards(file))), prefix: printable(&name) + ", " })
    }

    #[staticmethod]
    fn of_text(text: String) -> Self {
        Self { boards: Mutex::new(Box::new(read_boards(Cursor::new(text)))), prefix: String::new() }
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<BoardFields>> {
        let boards = self.boards.get_mut().unwrap_or_else(PoisonError::into_inner);
        let board = py.detach(|| boards.next()).transpose().map_err(|problem| {
            let help = problem.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            BoardError::new_err(format!("{}{problem}{help}", self.prefix))
        })?;
        Ok(board.map(Into::into))
    }
}
