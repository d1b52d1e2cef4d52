//! Answer files: what a judge program, or `curling solve`, prints.

use std::{fmt, io::Read};

use curling_core::{Outcome, Solution};

use super::{problem::Problem, words::Words};

/// One line of the `judge` format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The fewest throws, or -1.
    Number(i64),
    /// The word `invalid`.
    Invalid,
    /// The word `undecided`.
    Undecided,
}

impl From<&Solution> for Answer {
    fn from(solution: &Solution) -> Self {
        match &solution.outcome {
            Outcome::Solved(route) => Self::Number(route.len() as i64),
            Outcome::NoRoute { .. } => Self::Number(-1),
            Outcome::Undecided { .. } => Self::Undecided,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Invalid => f.write_str("invalid"),
            Self::Undecided => f.write_str("undecided"),
        }
    }
}

/// The answers in a file. Titles, comments and routes are passed over.
pub struct AnswerReader<R> {
    words: Words<R>,
    last_line: u64,
}

impl<R: Read> AnswerReader<R> {
    /// Reads `source` as the answers are asked for.
    pub fn new(source: R) -> Self {
        Self { words: Words::new(source), last_line: 0 }
    }

    /// The next answer and its line.
    pub fn read(&mut self) -> Result<Option<(u64, Answer)>, Box<Problem>> {
        while self.words.next_anywhere()? {
            let line = self.words.line();
            let starts_line = std::mem::replace(&mut self.last_line, line) != line;
            match (self.words.word_as(), self.words.word()) {
                (Some(number), _) => return Ok(Some((line, Answer::Number(number)))),
                (None, b"invalid") => return Ok(Some((line, Answer::Invalid))),
                (None, b"undecided") => return Ok(Some((line, Answer::Undecided))),
                (None, _) if starts_line && !self.words.word_starts_with_number() => {
                    self.words.skip_line()?
                }
                (None, route) if route.iter().all(|letter| b"URDL".contains(letter)) => {}
                (None, _) => {
                    let cause = format!("{} is not an answer", self.words.shown_word());
                    return Err(self
                        .words
                        .problem(cause, "write one whole number a line, and -1 for no route"));
                }
            }
        }
        Ok(None)
    }
}
