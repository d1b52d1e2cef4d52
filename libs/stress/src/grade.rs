//! Runs a program on the user's own tests.

use std::path::{Path, PathBuf};
use std::time::Duration;

use curling_picture::wording::count;
use curling_reader::printable;

use crate::habits::Habits;
use crate::test_file::{TestFile, oddity};
use crate::trial::Trial;
use crate::{Counterexample, Error, Program, Test, Verdict, cases, report, shrink::shrink};

/// What a grading has to tell, as it goes.
#[derive(Debug)]
pub enum Grade {
    /// A file's name, verdict and time, or after the last file the count of the accepted ones. It is safe to print.
    Line(String),
    /// Why no program could be blamed for failing a file, with the file's name.
    BadTest(String),
}

/// Runs the program on each of the `files`, adds them to `tests`, and then shrinks its first failure that recurs. The `seed` is for the
/// boards on which a suspected cause is tested. Dropping the future kills the program.
pub async fn grade(
    program: &Program,
    files: &[PathBuf],
    seed: u64,
    tests: &mut Vec<Test>,
    mut tell: impl FnMut(Grade),
) -> Result<Verdict, Error> {
    let names: Vec<_> = files.iter().map(|path| printable(&path.to_string_lossy())).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let mut habits = Habits::default();
    let mut accepted = 0;
    let mut unrepeated = Vec::new();
    let mut first_failure = None;
    for (path, name) in files.iter().zip(&names) {
        let trial = match try_file(program, path).await? {
            Ok(trial) => trial,
            Err(cause) => {
                tests.push(Test { file: Some(path.clone()), verdict: "bad test", time: None });
                tell(Grade::Line(format!("{name:width$}  bad test")));
                tell(Grade::BadTest(format!("{name}: {cause}")));
                continue;
            }
        };
        let test = trial.as_test(Some(path));
        tell(Grade::Line(format!(
            "{name:width$}  {:19} {:7.3} s",
            test.verdict,
            trial.run.time.as_secs_f64()
        )));
        tests.push(test);
        match trial.fault() {
            None => {
                accepted += 1;
                habits.note(&trial);
            }
            Some(_) if first_failure.is_some() => {}
            Some(_) if trial.recurs(program).await? => first_failure = Some((name, trial)),
            Some(fault) => unrepeated.push(fault),
        }
    }
    tell(Grade::Line(format!("Accepted {accepted} of {}.", count(files.len(), "file"))));

    if let Some((name, trial)) = first_failure {
        tell(Grade::Line(String::new()));
        let found =
            Counterexample::shrunk_from(trial, program, habits.slowest, seed, format!("Found in {name}"));
        return Ok(Verdict::Failed(Box::new(found.await?)));
    }
    Ok(match unrepeated.is_empty() {
        true => Verdict::Passed(habits.summary()),
        false => Verdict::Flaky(report::of_unrepeated(&unrepeated) + "\n"),
    })
}

/// Gives the program's trial on a file, or else what is wrong with the file.
async fn try_file(program: &Program, path: &Path) -> Result<Result<Trial, String>, Error> {
    let test = match TestFile::read(path) {
        Ok(test) => test,
        Err(cause) => return Ok(Err(cause)),
    };
    let trial = Trial::run_on(program, test.input, test.boards, None).await?;
    if trial.fault().is_some()
        && let Some(oddity) = oddity(&trial.input, &trial.boards)
        && trial.in_plain_layout(program).await?.fault().is_none()
        && trial.recurs(program).await?
    {
        return Ok(Err(format!("{oddity}, and the program is right on the same boards in that format")));
    }
    let outside = trial.boards.iter().position(|board| !cases::is_within_limits(board));
    if let Some(index) = trial.fault().and(outside)
        && !fails_within_limits(program, &trial).await?
    {
        let sizes = "the contest's sizes, which are 2 to 20 wide and 1 to 20 high";
        return Ok(Err(format!("board {} is outside {sizes}, and only that trips the program", index + 1)));
    }
    Ok(Ok(trial))
}

/// Whether the program also fails on the boards that a judge could give, or on a part of the others.
async fn fails_within_limits(program: &Program, failed: &Trial) -> Result<bool, Error> {
    let within = failed.boards.iter().filter(|board| cases::is_within_limits(board)).cloned().collect();
    if Trial::run(program, within, None).await?.fault().is_some() {
        return Ok(true);
    }
    let (shrunk, _) = shrink(program, failed.clone(), Duration::ZERO).await?;
    Ok(shrunk.boards.iter().all(cases::is_within_limits))
}
