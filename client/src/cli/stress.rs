//! `curling stress`: tests a contestant's program, on generated files or on the user's own.

use std::io::{self, Write};
use std::time::Duration;
use std::{ffi::OsString, fs, path::PathBuf};

use curling_reader::printable;
use curling_stress::{
    Counterexample, Grade, Program, Progress, Verdict, interrupted, test_files, write_test_set,
};
use curling_support::startup::positive_duration;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::console::has_colour;
use crate::cli::exit::{Exit, Failure, say};

const EXAMPLES: &str = "\
The program reads a judge file on standard input and prints one answer a line.

Examples:
  curling stress -- ./my-solution
  curling stress --save failing.txt --timeout 30s -- python3 solution.py
  curling stress --write tests
  curling stress --tests tests --timeout 2s -- ./their-solution";

/// Run a program on generated judge files or on your own, and shrink the first that it gets wrong; or write a test set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Another seed gives other boards
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of boards to try, in files of up to 100
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// Grade the program on this file, or on this folder's *.in files, in place of generated ones; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["count", "seed"])]
    tests: Vec<PathBuf>,
    /// The time allowed for one file [default: 4s, and 100ms for each board]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    timeout: Option<Duration>,
    /// Write the failing input to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Run no program, and write a judge's test set to this folder, as NAME.in and NAME.ans
    #[arg(long, value_name = "DIR", conflicts_with_all = ["count", "tests", "timeout", "save", "command"])]
    write: Option<PathBuf>,
    /// The program and its arguments, run without a shell
    #[arg(value_name = "PROGRAM", required_unless_present = "write", trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<Exit, Failure> {
    match &args.write {
        Some(folder) => {
            writeln!(io::stdout(), "{}", write_test_set(folder, args.seed)?)?;
            Ok(Exit::Answered)
        }
        None => super::block_on(test_program(args)),
    }
}

async fn test_program(args: Args) -> Result<Exit, Failure> {
    let interrupted = interrupted().map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
    let is_ours =
        |word: &&str| ["--seed", "--count", "--tests", "--timeout", "--save", "--write"].contains(word);
    if let Some(option) =
        args.command[1..].iter().filter_map(|word| word.to_str()?.split('=').next()).find(is_ours)
    {
        say(format_args!(
            "curling: note: {option} goes to the program here; for stress, write it before the program"
        ));
    }
    let program = Program::new(args.command.clone(), args.timeout);
    let test = async {
        if args.tests.is_empty() { hunt(&args, &program).await } else { grade(&args, &program).await }
    };
    // On an interrupt, the future of the test is dropped first, which kills the program that it is running.
    tokio::select! {
        exit = test => exit,
        interrupt = interrupted => interrupt.end_process(),
    }
}

async fn grade(args: &Args, program: &Program) -> Result<Exit, Failure> {
    let mut exit = Exit::Answered;
    // The exit code is the grade, so the run goes on even if nobody reads its lines.
    let mut printed = Ok(());
    let tell = |grade| match grade {
        Grade::Line(line) if printed.is_ok() => printed = writeln!(io::stdout(), "{line}"),
        Grade::Line(_) => {}
        Grade::BadTest(cause) => exit = Failure::bad_input(cause).report(),
    };
    let verdict = curling_stress::grade(program, &test_files(&args.tests)?, args.seed, tell).await?;
    let exit = exit.max(conclude(args, verdict).map_err(|failure| failure.after(exit))?);
    printed.map(|()| exit).map_err(|error| Failure::from(error).after(exit))
}

async fn hunt(args: &Args, program: &Program) -> Result<Exit, Failure> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} boards, {per_sec:0}, {eta} left {msg}");
    let bar = ProgressBar::new(args.count)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let progress = |progress| match progress {
        Progress::Tried(boards) => bar.set_position(boards),
        Progress::Shrinking => bar.set_message("(shrinking a failure)"),
    };
    let verdict = curling_stress::hunt(program, args.seed, args.count, progress).await?;
    bar.finish_and_clear();
    conclude(args, verdict)
}

fn conclude(args: &Args, verdict: Verdict) -> Result<Exit, Failure> {
    let (summary, exit) = match verdict {
        Verdict::Passed(summary) => (summary, Exit::Answered),
        Verdict::Flaky(summary) => (summary, Exit::Difference),
        Verdict::Failed(failed) => return report(args, &failed),
    };
    io::stdout().write_all(summary.as_bytes()).map_err(|error| Failure::from(error).after(exit))?;
    Ok(exit)
}

fn report(args: &Args, failed: &Counterexample) -> Result<Exit, Failure> {
    let mut out = Vec::new();
    failed.report(&mut out, has_colour())?;
    let mut saved = Ok(());
    if let Some(path) = &args.save {
        saved = fs::write(path, failed.input())
            .and_then(|()| writeln!(out, "Saved to {}.", printable(&path.to_string_lossy())))
            .map_err(|error| Failure::bad_input(format!("cannot write {}: {error}", path.display())));
    }
    let shown = io::stdout().write_all(&out).map_err(|error| Failure::from(error).after(Exit::Difference));
    saved.and(shown).map(|()| Exit::Difference)
}
