//! `curling solve`: a thread reads the files, the library solves, and this thread reports.

mod expect;
mod feed;
mod format;

use std::io::{self, IsTerminal};
use std::{num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration};

use crate::batching::SolvedBatch;
use crate::{Board, Outcome, Solution, ThrowLimit};
use clap::builder::{RangedU64ValueParser, TypedValueParser};
use curling_reader::{Entry, Layout, Problem, ROW_HELP};
use curling_support::startup::positive_duration;
use futures_util::{Stream, StreamExt};
use serde_json::value::RawValue;

use self::expect::Expected;
use self::feed::{Aside, Notes, Plan, ReaderThread};
use self::format::{Format, Printer};
use crate::cli::console::Console;
use crate::cli::console::Location;
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::{expand, is_stdin, length};
use crate::cli::progress::Progress;
use crate::cli::server_args::ServerArgs;
use curling_picture::wording::count;

const EXAMPLES: &str = "\
A file is a run of boards, ended by `0 0`. A board is `width height`, then its rows:
0 is ice, 1 a block, 2 the start and 3 the goal.

Examples:
  curling solve boards.txt
  echo '3 2  2 0 1  0 3 0' | curling solve --format board
  ./my-solution < boards.txt | curling solve boards.txt --expect -
  curling solve --server 127.0.0.1:50051,127.0.0.1:50052 --max-throws 30 boards.txt";

/// Print the fewest throws for each board, using the built-in server unless given --server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Judge files, JSON packs of levels or CSV tables, which may end in .gz; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// What to print for each board
    #[arg(long, default_value = "judge")]
    format: Format,
    /// The most throws that a route may take, 1 to 64 [default: 10 for a judge file's boards, and a record's own max_throws]
    #[arg(long, value_name = "N")]
    max_throws: Option<ThrowLimit>,
    /// The processor time for each board, such as 500ms [default: 10s, or the server's]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    time_limit: Option<Duration>,
    /// Count each board's shortest routes, up to N, for the json format and the drawings
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(curling_proto::MAX_ROUTE_COUNT)))]
    count_routes: u32,
    /// Give each board's difficulty in bits, for the json format and the drawings
    #[arg(long)]
    rate: bool,
    /// Give the value of each first throw, for the json format and the drawings
    #[arg(long)]
    explain: bool,
    /// Compare with the answers in this file, play their routes, and report each difference
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Ignore line breaks inside boards, as scanf does
    #[arg(long)]
    free_layout: bool,
    /// Spread the boards over this many streams, to use the replicas behind a proxy [default: one for each replica]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=64).try_map(NonZeroUsize::try_from))]
    streams: Option<NonZeroUsize>,
    #[command(flatten)]
    server: ServerArgs,
}

/// The result for one entry of a file.
enum Finding<'a> {
    /// A solution. It comes with the board and its limit only if those are needed, to draw it or to check a
    /// route from `--expect`.
    Searched(&'a Solution, Option<(&'a Board, ThrowLimit)>),
    Invalid(&'a Problem),
    Unreadable(&'a Problem),
}

pub(crate) async fn run(mut args: Args) -> Result<Exit, Failure> {
    args.files = args.files.iter().flat_map(|argument| expand(argument)).collect();
    let expected = args.expect.as_deref().map(|path| Expected::open(path, &args.files)).transpose()?;
    let progress =
        Arc::new(match args.files.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal() {
            true => Progress::hidden(),
            false => Progress::of_bytes(args.files.iter().map(|path| length(path)).sum()),
        });
    let shows_extras = !matches!(args.format, Format::Judge | Format::Route);
    let options = (args.server.options())
        .with_time_limit(args.time_limit)
        .with_count_routes_up_to(if shows_extras { args.count_routes } else { 0 })
        .with_rate(shows_extras && args.rate)
        .with_explain(shows_extras && args.explain)
        .with_streams(args.streams);
    let client = args.server.open().await?;
    let plan = Plan {
        files: args.files.clone(),
        layout: if args.free_layout { Layout::Free } else { Layout::Strict },
        keeps_boards: args.format.draws() || expected.is_some(),
        keeps_fields: args.format == Format::Json,
        streams: client.streams(options),
        max_throws: args.max_throws,
    };
    let (reader, batches) = ReaderThread::start(plan, progress.clone())?;

    let mut console = Console::new("boards", progress);
    if args.explain && !shows_extras {
        console
            .say(format_args!("curling: warning: --explain shows only with --format json, board or svg"))?;
    }
    let printer = Printer::new(args.format, options);
    let mut report = Report { args: &args, console, printer, expected, fields: None };
    let reported = report.all(client.solve_batches(batches, options), reader).await;
    report.console.finish(reported)
}

struct Report<'a> {
    args: &'a Args,
    console: Console,
    printer: Printer,
    expected: Option<Expected>,
    /// Those of the next entry, if it is a record.
    fields: Option<Box<RawValue>>,
}

