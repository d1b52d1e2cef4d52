//! Files are read as people save them: from pipes, in gzip, and through `ReadBoards`.

use std::io::Write;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use curling_proto::{MAX_MESSAGE_BYTES, v1};
use curling_tests::http::gzip;
use curling_tests::local::LocalServer;
use curling_tests::process::{Process, binary, curling, run};
use curling_tests::{grpc, hard_board, judge_file, random_boards};

use crate::{Folder, THREE, assert_says};

#[test]
fn a_pipe_is_read_past_the_terminator_until_it_is_closed() {
    let mut client = Process::start(binary("curling").arg("solve"));
    for files in 1..=3 {
        client.type_in(&format!("{THREE}0 0\n"));
        client.await_lines(3 * files);
    }
    client.child.stdin = None;
    let ran = client.finish();
    assert_eq!((ran.code, ran.stdout, ran.stderr.as_str()), (0, "1\n2\n-1\n".repeat(3), ""));
}

#[test]
#[ignore = "needs Python"]
fn on_a_terminal_the_terminator_ends_the_input() {
    let script = "import os, pty, subprocess, sys
keyboard, terminal = pty.openpty()
os.write(keyboard, b'2 1 23\\n0 0\\n')
sys.exit(subprocess.call([sys.argv[1], 'solve'], stdin=terminal))";
    let ran = run(Command::new("python3").args(["-c", script]).arg(binary("curling").get_program()), "");
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "1\n"));
}

#[test]
fn gzip_is_read_by_its_name_and_a_cut_or_changed_one_is_an_error() {
    let text = judge_file(&random_boards(1, 3000, 9));
    let folder = Folder::with(&[("plain", &text)]);
    let write = |name, bytes: &[u8]| std::fs::write(folder.0.path().join(name), bytes).unwrap();
    let answers = folder.curling("solve plain", "").stdout;
    let whole = [gzip(&text.as_bytes()[..100]), gzip(&text.as_bytes()[100..])].concat();
    write("boards.gz", &whole);
    write("answers.GZ", &gzip(answers.as_bytes()));
    let ran = folder.curling("solve boards.gz --expect answers.GZ", "");
    assert!(ran.code == 0 && ran.stderr.is_empty() && ran.stdout == answers, "{}", ran.stderr);
    assert_eq!(folder.curling("play boards.gz --format json", "").stdout.lines().count(), 3000);

    let mut changed = whole.clone();
    changed[whole.len() - 6] ^= 1;
    let cuts = [0, 5, whole.len() / 2, whole.len() - 1].map(|length| (&whole[..length], "cut short"));
    for (bytes, cause) in
        [&cuts[..], &[(&changed, "not valid gzip"), (text.as_bytes(), "not valid gzip")]].concat()
    {
        write("bad.gz", bytes);
        let ran = folder.curling("solve bad.gz", "");
        assert!(ran.code == 2 && answers.starts_with(&ran.stdout), "{cause}");
        assert_says(&ran.stderr, cause);
    }
    write("misnamed", &whole);
    for args in ["solve misnamed", "solve plain --expect misnamed"] {
        assert_says(&folder.curling(args, "").stderr, "misnamed:1: this is gzip");
    }
}

#[tokio::test]
async fn read_boards_says_when_a_text_holds_more_than_a_response() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let read = async |text| solver.clone().read_boards(v1::ReadBoardsRequest { text }).await;
    let largest = format!("64 64 23{}\n", "0".repeat(4094));
    for (text, entries, next_line) in [
        ("2 1 23\n".repeat(4096), 4096, 0),
        ("2 1 22\n".repeat(500_000), 4096, 4097),
        (largest.repeat(MAX_MESSAGE_BYTES / largest.len()), 1015, 1016),
    ] {
        let response = read(text).await.unwrap().into_inner();
        assert_eq!((response.entries.len(), response.next_line), (entries, next_line));
        assert_eq!(response.has_more, next_line > 0);
    }
    let entries = read("Title\n3 2\n201\n\n030\n# note\n2 1 23 2 1 32\n2 1\n2 3\n0 0".into())
        .await
        .unwrap()
        .into_inner()
        .entries;
    assert_eq!(
        entries.iter().map(|entry| (entry.line, entry.last_line)).collect::<Vec<_>>(),
        [(2, 5), (7, 7), (7, 7), (8, 9)]
    );
    assert_eq!(read(" ".repeat(MAX_MESSAGE_BYTES)).await.unwrap_err().code(), tonic::Code::OutOfRange);
}

