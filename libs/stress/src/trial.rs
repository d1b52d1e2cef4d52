//! Judges one run of the program.

use std::{borrow::Cow, time::Duration};

use curling_core::{Board, ThrowLimit, solve};
use curling_reader::Answer;

use crate::Error;
use crate::program::{Ending, Program, Run};

/// One run of the program: its input, the right answers, and what it did.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) input: Vec<u8>,
    pub(crate) boards: Vec<Board>,
    pub(crate) answers: Vec<String>,
    pub(crate) run: Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Wrong,
    Crash,
    Hang,
    Flood,
}

pub(crate) fn judge_file(boards: &[Board]) -> String {
    boards.iter().map(Board::to_string).chain(["0 0\n".to_owned()]).collect()
}

pub(crate) fn answers(boards: &[Board]) -> Vec<String> {
    boards.iter().map(|board| Answer::from(&solve(board, ThrowLimit::default())).to_string()).collect()
}

impl Trial {
    /// Runs the program on a plain file of `boards`, for at most its own timeout or the shorter `hurry`.
    pub(crate) async fn run(
        program: &Program,
        boards: Vec<Board>,
        hurry: Option<Duration>,
    ) -> Result<Self, Error> {
        Self::run_on(program, judge_file(&boards).into(), boards, hurry).await
    }

    /// The same, on an `input` that holds those boards in any layout.
    pub(crate) async fn run_on(
        program: &Program,
        input: Vec<u8>,
        boards: Vec<Board>,
        hurry: Option<Duration>,
    ) -> Result<Self, Error> {
        let timeout = program.timeout(boards.len()).min(hurry.unwrap_or(Duration::MAX));
        let run = program.run(&input, timeout).await?;
        Ok(Self { input, answers: answers(&boards), boards, run })
    }

    /// Runs the same input again, with the same time, and says whether it fails in the same way.
    pub(crate) async fn recurs(&self, program: &Program) -> Result<bool, Error> {
        let allowed = if let Ending::TimedOut(allowed) = self.run.ending { Some(allowed) } else { None };
        let again = Self::run_on(program, self.input.clone(), self.boards.clone(), allowed).await?;
        Ok(again.fault() == self.fault())
    }

    /// The trial of the same boards in a plain file. It needs another run only if the input is not one.
    pub(crate) async fn in_plain_layout(&self, program: &Program) -> Result<Self, Error> {
        if self.input == judge_file(&self.boards).as_bytes() {
            return Ok(self.clone());
        }
        Self::run(program, self.boards.clone(), None).await
    }

    /// Each board, with the word that the program printed for it.
    pub(crate) fn printed(&self) -> Vec<(Board, String)> {
        let output = self.output();
        let words = output.split_ascii_whitespace().chain(std::iter::repeat(""));
        self.boards.iter().cloned().zip(words.map(str::to_owned)).collect()
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        match self.run.ending {
            Ending::Exited(status) if status.success() => self.first_difference().map(|_| Fault::Wrong),
            Ending::Exited(_) => Some(Fault::Crash),
            Ending::TimedOut(_) => Some(Fault::Hang),
            Ending::TooMuchOutput => Some(Fault::Flood),
        }
    }

    pub(crate) fn output(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.run.stdout)
    }

    /// Compares word by word, as most judges do. Gives the index of the first word that differs,
    /// which may be missing, or come after the last board's.
    pub(crate) fn first_difference(&self) -> Option<usize> {
        let output = self.output();
        let mut words = output.split_ascii_whitespace();
        (0..=self.answers.len()).find(|&index| words.next() != self.answers.get(index).map(String::as_str))
    }

    pub(crate) fn shares_a_line(&self) -> bool {
        self.output().lines().any(|line| line.split_ascii_whitespace().count() > 1)
    }
}
