//! Runs a program on the user's own tests.

use std::path::{Path, PathBuf};
use std::time::Duration;

use curling_picture::wording::count;
use curling_reader::printable;

use crate::habits::Habits;
use crate::test_file::{TestFile, oddity};
use crate::trial::{Fault, Trial};
use crate::{Counterexample, Error, Program, Verdict, report};

/// What a grading has to tell, as it goes.
#[derive(Debug)]
pub enum Grade {
    /// A file's name, verdict and time, or after the last file the count of the accepted ones. It is safe to print.
    Line(String),
    /// Why no program could be blamed for failing a file, with the file's name.
    BadTest(String),
}

/// Runs the program on each of the `files`, and then shrinks its first failure that recurs. The `seed` is for the
/// boards on which a suspected cause is tested. Dropping the future kills the program.
pub async fn grade(
    program: &Program,
    files: &[PathBuf],
    seed: u64,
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
                tell(Grade::Line(format!("{name:width$}  bad test")));
                tell(Grade::BadTest(format!("{name}: {cause}")));
                continue;
            }
        };
        tell(Grade::Line(format!("{name:width$}  {}", verdict_and_time(trial.fault(), trial.run.time))));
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
    Ok(Ok(trial))
}

fn verdict_and_time(fault: Option<Fault>, time: Duration) -> String {
    let verdict = match fault {
        None => "accepted",
        Some(Fault::Wrong) => "wrong answer",
        Some(Fault::Crash) => "crash",
        Some(Fault::Hang) => "out of time",
        Some(Fault::Flood) => "too much output",
    };
    format!("{verdict:15} {:7.3} s", time.as_secs_f64())
}
