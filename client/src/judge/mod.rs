//! Reads judge files and answer files as people save them, in bounded memory.
//!
//! This belongs to the `curling` binary. It is reachable only for the benchmarks, and is no API.

mod answers;
mod boards;
mod plain;
mod problem;
#[cfg(test)]
mod tests;
mod words;

pub use answers::{Answer, AnswerReader};
pub use boards::{BoardReader, Entry, Layout};
pub use problem::{Problem, excerpt, printable};
