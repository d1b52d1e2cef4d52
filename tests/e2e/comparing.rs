//! `--expect`.

use std::io::Write;
use std::process::Stdio;

use curling_tests::process::Process;

use crate::{Folder, THREE, assert_says};

fn compare(answers: &str) -> (i32, String) {
    let ran = Folder::with(&[("in", THREE), ("ans", answers)]).curling("solve in --expect ans", "");
    assert_eq!(ran.stdout, "1\n2\n-1\n");
    (ran.code, ran.stderr)
}

#[test]
fn equal_answers_pass_however_they_are_saved() {
    for answers in ["1\n2\n-1\n", "\u{feff}\r\n\r\n 1\r\n2 RD\r\n-1", "1,2,-1\x1a", "1 r\n2 rd\n-1"] {
        assert_eq!(compare(answers), (0, String::new()));
    }
    assert_eq!(Folder::with(&[("in", THREE)]).curling("solve in --expect -", "1 2 -1").code, 0);
}

#[test]
fn text_above_or_below_the_answers_passes_with_a_warning_but_between_them_it_is_a_difference() {
    let expected = "ans:1: warning: skipped 1 line that a judge would not accept: debug: \\u{1b}hello\n\
                    ans:6: warning: skipped 2 lines that a judge would not accept: Done\n";
    assert_eq!(compare("debug: \x1bhello\n1\n# a comment\n2\n-1\nDone\nBye\n"), (0, expected.to_owned()));
    let expected =
        "ans:2: 1 line of other text between two answers: depth 3\nans: 1 difference in 3 boards\n";
    assert_eq!(compare("1\ndepth 3\n2\n-1\n"), (1, expected.to_owned()));
}

#[test]
fn answers_that_stop_at_the_terminator_of_joined_files_are_told_so() {
    let folder = Folder::with(&[("in", &format!("{THREE}0 0\n").repeat(2))]);
    for (answers, stop_there) in [("1 2 -1", true), ("1 2", false), ("1 2 -1 1", false)] {
        let ran = folder.curling("solve in --expect -", answers);
        assert_eq!((ran.code, ran.stderr.contains("The answers stop at the `0 0` at in:8")), (1, stop_there));
    }
}

#[test]
fn each_difference_names_both_places_both_answers_and_the_proof() {
    let expected = "in:3: the answer is 2, by the route RD, but ans:2 has -1\n\
                    in:6: the answer is -1, but ans:3 has 2\n\
                    ans: 2 differences in 3 boards\n";
    assert_eq!(compare("1\n-1\n2\n"), (1, expected.to_owned()));
}

#[test]
fn a_different_number_of_answers_is_a_difference() {
    for (answers, message) in [
        ("1\n", "1 answer for 3 boards; the first without one is at in:3"),
        ("1\n2\n-1\n5\n", "ans:4: more answers than the 3 boards"),
    ] {
        let (code, said) = compare(answers);
        assert_eq!(code, 1);
        assert_says(&said, message);
    }
}

#[test]
fn an_unreadable_answer_is_bad_input() {
    let (code, said) = compare("1\n2x\n-1\n");
    assert_eq!(code, 2);
    assert_says(&said, "ans:2: `2x` is not an answer");
}

#[test]
fn a_route_is_played_and_its_first_bad_throw_is_named() {
    for (answers, flaw) in [
        ("1\n2 UU\n-1\n", "ans:2 has 2 with the route UU: throw 1 (up) leaves the board"),
        ("1\n2 RDD\n-1\n", "throw 3 (down) comes after the goal"),
        ("1\n2 R\n-1\n", "short of the goal after 1 throw"),
        ("1\n2\n-1 R\n", "ans:3 has -1 with the route R: throw 1 (right) goes into a block"),
        ("1\n-1 RD\n-1\n", "reaches the goal in 2 throws"),
    ] {
        let (code, said) = compare(answers);
        assert_eq!(code, 1, "{answers}");
        assert_says(&said, flaw);
    }
    let two_ways = Folder::with(&[("in", &"3 3 201 030 100\n".repeat(3))]);
    assert_eq!(two_ways.curling("solve in --expect -", "2 RD\n2 D R 2 DR").code, 0);
}

#[test]
fn endless_answers_and_endless_other_text_both_end_the_run() {
    let folder = Folder::with(&[("in", THREE)]);
    for (line, code) in [("2\n", 1), ("debug\n", 2), ("\n", 2)] {
        let mut client = Process::start(&mut folder.command("curling", "solve in --expect -"));
        let (mut stdin, text) = (client.child.stdin.take().unwrap(), line.repeat(10_000));
        std::thread::spawn(move || while stdin.write_all(text.as_bytes()).is_ok() {});
        assert_eq!(client.finish().code, code, "{line:?}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_highest_code_that_applied() {
    let many = THREE.repeat(20_000);
    let folder = Folder::with(&[("in", &many), ("ans", "7\n"), ("bad", &format!("2 1 22\n{many}"))]);
    for (args, code) in [("solve --format json in --expect ans", 1), ("solve --format json bad", 2)] {
        let mut child =
            folder.command("curling", args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdout = None;
        assert_eq!(child.wait().unwrap().code(), Some(code), "{args}");
    }
}
