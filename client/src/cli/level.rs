//! `curling level`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use crate::{Client, Error, ErrorKind, Level, LevelSpec, Options, ThrowLimit};
use curling_core::Generator;
use curling_support::startup::positive_duration;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::sync::Semaphore;

use crate::cli::console::Console;
use crate::cli::exit::{Exit, Failure};
use crate::cli::progress::Progress;
use crate::cli::repeats::{board_fingerprint, route_fingerprint};
use crate::cli::server_args::ServerArgs;
use crate::cli::values::{size, throws};
use crate::wording::{count, letters};

const EXAMPLES: &str = "\
Examples:
  curling level | curling play
  curling level --count 50 --size 7x9 --difficulty 1..16 --unique --format json > pack.jsonl";

/// Levels are printed in order. While one takes long, up to this many later ones are designed.
const AHEAD: usize = 256;

/// The most calls open at once. It leaves most of a server's limit on calls to other callers.
const MAX_CALLS: usize = 128;

/// A level that repeats an earlier one is designed again from another seed, up to this many times.
const MAX_TRIES: u64 = 1000;

/// After this many tries without a new route, the routes of that length count as used up. Levels of that length
/// then only need a new board.
const ROUTE_TRIES: u64 = 40;

/// Designing a level takes time in proportion to its squares. So that the search for new routes takes no longer
/// than the pack itself, all its designs together may have this many squares, and some more for each level.
const RETRY_SQUARES: u64 = 2000;
const RETRY_SQUARES_PER_LEVEL: u64 = 40;

/// Only this many tries prefer good-looking levels. Later ones use [plain seeds](LevelSpec::make_seed_plain),
/// whose levels vary more and are quicker to design.
const TASTEFUL_TRIES: u64 = 2;

/// Design levels of a given length or difficulty; within one release, a seed gives the same pack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of levels, no two of which play the same while other routes are to be had
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=100_000))]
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
    #[arg(long, default_value = "judge")]
    format: Format,
    /// The processor time for each level, such as 500ms [default: 10s, or the server's]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A judge file
    Judge,
    /// One JSON object a line, with the route, the difficulty and the seed
    Json,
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

impl Args {
    /// The level with this index, as it is asked for at this try.
    fn spec(&self, index: u64, attempt: u64) -> LevelSpec {
        let share = index as f64 / self.count.saturating_sub(1).max(1) as f64;
        let between = |least: f64, most: f64| least + share * (most - least);
        let throws = self.throws.as_ref().and_then(|range| {
            ThrowLimit::new(between(range.start().get().into(), range.end().get().into()).round() as u32).ok()
        });
        let mut spec = LevelSpec::new(self.size.0, self.size.1, ThrowLimit::MAX);
        spec.blocks = self.blocks;
        spec.unique = self.unique;
        spec.difficulty = self.difficulty.as_ref().map(|range| between(*range.start(), *range.end()));
        spec.set_throws(throws);
        spec.seed = match 8 * (index * MAX_TRIES + attempt) {
            0 => self.seed,
            // The first level uses `--seed` itself. The others mix it with the level's index and the try, so
            // that packs with neighbouring seeds share no level. They stay below 2^53, because many JSON
            // readers round larger numbers.
            offset => (Generator::new(self.seed).number(1..=1 << 22) as u64) << 30 | offset,
        };
        if attempt >= TASTEFUL_TRIES {
            spec.make_seed_plain();
        }
        spec
    }

