//! Answer files: what a judge program, or `curling solve`, prints.

use std::{fmt, io::Read};

use curling_core::{Direction, Outcome, Solution, ThrowLimit};

use crate::problem::{Problem, excerpt};
use crate::signs::{is_number, parse};
use crate::words::Words;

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

/// An answer in a file, and the route that it offers as proof.
#[derive(Debug, PartialEq, Eq)]
pub struct Claim {
    /// The line, from 1.
    pub line: u64,
    /// The answer.
    pub answer: Answer,
    /// The throws that follow it on its line, cut after one more than any limit allows.
    pub route: Vec<Direction>,
}

/// Text that goes on this long without an answer may well be endless.
const MAX_GAP: u64 = 16 << 20;

/// A run of lines that are no answers, such as a title or debug output. Comments do not count.
#[derive(Debug)]
pub struct Skipped {
    /// How many there were.
    pub count: u64,
    /// The number of the first.
    pub line: u64,
    /// Its text, which is safe to print.
    pub text: String,
}

const MAX_SKIPPED_LENGTH: usize = 80;

/// The answers in a file. A line that starts with a word is passed over.
pub struct AnswerReader<R> {
    words: Words<R>,
    last_line: u64,
    /// The present word followed the last answer, and has not been used.
    has_word: bool,
    skipped: Option<Skipped>,
}

impl<R: Read> AnswerReader<R> {
    /// Reads `source` as the answers are asked for.
    pub fn new(source: R) -> Self {
        Self { words: Words::new(source), last_line: 0, has_word: false, skipped: None }
    }

    /// The lines passed over since this was last called.
    pub fn take_skipped(&mut self) -> Option<Skipped> {
        self.skipped.take()
    }

    /// The next answer.
    pub fn read(&mut self) -> Result<Option<Claim>, Box<Problem>> {
        self.words.allowance = (MAX_GAP, "16 MiB went by without an answer");
        while std::mem::take(&mut self.has_word) || self.words.next_anywhere()? {
            let line = self.words.line;
            let starts_line = std::mem::replace(&mut self.last_line, line) != line;
            let answer = match (parse(&self.words.word), &self.words.word[..]) {
                (Some(number), _) => Answer::Number(number),
                (None, b"invalid") => Answer::Invalid,
                (None, b"undecided") => Answer::Undecided,
                (None, word) if starts_line && !is_number(word) => {
                    let text = [word.to_vec(), self.words.peek_text()?].concat();
                    let text = String::from_utf8_lossy(&text);
                    self.words.skip_line()?;
                    if !text.starts_with('#') {
                        let first = || Skipped { count: 0, line, text: excerpt(&text, MAX_SKIPPED_LENGTH) };
                        self.skipped.get_or_insert_with(first).count += 1;
                    }
                    continue;
                }
                (None, _) => {
                    let cause = format!("{} is not an answer", self.words.shown_word());
                    let help = "write one whole number a line, and -1 for no route";
                    return Err(self.words.problem(&cause, help));
                }
            };
            return Ok(Some(Claim { line, answer, route: self.route()? }));
        }
        Ok(None)
    }

    fn route(&mut self) -> std::io::Result<Vec<Direction>> {
        let mut route = Vec::new();
        while self.words.next_on_line()? {
            let throw = |&letter: &u8| Direction::from_letter(letter.into());
            let Some(throws) = self.words.word.iter().map(throw).collect::<Option<Vec<_>>>() else {
                self.has_word = true;
                break;
            };
            route.extend(throws);
            route.truncate(ThrowLimit::MAX.get() as usize + 1);
        }
        Ok(route)
    }
}

/// A route in the letters `URDL`, in either case, with any spaces or commas between them.
pub fn parse_route(text: &str) -> Result<Vec<Direction>, String> {
    let letters = text.chars().filter(|letter| !letter.is_whitespace() && *letter != ',');
    let throw = |(number, letter): (usize, char)| {
        letter.to_string().parse().map_err(|error| format!("throw {number} is {letter:?}, but {error}"))
    };
    (1..).zip(letters).map(throw).collect()
}
