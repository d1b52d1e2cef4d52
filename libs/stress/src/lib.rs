//! Tests a contestant's program. [`hunt`] finds a small input on which it fails, [`grade`] runs it on the user's own
//! tests, and [`write_test_set`] writes the boards of a hunt as files for a judge.

mod cases;
mod evidence;
mod excerpt;
mod grade;
mod habits;
mod hunt;
mod mistakes;
mod program;
mod report;
mod shrink;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod test_file;
mod trial;
mod write;

use std::{path::PathBuf, time::Duration};

pub use self::grade::{Grade, grade};
pub use self::hunt::{Progress, hunt};
pub use self::program::Program;
pub use self::report::Counterexample;
pub use self::system::{Interrupt, interrupted};
pub use self::test_file::{check_overwrite, test_files};
pub use self::write::write_test_set;

/// The most boards that a judge puts in a file.
const FILE_BOARDS: usize = 100;

/// How a hunt or a grading ended. Each summary is whole lines of text for the user.
pub enum Verdict {
    /// The program was right on everything, with this summary.
    Passed(String),
    /// It failed, but never twice on the same input. The summary says how.
    Flaky(String),
    /// It fails on this input.
    Failed(Box<Counterexample>),
}

/// One file that the program was run on.
#[derive(Debug)]
pub struct Test {
    /// Its path, unless it was generated.
    pub file: Option<PathBuf>,
    /// `accepted`, `bad test`, or the program's fault in words.
    pub verdict: &'static str,
    /// The time that the program took, unless the test is bad.
    pub time: Option<Duration>,
}

/// Something that kept the test from being made, such as a program that cannot be started.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
