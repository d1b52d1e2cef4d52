//! `curling stress --tests`.

use curling_tests::process::{Ran, curling, run};

use crate::common::code_block;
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
    assert_eq!((ran.code, verdicts(&ran)), (1, vec!["a.in time limit exceeded".to_owned()]));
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
fn a_board_beyond_the_contests_sizes_is_a_bad_test_if_only_that_trips_the_program() {
    let wide = curling("gen --count 1 --size 30x5", "").stdout;
    let folder = Folder::with(&[("a.in", &format!("{LONG}{wide}"))]);
    let ran = grade(&folder, "--tests .", "$0");
    assert_eq!((ran.code, verdicts(&ran)), (2, vec!["./a.in bad test".to_owned()]));
    assert_says(&ran.stderr, "board 2 is outside the contest's sizes");
    assert_eq!(grade(&folder, "--tests .", "$0 limit-11").code, 1);
    let folder = Folder::with(&[("a.in", &wide)]);
    assert_eq!(grade(&folder, "--tests .", "sed -n '/^0 0$/q; 1s/.*/77/p'").code, 1);
}

#[test]
fn subfolders_are_read_and_json_lists_every_file() {
    let folder = Folder::with(&[("z.in", "?")]);
    for (name, text) in [("sample", judge(THREE)), ("secret/group", judge(LONG)), (".git", String::new())] {
        std::fs::create_dir_all(folder.0.path().join(name)).unwrap();
        std::fs::write(folder.0.path().join(name).join("1.in"), text).unwrap();
    }
    for (program, verdict, cause, second) in [
        ("$0", "bad_test", None, "accepted"),
        ("$0 limit-11", "wrong_answer", Some("limit_11"), "wrong_answer"),
    ] {
        let ran = grade(&folder, "--tests . --format json", program);
        let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!((report["verdict"].as_str(), report["cause"].as_str()), (Some(verdict), cause));
        assert_eq!(report["input"].as_str(), cause.map(|_| judge(LONG)).as_deref());
        let tests = report["tests"].as_array().unwrap().iter();
        let tests = tests.map(|test| {
            (test["file"].as_str().unwrap(), test["verdict"].as_str().unwrap(), test["seconds"].is_f64())
        });
        let expected = [
            ("./sample/1.in", "accepted", true),
            ("./secret/group/1.in", second, true),
            ("./z.in", "bad_test", false),
        ];
        assert_eq!(Vec::from_iter(tests), expected);
    }
}

#[test]
fn only_a_judge_file_that_is_no_test_is_written_over() {
    let source = format!("/*\n{}*/ int main() {{}}", judge(THREE));
    let test = judge(&format!("{THREE}{LONG}"));
    let folder = Folder::with(&[("a.in", &test), ("main.c", &source), ("earlier", &judge(THREE))]);
    std::fs::hard_link(folder.0.path().join("a.in"), folder.0.path().join("link")).unwrap();
    for (name, text, cause) in [
        ("a.in", &test, "one of the tests"),
        ("link", &test, "one of the tests"),
        ("main.c", &source, "not a judge file"),
    ] {
        let ran = grade(&folder, &format!("--tests . --save {name}"), "$0 limit-11");
        assert_eq!((ran.code, &folder.read(name)), (2, text));
        assert_says(&ran.stderr, cause);
    }
    assert_eq!(grade(&folder, "--tests . --save earlier", "$0 limit-11").code, 1);
    assert_eq!(folder.read("earlier"), judge(LONG));
}

#[test]
fn the_report_on_a_slow_program_is_short_and_keeps_the_test_secret() {
    let folder = Folder::with(&[("a.in", &curling("gen --count 100 --density 0.9", "").stdout)]);
    // It takes too long over a whole file, and no time over a part.
    let ran =
        grade(&folder, "--tests . --timeout 1s", "tee got | $0; test $(wc -l < got) -lt 2000 || sleep 60");
    assert_says(&ran.stdout, "Time limit exceeded: ");
    assert!(
        ran.stdout.lines().count() < 25 && !ran.stdout.contains("shrunk") && !ran.stdout.contains("20 20"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs jq"]
fn the_manuals_loop_marks_a_class() {
    let folder = Folder::with(&[]);
    let program = env!("CARGO_BIN_EXE_contestant");
    let ran = folder.shell(&format!(
        "mkdir judge-tests class; echo '{}' > judge-tests/1.in; echo '{}' > judge-tests/2.in
        for bug in limit-11 right; do printf '#!/bin/sh\nexec {program} %s' $bug > class/$bug; done; chmod +x class/*
        {}",
        judge(THREE),
        judge(LONG),
        code_block("command-line.md", "class/*"),
    ));
    assert_eq!(ran.stdout, "class/limit-11\t1\t2\twrong_answer\tlimit_11\nclass/right\t2\t2\taccepted\t\n");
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
