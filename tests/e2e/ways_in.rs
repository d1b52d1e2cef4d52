//! JSON, gzip and Unix sockets: the same answers as plain gRPC, behind the same guards.

use std::io::Read;
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_core::{Board, Generator, Solution, ThrowLimit, solve};
use curling_proto::v1;
use curling_server::Token;
use curling_tests::grpc::{self, batch, single};
use curling_tests::http::{self, JSON, gzip, gzip_bomb, post};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, Signal};
use curling_tests::{random_boards, skip};
use futures_util::{TryStreamExt, future::join_all, stream};
use serde_json::{Value, json};
use tonic::{Code, codec::CompressionEncoding::Gzip};

use crate::{Folder, THREE, assert_says, easy_board};

const GZIP_JSON: &str = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";

fn ask(board: &Board) -> String {
    json!({ "board": http::board(board) }).to_string()
}

#[tokio::test]
async fn every_way_in_gives_the_same_answers() {
    let mut dice = Generator::new(10);
    let mut mixed = || {
        let (width, height, density) = (dice.number(2..=20), dice.number(1..=20), dice.share(0.05..=0.6));
        dice.board(width, height, density).unwrap()
    };
    let boards: Vec<_> = (0..10_000).map(|_| mixed()).collect();
    let expected: Vec<_> = boards.iter().map(|board| solve(board, ThrowLimit::default())).collect();
    let folder = Folder::with(&[]);
    let tcp = ServerProcess::start("");
    let unix = ServerProcess::start(&format!("--listen unix:{}", folder.0.path().join("socket").display()));

    let options = Options::default();
    for address in [&tcp.address, &unix.address] {
        let client = Client::connect(Remote::new(address)).await.unwrap();
        let streamed: Vec<_> =
            client.solve(stream::iter(boards.clone()), options).try_collect().await.unwrap();
        assert!(streamed == expected, "{address}");
    }
    let client = Client::connect(Remote::new(&tcp.address)).await.unwrap();
    let mut compressing = grpc::solver(&tcp.address).await.send_compressed(Gzip).accept_compressed(Gzip);
    for (boards, expected) in boards.chunks(250).zip(expected.chunks(250)) {
        assert_eq!(client.solve_batch(boards, options).await.unwrap(), expected);
        let singly = join_all(boards.iter().map(|board| client.solve_one(board, options))).await;
        assert_eq!(singly.into_iter().collect::<Result<Vec<_>, _>>().unwrap(), expected);

        let mut responses =
            compressing.solve_batches(stream::iter([batch(1, boards)])).await.unwrap().into_inner();
        let solutions =
            responses.message().await.unwrap().unwrap().solutions.into_iter().map(Solution::try_from);
        assert_eq!(solutions.collect::<Result<Vec<_>, _>>().unwrap(), expected);

        let request = json!({ "boards": boards.iter().map(http::board).collect::<Value>() }).to_string();
        let plain = post(&tcp.address, "SolveBatch", JSON, &request).await;
        let (compressed, mut expanded) =
            (post(&tcp.address, "SolveBatch", GZIP_JSON, gzip(request.as_bytes())).await, Vec::new());
        flate2::read::GzDecoder::new(&compressed.body[..]).read_to_end(&mut expanded).unwrap();
        assert!(expanded == plain.body && compressed.headers.contains("content-encoding: gzip"));
        let name = |throw: &curling_core::Direction| v1::Direction::from(*throw).as_str_name();
        let routes = expected
            .iter()
            .map(|solution| json!(solution.route().map(|route| route.iter().map(name).collect::<Value>())));
        assert!(
            plain.json()["solutions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|solution| solution["route"].clone())
                .eq(routes)
        );
    }
}

#[tokio::test]
async fn every_unary_call_and_health_speak_canonical_json() {
    let server = LocalServer::start(|_| {}).await;
    let call =
        async |method, request: Value| post(&server.address, method, JSON, request.to_string()).await.json();
    let board = http::board(&easy_board());
    let solved = json!({
        "outcome": "OUTCOME_SOLVED", "throws": 2, "route": ["DIRECTION_RIGHT", "DIRECTION_DOWN"],
        "lowerBound": 2, "nodes": "2", "shortestRoutes": 1,
    });
    let options = json!({ "max_throws": 5, "timeLimit": "1.5s", "countRoutesUpTo": 2 });
    assert_eq!(
        call("Solve", json!({ "board": board, "options": options })).await,
        json!({ "solution": solved })
    );
    let first_step = json!([{ "stop": { "column": 1 }, "broken": { "column": 2 } }]);
    assert_eq!(call("CheckRoute", json!({ "board": board, "route": [2] })).await["steps"], first_step);
    assert_eq!(
        call("Hint", json!({ "board": board, "played": ["DIRECTION_RIGHT"] })).await["position"]["cells"],
        "020030"
    );
    assert_eq!(
        call("Generate", json!({ "width": 6, "height": 6, "throws": 4, "seed": "7" })).await["solution"]["throws"],
        4
    );
    let rated = call("Generate", json!({ "width": 7, "height": 9, "difficulty": 5.2 })).await;
    assert_eq!(rated["solution"]["throws"], 7);
    assert!((rated["solution"]["difficulty"].as_f64().unwrap() - 5.2).abs() <= 0.5);
    assert_eq!(call("GetLimits", json!({})).await["maxSide"], 64);
    assert_eq!(call("/grpc.health.v1.Health/Check", json!({})).await, json!({ "status": "SERVING" }));
}

/// A byte-order mark sends a batch past the short cut, to the reader of all other calls.
#[tokio::test]
async fn the_short_cut_for_batches_reads_and_writes_json_as_the_other_calls_do() {
    let server = LocalServer::start(|config| config.time_limit = Duration::from_millis(5)).await;
    let board = r#"{"width": 3, "cells": "201030", "height": 2}"#;
    for (json, status) in [
        (r#"{"boards": []}"#, 200),
        (r#"{"boards": [BOARD, {"width": 1, "height": 1, "cells": "é"}], "options": null}"#, 200),
        (r#"{"options": {"max_throws": "1", "timeLimit": "1.5s"}, "boards": [BOARD]}"#, 200),
        (r#"{"boards": [{"width": "2", "height": 1, "cells": "\u00323"}]}"#, 200),
        (r#"{"boards": [BOARD], "boards": [BOARD, BOARD]}"#, 200),
        (r#"{"boards": [BOARD], "options": {"maxThrows": 5, "maxThrows": 1}}"#, 400),
        (r#"{"boards": [BOARD], "options": {"max_throws": 5, "maxThrows": 1}}"#, 400),
        (r#"{"boards": [BOARD], "options": {"maxThrow": 12}}"#, 400),
        (r#"{"boards": [BOARD], "option": {}}"#, 400),
        (r#"{"boards": [BOARD]} x"#, 400),
        (r#"{"boards": [[2, 1, "23"]]}"#, 400),
        (r#"[[BOARD], null]"#, 400),
    ] {
        let json = json.replace("BOARD", board);
        let usual = post(&server.address, "SolveBatch", JSON, &json).await;
        let marked = post(&server.address, "SolveBatch", JSON, format!("\u{feff}{json}")).await;
        assert_eq!((usual.status, usual.json()), (status, marked.json()), "{json}");
    }

    let boards = [random_boards(1, 200, 5), vec![stalling_board()]].concat();
    let boards: Vec<_> = boards.iter().map(http::board).collect();
    let options = json!({ "maxThrows": 3, "countRoutesUpTo": 9, "rate": true });
    let call =
        async |method, request: Value| post(&server.address, method, JSON, request.to_string()).await.json();
    let batch = call("SolveBatch", json!({ "boards": boards, "options": options })).await;
    for (index, board) in boards.iter().enumerate() {
        let alone = call("Solve", json!({ "board": board, "options": options })).await;
        assert_eq!(batch["solutions"][index], alone["solution"]);
    }
    // Commas inside a string are no values.
    let text = format!("\"{}2 1 23", ",".repeat(40_000));
    assert_eq!(
        call("ReadBoards", json!({ "text": format!("#{text}\n2 1 23") })).await["entries"][0]["line"],
        2
    );
}

#[tokio::test]
async fn each_mistake_has_its_http_status_its_code_and_its_cause() {
    let server = LocalServer::start(|_| {}).await;
    let (form, brotli) =
        ("Content-Type: application/x-www-form-urlencoded\r\n", &format!("{JSON}Content-Encoding: br\r\n"));
    let too_many = json!({ "boards": vec![json!({}); 4097] }).to_string();
    for (method, headers, body, status, code, cause) in [
        ("Solve", form, "{}", 415, "invalid_argument", "application/json"),
        ("Solve", "", "{}", 415, "invalid_argument", "application/json"),
        ("SolveBatches", JSON, "{}", 415, "invalid_argument", "gRPC"),
        (
            "Generate",
            JSON,
            r#"{"width": 5, "height": 5}"#,
            400,
            "invalid_argument",
            "`throws` and no `difficulty`",
        ),
        ("Solv", JSON, "{}", 404, "unimplemented", "no such method"),
        ("Solve", JSON, "{}", 400, "invalid_argument", "no board"),
        ("Solve", JSON, "{\n\"board\": [", 400, "invalid_argument", "line 2"),
        ("Solve", JSON, r#"{"bord": {}}"#, 400, "invalid_argument", "bord"),
        ("Solve", JSON, "{} {}", 400, "invalid_argument", "trailing"),
        ("Solve", GZIP_JSON, "{}", 400, "invalid_argument", "not valid gzip"),
        ("Solve", brotli, "{}", 501, "unimplemented", "gzip"),
        ("SolveBatch", JSON, &too_many, 400, "invalid_argument", "not 4097"),
        ("/grpc.health.v1.Health/Check", JSON, r#"{"service": "x"}"#, 404, "not_found", "no such service"),
    ] {
        let reply = post(&server.address, method, headers, body).await;
        assert_eq!(reply.failure(), (status, code.to_owned()), "{cause}");
        assert_says(reply.json()["message"].as_str().unwrap(), cause);
    }
    let get = http::head("Solve", JSON, 0).replace("POST", "GET");
    assert_eq!(http::reply(http::send(&server.address, get.as_bytes()).await).await.status, 405);
    server.until_metric(r#"curling_calls_total{method="Solve",status="INVALID_ARGUMENT"}"#, 7.0).await;
}

#[tokio::test]
async fn json_has_the_token_the_deadline_cancellation_and_the_drain() {
    let mut server = LocalServer::start(|config| config.token = Token::new("secret").ok()).await;
    let (address, allowed) = (server.address.clone(), format!("{JSON}Authorization: Bearer secret\r\n"));
    assert_eq!(
        post(&address, "Solve", JSON, ask(&easy_board())).await.failure(),
        (401, "unauthenticated".into())
    );
    assert_eq!(post(&address, "/grpc.health.v1.Health/Check", JSON, "").await.status, 200);

    let hard = ask(&stalling_board());
    let late = post(&address, "Solve", &format!("{allowed}Connect-Timeout-Ms: 50\r\n"), &hard).await;
    assert_eq!(late.failure(), (504, "deadline_exceeded".into()));
    server.searches.until_stalled(0).await;

    let request = http::head("Solve", &allowed, hard.len()) + &hard;
    let socket = http::send(&address, request.as_bytes()).await;
    server.searches.until_stalled(1).await;
    drop(socket);
    server.searches.until_stalled(0).await;

    let socket = http::send(&address, request.as_bytes()).await;
    server.searches.until_stalled(1).await;
    server.shut_down();
    server.until_closed().await;
    server.searches.release();
    assert_eq!(http::reply(socket).await.json()["solution"]["throws"], 3);
    server.stopped().await;
}

#[tokio::test]
async fn a_slow_or_endless_request_cannot_hold_its_admission() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_hours(1)).await;
    let slow_head = http::send(&server.address, b"POST /curling.v1.Solver").await;
    let mut slow_body = http::send(
        &server.address,
        http::head("Solve", &format!("{JSON}Expect: 100-continue\r\n"), 9).as_bytes(),
    )
    .await;
    tokio::io::AsyncReadExt::read_exact(&mut slow_body, &mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .await
        .unwrap();
    skip(Duration::from_hours(2)).await;
    assert_eq!(http::reply(slow_body).await.failure(), (504, "deadline_exceeded".into()));
    drop(curling_tests::patiently(tokio::io::copy(&mut { slow_head }, &mut tokio::io::sink())).await);

    let chunked = http::head("Solve", JSON, 0).replace("Content-Length: 0", "Transfer-Encoding: chunked");
    let endless = chunked + &format!("10000\r\n{}\r\n", " ".repeat(0x10000)).repeat(80);
    assert_eq!(
        http::reply(http::send(&server.address, endless.as_bytes()).await).await.failure(),
        (400, "out_of_range".into())
    );
}

#[tokio::test]
async fn limits_apply_after_decompression_and_before_parsing() {
    let server = LocalServer::start(|_| {}).await;
    let empty_boards = format!(r#"{{"boards":[{}{{}}]}}"#, "{},".repeat((4 << 20) / 3 - 9));
    for (headers, body, code, cause) in [
        (JSON, empty_boards.clone().into_bytes(), "invalid_argument", "JSON values"),
        (GZIP_JSON, gzip(empty_boards.as_bytes()), "invalid_argument", "JSON values"),
        (JSON, vec![b'['; 4 << 20], "invalid_argument", "JSON values"),
        (JSON, r#"{"boards":"#.repeat(10_000).into_bytes(), "invalid_argument", "invalid type"),
        (
            JSON,
            format!(r#"{{"{}":1}}"#, "é".repeat(1 << 20)).into_bytes(),
            "invalid_argument",
            "é... at line 1",
        ),
        (JSON, vec![b' '; (4 << 20) + 1], "out_of_range", "4194304"),
        (GZIP_JSON, gzip_bomb(), "out_of_range", "4194304"),
    ] {
        let reply = post(&server.address, "SolveBatch", headers, body).await;
        assert_eq!(reply.failure(), (400, code.to_owned()), "{cause}");
        assert_says(reply.json()["message"].as_str().unwrap(), cause);
    }
    let huge = v1::SolveRequest {
        board: Some(v1::Board { cells: vec![b'0'; 5 << 20], ..Default::default() }),
        options: None,
    };
    let compressing = grpc::solver(&server.address).await.send_compressed(Gzip);
    assert_eq!(grpc::solve(&compressing, huge).await.unwrap_err().code(), Code::OutOfRange);
}

#[tokio::test]
async fn only_a_caller_that_compresses_gets_compressed_responses() {
    let server = LocalServer::start(|_| {}).await;
    let offering = grpc::solver(&server.address).await.accept_compressed(Gzip);
    let only_sending = grpc::solver(&server.address).await.send_compressed(Gzip);
    for (mut solver, is_compressed) in
        [(offering.clone(), false), (only_sending, false), (offering.send_compressed(Gzip), true)]
    {
        let response = solver.solve(single(easy_board())).await.unwrap();
        assert_eq!(response.metadata().contains_key("grpc-encoding"), is_compressed);
        assert_eq!(response.metadata().get("grpc-accept-encoding").unwrap(), "gzip,identity");
    }
    let offered =
        post(&server.address, "Solve", &format!("{JSON}Accept-Encoding: gzip\r\n"), ask(&easy_board())).await;
    assert_eq!(offered.json()["solution"]["throws"], 2);
    for (list, is_compressed) in [
        ("gzip;q=1.0", true),
        ("br, GZIP ; Q=0.5", true),
        ("identity, *", true),
        ("gzip;q=0", false),
        ("*, gzip;q=0.000", false),
        ("gzipped", false),
    ] {
        let headers = format!("{GZIP_JSON}Accept-Encoding: {list}\r\n");
        let reply = post(&server.address, "GetLimits", &headers, gzip(b"{}")).await;
        assert_eq!(reply.headers.contains("content-encoding: gzip"), is_compressed, "{list}");
    }
}

#[tokio::test]
async fn browsers_are_let_in_only_from_the_origins_named() {
    let server =
        ServerProcess::start("--cors-origin https://game.example/ --cors-origin http://localhost:8000");
    for (origin, is_allowed) in
        [("https://game.example", true), ("https://game.example.evil.example", false), ("null", false)]
    {
        let (from, permission) =
            (format!("Origin: {origin}\r\n"), format!("access-control-allow-origin: {origin}\r"));
        let preflight = http::head("Solve", &from, 0).replace("POST", "OPTIONS");
        let preflight = http::reply(http::send(&server.address, preflight.as_bytes()).await).await;
        let call = post(&server.address, "Solve", &format!("{JSON}{from}"), ask(&easy_board())).await;
        assert_eq!([preflight.status, call.status], if is_allowed { [204, 200] } else { [403, 403] });
        assert_eq!(
            [&preflight, &call].map(|reply| (reply.headers.clone() + "\r").contains(&permission)),
            [is_allowed; 2]
        );
    }
}

#[test]
fn a_stale_socket_file_is_replaced_and_anything_else_is_left_alone() {
    let folder = Folder::with(&[("notes", "keep me")]);
    let command = |name| folder.command("curling-server", &format!("--listen unix:{name}"));
    let solve = || folder.curling("solve --server unix:socket", THREE);
    let mut first = ServerProcess::from(&mut command("socket"));
    for (name, cause) in [("socket", "another process is listening"), ("notes", "not a socket")] {
        let ran = curling_tests::process::run(&mut command(name), "");
        assert_eq!(ran.code, 1);
        assert_says(&ran.stderr, cause);
    }
    assert_eq!((folder.read("notes").as_str(), solve().code), ("keep me", 0));

    first.process.signal(Signal::KILL);
    first.process.finish();
    assert_says(&solve().stderr, "cannot reach unix:socket");
    let mut second = ServerProcess::from(&mut command("socket"));
    assert_eq!(solve().stdout, "1\n2\n-1\n");
    second.process.signal(Signal::TERM);
    assert_eq!(second.process.finish().code, 0);
    assert!(!folder.0.path().join("socket").exists());
}
