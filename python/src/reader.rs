//! The command line's reader of judge files and packs.

use std::sync::{Mutex, PoisonError};
use std::{io, io::Cursor, path::PathBuf};

use curling_reader::{BoardReader, Entry, Input, Layout, Pace, Problem, printable};
use pyo3::{exceptions::PyOSError, prelude::*};

use crate::errors::BoardError;
use crate::results::{self, Object};

/// The entries of a file or a text. After a bad board, it goes on with the next.
#[pyclass(module = "curling._native")]
pub(crate) struct Reader {
    /// The mutex is never locked, and only makes the class `Sync`, as PyO3 demands.
    entries: Mutex<Box<dyn Iterator<Item = Entry> + Send>>,
    /// The name of the file, unless it reads a text.
    file: Option<String>,
}

#[derive(IntoPyObject)]
enum Item<'py> {
    Board(Object<'py>),
    Warning(String),
}

#[pymethods]
impl Reader {
    #[staticmethod]
    fn of_file(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let name = path.to_string_lossy();
        let input = py.detach(|| Input::open(&path, run_signal_handlers));
        PyErr::take(py).map_or(Ok(()), Err)?;
        let input = input.map_err(|error| match error.raw_os_error() {
            // With these arguments, Python picks the subclass and names the file.
            Some(code) => PyOSError::new_err((code, error.kind().to_string(), name.to_string(), code)),
            None => error.into(),
        })?;
        let pace = input.pace;
        let entries = BoardReader::new(input, Layout::Strict, pace);
        Ok(Self { entries: Mutex::new(Box::new(entries)), file: Some(printable(&name)) })
    }

    #[staticmethod]
    fn of_text(text: String) -> Self {
        let mut entries = BoardReader::new(Cursor::new(text), Layout::Strict, Pace::Ready);
        // Text that was given to Python is a value like any other, and no judge file.
        entries.judge_labels().max_throws = None;
        Self { entries: Mutex::new(Box::new(entries)), file: None }
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Item<'py>>> {
        let entries = self.entries.get_mut().unwrap_or_else(PoisonError::into_inner);
        let entry = py.detach(|| entries.next());
        PyErr::take(py).map_or(Ok(()), Err)?;
        let Some(entry) = entry else { return Ok(None) };
        match entry {
            Entry::Board(_, board, labels) => {
                Ok(Some(Item::Board(results::board(py, &board, labels.max_throws)?)))
            }
            Entry::Warning(problem) => Ok(Some(Item::Warning(self.describe(&problem)))),
            Entry::Invalid(problem) | Entry::Error(problem) => {
                Err(BoardError::new_err(self.describe(&problem)))
            }
        }
    }
}

impl Reader {
    fn describe(&self, problem: &Problem) -> String {
        let help = problem.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        let file = self.file.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
        format!("{file}{problem}{help}")
    }
}

/// If a handler raises, reading ends, and the exception is left set for the method that is reading.
fn run_signal_handlers() -> io::Result<()> {
    let checked = Python::try_attach(|py| py.check_signals().map_err(|raised| raised.restore(py)));
    checked.unwrap_or(Ok(())).map_err(|()| io::Error::other("a signal ended the wait"))
}
