//! Feeds a program generated files until it fails.

use curling_picture::wording::count;

use crate::habits::Habits;
use crate::trial::Trial;
use crate::{Counterexample, Error, FILE_BOARDS, Program, Test, Verdict, cases, report};

/// How far a test has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// This many boards have been tried.
    Tried(u64),
    /// The program has failed, and its input is being shrunk.
    Shrinking,
}

/// Runs the program on this many `boards` of the `seed`, and adds each file to `tests`. Dropping the future kills the program.
pub async fn hunt(
    program: &Program,
    seed: u64,
    boards: u64,
    tests: &mut Vec<Test>,
    mut progress: impl FnMut(Progress),
) -> Result<Verdict, Error> {
    let mut cases = cases::mixed(seed).take(boards.try_into().unwrap_or(usize::MAX));
    let mut tried = 0;
    let mut habits = Habits::default();
    let mut unrepeated = Vec::new();
    // The first file has one board, and each further file twice as many. So a program that fails on everything
    // leaves little to shrink.
    let mut file_boards = 1;
    while tried < boards {
        let boards: Vec<_> = cases.by_ref().take(file_boards).collect();
        tried += boards.len() as u64;
        let trial = Trial::run(program, boards, None).await?;
        tests.push(trial.as_test(None));
        match trial.fault() {
            None => habits.note(&trial),
            Some(fault) if !trial.recurs(program).await? => unrepeated.push(fault),
            Some(_) => {
                progress(Progress::Shrinking);
                let origin = format!("Found within {} (seed {seed})", count(tried, "board"));
                let found = Counterexample::shrunk_from(trial, program, habits.slowest, seed, origin).await?;
                return Ok(Verdict::Failed(Box::new(found)));
            }
        }
        file_boards = FILE_BOARDS.min(2 * file_boards);
        progress(Progress::Tried(tried));
    }
    let extent = format!("{} in {} (seed {seed})", count(tried, "board"), count(tests.len(), "file"));
    let habits = habits.summary();
    if unrepeated.is_empty() {
        return Ok(Verdict::Passed(format!("Passed: right on all {extent}.\n{habits}")));
    }
    Ok(Verdict::Flaky(format!("Failed, on {extent}.\n{}\n{habits}", report::of_unrepeated(&unrepeated))))
}
