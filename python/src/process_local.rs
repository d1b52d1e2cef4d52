//! Values that a child process must leave alone.

use std::{mem, process};

use pyo3::{PyResult, exceptions::PyRuntimeError};

/// A value that belongs to the process that made it.
///
/// After `fork`, the child has none of the threads behind the value, and shares its sockets with the
/// parent. Using it there would hang, and dropping it would break the parent's connection.
pub(crate) struct ProcessLocal<T> {
    owner: u32,
    value: Option<T>,
}

impl<T> ProcessLocal<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { owner: process::id(), value: Some(value) }
    }

    pub(crate) fn get(&self) -> PyResult<&T> {
        self.value.as_ref().filter(|_| self.owner == process::id()).ok_or_else(inherited)
    }

    pub(crate) fn get_mut(&mut self) -> PyResult<&mut T> {
        self.value.as_mut().filter(|_| self.owner == process::id()).ok_or_else(inherited)
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            mem::forget(self.value.take());
        }
    }
}

fn inherited() -> pyo3::PyErr {
    PyRuntimeError::new_err("this work was begun before a fork, so only the parent can go on with it")
}
