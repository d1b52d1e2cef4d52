//! `curling level`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use curling_client::{Board, Client, Error, ErrorKind, Level, LevelSpec, Options, ThrowLimit};
use curling_core::Generator;
use curling_proto::cli::positive_duration;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::sync::Semaphore;

use crate::connection::Connection;
use crate::console::Console;
use crate::exit::{Exit, Failure};
use crate::progress::Progress;
use crate::values::{size, throws};
use crate::wording::{count, letters};

const EXAMPLES: &str = "\
Examples:
  curling level | curling play
  curling level --count 50 --size 12x12 --throws 4..25 --unique --format json > pack.jsonl";

/// The levels that may be finished ahead of one that takes long.
const AHEAD: usize = 256;

/// The most calls open at once, which leaves most of a server's room to others.
const MAX_CALLS: usize = 128;

/// A level that repeats an earlier one is designed again from another seed, up to this many times.
const MAX_TRIES: u64 = 200;

/// Design levels whose shortest routes have exact lengths; a seed always gives the same pack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of levels, all different
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=100_000))]
    count: u64,
    /// Width and height, each 1 to 64
    #[arg(long, value_name = "WxH", default_value = "12x12", value_parser = size)]
    size: (usize, usize),
    /// The length of the shortest route, or lengths that rise evenly from A to B
    #[arg(long, value_name = "N|A..B", default_value = "8", value_parser = throws)]
    throws: RangeInclusive<ThrowLimit>,
    /// The number of blocks [default: those that the route breaks, and some decoys]
    #[arg(long, value_name = "N")]
    blocks: Option<usize>,
    /// Give each level only one shortest route
    #[arg(long)]
    unique: bool,
    /// Another seed gives other levels
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// What to print
    #[arg(long, default_value = "judge")]
    format: Format,
    /// The processor time for each level, such as 500ms [default: 10s, or the server's]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A judge file
    Judge,
    /// One JSON object a line, with the route
    Json,
}

#[derive(Serialize)]
struct LevelJson<'a> {
    width: usize,
    height: usize,
    cells: &'a str,
    throws: Option<u32>,
    route: Option<String>,
}

impl Args {
    /// The level with this index, as it is asked for at this try.
    fn spec(&self, index: u64, attempt: u64) -> LevelSpec {
        let least = self.throws.start().get();
        let most = self.throws.end().get();
        let gaps = self.count.saturating_sub(1).max(1);
        let throws = least + ((2 * index * u64::from(most - least) + gaps) / (2 * gaps)) as u32;
        let mut spec = LevelSpec::new(self.size.0, self.size.1, ThrowLimit::new(throws).unwrap_or_default());
        spec.blocks = self.blocks;
        spec.unique = self.unique;
        // The seed is scrambled first, so that packs with neighbouring seeds share no level.
        let pack = Generator::new(self.seed).number(0..=u32::MAX as usize) as u64;
        spec.seed = (pack << 32) + index * MAX_TRIES + attempt;
        spec
    }

    fn cannot_make(&self, index: u64, cause: impl std::fmt::Display) -> Failure {
        let throws = count(self.spec(index, 0).throws.get(), "throw");
        Failure::bad_input(format!(
            "cannot make level {} of {}, with {throws}: {cause}",
            index + 1,
            self.count
        ))
    }

    fn failure(&self, index: u64, error: &Error) -> Failure {
        match error.kind() {
            ErrorKind::NotFound => self.cannot_make(
                index,
                format_args!("{error}; try another --size or --blocks, or raise --time-limit"),
            ),
            _ => self.connection.failure(error),
        }
    }
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    for index in 0..args.count {
        args.spec(index, 0).check().map_err(|error| args.cannot_make(index, error))?;
    }
    let client = args.connection.open().await?;
    let mut console = Console::new("levels", Arc::new(Progress::of(args.count)));
    let made = make_pack(&args, &client, &mut console).await;
    if args.format == Format::Judge {
        writeln!(console.output(), "0 0")?;
    }
    console.finish(made)
}

async fn make_pack(args: &Args, client: &Client, console: &mut Console) -> Result<(), Failure> {
    let options: Options = args.connection.options().with_time_limit(args.time_limit);
    let workers = client.limits().await.map_err(|error| args.connection.failure(&error))?.workers;
    let calls = &Semaphore::new((2 * workers as usize).clamp(1, MAX_CALLS));
    let design = |index| async move {
        let _permit = calls.acquire().await;
        (index, client.generate(&args.spec(index, 0), options).await)
    };
    let mut levels = stream::iter(0..args.count).map(design).buffered(AHEAD);
    // Repeats are weeded out here, in order, so the pack does not depend on which level ends first.
    let mut seen = HashSet::new();
    while let Some((index, level)) = console.wait_for(levels.next()).await? {
        let mut level = level.map_err(|error| args.failure(index, &error))?;
        let mut attempts = 1..MAX_TRIES;
        while !seen.insert(fingerprint(&level.board)) {
            let exhausted =
                || args.cannot_make(index, "every design repeats an earlier level; try a larger --size");
            let spec = args.spec(index, attempts.next().ok_or_else(exhausted)?);
            level = console
                .wait_for(client.generate(&spec, options))
                .await?
                .map_err(|error| args.failure(index, &error))?;
        }
        print(console.output(), args.format, &level)?;
        console.count_one()?;
    }
    Ok(())
}

fn fingerprint(board: &Board) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(board)
}

fn print(out: &mut Vec<u8>, format: Format, Level { board, solution, .. }: &Level) -> io::Result<()> {
    if format == Format::Judge {
        return write!(out, "{board}");
    }
    let width = board.width();
    let height = board.height();
    let cells = &String::from_utf8_lossy(board.cells());
    let record =
        LevelJson { width, height, cells, throws: solution.throws(), route: solution.route().map(letters) };
    serde_json::to_writer(&mut *out, &record)?;
    writeln!(out)
}