#[test]
fn a_file_that_is_also_the_output_is_refused_and_the_others_are_solved() {
    let folder = Folder::with(&[("first", "2 1 23"), ("results", ""), ("last", "3 1 213")]);
    let output = std::fs::File::create(folder.0.path().join("results")).unwrap();
    let ran = folder.command("curling", "solve first results last").stdout(output).output().unwrap();
    assert_eq!((ran.status.code(), folder.read("results").as_str()), (Some(2), "1\n-1\n"));
    assert_says(&String::from_utf8_lossy(&ran.stderr), "results: cannot read: this file is also the output");
}

#[test]
fn zeros_may_follow_a_gzip_file_and_other_bytes_are_named() {
    let folder = Folder::with(&[]);
    for (ending, code) in [(&[0; 70_000][..], 0), (b"\0\0junk", 2), (b"x", 2)] {
        let member = curling_tests::http::gzip(b"2 1 23\n");
        std::fs::write(folder.0.path().join("in.gz"), [&member, &member, ending].concat()).unwrap();
        let ran = folder.curling("solve in.gz", "");
        assert_eq!((ran.code, ran.stdout.as_str()), (code, "1\n1\n"));
        assert_eq!(ran.stderr.contains("bytes that are not gzip follow"), code == 2);
    }
}

#[test]
fn json_ends_with_a_records_other_fields_as_they_were_given() {
    let text = concat!(
        "Id ;Width;height;cells;note\n007;2;1;23;\"a;\n\"\"\x1b\"\n008;2;1;22;\n009\n",
        r#"{"z": 1.50, "cells": "23", "a": 123456789012345678901234567890, "width": 2, "height": 1,"#,
        "\n \"tags\": [\"NaN\",\n NaN], \"z\": null}\n0 0\n2 1 23\n",
    );
    let ran = curling("solve --format json", text);
    let fields = ran.stdout.lines().map(|line| line.split_once(r#","fields":"#).unwrap().1);
    let expected = [
        r#"{"Id ":"007","note":"a;\n\"\u001b"}}"#,
        r#"{"Id ":"008","note":""}}"#,
        "null}",
        r#"{"z":1.50,"a":123456789012345678901234567890,"tags":["NaN", null],"z":null}}"#,
        "null}",
    ];
    assert_eq!(Vec::from_iter(fields), expected);
}

#[test]
fn fields_do_not_pile_up_behind_a_hard_board() {
    let mut client = Process::start(binary("curling").args(["solve", "--format=json", "--time-limit=1h"]));
    let hard = hard_board();
    let cells = hard.cells().escape_ascii();
    client.type_in(&format!("note,width,height,cells\n,{},{},{cells}\n", hard.width(), hard.height()));
    let mut pipe = client.child.stdin.take().unwrap();
    let megabyte = format!("{},2,1,23\n", "x".repeat(50_000)).repeat(20);
    let (written, megabytes) = mpsc::channel();
    std::thread::spawn(
        move || while pipe.write_all(megabyte.as_bytes()).is_ok() && written.send(()).is_ok() {},
    );
    let taken = std::iter::from_fn(|| megabytes.recv_timeout(Duration::from_secs(2)).ok()).take(60).count();
    assert!(taken < 60);
}
