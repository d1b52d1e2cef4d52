//! One server, many callers: each gets its share, and none can freeze it or fill its memory.

use std::time::Duration;

use curling_proto::v1;
use curling_server::Token;
use curling_tests::grpc::{self, OpenStream, batch, single};
use curling_tests::http::{self, JSON, empty_deflate_blocks, gzip, post};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::patiently;
use curling_tests::process::{ServerProcess, binary};
use futures_util::future::{FutureExt, join_all, select_all};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tonic::Code;

use crate::{assert_says, easy_board};

const GZIP_JSON: &str = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";

#[tokio::test]
async fn a_caller_that_fills_a_limit_gives_way_to_another() {
    let server = LocalServer::start(|_| {}).await;
    let greedy = grpc::solver(&server.address).await;
    let calls = (0..513).map(|_| grpc::solve(&greedy, single(stalling_board())).boxed());
    let (refusal, _, open) = select_all(calls).await;
    assert_says(refusal.unwrap_err().message(), "limit of 512 open unary calls");

    let modest = grpc::solver(&server.address).await;
    assert_eq!(grpc::solve(&modest, single(medium_board())).await.unwrap().throws, Some(4));
    assert_says(select_all(open).await.0.unwrap_err().message(), "its caller held the most");
}

#[tokio::test]
async fn tokens_with_one_name_are_one_caller_on_any_number_of_connections() {
    let server = LocalServer::start(|config| {
        config.token = Token::from_lines("red old\nred new\nblue other").ok();
        config.max_streams = 2.try_into().unwrap();
    })
    .await;
    let open = async |token: &str| {
        let solver = grpc::solver(&server.address).await;
        let stream =
            OpenStream::open_with(&solver, Some(("authorization", &format!("Bearer {token}")))).await;
        stream.inspect(|stream| stream.send(batch(1, &[stalling_board()])))
    };
    let _first = open("old").await.unwrap();
    let mut second = open("new").await.unwrap();
    server.searches.until_stalled(2).await;
    assert_eq!(open("new").await.err().unwrap().code(), Code::ResourceExhausted);
    let _blue = open("other").await.unwrap();
    assert_eq!(second.failure().await.code(), Code::ResourceExhausted);
    server.until_metric(r#"curling_caller_calls_total{caller="red"}"#, 2.0).await;
}

#[tokio::test]
async fn whoever_holds_most_of_the_memory_gives_way_to_a_small_call() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    let greedy = grpc::solver(&server.address).await;
    let mut request = batch(1, &[stalling_board()]);
    request.boards.push(v1::Board { width: 1, height: 1, cells: vec![b'0'; (4 << 20) - 100] });
    let mut streams = Vec::new();
    for _ in 0..20 {
        streams.push_mut(OpenStream::open(&greedy).await.unwrap()).send(request.clone());
    }
    let (refusal, ..) = select_all(streams.iter_mut().map(|stream| stream.failure().boxed())).await;
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_says(refusal.message(), "192 MiB of memory");

    // This needs more than the greedy caller can have left.
    let boards = [vec![request.boards.remove(1)], vec![v1::Board::default(); 30]].concat();
    let modest = v1::SolveBatchRequest { boards, options: None };
    grpc::solver(&server.address).await.solve_batch(modest).await.unwrap();
}

#[tokio::test]
async fn a_request_whose_response_would_not_fit_is_refused_before_it_is_solved() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    // The boards are small, but at this limit each of their routes could take a kilobyte in JSON.
    let boards = [vec![http::board(&stalling_board())], vec![http::board(&easy_board()); 4095]].concat();
    let request = json!({ "boards": boards, "options": { "maxThrows": 64 } }).to_string();
    let mut calls = (0..20).map(|_| post(&server.address, "SolveBatch", JSON, &request).boxed()).collect();
    let mut refused = 0;
    while refused < 8 {
        let (reply, _, others) = select_all::<Vec<_>>(calls).await;
        assert_eq!(reply.failure(), (429, "resource_exhausted".into()));
        calls = others;
        refused += 1;
    }
    server.searches.release();
    let answered = join_all(calls).await.iter().filter(|reply| reply.status == 200).count();
    assert!(answered >= 10, "{answered}");
    assert_eq!(*server.searches.begun.borrow() / 4096, answered);
}

#[tokio::test]
async fn the_limit_on_gzips_work_lets_ordinary_requests_through() {
    let server = LocalServer::start(|_| {}).await;
    let ordinary = gzip(format!("{{{}}}", " ".repeat((4 << 20) - 2)).as_bytes());
    for body in [ordinary, empty_deflate_blocks(1000)] {
        assert_eq!(post(&server.address, "GetLimits", GZIP_JSON, body).await.status, 200);
    }
}

#[tokio::test]
async fn a_call_ends_with_its_connection_whatever_was_sent_after_it() {
    let server = LocalServer::start(|_| {}).await;
    let body = json!({ "board": http::board(&stalling_board()) }).to_string();
    for more in ["\n", "POST /curling.v1.SolverService/Solve HTTP/1.1\r\n", &"x".repeat(80_000)] {
        let request =
            http::head("Solve", JSON, body.len()).replace("Connection: close\r\n", "") + &body + more;
        let socket = http::send(&server.address, request.as_bytes()).await;
        server.searches.until_stalled(1).await;
        drop(socket);
        server.searches.until_stalled(0).await;
    }
}

#[tokio::test]
async fn idle_sockets_on_the_metrics_port_give_way_to_a_scrape() {
    let server = ServerProcess::start("");
    let mut idle = Vec::new();
    for _ in 0..40 {
        idle.push(TcpStream::connect(&server.metrics_address).await.unwrap());
    }
    assert_eq!(server.metric("curling_open_streams"), 0.0);
    // The scrape was answered without waiting for the last of them to time out.
    assert_eq!(patiently(idle[0].read(&mut [0])).await.unwrap(), 0);
    assert!(tokio::time::timeout(Duration::from_millis(1), idle[39].read(&mut [0])).await.is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn the_soft_limit_on_descriptors_is_raised() {
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -Sn 100 && ulimit -Hn 900 && exec \"$0\""])
        .arg(binary("curling-server").get_program());
    let server = ServerProcess::from(&mut limited);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.process.child.id())).unwrap();
    assert_says(&limits.split_whitespace().collect::<Vec<_>>().join(" "), "Max open files 900 900");
}

#[test]
fn too_little_memory_is_refused_at_the_start() {
    for size in ["256", "100MiB", "lots"] {
        let ran = curling_tests::process::run(binary("curling-server").args(["--max-memory", size]), "");
        assert_eq!(ran.code, 2);
        assert_says(&ran.stderr, "at least 192MiB, such as 256MiB");
    }
}
