//! `curling solve`, from files and pipes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use curling_client::judge::read_boards;
use curling_core::{Board, ThrowLimit, Verdict, replay, solve};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{Process, ServerProcess, binary, curling, run, workspace};
use curling_tests::{hard_board, judge_file, judge_output, random_boards, reference_answer};
use serde_json::{Value, json};

use crate::{Folder, THREE, assert_says, blocking, easy_board};

#[test]
fn answers_equal_the_references_and_routes_do_not_depend_on_the_way_there() {
    let boards = [random_boards(1, 3000, 6), random_boards(2, 600, 20), random_boards(3, 40, 64)].concat();
    let (input, expected) = (judge_file(&boards), judge_output(boards.iter().map(reference_answer)));
    let routes = curling("solve --format route", &input).stdout;
    let server = ServerProcess::start("--threads 3");
    for way in [
        String::new(),
        format!("--server {}", server.address),
        format!("--server http://{} --streams 5", server.address),
    ] {
        let ran = curling(&format!("solve {way}"), &input);
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        assert!(ran.stdout == expected, "{way}");
        assert!(curling(&format!("solve --format route {way}"), &input).stdout == routes, "{way}");
    }
}

#[test]
fn the_example_boards_have_the_example_answers() {
    let ran = run(
        binary("curling").current_dir(workspace()).args([
            "solve",
            "examples/boards.txt",
            "--expect",
            "examples/answers.txt",
        ]),
        "",
    );
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

#[test]
fn a_typed_board_is_answered_at_once() {
    let mut client = Process::start(binary("curling").args(["solve", "--format", "route"]));
    for (answered, text) in (1..).zip(["2 1\n2 3\n", "3 2 201 030\n"]) {
        client.type_in(text);
        client.await_lines(answered);
    }
    client.child.stdin = None;
    let ran = client.finish();
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "1 R\n2 RD\n"));
}

#[test]
fn a_bad_file_is_explained_and_the_run_goes_on() {
    let folder = Folder::with(&[
        ("short.txt", "2 1\n2 3\n3 2\n2 0 0\n0 3\n"),
        ("invalid.txt", "2 1\n2 0\n2 1\n3 2\n0 0\nmore\n"),
    ]);
    let ran = folder.curling("solve short.txt missing.txt . invalid.txt -", THREE);
    assert_eq!((ran.code, ran.stdout.as_str()), (2, "1\ninvalid\n1\n1\n2\n-1\n"));
    for message in [
        "short.txt:5: the header on line 3 gives a width of 3, but this row has 2\n     5 | 0 3\n  help: ",
        "missing.txt: cannot read: ",
        "\n.: cannot read: ",
        "invalid.txt:1: the board has no goal",
    ] {
        assert_says(&ran.stderr, message);
    }
}

#[test]
fn any_amount_of_trouble_may_come_before_the_first_board() {
    let ran = curling(&format!("solve {}-", "missing ".repeat(100)), &("2 1 2 2\n".repeat(50_000) + THREE));
    assert_eq!(ran.code, 2);
    assert!(ran.stdout == "invalid\n".repeat(50_000) + "1\n2\n-1\n");
}

#[test]
fn json_always_has_the_same_keys_and_keeps_text_as_text() {
    let name = "a\"\x1b[31m\n.txt";
    let ran = Folder::with(&[(name, "3 2 201030\n3 1 213\n2 1 20\n2 1 2 9\n")])
        .curling(&format!("solve --format json {name}"), "");
    let record = |line, outcome, more: Value| {
        let mut record = json!({
            "file": name, "line": line, "outcome": outcome, "throws": null, "route": null,
            "lower_bound": null, "proven_unreachable": null, "nodes": null, "detail": null, "fields": null,
        });
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        record
    };
    let expected = [
        record(
            1,
            "solved",
            json!({"throws": 2, "route": "RD", "lower_bound": 2, "proven_unreachable": false, "nodes": 2}),
        ),
        record(2, "no_route", json!({"lower_bound": 11, "proven_unreachable": true, "nodes": 0})),
        record(3, "invalid", json!({"detail": "the board has no goal (3)"})),
        record(4, "error", json!({"detail": "`9` is not a cell"})),
    ];
    assert_eq!(
        ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>(),
        expected
    );
    assert!(!ran.stderr.contains('\x1b'));
}

#[tokio::test]
async fn an_undecided_board_keeps_its_line_and_outranks_bad_input() {
    let server = LocalServer::start(|_| {}).await;
    let args = format!("solve --time-limit 10ms --server {}", server.address);
    let ran =
        blocking(move || curling(&args, &format!("{}2 1 2 2\n{}", stalling_board(), easy_board()))).await;
    assert_eq!((ran.code, ran.stdout.as_str()), (3, "undecided\ninvalid\n2\n"));
    assert_says(&ran.stderr, "-:1: undecided: the time ran out, and no route is shorter than 7 throws");
}

