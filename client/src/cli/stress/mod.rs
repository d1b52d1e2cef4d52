//! `curling stress`: finds a small input on which a contestant's program fails.

mod cases;
mod excerpt;
mod program;
mod report;
mod shrink;
mod start_square;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod trial;
mod write;

use std::io::{self, Write};
use std::time::Duration;
use std::{ffi::OsString, fs, path::PathBuf};

use curling_reader::printable;
use curling_support::startup::positive_duration;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::program::Program;
use self::system::{interrupted, peak_memory};
use self::trial::{Fault, Trial, judge_file};
use crate::cli::exit::{Exit, Failure, say};
use crate::wording::count;

const EXAMPLES: &str = "\
The program reads a judge file on standard input and prints one answer a line.

Examples:
  curling stress -- ./my-solution
  curling stress --save failing.txt --timeout 30s -- python3 solution.py
  curling stress --write tests";

/// The most boards that a judge puts in a file.
const FILE_BOARDS: usize = 100;

/// Run a program on generated judge files, and shrink the first that it gets wrong; or write a test set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Another seed gives other boards
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of boards to try, in files of up to 100
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The time allowed for one file [default: 4s, and 100ms for each board]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    timeout: Option<Duration>,
    /// Write the failing input to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Run no program, and write a judge's test set to this folder, as NAME.in and NAME.ans
    #[arg(long, value_name = "DIR", conflicts_with_all = ["count", "timeout", "save", "command"])]
    write: Option<PathBuf>,
    /// The program and its arguments, run without a shell
    #[arg(value_name = "PROGRAM", required_unless_present = "write", trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<Exit, Failure> {
    match &args.write {
        Some(folder) => write::test_set(folder, args.seed),
        None => super::block_on(test_program(args)),
    }
}

async fn test_program(args: Args) -> Result<Exit, Failure> {
    let interrupted = interrupted().map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
    let is_ours = |word: &&str| ["--seed", "--count", "--timeout", "--save", "--write"].contains(word);
    if let Some(option) =
        args.command[1..].iter().filter_map(|word| word.to_str()?.split('=').next()).find(is_ours)
    {
        say(format_args!(
            "curling: note: {option} goes to the program here; for stress, write it before the program"
        ));
    }
    // On an interrupt, the future of `hunt` is dropped, which kills the program that it is running.
    tokio::select! {
        exit = hunt(&args) => exit,
        () = interrupted => Ok(Exit::Interrupted),
    }
}

async fn hunt(args: &Args) -> Result<Exit, Failure> {
    let program = Program::new(args.command.clone(), args.timeout);
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} boards, {per_sec:0}, {eta} left {msg}");
    let bar = ProgressBar::new(args.count)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let mut cases = cases::mixed(args.seed).take(args.count.try_into().unwrap_or(usize::MAX));
    let mut tried = 0;
    let mut files = 0u64;
    let mut slowest = Duration::ZERO;
    let mut unrepeated = Vec::new();
    let mut shares_lines = false;
    let mut leaves_output_open = false;
    // The first file has one board, and each further file twice as many. So a program that fails on everything
    // leaves little to shrink.
    let mut file_boards = 1;
    while tried < args.count {
        let boards: Vec<_> = cases.by_ref().take(file_boards).collect();
        tried += boards.len() as u64;
        files += 1;
        let trial = Trial::run(&program, boards, None).await?;
        match trial.fault() {
            None => slowest = slowest.max(trial.run.time),
            Some(fault) if !trial.recurs(&program).await? => unrepeated.push(fault),
            Some(_) => {
                bar.set_message("(shrinking a failure)");
                let (shrunk, is_minimal) = shrink::shrink(&program, trial.clone(), slowest).await?;
                // Shrinking makes hundreds of runs, so one of them may have failed by chance.
                let (failed, is_minimal) =
                    if shrunk.recurs(&program).await? { (&shrunk, is_minimal) } else { (&trial, false) };
                bar.finish_and_clear();
                let is_start_bug = start_square::is_the_cause(&program, failed, args.seed).await?;
                let mut out = Vec::new();
                report::write(&mut out, failed, is_minimal, is_start_bug)?;
                let found = format!("Found within {} (seed {})", count(tried, "board"), args.seed);
                return conclude(args, out, failed, &found, is_minimal);
            }
        }
        shares_lines |= trial.shares_a_line();
        leaves_output_open |= trial.run.left_output_open;
        file_boards = FILE_BOARDS.min(2 * file_boards);
        bar.set_position(tried);
    }
    bar.finish_and_clear();
    let boards = count(tried, "board");
    let files = count(files, "file");
    let mut out = io::stdout().lock();
    if unrepeated.is_empty() {
        writeln!(out, "Passed: right on all {boards} in {files} (seed {}).", args.seed)?;
    } else {
        writeln!(out, "No failure could be repeated, on {boards} in {files} (seed {}).", args.seed)?;
        writeln!(out, "{}", report::of_unrepeated(&unrepeated))?;
    }
    let memory = peak_memory().map(|bytes| format!(", and its peak memory was {:.1} MB", bytes as f64 / 1e6));
    writeln!(out, "Its slowest file took {:.3} s{}.", slowest.as_secs_f64(), memory.unwrap_or_default())?;
    if shares_lines {
        writeln!(out, "Warning: it prints several answers on one line, and strict judges want one a line.")?;
    }
    if leaves_output_open {
        writeln!(
            out,
            "Warning: it ends, but a child process keeps its output open, and a judge may wait for that."
        )?;
    }
    // A timeout that did not recur may be the fault of a busy machine, so it alone is no failure. A wrong
    // answer or a crash is one.
    Ok(if unrepeated.iter().all(|&fault| fault == Fault::Hang) { Exit::Answered } else { Exit::Difference })
}

fn conclude(
    args: &Args,
    mut out: Vec<u8>,
    failed: &Trial,
    found: &str,
    is_minimal: bool,
) -> Result<Exit, Failure> {
    let shrunk =
        if is_minimal { "until no board, row, column or block could go" } else { "as far as time allowed" };
    writeln!(out, "\n{found}, and shrunk {shrunk}.")?;
    let mut saved = Ok(());
    if let Some(path) = &args.save {
        saved = fs::write(path, judge_file(&failed.boards))
            .and_then(|()| writeln!(out, "Saved to {}.", printable(&path.to_string_lossy())))
            .map_err(|error| Failure::bad_input(format!("cannot write {}: {error}", path.display())));
    }
    let shown = io::stdout().write_all(&out).map_err(|error| Failure::from(error).after(Exit::Difference));
    saved.and(shown).map(|()| Exit::Difference)
}
