//! Short work never waits for long work, and work that has begun is not thrown away.

use std::sync::{Arc, Mutex};

use curling_core::Board;
use curling_proto::v1;
use curling_server::Token;
use curling_tests::grpc::{self, OpenStream, batch, single};
use curling_tests::http::{self, JSON, empty_deflate_blocks, gzip, post};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::process::ServerProcess;
use curling_tests::{patiently, random_boards};
use futures_util::future::{FutureExt, join_all, select_all};
use serde_json::{Value, json};
use tonic::{Code, codec::CompressionEncoding::Gzip};

use crate::{assert_says, easy_board};

const GZIP_JSON: &str = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";

#[tokio::test]
async fn no_bounded_work_and_no_easy_hint_waits_for_a_search() {
    // This search never asks whether to stop, so it keeps the slow lane's only core.
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = Mutex::new(released);
    let (stalled, mut is_stalled) = tokio::sync::watch::channel(false);
    let server = LocalServer::start(|config| {
        config.threads = 1.try_into().unwrap();
        config.solver = Arc::new(move |board, limit, stop| {
            if *board == stalling_board() && !(0..1000).any(|_| stop()) {
                stalled.send_replace(true);
                released.lock().unwrap().recv().unwrap_err();
            }
            curling_core::solve(board, limit)
        });
    })
    .await;
    let hog = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    hog.send(batch(1, &[stalling_board()]));
    patiently(is_stalled.wait_for(|&stalled| stalled)).await.unwrap();

    let json = |count| {
        json!({ "boards": random_boards(1, count, 9).iter().map(http::board).collect::<Value>() }).to_string()
    };
    for (method, headers, body) in [
        ("SolveBatch", JSON, json(4000).into_bytes()),
        ("SolveBatch", GZIP_JSON, gzip(json(4000).as_bytes())),
        // With a byte-order mark, a batch takes the slower reader.
        ("SolveBatch", JSON, format!("\u{feff}{}", json(400)).into_bytes()),
        ("SolveBatch", GZIP_JSON, empty_deflate_blocks(10_000)),
        ("SolveBatch", "Content-Type: application/proto\r\n", b"\x78\x00".repeat(1 << 20)),
        ("ReadBoards", JSON, json!({ "text": "2 1 23\n".repeat(2000) }).to_string().into_bytes()),
    ] {
        assert_eq!(post(&server.address, method, headers, body).await.status, 200);
    }
    let lost = Board::new(3, 3, "201000003").unwrap();
    let hint = json!({ "board": http::board(&lost), "played": [2], "options": { "maxThrows": 1 } });
    let hint = post(&server.address, "Hint", JSON, hint.to_string()).await.json();
    assert_eq!(hint["solution"]["provenUnreachable"], true);
    drop(release);
}

#[tokio::test]
async fn a_response_never_waits_for_a_later_batchs_hard_boards() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await.send_compressed(Gzip).accept_compressed(Gzip);
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(1, &[random_boards(1, 4000, 9), vec![medium_board(); 5]].concat()));
    stream.send(batch(2, &vec![stalling_board(); 8]));
    assert_eq!(stream.throws().await.1[4000..], [Some(4); 5]);
}

#[tokio::test]
async fn a_small_batch_passes_the_queued_batches_of_any_number_of_callers_and_calls() {
    let order = Arc::new(Mutex::new(Vec::new()));
    let solved = order.clone();
    let server = LocalServer::start(|config| {
        config.threads = 1.try_into().unwrap();
        config.solver = Arc::new(move |board, limit, stop| {
            solved.lock().unwrap().push(board.width());
            // This ends the turn.
            stop();
            std::thread::sleep(std::time::Duration::from_millis(5));
            curling_core::solve(board, limit)
        });
    })
    .await;
    // One caller has twenty streams of boards 4 wide, and twenty others have one each, 5 wide.
    let greedy = grpc::solver(&server.address).await;
    let mut streams = Vec::new();
    for _ in 0..20 {
        for (solver, side) in [(greedy.clone(), 4), (grpc::solver(&server.address).await, 5)] {
            streams
                .push_mut(OpenStream::open(&solver).await.unwrap())
                .send(batch(1, &random_boards(1, 500, side)));
        }
    }
    server.until_metric("curling_open_streams", 40.0).await;
    let mut small = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    let mut waits = Vec::new();
    order.lock().unwrap().clear();
    while order.lock().unwrap().len() < 400 {
        let before = order.lock().unwrap().len();
        small.send(batch(1, &[easy_board()]));
        small.throws().await;
        waits.push(order.lock().unwrap().len() - before);
    }
    waits.sort_unstable();
    assert!(waits[waits.len() / 2] < 10, "{waits:?}");
    let turns = |width| order.lock().unwrap().iter().filter(|&&other| other == width).count();
    assert!(turns(4) > 0 && turns(5) > 8 * turns(4), "{} and {}", turns(4), turns(5));
}

