//! A search ends with its time limit, its deadline or its caller.

use std::sync::Arc;
use std::time::Duration;

use curling_client::Options;
use curling_core::Solution;
use curling_proto::v1;
use curling_proto::v1::Outcome;
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::http::JSON;
use curling_tests::local::{LocalServer, STALLED_BOUND, stalling_board};
use curling_tests::relay::{Relay, Route};
use curling_tests::{grpc, http, patiently, skip};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use tokio::net::TcpStream;
use tonic::Code;

use crate::common::{connect, solve_request};
use crate::easy_board;

fn time_limit(limit: Duration) -> Option<v1::SolveOptions> {
    Some(v1::SolveOptions { time_limit: Some(curling_proto::duration(limit)), ..Default::default() })
}

#[tokio::test]
async fn a_board_out_of_time_is_undecided_and_its_neighbours_are_answered() {
    let short = Duration::from_millis(20);
    // The caller's limit, then the server's as the default, and as a cut.
    for (server_limit, options) in
        [(Duration::MAX, time_limit(short)), (short, None), (short, time_limit(Duration::MAX))]
    {
        let server = LocalServer::start(|config| config.time_limit = server_limit).await;
        let mut stream = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
        stream.send(v1::SolveBatchesRequest {
            options,
            ..batch(1, &[easy_board(), stalling_board(), easy_board()])
        });
        let solutions = stream.next().await.unwrap().unwrap().solutions;
        let answers: Vec<_> =
            solutions.iter().map(|solution| (solution.outcome(), solution.lower_bound)).collect();
        assert_eq!(
            answers,
            [(Outcome::Solved, 2), (Outcome::Undecided, STALLED_BOUND), (Outcome::Solved, 2)]
        );
    }
}

#[tokio::test]
async fn cancelling_a_stream_or_a_unary_call_stops_its_searches() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(1, &vec![stalling_board(); 50]));
    stream.half_close();
    server.searches.until_stalled(2).await;
    drop(stream);
    server.searches.until_stalled(0).await;

    tokio::select! {
        answer = grpc::solve(&solver, single(stalling_board())) => panic!("{answer:?}"),
        () = server.searches.until_stalled(1) => {}
    }
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn a_peer_that_disconnects_or_falls_silent_loses_its_searches() {
    let hour = Duration::from_hours(1);
    for route in [Route::Nowhere, Route::Silence] {
        let server =
            LocalServer::start(|config| (config.peer_timeout, config.ping_timeout) = (hour, Some(3 * hour)))
                .await;
        let relay = Relay::to(&[&server.address]).await;
        let stream = OpenStream::open(&grpc::solver(&relay.address).await).await.unwrap();
        stream.send(batch(1, &[stalling_board()]));
        server.searches.until_stalled(1).await;
        relay.set(route.clone());
        if let Route::Silence = route {
            // One hour brings the ping, and three more the end. A scrape lets the server catch up.
            for hours in [1, 2, 2] {
                server.until_metric("curling_open_streams", 1.0).await;
                skip(hours * hour).await;
            }
        }
        server.searches.until_stalled(0).await;
    }
}

#[tokio::test]
async fn a_deadline_in_mid_stream_ends_the_call_and_its_searches() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let mut stream = OpenStream::open_with(&solver, Some(("grpc-timeout", "1H"))).await.unwrap();
    stream.send(batch(1, &[easy_board()]));
    stream.send(batch(2, &[stalling_board()]));
    assert_eq!(stream.throws().await.0, 1);
    server.searches.until_stalled(1).await;
    skip(Duration::from_hours(1)).await;
    assert_eq!(stream.failure().await.code(), Code::DeadlineExceeded);
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn a_deadline_on_a_unary_call_is_the_servers_to_enforce() {
    let server = LocalServer::start(|_| {}).await;
    // tonic's channel would give up by itself first, so this speaks through hyper.
    let socket = hyper_util::rt::TokioIo::new(TcpStream::connect(&server.address).await.unwrap());
    let (sender, connection) =
        hyper::client::conn::http2::handshake(hyper_util::rt::TokioExecutor::new(), socket).await.unwrap();
    tokio::spawn(connection);
    let service = tower::service_fn(move |request| sender.clone().send_request(request));
    let mut solver = v1::solver_service_client::SolverServiceClient::with_origin(
        service,
        "http://localhost".parse().unwrap(),
    );
    let mut request = tonic::Request::new(single(stalling_board()));
    request.set_timeout(Duration::from_millis(100));
    assert_eq!(patiently(solver.solve(request)).await.unwrap_err().code(), Code::DeadlineExceeded);
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn dropping_the_solutions_stops_the_searches() {
    let server = LocalServer::start(|_| {}).await;
    let mut solutions =
        connect(&server.address).await.solve(stream::iter([stalling_board()]), Options::default());
    tokio::select! {
        solution = solutions.next() => panic!("{solution:?}"),
        () = server.searches.until_stalled(1) => drop(solutions),
    }
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn a_call_ends_with_its_connection_whatever_was_sent_after_it() {
    let server = LocalServer::start(|_| {}).await;
    let body = solve_request(&stalling_board());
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
async fn time_that_a_search_spends_off_the_processor_is_not_charged() {
    let server = LocalServer::start(|config| {
        config.time_limit = Duration::from_millis(100);
        config.solver = Arc::new(|board, limit, stop| {
            let mut is_stopped = (0..100).any(|_| stop());
            if !is_stopped {
                std::thread::sleep(Duration::from_millis(300));
                is_stopped = stop();
            }
            if is_stopped {
                Solution::new(curling_core::Outcome::Undecided { lower_bound: 1 }, 0)
            } else {
                curling_core::solve(board, limit)
            }
        });
    })
    .await;
    let solver = grpc::solver(&server.address).await;
    // More than there are cores, so that some wait for their turn as well.
    for solution in join_all((0..5).map(|_| grpc::solve(&solver, single(easy_board())))).await {
        assert_eq!(solution.unwrap().throws, Some(2));
    }
}

#[tokio::test]
async fn reading_a_text_ends_at_the_time_limit_and_says_where() {
    let server = LocalServer::start(|config| config.time_limit = Duration::from_millis(1)).await;
    let text = format!("2 1 23\n{}2 1 23\n", "# title\n".repeat(400_000));
    let mut solver = grpc::solver(&server.address).await;
    let response = solver.read_boards(v1::ReadBoardsRequest { text }).await.unwrap().into_inner();
    assert_eq!((response.entries.len(), response.has_more, response.next_line), (1, true, 2));
}
