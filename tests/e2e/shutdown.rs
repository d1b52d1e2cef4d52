//! A shutdown drains the server, and loses no answer.

use std::time::Duration;

use curling_server::{Config, Server};
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, Signal};
use curling_tests::relay::Relay;
use curling_tests::{grpc, patiently};
use tokio::net::TcpListener;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::{blocking, easy_board};

#[tokio::test]
async fn batches_already_read_are_answered_while_callers_are_sent_elsewhere() {
    let mut server = LocalServer::start(|_| {}).await;
    let other = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address, &other.address]).await;
    let channel = grpc::connect(&relay.address).await;
    let solver = grpc::Solver::new(channel.clone());
    let (mut busy, mut idle) =
        (OpenStream::open(&solver).await.unwrap(), OpenStream::open(&solver).await.unwrap());
    busy.send(batch(1, &[stalling_board()]));
    server.searches.until_stalled(1).await;

    let mut watcher = grpc::watch(&channel, "curling.v1.SolverService").await.unwrap();
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap(), ServingStatus::Serving);

    server.shut_down();
    assert_eq!(idle.failure().await.code(), Code::Unavailable);
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap(), ServingStatus::NotServing);
    server.until_closed().await;
    // Only a GOAWAY makes the channel open a new connection, which the relay sends to the other server.
    patiently(async {
        while *other.searches.begun.borrow() == 0 {
            drop(grpc::solve(&solver, single(easy_board())).await);
        }
    })
    .await;

    server.searches.release();
    assert_eq!(busy.throws().await, (1, vec![Some(3)]));
    assert_eq!(busy.failure().await.code(), Code::Unavailable);
    server.stopped().await;
}

#[tokio::test]
async fn a_board_unfinished_when_the_drain_ends_is_unavailable_and_never_undecided() {
    let mut server = LocalServer::start(|config| config.drain = Duration::from_millis(50)).await;
    let solver = grpc::solver(&server.address).await;
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(1, &[stalling_board()]));
    let (unary, ()) = tokio::join!(grpc::solve(&solver, single(stalling_board())), async {
        server.searches.until_stalled(2).await;
        server.shut_down();
    });
    assert_eq!(unary.unwrap_err().code(), Code::Unavailable);
    assert_eq!(stream.failure().await.code(), Code::Unavailable);
    server.stopped().await;
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn a_signal_ends_the_process_with_0_despite_idle_streams_and_watchers() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut server = ServerProcess::start("--drain 1h");
        let channel = grpc::connect(&server.address).await;
        let mut idle = OpenStream::open(&grpc::Solver::new(channel.clone())).await.unwrap();
        let mut watch =
            HealthClient::new(channel).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
        let mut next_health =
            async || patiently(watch.message()).await.map(|health| health.unwrap().status());
        assert_eq!(next_health().await.unwrap(), ServingStatus::Serving);
        let _silent = std::net::TcpStream::connect(&server.address).unwrap();

        server.process.signal(signal);
        assert_eq!(next_health().await.unwrap(), ServingStatus::NotServing);
        assert_eq!(next_health().await.unwrap_err().code(), Code::Unavailable);
        assert_eq!(idle.failure().await.code(), Code::Unavailable);
        assert_eq!(blocking(move || server.process.finish()).await.code, 0);
    }
}

#[tokio::test]
async fn a_server_runs_once() {
    let server = Server::new(Config::default()).unwrap();
    let listener = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    server.run(listener().await, async {}).await;
    patiently(server.run(listener().await, std::future::pending())).await;
}