#[test]
fn the_limits_reach_the_embedded_server() {
    assert_eq!(curling("solve --max-throws 1 --time-limit 100000years", THREE).stdout, "1\n-1\n-1\n");
    // With the default of 10 s instead, these would outlast the test's patience on any machine.
    let ran = curling("solve --max-throws 64 --time-limit 1ms", &hard_board().to_string().repeat(500));
    assert_eq!((ran.code, ran.stdout), (3, "undecided\n".repeat(500)));
}

#[test]
fn a_variable_sets_the_embedded_servers_threads() {
    for (threads, code) in [("1", 0), ("", 0), ("0", 2), ("many", 2)] {
        let ran = run(binary("curling").arg("solve").env("CURLING_THREADS", threads), THREE);
        assert_eq!((ran.code, ran.stderr.contains("CURLING_THREADS must be 1 to")), (code, code == 2));
    }
}

#[test]
fn a_server_that_is_not_there_is_exit_4() {
    // A socket that is bound but does not listen keeps its port from other tests.
    let unheard = tokio::net::TcpSocket::new_v4().unwrap();
    unheard.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = unheard.local_addr().unwrap();
    for command in ["solve", "status"] {
        let ran = curling(&format!("{command} --server {address}"), THREE);
        assert_eq!((ran.code, ran.stdout.as_str()), (4, ""));
        assert_says(&ran.stderr, &format!("cannot reach http://{address}"));
    }
}

#[test]
fn bad_usage_is_exit_2() {
    for args in [
        "solve --max-throws 65",
        "solve --time-limit 0s",
        "solve --streams 0",
        "solve --server a/b",
        "status",
        "gen --size 1x1",
        "stress",
    ] {
        let ran = curling(args, THREE);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{args}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_exit_0() {
    let folder = Folder::with(&[("many.txt", &THREE.repeat(20_000))]);
    for args in ["solve --format json many.txt", "gen --count 100000"] {
        let mut child =
            folder.command("curling", args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{args}");
    }
}

#[test]
fn version_help_and_completions_are_there() {
    assert_eq!(curling("--version", "").stdout, concat!("curling ", env!("CARGO_PKG_VERSION"), "\n"));
    for command in ["", "solve", "status", "gen", "level", "play", "stress"] {
        assert_says(&curling(&format!("{command} --help"), "").stdout, "Example");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&curling(&format!("completions {shell}"), "").stdout, "max-throws");
    }
}

#[test]
fn completions_offer_files_only_for_files() {
    let script = curling("completions fish", "").stdout;
    let offers_files = |option: &str| {
        let lines: Vec<_> = script.lines().filter(|line| line.contains(&format!(" -l {option} "))).collect();
        assert!(!lines.is_empty(), "{option}");
        lines.iter().any(|line| !line.contains(" -r -f"))
    };
    assert_eq!(
        ["max-throws", "seed", "time-limit", "size", "expect"].map(offers_files),
        [false, false, false, false, true]
    );
}

#[test]
fn a_file_without_a_command_gets_a_tip() {
    let ran = Folder::with(&[("boards", THREE)]).curling("boards", "");
    assert_eq!(ran.code, 2);
    assert_says(&ran.stderr, "write 'curling solve boards'");
}

/// No plain search can reach these depths. So each route is played, and the board is also solved upside
/// down, where the search takes another course.
#[test]
fn the_hard_boards_have_their_known_answers() {
    let answers = [Some(31), None, Some(26), Some(22), Some(19), Some(36), Some(29), Some(33)];
    let text = include_str!("../boards/hard.txt");
    let boards: Vec<_> = read_boards(text.as_bytes()).map(Result::unwrap).collect();
    assert_eq!(boards.len(), answers.len());
    for (board, throws) in boards.iter().zip(answers) {
        let cells: Vec<_> = board.cells().iter().rev().copied().collect();
        for board in [board, &Board::new(board.width(), board.height(), cells).unwrap()] {
            let solution = solve(board, ThrowLimit::MAX);
            assert_eq!(
                (solution.throws(), solution.proven_unreachable()),
                (throws, throws.is_none()),
                "{board}"
            );
            let verdict = solution.route().map(|route| replay(board, route, ThrowLimit::MAX).verdict);
            assert_eq!(verdict, throws.map(|_| Verdict::Wins), "{board}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn solving_takes_no_huge_pages() {
    let mut client = Process::start(binary("curling").arg("solve"));
    client.type_in("2 1 23\n");
    client.await_lines(1);
    assert_says(
        &std::fs::read_to_string(format!("/proc/{}/status", client.child.id())).unwrap(),
        "THP_enabled:\t0",
    );
}
