//! Level design, and hard boards.

use std::process::Command;
use std::time::{Duration, Instant};

use curling_core::{LevelSpec, ThrowLimit, design_level};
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
