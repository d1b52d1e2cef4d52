//! Memory stays bounded when a caller does not read, or one hard board holds up the answers.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use curling_client::Options;
use curling_core::Board;
use curling_proto::v1;
use curling_tests::grpc::{OpenStream, batch, flood};
use curling_tests::http::JSON;
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::{grpc, http, patiently, random_boards};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::{net::TcpStream, time::sleep};

use crate::common::{connect, wide_board};

/// Makes a call whose response is over a megabyte, and gives its socket once that response has begun.
async fn unread_response(server: &LocalServer) -> TcpStream {
    let boards = vec![http::board(&Board::new(12, 1, "201111111113").unwrap()); 4096];
    let body = json!({ "boards": boards }).to_string();
    let request = http::head("SolveBatch", JSON, body.len()) + &body;
    let socket = http::send(&server.address, request.as_bytes()).await;
    socket.readable().await.unwrap();
    socket
}

#[tokio::test]
async fn a_stream_that_is_never_read_gives_way_too_and_is_reset() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::MIN).await;
    let solver = grpc::narrow_solver(&server.address).await;
    let (sender, is_reset) = tokio::sync::oneshot::channel::<()>();
    let requests = flood(batch(1, &random_boards(1, 4096, 8))).inspect(move |_| assert!(!sender.is_closed()));
    let _never_read = grpc::start(&solver, requests).await.unwrap();
    patiently(async {
        while OpenStream::open(&solver).await.is_err() {
            sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
    // The status cannot get past the unread responses. Only a reset makes the client drop its requests.
    patiently(is_reset).await.unwrap_err();
}

#[tokio::test]
async fn a_stream_that_is_never_read_is_read_no_further_and_blocks_no_neighbour() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::narrow_solver(&server.address).await;
    let request = batch(1, &random_boards(1, 250, 20));
    let _stalled = join_all((0..8).map(|_| grpc::start(&solver, flood(request.clone())))).await;

    let mut neighbour = OpenStream::open(&solver).await.unwrap();
    for id in 0..200 {
        neighbour.send(v1::SolveBatchesRequest { batch_id: id, ..request.clone() });
        assert_eq!(neighbour.throws().await.0, id);
    }
    // With turns taken fairly, eight streams that were still read would have had 1,600 batches.
    let batches_of_the_stalled = *server.searches.begun.borrow() / 250 - 200;
    assert!(batches_of_the_stalled <= 8 * 30, "{batches_of_the_stalled}");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn the_system_holds_little_for_a_caller_that_does_not_read() {
    let server = LocalServer::start(|_| {}).await;
    let socket = unread_response(&server).await;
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
async fn neither_end_reads_without_bound_behind_a_hard_board() {
    let server = LocalServer::start(|_| {}).await;
    let client = connect(&server.address).await;
    let (taken, sent) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let count = |counter: &Arc<AtomicUsize>| {
        let counter = counter.clone();
        move || _ = counter.fetch_add(1, Relaxed)
    };

    let (count_board, count_batch) = (count(&taken), count(&sent));
    let boards = stream::iter([stalling_board()]).chain(stream::repeat(wide_board()).take(100_000));
    let mut stuck = client.solve(boards.inspect(move |_| count_board()), Options::default());
    let invalid = v1::SolveBatchesRequest {
        boards: vec![v1::Board { width: 1, height: 1, cells: vec![0; 50] }; 1000],
        ..batch(2, &[])
    };
    let batches = stream::iter([batch(1, &[stalling_board()])]).chain(grpc::flood(invalid));
    let _raw = grpc::start(&grpc::solver(&server.address).await, batches.inspect(move |_| count_batch()))
        .await
        .unwrap();

    // While a neighbour moves 80 MB, either would have moved as much if nothing held it back.
    let neighbour = client.solve(stream::repeat(wide_board()).take(20_000), Options::default()).count();
    tokio::select! {
        solution = stuck.next() => panic!("{solution:?}"),
        answers = patiently(neighbour) => assert_eq!(answers, 20_000),
    }
    let (taken, sent) = (taken.load(Relaxed), sent.load(Relaxed));
    assert!(taken < 4000 && sent < 50, "{taken} boards, {sent} batches");
}

#[tokio::test]
async fn a_response_that_is_never_read_keeps_its_call_open() {
    let server = LocalServer::start(|_| {}).await;
    let socket = unread_response(&server).await;
    // The response has begun, so if the connection had taken all of it, the call would be over by now.
    server.until_metric("curling_open_calls", 1.0).await;
    assert!(http::reply(socket).await.body.len() > 1_000_000);
    server.until_metric("curling_open_calls", 0.0).await;
}

#[tokio::test]
async fn a_small_answer_behind_a_closed_window_keeps_its_call_open_and_gives_way() {
    let server = LocalServer::start(|_| {}).await;
    // Each caller has one call, so none gives way for having more than its share.
    rlimit::increase_nofile_limit(8192).unwrap();
    let mut unread = Vec::new();
    for _ in 0..512 {
        unread.push(grpc::call_with_closed_window(&server.address, 1, 10).await);
    }
    server.until_metric("curling_open_calls", 512.0).await;
    let solver = grpc::solver(&server.address).await;
    patiently(async {
        while grpc::solve(&solver, grpc::single(crate::easy_board())).await.is_err() {
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
    server.until_metric("curling_open_calls", 511.0).await;
}
