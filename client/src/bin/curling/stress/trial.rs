//! Judges one run of the program.

use std::{process::ExitStatus, time::Duration};

use curling_client::judge::Answer;
use curling_core::{Board, ThrowLimit, solve};

use super::program::{Program, Run};
use crate::exit::Failure;

/// An input that the program failed on.
pub(super) struct Trial {
    pub(super) boards: Vec<Board>,
    pub(super) fault: Fault,
}

pub(super) enum Fault {
    /// The first word that differs. It may be missing, or come after the last board's.
    Wrong {
        index: usize,
        printed: Option<String>,
    },
    Crash {
        status: ExitStatus,
        stderr: Vec<u8>,
    },
    Hang(Duration),
    Flood,
}

pub(super) fn judge_file(boards: &[Board]) -> String {
    boards.iter().map(Board::to_string).chain(["0 0\n".to_owned()]).collect()
}

impl Trial {
    /// Runs the program on `boards`, for at most its own timeout or the shorter `hurry`.
    pub(super) async fn fails(
        program: &Program,
        boards: Vec<Board>,
        hurry: Option<Duration>,
    ) -> Result<Option<Self>, Failure> {
        let timeout = program.timeout(boards.len()).min(hurry.unwrap_or(Duration::MAX));
        let fault = match program.run(&judge_file(&boards), timeout).await? {
            Run::Ended { status, stdout, .. } if status.success() => first_difference(&boards, &stdout),
            Run::Ended { status, stderr, .. } => Some(Fault::Crash { status, stderr }),
            Run::TimedOut(timeout) => Some(Fault::Hang(timeout)),
            Run::TooMuchOutput => Some(Fault::Flood),
        };
        Ok(fault.map(|fault| Self { boards, fault }))
    }
}

/// Compares word by word, as judges do.
fn first_difference(boards: &[Board], stdout: &[u8]) -> Option<Fault> {
    let text = String::from_utf8_lossy(stdout);
    let mut words = text.split_ascii_whitespace();
    (0..=boards.len()).find_map(|index| {
        let right =
            boards.get(index).map(|board| Answer::from(&solve(board, ThrowLimit::default())).to_string());
        let printed = words.next().map(str::to_owned);
        (printed != right).then_some(Fault::Wrong { index, printed })
    })
}
