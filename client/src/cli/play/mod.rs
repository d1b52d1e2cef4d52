//! `curling play`.

mod json;

use std::{path::PathBuf, sync::Arc};

use crate::{Board, Client, Direction, Hint, Outcome, Replay, Solution, ThrowLimit, ThrowReview, Verdict};
use curling_core::Subject;
use curling_reader::{BoardReader, Entry, Layout, parse_route};

use crate::cli::console::Console;
use crate::cli::console::{Location, has_colour};
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::open;
use crate::cli::progress::Progress;
use crate::cli::server_args::ServerArgs;
use curling_picture::Gallery;
use curling_picture::wording::{count, ending, review};
use curling_picture::{Explanation, LIMIT_ADVICE, Picture};

const EXAMPLES: &str = "\
Examples:
  curling play boards.txt
  echo '5 3  20011 00000 00030' | curling play --route RR --hint
  echo '5 4  00100 00000 10201 00030' | curling play --route LRD --review";

/// Draw boards without their answers, or play a route on one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A judge file, a JSON pack of levels or a CSV table; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// Play these throws, in the letters URDL, on a single board; exit 1 if one goes wrong
    #[arg(long, value_name = "LETTERS", value_parser = |text: &str| parse_route(text).map(Route))]
    route: Option<Route>,
    /// Add a shortest finish
    #[arg(long)]
    hint: bool,
    /// Say which throws of the route were mistakes, and what was better
    #[arg(long, requires = "route")]
    review: bool,
    /// The most throws that the whole game may take, 1 to 64 [default: no limit]
    #[arg(long, value_name = "N")]
    max_throws: Option<ThrowLimit>,
    /// What to print for each board
    #[arg(long, default_value = "board")]
    format: Format,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A drawing
    Board,
    /// One picture of up to 100 boards
    Svg,
    /// One JSON object a line, with the steps and the position
    Json,
}

#[derive(Clone)]
struct Route(Vec<Direction>);

/// A board, the throws that were played on it, and their result.
struct Game<'a> {
    board: Board,
    limit: ThrowLimit,
    route: &'a [Direction],
    replay: Replay,
    /// The answer for the position, if it was asked for and the game is still on.
    hint: Option<Solution>,
    reviews: Option<Vec<ThrowReview>>,
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let mut console = Console::new("boards", Arc::new(Progress::hidden()));
    let played = play_all(&args, &mut console).await;
    console.finish(played)
}

async fn play_all(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let file = &*args.file.to_string_lossy();
    let source =
        open(&args.file).map_err(|error| Failure::bad_input(format!("cannot read {file}: {error}")))?;
    let pace = source.pace;
    let mut entries = BoardReader::new(source, Layout::Strict, pace);
    let mut first = Vec::new();
    if args.route.is_some() {
        for entry in entries.by_ref() {
            match entry {
                Entry::Warning(problem) => console.warn(file, &problem)?,
                Entry::Board(..) | Entry::Invalid(_) if !first.is_empty() => {
                    return Err(not_single(file, "several"));
                }
                entry => first.push(entry),
            }
        }
        if first.is_empty() {
            return Err(not_single(file, "none"));
        }
    }

    let client = args.server.open().await?;
    let mut gallery = match args.format {
        Format::Board => Some(Gallery::text(has_colour())),
        Format::Svg => Some(Gallery::sheet()),
        Format::Json => None,
    };
    for entry in first.into_iter().chain(entries) {
        match entry {
            Entry::Board(line, board, _) => {
                let at = Location { file, line: Some(line) };
                let game = play(args, &client, board).await?;
                console.raise(game.exit());
                match &mut gallery {
                    Some(gallery) => gallery.add(console.output(), game.picture(at, args))?,
                    None => json::write(console.output(), at, &game)?,
                }
                console.flush()?;
            }
            Entry::Invalid(problem) | Entry::Error(problem) => console.explain(file, &problem)?,
            Entry::Warning(problem) => console.warn(file, &problem)?,
        }
    }
    if let Some(gallery) = gallery {
        gallery.finish(console.output());
    }
    Ok(())
}

fn not_single(file: &str, found: &str) -> Failure {
    Failure::bad_input(format!("--route needs a single board, but {file} has {found}"))
}

async fn play<'a>(args: &'a Args, client: &Client, board: Board) -> Result<Game<'a>, Failure> {
    let route = args.route.as_ref().map_or(&[][..], |route| &route.0);
    let limit = Subject::Game.limit(args.max_throws);
    let options = args.server.options().with_max_throws(limit).with_review(args.review);
    let played = match args.hint || args.review {
        true => client.hint(&board, route, options).await,
        false => client.check_route(&board, route, options).await.map(|replay| Hint::new(replay, None, None)),
    };
    let Hint { replay, solution, reviews, .. } = played.map_err(|error| args.server.failure(&error))?;
    let is_on_board = |step: &crate::Step| {
        step.broken
            .into_iter()
            .chain([step.stop])
            .all(|at| at.row < board.height() && at.column < board.width())
    };
    if !replay.steps.iter().all(is_on_board) {
        return Err(Failure::server("the server answered against the schema: a step is off the board"));
    }
    Ok(Game {
        board,
        limit,
        route,
        replay,
        hint: solution.filter(|_| args.hint),
        reviews: args.review.then_some(reviews),
    })
}

impl Game<'_> {
    fn exit(&self) -> Exit {
        match (self.replay.verdict, self.hint.as_ref().map(|hint| &hint.outcome)) {
            (_, Some(Outcome::Undecided { .. })) => Exit::Undecided,
            (Verdict::Wins | Verdict::EndsShort, _) => Exit::Answered,
            _ => Exit::Difference,
        }
    }

    fn picture(&self, at: Location, args: &Args) -> Picture {
        let Self { board, limit, route, replay, hint, reviews } = self;
        let advice = if *limit < ThrowLimit::MAX { LIMIT_ADVICE } else { "" };
        let mut summary = match args.route {
            Some(_) => ending(route, replay),
            None => format!("{}x{}", board.width(), board.height()),
        };
        if replay.verdict == Verdict::OverLimit {
            summary += &format!(" of {limit}");
            if replay.wins_beyond_limit {
                summary +=
                    &format!(", but without a limit the route wins in {}", count(route.len(), "throw"));
            }
            summary += advice;
        }
        let throws_left = limit.get().saturating_sub(replay.steps.len() as u32);
        let hint = hint.as_ref().zip(replay.position(board)).map(|(solution, position)| {
            (Explanation::new(&position, solution, throws_left, advice), position)
        });
        if let Some((answer, _)) = &hint {
            summary += &format!("; hint: {}", answer.words);
        }
        let mut picture = Picture::played(at.to_string(), summary, board, route, &replay.steps);
        picture.notes.extend(reviews.as_deref().into_iter().flat_map(review));
        if let Some((answer, position)) = &hint {
            picture.add_hint(position, answer);
        }
        picture
    }
}
