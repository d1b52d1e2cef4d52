//! Tests a contestant's program: [`hunt`] finds a small input on which it fails, and [`write_test_set`] writes the
//! same boards as files for a judge.

mod cases;
mod excerpt;
mod hunt;
mod program;
mod report;
mod shrink;
mod start_square;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod trial;
mod write;

pub use self::hunt::{Progress, Verdict, hunt};
pub use self::program::Program;
pub use self::report::Counterexample;
pub use self::system::interrupted;
pub use self::write::write_test_set;

/// The most boards that a judge puts in a file.
const FILE_BOARDS: usize = 100;

/// Something that kept the test from being made, such as a program that cannot be started.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
