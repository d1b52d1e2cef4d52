//! Judges one run of the program.

use std::{borrow::Cow, path::Path, time::Duration};

use curling_core::{Board, ThrowLimit, solve};
use curling_reader::Answer;

use crate::program::{Ending, Program, Run};
use crate::{Error, Test};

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
    Timeout,
    Flood,
}

impl Fault {
    /// The verdict, as judges word it.
    pub(crate) fn verdict(fault: Option<Self>) -> &'static str {
        match fault {
            None => "accepted",
            Some(Self::Wrong) => "wrong answer",
            Some(Self::Crash) => "crash",
            Some(Self::Timeout) => "time limit exceeded",
            Some(Self::Flood) => "too much output",
        }
    }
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

    pub(crate) fn as_test(&self, file: Option<&Path>) -> Test {
        Test {
            file: file.map(Path::to_owned),
            verdict: Fault::verdict(self.fault()),
            time: Some(self.run.time),
        }
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        match self.run.ending {
            Ending::Exited(status) if status.success() => self.first_difference().map(|_| Fault::Wrong),
            Ending::Exited(_) => Some(Fault::Crash),
            Ending::TimedOut(_) => Some(Fault::Timeout),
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
