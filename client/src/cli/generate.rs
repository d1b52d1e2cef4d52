//! `curling gen`.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use curling_core::{Board, Generator, Outcome, ThrowLimit, solve_until};

use crate::cli::exit::{Exit, Failure};
use crate::cli::values::{size, throws};
use curling_picture::wording::count;

const EXAMPLES: &str = "\
Examples:
  curling gen --count 100 --seed 7 > boards.txt
  curling gen --size 8x6 --density 0.3 --throws 8..10
  curling gen --throws none";

/// The work to spend on finding one board before giving up, which takes a few seconds. One unit is the work of
/// generating one square. Work is counted and not timed, so that a seed gives the same file on any machine.
const MAX_WORK: usize = 500_000_000;
const WORK_OF_A_TRY: usize = 150;
const WORK_OF_A_POLL: usize = 10_000;

/// One board counts for at most this much, so that a few hard ones are no reason to give up.
const MAX_WORK_OF_A_BOARD: usize = MAX_WORK / 20;

/// A board is passed over if it is still undecided after this many polls, which take a second or two.
const MAX_POLLS: usize = 60_000;

/// Write a judge file of random boards; a seed always gives the same file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of boards
    #[arg(long, value_name = "N", default_value_t = 10)]
    count: u64,
    /// Width and height, each 1 to 64
    #[arg(long, value_name = "WxH", default_value = "20x20", value_parser = size)]
    size: (usize, usize),
    /// The share of blocks, such as 0.3 or 30% [default: 0.05 to 0.75, anew for each board]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    density: Option<f64>,
    /// Keep only boards whose best answer is N, or A to B, both included, or that have no route
    #[arg(long, value_name = "N|A..B|none", value_parser = wanted)]
    throws: Option<Wanted>,
    /// The limit under which --throws is judged [default: 10 for `none`, otherwise B]
    #[arg(long, value_name = "N")]
    max_throws: Option<ThrowLimit>,
    /// Another seed gives other boards
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

#[derive(Clone)]
enum Wanted {
    Throws(RangeInclusive<ThrowLimit>),
    NoRoute,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.parse().ok().map(|number: f64| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share from 0 to 1, such as 0.3 or 30%")
}

fn wanted(text: &str) -> Result<Wanted, &'static str> {
    match text {
        "none" => Ok(Wanted::NoRoute),
        _ => {
            throws(text).map(Wanted::Throws).or(Err("write one number, A..B with 1 <= A <= B <= 64, or none"))
        }
    }
}

pub(crate) fn run(args: &Args) -> Result<Exit, Failure> {
    let limit = match (&args.throws, args.max_throws) {
        (Some(Wanted::Throws(range)), Some(limit)) if limit < *range.start() => {
            return Err(Failure::bad_input(format!(
                "no answer of {} throws fits --max-throws {limit}",
                range.start()
            )));
        }
        (Some(Wanted::Throws(range)), limit) => limit.unwrap_or(ThrowLimit::MAX).min(*range.end()),
        (_, limit) => limit.unwrap_or_default(),
    };
    let mut generator = Generator::new(args.seed);
    let mut out = BufWriter::new(io::stdout().lock());
    for made in 0..args.count {
        let board = find(args, limit, &mut generator).ok_or_else(|| {
            Failure::bad_input(format!(
                "gave up after {}: {}x{} boards that fit --throws are too rare, or do not exist; \
                 try a wider range, another --size or another --density{}",
                count(made, "board"),
                args.size.0,
                args.size.1,
                if matches!(args.throws, Some(Wanted::Throws(_))) {
                    ", or design them with `curling level --throws N`"
                } else {
                    ""
                },
            ))
        })?;
        write!(out, "{board}")?;
    }
    writeln!(out, "0 0")?;
    out.flush()?;
    Ok(Exit::Answered)
}

fn find(args: &Args, limit: ThrowLimit, generator: &mut Generator) -> Option<Board> {
    let mut work = 0;
    while work < MAX_WORK {
        let density = args.density.unwrap_or_else(|| generator.share(0.05..=0.75));
        let board = generator.board(args.size.0, args.size.1, density).ok()?;
        let Some(wanted) = &args.throws else { return Some(board) };
        let mut polls = 0;
        let solution = solve_until(&board, limit, &mut || {
            polls += 1;
            polls >= MAX_POLLS
        });
        match (wanted, solution.outcome) {
            (Wanted::NoRoute, Outcome::NoRoute { .. }) => return Some(board),
            (Wanted::Throws(range), Outcome::Solved(route))
                if route.len() >= range.start().get() as usize =>
            {
                return Some(board);
            }
            _ => {
                work +=
                    WORK_OF_A_TRY + board.cells().len() + (polls * WORK_OF_A_POLL).min(MAX_WORK_OF_A_BOARD)
            }
        }
    }
    None
}
