//! `curling stress`: tests a contestant's program, on generated files or on the user's own.

use std::io::{self, Write};
use std::time::Duration;
use std::{ffi::OsString, fs, path::PathBuf};

use curling_reader::printable;
use curling_stress::{
    Counterexample, Grade, Program, Progress, Test, Verdict, check_overwrite, interrupted, test_files,
    write_test_set,
};
use curling_support::startup::positive_duration;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use crate::cli::console::has_colour;
use crate::cli::exit::{Exit, Failure, say};

const EXAMPLES: &str = "\
The program reads a judge file on standard input and prints one answer a line.

Examples:
  curling stress -- ./my-solution
  curling stress --save failing.txt --timeout 30s -- python3 solution.py
  curling stress --write tests
  curling stress --tests tests --timeout 2s -- ./their-solution";

const BOARDS_TO_TRY: u64 = 3000;

/// These fill 38 files, which hold every board that is tried by default.
const BOARDS_TO_WRITE: u64 = 3800;

/// A set is made in memory.
const MAX_BOARDS_TO_WRITE: u64 = 200_000;

/// Run a program on generated judge files or on your own, and shrink the first that it gets wrong; or write a test set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Another seed gives other boards
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of boards to try or to write, in files of up to 100 [default: 3000, and 3800 with --write]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Grade the program on this file, or on the *.in files in and below this folder, in place of generated ones; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["count", "seed"])]
    tests: Vec<PathBuf>,
    /// The time allowed for one file [default: 4s, and 100ms for each board]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    timeout: Option<Duration>,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write the failing input to this file, which must be new or a judge file that is not being graded
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Run no program, and write a judge's test set to this folder, as NAME.in and NAME.ans
    #[arg(long, value_name = "DIR", conflicts_with_all = ["tests", "timeout", "save", "format", "command"])]
    write: Option<PathBuf>,
    /// The program and its arguments, run without a shell
    #[arg(value_name = "PROGRAM", required_unless_present = "write", trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A report for people
    Text,
    /// One JSON object
    Json,
}

pub(crate) fn run(args: Args) -> Result<Exit, Failure> {
    let Some(folder) = &args.write else { return super::block_on(test_program(args)) };
    let count = args.count.unwrap_or(BOARDS_TO_WRITE);
    if count > MAX_BOARDS_TO_WRITE {
        return Err(Failure::bad_input(format!("--write takes a --count of at most {MAX_BOARDS_TO_WRITE}")));
    }
    writeln!(io::stdout(), "{}", write_test_set(folder, args.seed, count as usize)?)?;
    Ok(Exit::Answered)
}

async fn test_program(args: Args) -> Result<Exit, Failure> {
    let cannot_start = |error| Failure::bad_input(format!("cannot start: {error}"));
    let interrupted = interrupted().map_err(cannot_start)?;
    let is_ours = |word: &&str| {
        ["--seed", "--count", "--tests", "--timeout", "--format", "--save", "--write"].contains(word)
    };
    if let Some(option) =
        args.command[1..].iter().filter_map(|word| word.to_str()?.split('=').next()).find(is_ours)
    {
        say(format_args!(
            "curling: note: {option} goes to the program here; for stress, write it before the program"
        ));
    }
    let program = Program::new(args.command.clone(), args.timeout).map_err(cannot_start)?;
    let files = test_files(&args.tests)?;
    args.save.iter().try_for_each(|path| check_overwrite(path, &files))?;
    let test = async {
        if files.is_empty() { hunt(&args, &program).await } else { grade(&args, &program, &files).await }
    };
    // On an interrupt, the future of the test is dropped first, which kills the program that it is running.
    tokio::select! {
        exit = test => exit,
        interrupt = interrupted => interrupt.end_process(),
    }
}

async fn grade(args: &Args, program: &Program, files: &[PathBuf]) -> Result<Exit, Failure> {
    let mut exit = Exit::Answered;
    // The exit code is the grade, so the run goes on even if nobody reads its lines.
    let mut printed = Ok(());
    let tell = |grade| match grade {
        Grade::Line(line) if printed.is_ok() && args.format == Format::Text => {
            printed = writeln!(io::stdout(), "{line}")
        }
        Grade::Line(_) => {}
        Grade::BadTest(cause) => exit = Failure::bad_input(cause).report(),
    };
    let mut tests = Vec::new();
    let verdict = curling_stress::grade(program, files, args.seed, &mut tests, tell).await?;
    let exit = exit.max(conclude(args, &verdict, &tests).map_err(|failure| failure.after(exit))?);
    printed.map(|()| exit).map_err(|error| Failure::from(error).after(exit))
}

async fn hunt(args: &Args, program: &Program) -> Result<Exit, Failure> {
    let count = args.count.unwrap_or(BOARDS_TO_TRY);
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} boards, {per_sec:0}, {eta} left {msg}");
    let bar = ProgressBar::new(count)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let progress = |progress| match progress {
        Progress::Tried(boards) => bar.set_position(boards),
        Progress::Shrinking => bar.set_message("(shrinking a failure)"),
    };
    let mut tests = Vec::new();
    let verdict = curling_stress::hunt(program, args.seed, count, &mut tests, progress).await?;
    bar.finish_and_clear();
    conclude(args, &verdict, &tests)
}

fn conclude(args: &Args, verdict: &Verdict, tests: &[Test]) -> Result<Exit, Failure> {
    let exit = if let Verdict::Passed(_) = verdict { Exit::Answered } else { Exit::Difference };
    let failed = if let Verdict::Failed(failed) = verdict { Some(&**failed) } else { None };
    let mut out = Vec::new();
    match verdict {
        _ if args.format == Format::Json => writeln!(out, "{}", as_json(failed, tests))?,
        Verdict::Passed(summary) | Verdict::Flaky(summary) => out.extend(summary.as_bytes()),
        Verdict::Failed(failed) => failed.report(&mut out, has_colour())?,
    }
    let mut saved = Ok(());
    if let Some((path, failed)) = args.save.as_ref().zip(failed) {
        saved = fs::write(path, failed.input())
            .map_err(|error| Failure::bad_input(format!("cannot write {}: {error}", path.display())));
        if saved.is_ok() && args.format == Format::Text {
            writeln!(out, "Saved to {}.", printable(&path.to_string_lossy()))?;
        }
    }
    let shown = io::stdout().write_all(&out).map_err(|error| Failure::from(error).after(exit));
    saved.and(shown).map(|()| exit)
}

fn as_json(failed: Option<&Counterexample>, tests: &[Test]) -> Value {
    let name = |verdict: &str| verdict.replace(' ', "_");
    // A fault of the program comes before a bad test, and only that has no time.
    let rejected =
        tests.iter().filter(|test| test.verdict != "accepted").min_by_key(|test| test.time.is_none());
    let verdict = failed.map(Counterexample::verdict).or(rejected.map(|test| test.verdict));
    let test_json = |test: &Test| {
        let file = test.file.as_ref().map(|file| file.to_string_lossy());
        json!({ "file": file, "verdict": name(test.verdict), "seconds": test.time.map(|time| time.as_secs_f64()) })
    };
    json!({
        "verdict": name(verdict.unwrap_or("accepted")),
        "cause": failed.and_then(Counterexample::cause),
        "input": failed.map(|failed| String::from_utf8_lossy(failed.input())),
        "tests": Vec::from_iter(tests.iter().map(test_json)),
    })
}
