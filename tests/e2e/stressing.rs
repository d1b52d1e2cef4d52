//! `curling stress`, on a program with one bug at a time.

use std::process::Command;

use curling_tests::eventually;
use curling_tests::process::{Process, Ran, Signal, curling, run};

use crate::{Folder, assert_says};

const CONTESTANT: &str = env!("CARGO_BIN_EXE_contestant");

fn command(folder: &Folder, options: &str, bug: &str) -> Command {
    let mut command = folder.command("curling", &format!("stress --save saved{options} --"));
    command.arg(CONTESTANT).args([bug, "child"]);
    command
}

/// The report, and the saved input.
fn catch(options: &str, bug: &str) -> (String, String) {
    let folder = Folder::with(&[]);
    let Ran { code, stdout, stderr } = run(&mut command(&folder, options, bug), "");
    assert_eq!((code, stderr.as_str()), (1, ""), "{bug}: {stdout}");
    (stdout, folder.read("saved"))
}

#[test]
fn a_right_program_passes_with_a_count() {
    let ran = run(&mut command(&Folder::with(&[]), " --count 300", "none"), "");
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (0, "Passed: right on all 300 boards in 9 files (seed 1).\n")
    );
}

#[test]
fn each_misread_rule_is_caught_and_shrunk_until_every_block_matters() {
    for (bug, boards) in [
        ("touching-block", 1),
        ("limit-9", 1),
        ("limit-11", 1),
        ("start-blocks", 1),
        ("not-restored", 1),
        ("stops-on-block", 1),
        ("slides-over-goal", 1),
        ("swapped-size", 1),
        ("stale-blocks", 2),
    ] {
        let (report, saved) = catch("", bug);
        assert_says(&report, "Wrong answer: for board");
        assert_says(&report, &saved);
        let is_wrong = |input: &str| {
            run(Command::new(CONTESTANT).arg(bug), input).stdout != curling("solve", input).stdout
        };
        assert!(is_wrong(&saved), "{bug}");
        let headers: Vec<_> =
            curling("solve --format json", &saved).stdout.lines().map(header_line).collect();
        assert_eq!(headers.len(), boards, "{bug}:\n{saved}");
        assert!(boards == 1 || saved.len() < 80, "two boards shrink together:\n{saved}");
        let blocks = saved.match_indices('1').map(|(index, _)| index);
        for block in blocks.filter(|&index| !headers.contains(&(saved[..index].matches('\n').count() + 1))) {
            assert!(!is_wrong(&format!("{}0{}", &saved[..block], &saved[block + 1..])), "{bug}:\n{saved}");
        }
    }
}

fn header_line(record: &str) -> usize {
    serde_json::from_str::<serde_json::Value>(record).unwrap()["line"].as_u64().unwrap() as usize
}

#[test]
fn a_crash_is_shown_on_the_smallest_board_that_causes_it() {
    let (report, saved) = catch("", "small-array");
    assert_says(&report, "Crash: the program ended with exit status: 101");
    assert!(saved.starts_with("20 20\n") && !saved.contains('1'), "{saved}");
}

#[test]
fn a_hang_and_a_flood_are_cut_off_and_shrunk() {
    let (report, saved) = catch("", "endless-loop");
    assert_says(&report, "Hang: ");
    assert_eq!(curling("solve", &saved).stdout, "3\n");
    let (report, saved) = catch("", "floods");
    assert_says(&report, "Too much output");
    assert!(saved.starts_with("2 1\n"), "{saved}");
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_left_running_after_an_exit_or_an_interrupt() {
    for (bug, code) in [("leaves-a-child", 0), ("waits-for-a-child", 130)] {
        let folder = Folder::with(&[]);
        let mut stress = Process::start(&mut command(&folder, " --count 1 --timeout 1h", bug));
        let child: u32 = eventually("the program's child", || folder.read("child").parse().ok());
        if code == 130 {
            stress.signal(Signal::INT);
        }
        assert_eq!(stress.finish().code, code);
        let state = || std::fs::read_to_string(format!("/proc/{child}/stat"));
        eventually("the child's end", || state().map_or(true, |state| state.contains(") Z ")).then_some(()));
    }
}

#[test]
fn the_program_is_not_given_to_a_shell() {
    let ran = curling("stress -- true;true", "");
    assert_eq!(ran.code, 2);
    assert_says(&ran.stderr, "cannot run true;true");
}
