//! What the server does at its limits, and about callers that stall.

use std::{num::NonZeroUsize, time::Duration};

use curling_proto::v1;
use curling_tests::grpc::{self, OpenStream, batch, flood, single};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, binary};
use curling_tests::{http, patiently, random_boards, reference_answer, skip};
use futures_util::{StreamExt, future::join_all};
use tokio::{io::AsyncReadExt, net::TcpStream, time::sleep};
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::{assert_says, easy_board};

#[tokio::test]
async fn two_hundred_streams_at_once_all_get_right_answers() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let streams = join_all((0..200).map(|_| OpenStream::open(&solver))).await;
    let checks = (0..).zip(streams).map(async |(seed, stream)| {
        let (mut stream, boards) = (stream.unwrap(), random_boards(seed, 60, 8));
        boards.chunks(20).for_each(|boards| stream.send(batch(seed, boards)));
        for boards in boards.chunks(20) {
            assert_eq!(stream.throws().await, (seed, boards.iter().map(reference_answer).collect()));
        }
    });
    join_all(checks).await;
}

#[tokio::test]
async fn past_the_limit_a_stream_is_refused_by_name_and_other_calls_go_on() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::MIN).await;
    let solver = grpc::solver(&server.address).await;
    let busy = OpenStream::open(&solver).await.unwrap();
    busy.send(batch(1, &[stalling_board()]));
    server.searches.until_stalled(1).await;

    let refusal = OpenStream::open(&solver).await.err().unwrap();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_says(refusal.message(), "limit of 1 open streams");
    assert_eq!(grpc::solve(&solver, single(easy_board())).await.unwrap().throws, Some(2));
}

#[tokio::test]
async fn an_idle_stream_gives_way_to_a_newcomer() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::MIN).await;
    let solver = grpc::solver(&server.address).await;
    let mut idle = OpenStream::open(&solver).await.unwrap();
    skip(Duration::from_secs(3)).await;
    OpenStream::open(&solver).await.unwrap();
    assert_eq!(idle.failure().await.code(), Code::ResourceExhausted);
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
async fn health_calls_have_limits_on_their_number_and_their_size() {
    let server = LocalServer::start(|_| {}).await;
    let channel = grpc::connect(&server.address).await;
    assert_eq!(grpc::health(&channel, &"x".repeat(16_000)).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(grpc::health(&channel, &"x".repeat(17_000)).await.unwrap_err().code(), Code::OutOfRange);

    // The connection's own watcher, 128 more, and one too many. It is refused, or evicts an idle one.
    let opened = join_all((0..130).map(|_| grpc::watch(&channel, ""))).await;
    let refused = r#"curling_calls_total{method="health",status="RESOURCE_EXHAUSTED"}"#;
    server.until_metric(refused, 1.0).await;
    assert_eq!(grpc::health(&channel, "").await.unwrap(), ServingStatus::Serving);

    let unfinished = http::head("/grpc.health.v1.Health/Check", http::JSON, 2);
    let checks = join_all((0..129).map(|_| http::send(&server.address, unfinished.as_bytes()))).await;
    server.until_metric(refused, 2.0).await;
    drop((opened, checks));
}

#[tokio::test]
async fn past_the_limit_on_connections_the_idlest_is_closed() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let server = LocalServer::start(|config| config.peer_timeout = Duration::MAX).await;
    let mut sockets = Vec::new();
    for _ in 0..1025 {
        sockets.push(TcpStream::connect(&server.address).await.unwrap());
    }
    assert_eq!(patiently(sockets[0].read(&mut [0])).await.unwrap(), 0);
    assert_eq!(sockets[1].try_read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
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
async fn a_connection_that_never_speaks_is_closed() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_millis(50)).await;
    let mut silent = TcpStream::connect(&server.address).await.unwrap();
    assert_eq!(patiently(silent.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn idle_connections_that_use_up_the_file_descriptors_give_way() {
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -n 40 && exec \"$0\""]).arg(binary("curling-server").get_program());
    let server = ServerProcess::from(&mut limited);
    let _idle = join_all((0..40).map(|_| grpc::connect(&server.address))).await;
    let solver = grpc::solver(&server.address).await;
    assert_eq!(grpc::solve(&solver, single(easy_board())).await.unwrap().throws, Some(2));
    server.logged("cannot accept a connection");
}
