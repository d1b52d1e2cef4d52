//! Judges one run of the program.

use std::{borrow::Cow, time::Duration};

use curling_core::{Board, ThrowLimit, solve};
use curling_reader::Answer;

use super::program::{Ending, Program, Run};
use crate::cli::exit::Failure;

/// One run of the program: its input, the right answers, and what it did.
#[derive(Clone)]
pub(super) struct Trial {
    pub(super) boards: Vec<Board>,
    pub(super) answers: Vec<String>,
    pub(super) run: Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Wrong,
    Crash,
    Hang,
    Flood,
}

pub(super) fn judge_file(boards: &[Board]) -> String {
    boards.iter().map(Board::to_string).chain(["0 0\n".to_owned()]).collect()
}

pub(super) fn answers(boards: &[Board]) -> Vec<String> {
    boards.iter().map(|board| Answer::from(&solve(board, ThrowLimit::default())).to_string()).collect()
}

impl Trial {
    /// Runs the program on `boards`, for at most its own timeout or the shorter `hurry`.
    pub(super) async fn run(
        program: &Program,
        boards: Vec<Board>,
        hurry: Option<Duration>,
    ) -> Result<Self, Failure> {
        let timeout = program.timeout(boards.len()).min(hurry.unwrap_or(Duration::MAX));
        let run = program.run(&judge_file(&boards), timeout).await?;
        Ok(Self { answers: answers(&boards), boards, run })
    }

    /// Runs the same input again, with the same time, and says whether it fails in the same way.
    pub(super) async fn recurs(&self, program: &Program) -> Result<bool, Failure> {
        let allowed = if let Ending::TimedOut(allowed) = self.run.ending { Some(allowed) } else { None };
        Ok(Self::run(program, self.boards.clone(), allowed).await?.fault() == self.fault())
    }

    /// Each board, with the word that the program printed for it.
    pub(super) fn printed(&self) -> Vec<(Board, String)> {
        let output = self.output();
        let words = output.split_ascii_whitespace().chain(std::iter::repeat(""));
        self.boards.iter().cloned().zip(words.map(str::to_owned)).collect()
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        match self.run.ending {
            Ending::Exited(status) if status.success() => self.first_difference().map(|_| Fault::Wrong),
            Ending::Exited(_) => Some(Fault::Crash),
            Ending::TimedOut(_) => Some(Fault::Hang),
            Ending::TooMuchOutput => Some(Fault::Flood),
        }
    }

    pub(super) fn output(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.run.stdout)
    }

    /// Compares word by word, as most judges do. Gives the index of the first word that differs,
    /// which may be missing, or come after the last board's.
    pub(super) fn first_difference(&self) -> Option<usize> {
        let output = self.output();
        let mut words = output.split_ascii_whitespace();
        (0..=self.answers.len()).find(|&index| words.next() != self.answers.get(index).map(String::as_str))
    }

    pub(super) fn shares_a_line(&self) -> bool {
        self.output().lines().any(|line| line.split_ascii_whitespace().count() > 1)
    }
}
