//! `curling solve`: a thread reads the files, the library solves, and this thread reports.

mod console;
mod expect;
mod feed;
mod format;

use std::{num::NonZeroUsize, path::PathBuf, pin::pin, time::Duration};

use clap::builder::{RangedU64ValueParser, TypedValueParser};
use curling_client::judge::{Layout, Problem, printable};
use curling_client::{Board, Error, Options, Outcome, Solution, ThrowLimit};
use futures_util::{Stream, StreamExt};

use self::console::Console;
use self::expect::Expected;
use self::feed::{Feed, Note};
use self::format::{Format, Printer};
use crate::connection::Connection;
use crate::exit::{Exit, Failure};
use crate::{count, positive_duration};

const EXAMPLES: &str = "\
A file is a run of boards, ended by `0 0`. A board is `width height`, then its rows:
0 is ice, 1 a block, 2 the start and 3 the goal.

Examples:
  curling solve boards.txt
  echo '3 2  2 0 1  0 3 0' | curling solve --format board
  ./my-solution < boards.txt | curling solve boards.txt --expect -
  curling solve --server 127.0.0.1:50051 --streams 2 --max-throws 30 boards.txt";

/// Print the fewest throws for each board, using the built-in server unless given --server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Judge files; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// What to print for each board
    #[arg(long, default_value = "judge")]
    format: Format,
    /// The most throws that a route may take, 1 to 64
    #[arg(long, value_name = "N", default_value_t)]
    max_throws: ThrowLimit,
    /// The search time for each board, such as 500ms [default: 10s, or the server's]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    time_limit: Option<Duration>,
    /// Compare with the answers in this file, and report each difference
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Ignore line breaks inside boards, as scanf does
    #[arg(long)]
    free_layout: bool,
    /// Spread the boards over this many streams, to use several replicas
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=64).try_map(NonZeroUsize::try_from))]
    streams: NonZeroUsize,
    #[command(flatten)]
    connection: Connection,
}

/// A file's name and a line in it.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a str,
    line: Option<u64>,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&printable(self.file))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// What became of one entry of a file.
enum Finding<'a> {
    /// The board is there if the format draws it.
    Searched(&'a Solution, Option<&'a Board>),
    Invalid(&'a Problem),
    Unreadable(&'a Problem),
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let expected = args.expect.as_deref().map(|path| Expected::open(path, &args.files)).transpose()?;
    let layout = if args.free_layout { Layout::Free } else { Layout::Strict };
    let (feed, boards) = Feed::start(args.files.clone(), layout, args.format.draws())?;
    let mut options = Options::default();
    (options.max_throws, options.time_limit, options.streams) =
        (args.max_throws, args.time_limit, args.streams);
    let client = args.connection.open().await?;

    let mut report = Report {
        console: Console::new(args.format == Format::Board, feed.extent()),
        printer: Printer::new(args.format, args.max_throws),
        expected,
        exit: Exit::Answered,
    };
    let reported = report.all(&args.files, feed, client.solve(boards, options)).await;
    let flushed = report.console.flush();
    reported.and(flushed.map_err(Failure::from)).map_err(|failure| failure.after(report.exit))?;
    Ok(report.exit.max(report.expected.map_or(Exit::Answered, Expected::exit)))
}

struct Report {
    console: Console,
    printer: Printer,
    expected: Option<Expected>,
    exit: Exit,
}

impl Report {
    async fn all(
        &mut self,
        files: &[PathBuf],
        mut feed: Feed,
        solutions: impl Stream<Item = Result<Solution, Error>>,
    ) -> Result<(), Failure> {
        let mut solutions = pin!(solutions);
        while let Some((file, notes)) = self.console.wait_for(feed.next()).await? {
            let file = &files[file].to_string_lossy();
            for note in notes {
                match note {
                    Note::Sent(line, board) => {
                        let place = Place { file, line: Some(line) };
                        let solution = self.console.wait_for(solutions.next()).await?;
                        let solution = solution.transpose().map_err(|error| self.lost(place, &error))?;
                        let solution =
                            solution.ok_or_else(|| self.lost(place, &"the answers ended early"))?;
                        self.one(place, &Finding::Searched(&solution, board.as_deref()))?;
                    }
                    Note::Invalid(problem) => {
                        self.one(Place { file, line: problem.line }, &Finding::Invalid(&problem))?
                    }
                    Note::Error(problem) => {
                        self.one(Place { file, line: problem.line }, &Finding::Unreadable(&problem))?
                    }
                    Note::Warning(line, text) => {
                        self.console
                            .say(format_args!("{}: warning: {text}", Place { file, line: Some(line) }))?;
                    }
                }
            }
        }
        // The stream's clean end spares the server's log a cancelled call.
        self.console.wait_for(tokio::time::timeout(Duration::from_secs(1), solutions.next())).await?.ok();
        self.printer.finish(self.console.output())?;
        if let Some(expected) = &mut self.expected {
            expected.finish(&mut self.console)?;
        }
        Ok(())
    }

    fn one(&mut self, place: Place, finding: &Finding) -> Result<(), Failure> {
        self.printer.print(self.console.output(), place, finding)?;
        match finding {
            Finding::Searched(solution, _) => {
                if let Outcome::Undecided { lower_bound } = solution.outcome {
                    self.exit = self.exit.max(Exit::Undecided);
                    self.console.say(format_args!(
                        "{place}: undecided: the time ran out, and no route is shorter than {}; raise --time-limit or lower --max-throws",
                        count(lower_bound, "throw"),
                    ))?;
                }
            }
            Finding::Invalid(problem) | Finding::Unreadable(problem) => {
                self.exit = self.exit.max(Exit::BadInput);
                self.console.explain(place.file, problem)?;
            }
        }
        if let Some(expected) = &mut self.expected {
            expected.compare(&mut self.console, place, finding)?;
        }
        if !matches!(finding, Finding::Unreadable(_)) {
            self.console.count_board()?;
        }
        Ok(())
    }

    fn lost(&self, place: Place, cause: &dyn std::fmt::Display) -> Failure {
        let answered = count(self.console.boards(), "board");
        Failure::server(format!("{cause}; answered {answered}, and stopped before the one at {place}"))
    }
}
