//! The package's exceptions, made from the client's errors.

use curling_client::{Error, ErrorKind};
use curling_reader::printable;
use pyo3::{PyErr, exceptions::PyValueError, import_exception};

import_exception!(curling._errors, AuthenticationError);
import_exception!(curling._errors, BoardError);
import_exception!(curling._errors, LevelNotFoundError);
import_exception!(curling._errors, RefusedError);
import_exception!(curling._errors, TimedOutError);
import_exception!(curling._errors, UnavailableError);

pub(crate) fn failed_call(error: Error) -> PyErr {
    let argument = match error.hint() {
        None => String::new(),
        Some("server") => " (see `address`)".to_owned(),
        Some("token-file") => " (see `token`)".to_owned(),
        Some(option) => format!(" (see `{}`)", option.replace('-', "_")),
    };
    let message = printable(&error.to_string()) + &argument;
    match error.kind() {
        ErrorKind::Settings => PyValueError::new_err(message),
        ErrorKind::Unavailable => UnavailableError::new_err(message),
        ErrorKind::Unauthenticated => AuthenticationError::new_err(message),
        ErrorKind::NotFound => LevelNotFoundError::new_err(message),
        _ => RefusedError::new_err(message),
    }
}

pub(crate) fn timed_out() -> PyErr {
    TimedOutError::new_err("the call's `timeout` ran out")
}
