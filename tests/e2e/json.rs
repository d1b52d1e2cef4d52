//! Every unary call works in JSON too, with the same answers and behind the same guards as in gRPC.

use std::io::Read;

use curling_client::{Client, Options, Remote};
use curling_core::{Generator, Solution, ThrowLimit, solve};
use curling_proto::v1;
use curling_server::Token;
use curling_tests::grpc::batch;
use curling_tests::http::{JSON, gzip, post};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::ServerProcess;
use curling_tests::{grpc, http};
use futures_util::future::join_all;
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;

use crate::common::{GZIP_JSON, connect, grpc_refusal, solve_request};
use crate::{Folder, assert_says, easy_board};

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
    let client = connect(&tcp.address).await;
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

#[tokio::test]
async fn commas_inside_a_string_do_not_count_as_values() {
    let server = LocalServer::start(|_| {}).await;
    let request = json!({ "text": format!("#\"{}\n2 1 23", ",".repeat(40_000)) });
    let reply = post(&server.address, "ReadBoards", JSON, request.to_string()).await;
    assert_eq!(reply.json()["entries"][0]["line"], 2);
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
        ("Hint", JSON, r#"{"played": ["RIGHT"]}"#, 400, "invalid_argument", "DIRECTION_UP, DIRECTION_RIGHT"),
        ("CheckRoute", JSON, r#"{"route": [7]}"#, 400, "invalid_argument", "DIRECTION_UP, DIRECTION_RIGHT"),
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
        post(&address, "Solve", JSON, solve_request(&easy_board())).await.failure(),
        (401, "unauthenticated".into())
    );
    assert_eq!(post(&address, "/grpc.health.v1.Health/Check", JSON, "").await.status, 200);

    let hard = solve_request(&stalling_board());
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
async fn a_malformed_deadline_or_number_of_messages_is_the_callers_mistake() {
    let server = LocalServer::start(|_| {}).await;
    let path = "/curling.v1.SolverService/GetLimits";
    for (timeout, body, cause) in
        [("5s", &[0; 5][..], "grpc-timeout is \"5s\""), ("5S", &[], "has none"), ("5S", &[0; 10], "has more")]
    {
        let status = grpc_refusal(&server.address, path, timeout, body).await;
        assert_eq!(status.code(), Code::InvalidArgument);
        assert_says(status.message(), cause);
    }
    let reply = post(&server.address, "GetLimits", &format!("{JSON}Connect-Timeout-Ms: 1.5\r\n"), "{}").await;
    assert_eq!(reply.failure(), (400, "invalid_argument".into()));
}

#[tokio::test]
async fn json_saved_on_windows_reads_like_any_other() {
    let server = LocalServer::start(|_| {}).await;
    let text = format!("\u{feff}{}\r\n", solve_request(&easy_board()));
    for body in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(post(&server.address, "Solve", JSON, body).await.json()["solution"]["throws"], 2);
    }
}
