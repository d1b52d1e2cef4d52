//! `curling stress --write`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use curling_client::judge::read_boards;
use curling_core::Board;
use curling_core::reference::for_each_arrival;
use curling_tests::process::{binary, curling, run};
use curling_tests::{judge_file, judge_output, reference_answer};

use crate::common::code_block;
use crate::{Folder, assert_says};

type Files = BTreeMap<String, String>;

static SET: LazyLock<Files> = LazyLock::new(|| write(&Folder::with(&[]), 1));

fn write(folder: &Folder, seed: u64) -> Files {
    let mut command = folder.command("curling", &format!("stress --write new/tests --seed {seed}"));
    // No thread can start with a stack of this size.
    let ran = run(command.env("RUST_MIN_STACK", (1u64 << 60).to_string()), "");
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    let files = fs::read_dir(folder.0.path().join("new/tests")).unwrap().map(Result::unwrap);
    files
        .map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap()))
        .collect()
}

/// Each test's name, input and answers.
fn tests() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    SET.iter().filter_map(|(file, input)| {
        let name = file.strip_suffix(".in")?;
        Some((name, input.as_str(), SET[&format!("{name}.ans")].as_str()))
    })
}

fn boards(input: &str) -> Vec<Board> {
    read_boards(input.as_bytes()).map(Result::unwrap).collect()
}

#[test]
fn every_file_keeps_to_the_judges_limits_and_has_the_right_answers() {
    assert_eq!((tests().count(), SET.len()), (40, 80));
    for (name, input, answers) in tests() {
        let boards = boards(input);
        assert_eq!(judge_file(&boards), input, "{name}");
        assert!((1..=100).contains(&boards.len()), "{name}");
        assert!(
            boards.iter().all(|board| (2..=20).contains(&board.width()) && board.height() <= 20),
            "{name}"
        );
        assert_eq!(judge_output(boards.iter().map(reference_answer)), answers, "{name}");
    }
}

#[test]
fn no_wrong_program_is_accepted() {
    let files = SET.iter().filter(|(name, _)| name.ends_with(".in") && !name.contains("time-limit"));
    let files: Vec<_> = files.map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let folder = Folder::with(&files);
    let code = |path: &str, bug: &str| {
        let mut command = folder.command("curling", &format!("stress --tests {path} --"));
        run(command.args([env!("CARGO_BIN_EXE_contestant"), bug]), "").code
    };
    assert_eq!(code(".", "none"), 0);
    // Some bugs make a search slow, so each is graded only up to its first failure.
    let is_rejected = |bug: &str| files.iter().any(|(name, _)| code(name, bug) == 1);
    let bugs = "touching-block limit-9 limit-11 start-blocks not-restored stops-on-block slides-over-goal \
        swapped-size stale-blocks small-array short-slides short-slides-up no-last-corner start-is-a-hole \
        visits-once visits-twice remembers-squares remembers-headings mask-of-squares short-tunnels few-reversals floods";
    let passing: Vec<_> = bugs.split(' ').filter(|bug| !is_rejected(bug)).collect();
    assert_eq!(passing, [""; 0]);
}

#[test]
fn no_answer_can_be_guessed_from_an_earlier_one() {
    for (name, _, answers) in tests().skip(1) {
        let answers: Vec<_> = answers.lines().collect();
        let share_alike = |gap: usize| {
            let alike =
                answers.iter().zip(answers.iter().cycle().skip(gap)).filter(|(one, other)| one == other);
            alike.count() as f64 / answers.len() as f64
        };
        let by_chance = (1..answers.len()).map(share_alike).sum::<f64>() / (answers.len() - 1) as f64;
        for gap in 1..=8 {
            assert!(share_alike(gap) < by_chance + 0.2, "{name}, {gap} boards apart");
        }
    }
}

#[test]
fn only_the_time_limit_file_is_slow_for_a_plain_search() {
    for (name, input, _) in tests() {
        let mut positions = 0;
        boards(input).iter().for_each(|board| for_each_arrival(board, 10, &mut |_| positions += 1));
        let expected = if name.ends_with("time-limit") { 70_000_000..u64::MAX } else { 0..3_000_000 };
        assert!(expected.contains(&positions), "{name}: {positions}");
    }
}

#[test]
fn nothing_is_overwritten() {
    let folder = Folder::with(&[("40-time-limit.ans", "mine")]);
    let ran = run(&mut folder.command("curling", "stress --write ."), "");
    assert_eq!(ran.code, 2);
    assert_says(&ran.stderr, "40-time-limit.ans exists, so nothing was written");
    assert_eq!(folder.read("40-time-limit.ans"), "mine");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
    assert_says(&curling("stress --write tests -- true", "").stderr, "cannot be used with");
}

#[test]
fn a_count_gives_that_many_boards_beside_the_first_test_and_the_last() {
    let folder = Folder::with(&[]);
    let ran = folder.curling("stress --write set --count 250", "");
    assert_says(&ran.stdout, "Wrote 21 tests with 351 boards");
    assert_eq!(boards(&folder.read("set/21-time-limit.in")).len(), 100);
}

#[test]
fn a_run_that_fails_half_way_leaves_no_test_and_the_next_gives_the_seeds_set() {
    let folder = Folder::with(&[]);
    let program = binary("curling").get_program().to_owned();
    // At the limit on a file's size, the program gets an error in the first case, and is killed in the second.
    for (trap, cause) in [("trap '' XFSZ", "cannot write new/tests"), (":", "")] {
        let script =
            format!("{trap}; ulimit -c 0; ulimit -f 40; \"$0\" stress --write new/tests --count 38; exit $?");
        let ran = run(Command::new("sh").current_dir(&folder.0).args(["-c", &script]).arg(&program), "");
        assert_ne!(ran.code, 0);
        assert_says(&ran.stderr, cause);
        let mut entries = fs::read_dir(folder.0.path().join("new/tests")).unwrap();
        assert!(entries.all(|entry| entry.unwrap().path().is_dir()));
    }
    assert!(write(&folder, 1) == *SET);
}

#[test]
fn the_manuals_loop_renames_the_answers() {
    let folder = Folder::with(&[]);
    fs::create_dir(folder.0.path().join("judge-tests")).unwrap();
    fs::write(folder.0.path().join("judge-tests/02-tiny.ans"), &SET["02-tiny.ans"]).unwrap();
    run(Command::new("sh").current_dir(&folder.0).args(["-c", &code_block("command-line.md", "%.ans")]), "");
    assert_eq!(folder.read("judge-tests/02-tiny.out"), SET["02-tiny.ans"]);
}
