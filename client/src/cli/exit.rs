//! Exit codes, and the failures that end a run.

use std::fmt::Display;
use std::io::{self, Write};

use curling_picture::SheetIsFull;
use curling_reader::printable;

/// An exit code. If several apply to a run, the highest is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Answered = 0,
    Difference = 1,
    BadInput = 2,
    Undecided = 3,
    Server = 4,
}

pub(crate) struct Failure {
    exit: Exit,
    message: Option<String>,
}

impl Failure {
    pub(crate) fn bad_input(message: impl Into<String>) -> Self {
        Self { exit: Exit::BadInput, message: Some(message.into()) }
    }

    pub(crate) fn server(message: impl Into<String>) -> Self {
        Self { exit: Exit::Server, message: Some(message.into()) }
    }

    /// Keeps the code from `earlier` in the run, if that is higher.
    pub(crate) fn after(self, earlier: Exit) -> Self {
        Self { exit: self.exit.max(earlier), ..self }
    }

    pub(crate) fn report(self) -> Exit {
        if let Some(message) = self.message {
            say(format_args!("curling: {}", printable(&message)));
        }
        self.exit
    }
}

/// This is for errors in writing to standard output, which are the only I/O errors that the commands pass on
/// with `?`. A closed pipe, as after `| head`, is no failure.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self { exit: Exit::Answered, message: None },
            _ => Self::bad_input(format!("cannot write the output: {error}")),
        }
    }
}

impl From<SheetIsFull> for Failure {
    fn from(error: SheetIsFull) -> Self {
        Self::bad_input(format!("{error}; split the input, or use --format board"))
    }
}

impl From<curling_stress::Error> for Failure {
    fn from(error: curling_stress::Error) -> Self {
        Self::bad_input(error.to_string())
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub(crate) fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
