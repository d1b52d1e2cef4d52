//! Level design, reviews, and hard boards.

use std::process::Command;
use std::time::{Duration, Instant};

use curling_core::{Board, Direction, Generator, LevelSpec, Question, ThrowLimit, Verdict};
use curling_core::{design_level, hint, replay, solve, solve_until};
use curling_tests::process::{binary, curling, workspace};

use super::{Args, millis, percentile, workloads};

pub(super) fn levels() {
    println!(
        "| level with one shortest route | made, of 20 seeds | median ms | worst ms |\n| --- | ---: | ---: | ---: |"
    );
    let specs = [(7, 9, 12, None), (12, 12, 25, None), (8, 8, 25, Some(36)), (20, 20, 64, Some(160))];
    for (width, height, throws, blocks) in specs {
        let mut spec = LevelSpec::new(width, height, ThrowLimit::new(throws).unwrap());
        spec.blocks = blocks;
        spec.unique = true;
        report(&format!("{width}x{height}, {throws} throws, {} blocks", spec.check().unwrap()), |seed| {
            spec.seed = seed;
            let began = Instant::now();
            design_level(&spec, &mut || began.elapsed() > Duration::from_secs(10)).is_ok()
        });
    }
    // The first use of a binary may have to build it.
    curling("--version", "");
    report("`curling level`, 100 of 7x9, 1 to 16 bits", |seed| {
        curling(&format!("level --count 100 --size 7x9 --difficulty 1..16 --unique --seed {seed}"), "").code
            == 0
    });
}

fn report(name: &str, mut make: impl FnMut(u64) -> bool) {
    let time = |seed| {
        let began = Instant::now();
        make(seed).then(|| began.elapsed())
    };
    let times: Vec<_> = (1..=20).filter_map(time).collect();
    let [median, worst] = [0.5, 1.0].map(|share| millis(percentile(&times, share)));
    println!("| {name} | {} | {median} | {worst} |", times.len());
}

const GAME_THROWS: usize = 20;

/// A game of twenty throws by a player who takes a best throw, but for this share of throws, which are random.
fn play(board: &Board, slips: f64, dice: &mut Generator) -> Option<Vec<Direction>> {
    let mut played = Vec::new();
    while played.len() < GAME_THROWS {
        let position = replay(board, &played, ThrowLimit::MAX).position(board)?;
        let best = solve(&position, ThrowLimit::MAX).route().map(|route| route[0]);
        let mut legal = Direction::ALL.to_vec();
        legal.retain(|&throw| {
            matches!(replay(&position, &[throw], ThrowLimit::MAX).verdict, Verdict::Wins | Verdict::EndsShort)
        });
        let random = legal[dice.number(0..=legal.len().checked_sub(1)?)];
        played.push(best.filter(|_| dice.share(0.0..=1.0) >= slips).unwrap_or(random));
    }
    Some(played)
}

/// Times games on twenty 9x9 levels, in the core, where no cost of a call favours the review.
pub(super) fn review(args: &Args) {
    println!(
        "| random throws | games | ms for 20 hints with `explain` | ms for a review | ratio | worst game's ratio |"
    );
    println!("| --- |{}", " ---: |".repeat(5));
    let design = |seed| {
        let mut spec = LevelSpec::new(9, 9, ThrowLimit::new(16 + seed as u32 % 5).unwrap());
        spec.seed = seed;
        design_level(&spec, &mut || false).unwrap().board
    };
    let levels: Vec<Board> = (1..=20).map(design).collect();
    let dice = &mut Generator::new(1);
    for slips in [0.0, 0.2, 1.0] {
        let games = levels
            .iter()
            .filter_map(|board| Some((board, (0..2000).find_map(|_| play(board, slips, dice))?)));
        let time_game = |(board, played): (&Board, Vec<Direction>)| {
            let seconds = |throws: usize, question| {
                let began = Instant::now();
                std::hint::black_box(hint(board, &played[..throws], question, &solve_until, &mut || false));
                began.elapsed().as_secs_f64()
            };
            let run = |_| {
                let explain = Question { explain: true, ..Question::default() };
                let hints: f64 = (0..GAME_THROWS).map(|throws| seconds(throws, explain)).sum();
                (seconds(GAME_THROWS, Question { review: true, ..Question::default() }) / hints, hints)
            };
            super::median_run((0..args.runs).map(run).collect())
        };
        let times: Vec<(f64, f64)> = games.map(time_game).collect();
        let mean_millis = |total: f64| 1e3 * total / times.len() as f64;
        let hints = mean_millis(times.iter().map(|(_, hints)| hints).sum());
        let review = mean_millis(times.iter().map(|(ratio, hints)| ratio * hints).sum());
        let worst = times.iter().map(|&(ratio, _)| ratio).fold(0.0, f64::max);
        println!(
            "| {:.0} % | {} | {hints:.2} | {review:.2} | {:.2} | {worst:.2} |",
            100.0 * slips,
            times.len(),
            review / hints
        );
    }
}

/// Each board by itself, at 64 throws and the default time limit.
pub(super) fn hard_boards(args: &Args) {
    let own = workspace().join("tests/boards/hard.txt").display().to_string();
    let boards = workloads::from_file(args.file.first().unwrap_or(&own)).boards;
    let mut builds = vec![("this", binary("curling").get_program().into(), Vec::new())];
    builds.extend(args.against.as_ref().map(|folder| ("other", folder.join("curling"), Vec::new())));
    for board in &boards {
        for (_, program, results) in &mut builds {
            let (mut command, began) = (Command::new(&*program), Instant::now());
            command.args(["solve", "--max-throws", "64", "--format", "json"]);
            let ran = curling_tests::process::run(&mut command, &format!("{board}0 0\n"));
            results.push((began.elapsed(), serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()));
        }
    }
    println!(
        "| build | boards | decided within 1 s | undecided | no route | of those, proven unreachable | s in all |"
    );
    println!("| --- |{}", " ---: |".repeat(6));
    for (name, _, results) in &builds {
        let count = |key: &str, value: serde_json::Value| {
            results.iter().filter(|(_, record)| record[key] == value).count()
        };
        println!(
            "| {name} | {} | {} | {} | {} | {} | {:.1} |",
            boards.len(),
            results.iter().filter(|(time, _)| *time <= Duration::from_secs(1)).count(),
            count("outcome", "undecided".into()),
            count("outcome", "no_route".into()),
            count("proven_unreachable", true.into()),
            results.iter().map(|(time, _)| time.as_secs_f64()).sum::<f64>(),
        );
        for ((_, ours), (_, theirs)) in results.iter().zip(&builds[0].2) {
            let is_decided = [ours, theirs].iter().all(|record| record["outcome"] != "undecided");
            assert!(!is_decided || ours["throws"] == theirs["throws"], "the builds disagree");
        }
    }
}
