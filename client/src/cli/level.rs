//! `curling level`.

use std::io::{self, Write};
use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use curling_picture::wording::letters;
use curling_support::startup::positive_duration;
use futures_util::StreamExt;
use serde::Serialize;

use crate::cli::console::Console;
use crate::cli::exit::{Exit, Failure};
use crate::cli::progress::Progress;
use crate::cli::server_args::ServerArgs;
use crate::cli::values::{size, throws};
use crate::{Client, ErrorKind, Level, LevelSpec, Pack, PackSpec, ThrowLimit};

const EXAMPLES: &str = "\
Examples:
  curling level | curling play
  curling level --count 50 --size 7x9 --difficulty 1..16 --unique > pack.jsonl";

/// Design levels of a given length or difficulty; within one release, a seed gives the same pack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of levels, no two of which play the same while other routes are to be had
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=PackSpec::MAX_COUNT))]
    count: u64,
    /// Width and height, each 1 to 64
    #[arg(long, value_name = "WxH", default_value = "12x12", value_parser = size)]
    size: (usize, usize),
    /// The length of the shortest route, or lengths that rise evenly from A to B [default: 8, or what suits --difficulty]
    #[arg(long, value_name = "N|A..B", value_parser = throws)]
    throws: Option<RangeInclusive<ThrowLimit>>,
    /// The difficulty in bits, within half a bit, or difficulties that rise evenly from A to B
    #[arg(long, value_name = "X|A..B", value_parser = difficulty, allow_hyphen_values = true)]
    difficulty: Option<RangeInclusive<f64>>,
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
    #[arg(long, default_value = "json")]
    format: Format,
    /// The processor time for each level, such as 500ms [default: 10s, or the server's]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One JSON object a line, with the route, the difficulty and the seed
    Json,
    /// A judge file, whose boards are solved within ten throws
    Judge,
}

#[derive(Serialize)]
struct LevelJson<'a> {
    width: usize,
    height: usize,
    cells: &'a str,
    throws: Option<u32>,
    route: Option<String>,
    difficulty: Option<f64>,
    seed: u64,
}

fn difficulty(text: &str) -> Result<RangeInclusive<f64>, &'static str> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match (least.parse(), most.trim_start_matches('=').parse::<f64>()) {
        (Ok(least), Ok(most)) if 0.0 <= least && least <= most && most.is_finite() => Ok(least..=most),
        _ => Err("write a number of bits such as 7.5, or A..B with 0 <= A <= B"),
    }
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let mut level = LevelSpec::new(args.size.0, args.size.1, None);
    level.blocks = args.blocks;
    level.unique = args.unique;
    level.seed = args.seed;
    let mut spec = PackSpec::new(args.count, level);
    spec.throws.clone_from(&args.throws);
    spec.difficulty.clone_from(&args.difficulty);
    let pack = Pack::new(spec).map_err(|error| Failure::bad_input(error.to_string()))?;
    let client = args.server.open().await?;
    let mut console = Console::new("levels", Arc::new(Progress::of(args.count)));
    let made = print_pack(&args, &client, pack, &mut console).await;
    if args.format == Format::Judge {
        writeln!(console.output(), "0 0")?;
    }
    console.finish(made)
}

async fn print_pack(args: &Args, client: &Client, pack: Pack, console: &mut Console) -> Result<(), Failure> {
    let mut steps = client.generate_pack(pack, args.server.options().with_time_limit(args.time_limit));
    while let Some(ready) = console.wait_for(steps.next()).await? {
        let ready = ready.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Failure::bad_input(format!("{error} (see --size, --blocks and --time-limit)"))
            }
            _ => args.server.failure(&error),
        })?;
        ready.iter().try_for_each(|level| print(console.output(), args.format, level))?;
        console.count_one()?;
    }
    Ok(())
}

fn print(out: &mut Vec<u8>, format: Format, Level { board, solution, seed, .. }: &Level) -> io::Result<()> {
    if format == Format::Judge {
        return write!(out, "{board}");
    }
    let record = LevelJson {
        width: board.width(),
        height: board.height(),
        cells: &String::from_utf8_lossy(board.cells()),
        throws: solution.throws(),
        route: solution.route().map(letters),
        difficulty: solution.difficulty,
        seed: *seed,
    };
    serde_json::to_writer(&mut *out, &record)?;
    writeln!(out)
}