#[tokio::test]
async fn equal_workers_are_refused_at_the_door_and_never_evict_each_other() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    let padding = v1::Board { width: 1, height: 1, cells: vec![b'0'; (4 << 20) - 100] };
    let request = v1::SolveBatchRequest { boards: vec![stalling_board().into(), padding], options: None };
    let call = async || grpc::solver(&server.address).await.solve_batch(request.clone()).await;
    let mut calls: Vec<_> = (0..40).map(|_| call().boxed()).collect();
    // No more than sixteen of them fit.
    while calls.len() > 16 {
        let (refusal, _, others) = patiently(select_all(calls)).await;
        assert_says(refusal.unwrap_err().message(), "at its limit of 192 MiB");
        calls = others;
    }
    server.searches.release();
    let (answered, refused): (Vec<_>, Vec<_>) = join_all(calls).await.into_iter().partition(Result::is_ok);
    refused.into_iter().for_each(|refusal| assert_says(refusal.unwrap_err().message(), "at its limit"));
    assert!(answered.len() >= 12);
}

#[tokio::test]
async fn callers_without_a_name_cannot_keep_out_a_named_token() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let start = async || {
        LocalServer::start(|config| {
            config.max_memory = Some(192 << 20);
            config.token = Token::from_lines("public\njudge secret").ok();
        })
        .await
    };
    let open = async |server: &LocalServer, token| {
        OpenStream::open_with(&grpc::solver(&server.address).await, Some(("authorization", token))).await
    };
    let assert_served = async |server: &LocalServer| {
        let mut named = open(server, "Bearer secret").await.unwrap();
        named.send(batch(1, &random_boards(1, 4000, 30)));
        assert_eq!(named.throws().await.1.len(), 4000);
    };

    let short_of_memory = start().await;
    let mut streams = Vec::new();
    for _ in 0..250 {
        let stream = open(&short_of_memory, "Bearer public").await;
        streams.push(stream.inspect(|stream| stream.send(batch(1, &[stalling_board()]))));
    }
    assert_eq!(streams.pop().unwrap().err().unwrap().code(), Code::ResourceExhausted);
    assert_served(&short_of_memory).await;

    // It has room for 384 connections.
    let short_of_connections = start().await;
    let mut calls = tokio::task::JoinSet::new();
    let mut connections = Vec::new();
    for _ in 0..384 {
        let solver = connections.push_mut(grpc::solver(&short_of_connections.address).await).clone();
        let mut request = tonic::Request::new(single(stalling_board()));
        request.metadata_mut().insert("authorization", "Bearer public".parse().unwrap());
        calls.spawn(async move { grpc::solve(&solver, request).await });
    }
    assert_says(calls.join_next().await.unwrap().unwrap().unwrap_err().message(), "without a named token");
    assert_served(&short_of_connections).await;
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn the_system_holds_little_for_a_caller_that_does_not_read() {
    let server = LocalServer::start(|_| {}).await;
    let boards = vec![http::board(&Board::new(12, 1, "201111111113").unwrap()); 4096];
    let body = json!({ "boards": boards }).to_string();
    let socket =
        http::send(&server.address, (http::head("SolveBatch", JSON, body.len()) + &body).as_bytes()).await;
    socket.readable().await.unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    let ends = format!(
        ":{:04X} 0100007F:{:04X} ",
        socket.peer_addr().unwrap().port(),
        socket.local_addr().unwrap().port()
    );
    let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
    let queued = usize::from_str_radix(&table.split_once(&ends).unwrap().1[3..11], 16).unwrap();
    assert!((1..200_000).contains(&queued), "{queued}");
    assert!(http::reply(socket).await.body.len() > 1_000_000);
}

#[tokio::test]
async fn a_setting_that_idles_cores_is_warned_of_at_the_start() {
    for (args, is_warned) in
        [("--threads 16 --max-memory 512MiB", true), ("--threads 2 --max-memory 512MiB", false)]
    {
        let server = ServerProcess::start(&format!("{args} --log-level debug"));
        grpc::solve(&grpc::solver(&server.address).await, single(easy_board())).await.unwrap();
        server.logged("call ended");
        assert_eq!(server.process.stderr().contains("only 3 of 16 threads"), is_warned);
        assert_eq!(server.process.stderr().contains("WARN"), is_warned);
    }
}