    fn cannot_make(&self, index: u64, cause: impl std::fmt::Display) -> Failure {
        let spec = self.spec(index, 0);
        let throws = count(spec.throws.get(), "throw");
        let bits = spec.difficulty.map(|bits| format!(" and {bits:.1} bits")).unwrap_or_default();
        Failure::bad_input(format!(
            "cannot make level {} of {}, with {throws}{bits}: {cause}",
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
            _ => self.server.failure(error),
        }
    }
}

/// A level, and the seed that gave it.
type Made = (Level, u64);

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let mut longest = ThrowLimit::default();
    for index in 0..args.count {
        let spec = args.spec(index, 0);
        spec.check().map_err(|error| args.cannot_make(index, error))?;
        longest = longest.max(spec.throws);
    }
    let client = args.server.open().await?;
    let mut console = Console::new("levels", Arc::new(Progress::of(args.count)));
    let mut unsorted = Vec::new();
    let made = make_pack(&args, &client, &mut console, &mut unsorted).await;
    // Each level is only near its difficulty, so neighbours may have to change places.
    let bits = |(level, _): &Made| level.solution.difficulty.unwrap_or_default();
    unsorted.sort_by(|one, other| bits(one).total_cmp(&bits(other)));
    unsorted.iter().try_for_each(|made| print(console.output(), args.format, made))?;
    if args.format == Format::Judge {
        writeln!(console.output(), "0 0")?;
        if longest > ThrowLimit::default() && made.is_ok() {
            console.say(format_args!(
                "curling: solve or play these levels with --max-throws {longest}, or make them with --format json"
            ))?;
        }
    }
    console.finish(made)
}

/// Prints the levels in order. If they are to rise by difficulty, it leaves them in `unsorted` instead.
async fn make_pack(
    args: &Args,
    client: &Client,
    console: &mut Console,
    unsorted: &mut Vec<Made>,
) -> Result<(), Failure> {
    let options: Options = args.server.options().with_time_limit(args.time_limit);
    let workers = client.workers(options).await.map_err(|error| args.server.failure(&error))?;
    let calls = &Semaphore::new((2 * workers as usize).clamp(1, MAX_CALLS));
    let design = async |index, attempt| {
        let spec = args.spec(index, attempt);
        let level = client.generate(&spec, options).await.map_err(|error| args.failure(index, &error))?;
        Ok::<Made, Failure>((level, spec.seed))
    };
    let first_try = async |index| {
        let _permit = calls.acquire().await;
        (index, design(index, 0).await)
    };
    let mut levels = stream::iter(0..args.count).map(&first_try).buffered(AHEAD);
    // Repeats are weeded out here, in order, so the pack does not depend on which level ends first.
    let mut boards = HashSet::new();
    let mut routes = HashSet::new();
    let mut lengths_without_new_routes = HashSet::new();
    let retry_squares = RETRY_SQUARES + RETRY_SQUARES_PER_LEVEL * args.count;
    let mut route_retries = 0..retry_squares / (args.size.0 * args.size.1) as u64;
    while let Some((index, made)) = console.wait_for(levels.next()).await? {
        let mut candidate = made?;
        let throws = candidate.0.solution.throws();
        // This is the first design whose board is new, in case none has a new route.
        let mut fallback = None;
        let mut attempts = 1..MAX_TRIES;
        let made = loop {
            if !boards.contains(&board_fingerprint(&candidate.0.board)) {
                if !routes.contains(&route_fingerprint(&candidate.0)) {
                    break candidate;
                }
                fallback.get_or_insert(candidate);
            }
            let wants_new_route = fallback.is_some() && !lengths_without_new_routes.contains(&throws);
            let is_out_of_retries = wants_new_route && route_retries.next().is_none();
            if is_out_of_retries || attempts.start >= ROUTE_TRIES {
                lengths_without_new_routes.insert(throws);
            }
            if lengths_without_new_routes.contains(&throws)
                && let Some(fallback) = fallback
            {
                break fallback;
            }
            let exhausted =
                || args.cannot_make(index, "every design repeats an earlier level; try a larger --size");
            candidate = match console.wait_for(design(index, attempts.next().ok_or_else(exhausted)?)).await? {
                Ok(candidate) => candidate,
                // A design that runs out of time is no reason to fail while there is a level to fall back on.
                Err(failure) => break fallback.ok_or(failure)?,
            };
        };
        boards.insert(board_fingerprint(&made.0.board));
        routes.insert(route_fingerprint(&made.0));
        match args.difficulty {
            Some(_) => unsorted.push(made),
            None => print(console.output(), args.format, &made)?,
        }
        console.count_one()?;
    }
    Ok(())
}

fn print(out: &mut Vec<u8>, format: Format, (Level { board, solution, .. }, seed): &Made) -> io::Result<()> {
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