impl Report<'_> {
    async fn all(
        &mut self,
        mut answers: impl Stream<Item = SolvedBatch<Notes>> + Unpin,
        reader: ReaderThread,
    ) -> Result<(), Failure> {
        while let Some(batch) = self.console.wait_for(answers.next()).await? {
            self.batch(batch)?;
        }
        reader.finish()?;
        self.printer.finish(self.console.output());
        if let Some(expected) = &mut self.expected {
            expected.finish(&mut self.console)?;
        }
        Ok(())
    }

    fn batch(
        &mut self,
        SolvedBatch { notes, mut solutions, error }: SolvedBatch<Notes>,
    ) -> Result<(), Failure> {
        let file = &self.args.files[notes.file].to_string_lossy();
        let mut asides = notes.asides.into_iter().peekable();
        for (index, &line) in notes.lines.iter().enumerate() {
            while let Some((_, aside)) = asides.next_if(|(boards_before, _)| *boards_before == index) {
                self.aside(file, aside)?;
            }
            let at = Location { file, line: Some(line) };
            match (solutions.next(), &error) {
                (Some(Ok(solution)), _) => self.one(
                    at,
                    &Finding::Searched(&solution, notes.boards.get(index).map(|board| (board, notes.limit))),
                )?,
                (Some(Err(fault)), _) => {
                    return Err(self.lost(at, &format!("the server answered against the schema: {fault}")));
                }
                (None, Some(error)) => return Err(self.lost(at, &self.args.server.explain(error))),
                (None, None) => return Err(self.lost(at, "the answers ended early")),
            }
        }
        asides.try_for_each(|(_, aside)| self.aside(file, aside))
    }

    fn aside(&mut self, file: &str, aside: Aside) -> Result<(), Failure> {
        match aside {
            Aside::Entry(Entry::Invalid(problem)) => {
                self.one(Location { file, line: problem.line }, &Finding::Invalid(&problem))?;
            }
            Aside::Entry(Entry::Error(problem)) => {
                self.one(Location { file, line: problem.line }, &Finding::Unreadable(&problem))?;
            }
            Aside::Entry(Entry::Warning(problem)) => self.console.warn(file, &problem)?,
            Aside::Entry(Entry::Board(..)) => {}
            Aside::Joint(line) => {
                if let Some(expected) = &mut self.expected {
                    expected.note_joint(Location { file, line: Some(line) });
                }
            }
            Aside::Fields(fields) => self.fields = Some(fields),
        }
        Ok(())
    }

    #[inline]
    fn one(&mut self, at: Location, finding: &Finding) -> Result<(), Failure> {
        self.printer.print(self.console.output(), at, finding, self.fields.take())?;
        match finding {
            Finding::Searched(Solution { outcome: Outcome::Undecided { lower_bound }, .. }, _) => {
                self.console.raise(Exit::Undecided);
                self.console.say(format_args!(
                    "{at}: undecided: the time ran out, and no route is shorter than {}; raise --time-limit or lower --max-throws",
                    count(*lower_bound, "throw"),
                ))?;
            }
            Finding::Searched(solution, _) if self.printer.lacks_a_detail(solution) => {
                self.console.say(format_args!(
                    "{at}: warning: the time ran out while counting or rating its routes"
                ))?;
            }
            Finding::Searched(..) => {}
            Finding::Invalid(problem) | Finding::Unreadable(problem) => {
                let mut problem = Problem::clone(problem);
                if let Some(help) = problem.help.as_mut().filter(|help| *help == ROW_HELP) {
                    *help += ", or use --free-layout";
                }
                self.console.explain(at.file, &problem)?;
            }
        }
        if let Some(expected) = &mut self.expected {
            expected.compare(&mut self.console, at, finding)?;
        }
        if !matches!(finding, Finding::Unreadable(_)) {
            self.console.count_one()?;
        }
        Ok(())
    }

    fn lost(&self, at: Location, cause: &str) -> Failure {
        let answered = count(self.console.done(), "board");
        Failure::server(format!("{cause}; answered {answered}, and stopped before the one at {at}"))
    }
}
