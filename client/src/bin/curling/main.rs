//! The `curling` binary.

mod connection;
mod exit;
mod generate;
mod picture;
mod solve;
mod status;
mod stress;

use std::io::{self, Write};
use std::{process::ExitCode, thread, time::Duration};

use clap::{CommandFactory, Parser, Subcommand};

use crate::exit::{Exit, Failure};

/// Boards are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "\
Examples:
  curling solve boards.txt                     one answer a line, as a judge expects
  curling solve --format board boards.txt      draw each board with its route
  curling gen --count 5 --throws 8..10         make some long boards
  curling stress -- ./my-solution              find a board that a program gets wrong

Exit codes (the highest that applies):
  0  every board was answered
  1  --expect or stress found a difference
  2  bad usage or bad input
  3  a board is undecided
  4  the server could not be reached, failed or refused";

/// Solves Curling 2.0: the fewest throws that slide a stone to the goal.
#[derive(Parser)]
#[command(name = "curling", bin_name = "curling", version, propagate_version = true, after_help = AFTER_HELP)]
struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Args),
    Status(status::Args),
    Gen(generate::Args),
    Stress(stress::Args),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(curling completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let exit = run(Args::parse().command).unwrap_or_else(Failure::report);
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Solve(args) => block_on(solve::run(args)),
        Command::Status(args) => block_on(status::run(args)),
        Command::Gen(args) => generate::run(&args),
        Command::Stress(args) => block_on(stress::run(args)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "curling", &mut script);
            io::stdout().write_all(&script)?;
            Ok(Exit::Answered)
        }
    }
}

/// Runs a command on this thread, which may block on its output. The transport has other threads,
/// but few: the cores are for the embedded server's searches.
fn block_on(command: impl Future<Output = Result<Exit, Failure>>) -> Result<Exit, Failure> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads((cores / 2).clamp(1, 4))
        .enable_all()
        .build()
        .map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}

/// Reads a duration such as `500ms` or `2s`.
fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be above zero".to_owned()) } else { Ok(duration) }
}

/// `1 board`, `2 boards`.
fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
