//! Feeds a program generated files until it fails.

use std::time::Duration;

use curling_picture::wording::count;

use crate::system::peak_memory;
use crate::trial::{Fault, Trial};
use crate::{Counterexample, Error, FILE_BOARDS, Program, cases, report};

/// How far a test has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// This many boards have been tried.
    Tried(u64),
    /// The program has failed, and its input is being shrunk.
    Shrinking,
}

/// How a test ended. Each summary is whole lines of text for the user.
pub enum Verdict {
    /// The program was right on everything, with this summary.
    Passed(String),
    /// It failed, but never twice on the same input. The summary says how.
    Flaky(String),
    /// It fails on this input.
    Failed(Box<Counterexample>),
}

/// Runs the program on this many `boards` of the `seed`. Dropping the future kills the program.
pub async fn hunt(
    program: &Program,
    seed: u64,
    boards: u64,
    mut progress: impl FnMut(Progress),
) -> Result<Verdict, Error> {
    let mut cases = cases::mixed(seed).take(boards.try_into().unwrap_or(usize::MAX));
    let mut tried = 0;
    let mut files = 0u64;
    let mut slowest = Duration::ZERO;
    let mut unrepeated = Vec::new();
    let mut shares_lines = false;
    let mut leaves_output_open = false;
    // The first file has one board, and each further file twice as many. So a program that fails on everything
    // leaves little to shrink.
    let mut file_boards = 1;
    while tried < boards {
        let boards: Vec<_> = cases.by_ref().take(file_boards).collect();
        tried += boards.len() as u64;
        files += 1;
        let trial = Trial::run(program, boards, None).await?;
        match trial.fault() {
            None => slowest = slowest.max(trial.run.time),
            Some(fault) if !trial.recurs(program).await? => unrepeated.push(fault),
            Some(_) => {
                progress(Progress::Shrinking);
                let origin = format!("Found within {} (seed {seed})", count(tried, "board"));
                let found = Counterexample::shrunk_from(trial, program, slowest, seed, origin).await?;
                return Ok(Verdict::Failed(Box::new(found)));
            }
        }
        shares_lines |= trial.shares_a_line();
        leaves_output_open |= trial.run.left_output_open;
        file_boards = FILE_BOARDS.min(2 * file_boards);
        progress(Progress::Tried(tried));
    }
    let extent = format!("{} in {} (seed {seed})", count(tried, "board"), count(files, "file"));
    let mut summary = match unrepeated.is_empty() {
        true => format!("Passed: right on all {extent}.\n"),
        false => {
            format!("No failure could be repeated, on {extent}.\n{}\n", report::of_unrepeated(&unrepeated))
        }
    };
    let memory = peak_memory().map(|bytes| format!(", and its peak memory was {:.1} MB", bytes as f64 / 1e6));
    summary +=
        &format!("Its slowest file took {:.3} s{}.\n", slowest.as_secs_f64(), memory.unwrap_or_default());
    if shares_lines {
        summary += "Warning: it prints several answers on one line, and strict judges want one a line.\n";
    }
    if leaves_output_open {
        summary +=
            "Warning: it ends, but a child process keeps its output open, and a judge may wait for that.\n";
    }
    // A timeout that did not recur may be the fault of a busy machine, so it alone is no failure. A wrong
    // answer or a crash is one.
    let has_passed = unrepeated.iter().all(|&fault| fault == Fault::Hang);
    Ok(if has_passed { Verdict::Passed(summary) } else { Verdict::Flaky(summary) })
}
