//! The `curling` command. It is in the library so that the Python package can hold it too.

mod console;
mod exit;
mod generate;
mod input;
mod level;
mod play;
mod progress;
mod server_args;
mod solve;
mod status;
mod stress;
mod usage;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::exit::{Exit, Failure};
use self::server_args::ServerArgs;

const AFTER_HELP: &str = "\
Examples:
  curling solve boards.txt                     one answer a line, as a judge expects
  curling solve --format board boards.txt      draw each board with its route
  curling gen --count 5 --throws 8..10         make some long boards
  curling level --throws 12 | curling play     design a level, and show it without its answer
  curling stress -- ./my-solution              find a board that a program gets wrong

Exit codes (the highest that applies):
  0  every board was answered
  1  --expect or stress found a difference, or a played route went wrong
  2  bad usage or bad input
  3  a board is undecided
  4  the server could not be reached, failed or refused

CURLING_THREADS sets the threads of the built-in server.";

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
    Level(level::Args),
    Play(play::Args),
    Stress(stress::Args),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(curling completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command, whose name is the first of the `arguments`, and gives its exit code.
pub fn main(arguments: Vec<OsString>) -> u8 {
    run(arguments).unwrap_or_else(Failure::report) as u8
}

fn run(arguments: Vec<OsString>) -> Result<Exit, Failure> {
    let matches = usage::parse(Args::command(), arguments);
    matches.subcommand().map_or(Ok(()), |(_, matches)| ServerArgs::check(matches))?;
    let command = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    // Huge pages would double the memory held, for no measurable speed. But a child inherits this setting,
    // and `stress` must not change how its program runs. If it fails, the command only holds more memory.
    #[cfg(target_os = "linux")]
    if !matches!(command, Command::Stress(_)) {
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    match command {
        Command::Solve(args) => block_on(solve::run(args)),
        Command::Status(args) => block_on(status::run(args)),
        Command::Gen(args) => generate::run(&args),
        Command::Level(args) => block_on(level::run(args)),
        Command::Play(args) => block_on(play::run(args)),
        Command::Stress(args) => stress::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut usage::for_completion(Args::command()),
                "curling",
                &mut script,
            );
            io::stdout().write_all(&script)?;
            Ok(Exit::Answered)
        }
    }
}

/// Runs a command on this thread. That is not one of the runtime's, so the command may block while it writes
/// its output.
fn block_on(command: impl Future<Output = Result<Exit, Failure>>) -> Result<Exit, Failure> {
    let runtime = crate::runtime::start().map_err(Failure::bad_input)?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}
