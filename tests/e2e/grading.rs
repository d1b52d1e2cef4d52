//! `curling stress --tests`.

use curling_tests::process::{Ran, curling, run};

use crate::{Folder, THREE, assert_says};

/// Its answer is 11 without the limit.
const LONG: &str = "13 1\n2 0 1 1 1 1 1 1 1 1 1 1 3\n";

fn judge(boards: &str) -> String {
    format!("{boards}0 0\n")
}

/// Grades a shell script, in which `$0` is the sample contestant.
fn grade(folder: &Folder, options: &str, script: &str) -> Ran {
    let mut command = folder.command("curling", &format!("stress {options} -- sh -c"));
    run(command.args([script, env!("CARGO_BIN_EXE_contestant")]), "")
}

/// Each file's line, without its time.
fn verdicts(ran: &Ran) -> Vec<String> {
    let lines = ran.stdout.lines().take_while(|line| !line.starts_with("Accepted"));
    let is_of_time = |word: &&str| *word == "s" || word.parse::<f64>().is_ok();
    lines
        .map(|line| line.split_whitespace().filter(|word| !is_of_time(word)).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn each_file_gets_a_line_and_the_first_failure_is_shrunk_and_saved() {
    let long = judge(&format!("{THREE}{LONG}{THREE}"));
    let files = [
        ("b.in", &*long),
        ("a.in", &judge(THREE)),
        ("c.IN", &long),
        ("._a.in", "?"),
        ("more.txt", &judge(THREE)),
    ];
    let folder = Folder::with(&files);
    let ran = grade(&folder, "--tests . --tests more.txt --save saved", "$0 limit-11");
    assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
    assert_eq!(
        verdicts(&ran),
        ["./a.in accepted", "./b.in wrong answer", "./c.IN wrong answer", "more.txt accepted"]
    );
    for part in
        ["Accepted 2 of 4 files.", "more than ten throws does not count", "Found in ./b.in, and shrunk"]
    {
        assert_says(&ran.stdout, part);
    }
    assert_eq!(folder.read("saved"), judge(LONG));

    let ran = grade(&folder, "--tests .", "$0");
    assert_eq!(ran.code, 0);
    assert_says(&ran.stdout, " s\nAccepted 3 of 3 files.\nIts slowest file took");
}

#[test]
fn output_is_compared_word_by_word() {
    let folder = Folder::with(&[("a.in", &judge(THREE))]);
    for (ending, verdict) in [
        (r#"awk '{ printf "%s \r\n", $0 }'"#, "accepted"),
        (r#"awk '{ printf "\n\t%s", $0 }'"#, "accepted"),
        (r"tr '\n' ' '", "accepted"),
        (r"tr -d '\n'", "wrong answer"),
        ("sed 's/^1$/01/'", "wrong answer"),
        ("sed '$d'", "wrong answer"),
        ("cat; echo 0", "wrong answer"),
        (r"cat; printf '\377'", "wrong answer"),
        ("cat; exit 1", "crash"),
        ("yes", "too much output"),
    ] {
        let ran = grade(&folder, "--tests a.in", &format!("$0 | {ending}"));
        assert_eq!(verdicts(&ran), [format!("a.in {verdict}")], "{ending}");
        assert_eq!(ran.code, i32::from(verdict != "accepted"), "{ending}");
    }
}

#[test]
fn a_failure_that_does_not_recur_still_rejects() {
    let folder = Folder::with(&[("a.in", &judge(THREE))]);
    let ran = grade(&folder, "--tests a.in --timeout 3s", "mkdir once && sleep 60; $0");
    assert_eq!((ran.code, verdicts(&ran)), (1, vec!["a.in out of time".to_owned()]));
    assert_says(&ran.stdout, "did not recur");
}

#[test]
fn the_program_gets_the_very_bytes_and_is_blamed_if_white_space_trips_it() {
    let input = judge(THREE).replace('\n', " \r\n") + "1\r\n2\r\n-1";
    let folder = Folder::with(&[("a.in", &input), ("a.ans", "\u{feff}1\r\n2\r\n-1"), ("a.out", "1 2 -1\n")]);
    assert_eq!(grade(&folder, "--tests .", "tee got | $0").code, 0);
    assert_eq!(folder.read("got"), input);

    let ran = grade(&folder, "--tests . --save saved", r"tr '\r' 1 | $0");
    assert_eq!(ran.code, 1);
    assert_says(&ran.stdout, "It is right on the same boards with single spaces");
    assert_eq!(folder.read("saved"), input);
}

#[test]
fn a_file_that_no_program_can_be_blamed_for_exits_2_and_the_others_are_graded() {
    let three = judge(THREE);
    for (input, beside, cause) in [
        (judge("2 1\n2 2\n"), None, "a.in: line 1: "),
        (judge("3 2\n2 0 1\n0 3\n"), None, "a.in: line 3: "),
        (three.repeat(2), None, "line 9: a board follows the `0 0` of line 8"),
        (r#"{"width": 2, "height": 1, "cells": "23"}"#.to_owned(), None, "this is a record"),
        (String::new(), None, "a.in: it has no boards"),
        (
            three.clone(),
            Some(("a.ans", "1\n3\n-1\n")),
            "a.ans: line 2 says 3 for board 2, but the answer is 2",
        ),
        (three.clone(), Some(("a.out", "1\n2\n")), "a.out: it has 2 answers for 3 boards"),
        (three.clone(), Some(("a.out", "1\n2\n-1\n4\n")), "line 4 has an answer after the last board's"),
        (format!("\u{feff}{three}"), None, r"line 1 has `\u{feff}2` where the contest's format has `2`"),
        (judge("3 2\n201\n030\n"), None, "line 2 has `201`"),
    ] {
        let folder = Folder::with(&[("a.in", &input), ("b.in", &three), beside.unwrap_or(("other", ""))]);
        let ran = grade(&folder, "--tests .", "$0");
        assert_eq!(verdicts(&ran), ["./a.in bad test", "./b.in accepted"], "{input}");
        assert_eq!(ran.code, 2);
        assert_says(&ran.stderr, cause);
    }
}

#[test]
fn an_odd_file_excuses_only_a_program_that_is_right_on_its_boards() {
    let folder = Folder::with(&[("a.in", LONG)]);
    assert_eq!(grade(&folder, "--tests .", "$0").code, 0);
    assert_eq!(grade(&folder, "--tests .", "$0 limit-11").code, 1);
    let ran = grade(&folder, "--tests .", "tee got | $0; grep -qx '0 0' got");
    assert_eq!(ran.code, 2);
    assert_says(&ran.stderr, "it does not end with `0 0`");
}

#[test]
fn a_board_beyond_the_contests_sizes_is_called_that() {
    let folder = Folder::with(&[("a.in", &curling("gen --count 1 --size 30x5", "").stdout)]);
    assert_says(&grade(&folder, "--tests .", "$0").stdout, "outside the contest's sizes");
}

#[test]
fn a_path_without_tests_is_an_error() {
    let folder = Folder::with(&[("a.txt", THREE)]);
    for (path, cause) in [(".", ". has no *.in files"), ("missing", "cannot read missing")] {
        let ran = grade(&folder, &format!("--tests {path}"), "$0");
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
        assert_says(&ran.stderr, cause);
    }
}
