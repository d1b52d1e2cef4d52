//! The client's one retry policy, as streams and unary calls both follow it.

use std::sync::Arc;
use std::time::Duration;

use curling_client::{Client, Error, ErrorKind, Options, Remote};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::proxy::{FakeProxy, web_page};
use curling_tests::relay::{Relay, Route};
use curling_tests::{http, patiently, random_boards, reference_answer, skip};
use futures_util::{StreamExt, TryStreamExt, future::join_all, stream};
use hyper::Response;

use crate::{assert_says, easy_board};

async fn connect(address: &str) -> Client {
    Client::connect(Remote::new(address)).await.unwrap()
}

/// The failures of a stream and of a unary call.
async fn failures(proxy: &FakeProxy, retry_for: Duration) -> [Error; 2] {
    let client = connect(&proxy.address).await;
    let options = Options::default().with_retry_for(retry_for);
    let streamed = patiently(client.solve(stream::iter([easy_board()]), options).try_next()).await;
    [streamed.unwrap_err(), patiently(client.hint(&easy_board(), &[], options)).await.unwrap_err()]
}

#[track_caller]
fn assert_retried(error: &Error, is_retried: bool) {
    let signs = [error.kind() == ErrorKind::Unavailable, error.to_string().contains("after retrying")];
    assert_eq!(signs, [is_retried; 2], "{error}");
}

#[tokio::test]
async fn a_proxys_page_is_named_by_its_cause_and_retried_only_if_that_can_help() {
    for (status, cause, is_retried) in [
        (401, "credentials", false),
        (403, "credentials", false),
        (404, "routes", false),
        (200, "routes", false),
        (413, "size", false),
        (429, "limiting the rate", true),
        (502, "no working replica", true),
        (503, "no working replica", true),
        (504, "timeout", true),
    ] {
        let proxy = FakeProxy::start(move || async move { web_page(status) }).await;
        for error in failures(&proxy, Duration::from_millis(100)).await {
            assert_retried(&error, is_retried);
            assert_says(&error.to_string(), &format!("HTTP {status}"));
            assert_says(&error.to_string(), cause);
        }
    }
}

#[tokio::test]
async fn each_status_is_retried_or_not_as_the_schema_says() {
    use tonic::Code::*;
    let retried =
        [ResourceExhausted, Unavailable, Cancelled, Unknown, Internal].map(|code| (code, "reset", true));
    let refused = [InvalidArgument, OutOfRange, Unauthenticated, NotFound].map(|code| (code, "no", false));
    for (code, message, is_retried) in
        [&retried[..], &refused, &[(Internal, "a search failed", false)]].concat()
    {
        let proxy =
            FakeProxy::start(move || async move { tonic::Status::new(code, message).into_http::<String>() })
                .await;
        for error in failures(&proxy, Duration::from_millis(100)).await {
            assert_retried(&error, is_retried);
        }
    }
}

#[tokio::test]
async fn the_servers_explanation_gets_through_a_proxy_that_speaks_http_1_to_it() {
    let server = LocalServer::start(|_| {}).await;
    let reply = http::post(&server.address, "Solve", "Content-Type: application/grpc\r\n", "").await;
    let response = Response::builder().status(reply.status).header("content-type", "application/json");
    let response = response.body(String::from_utf8(reply.body).unwrap()).unwrap();
    let proxy = FakeProxy::start(move || std::future::ready(response.clone())).await;
    for error in failures(&proxy, Duration::from_hours(1)).await {
        assert_says(&error.to_string(), "HTTP 415");
        assert_says(&error.to_string(), "a proxy must use HTTP/2 to the server");
    }
}

#[tokio::test]
async fn a_proxy_that_is_slow_to_refuse_is_retried_for_just_as_long_as_asked() {
    for retry_for in [Duration::from_secs(2), Duration::from_hours(1)] {
        let proxy = FakeProxy::start(async || {
            tokio::time::sleep(Duration::from_millis(1100)).await;
            web_page(503)
        })
        .await;
        let client = connect(&proxy.address).await;
        let board = easy_board();
        let outlast_forty_requests = async {
            for _ in (0..5000).take_while(|_| proxy.requests() < 40) {
                skip(Duration::from_millis(100)).await;
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::select! {
            hint = client.hint(&board, &[], Options::default().with_retry_for(retry_for)) => {
                assert_says(&hint.unwrap_err().to_string(), "gave up after retrying for 2s");
                assert!(proxy.requests() <= 5);
            }
            () = outlast_forty_requests => assert_eq!((retry_for, proxy.requests() >= 40), (Duration::from_hours(1), true)),
        }
    }
}

#[tokio::test]
async fn calls_that_wait_for_a_server_share_one_dial() {
    let first = LocalServer::start(|_| {}).await;
    let second = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&first.address]).await;
    let client = connect(&relay.address).await;
    let board = stalling_board();
    let calls = join_all((0..200).map(|_| client.solve_one(&board, Options::default())));
    let (solutions, ()) = tokio::join!(patiently(calls), async {
        first.searches.begun.subscribe().wait_for(|&begun| begun >= 200).await.unwrap();
        second.searches.release();
        relay.switch_to(&second.address);
    });
    assert!(solutions.into_iter().all(|solution| solution.unwrap().throws() == Some(3)));
    assert_eq!(relay.connections(), 2);
}

#[tokio::test]
async fn a_batch_that_outlasts_every_connection_is_split_until_it_gets_through() {
    let (searched, mut count) = tokio::sync::watch::channel(0);
    let server = LocalServer::start(|config| {
        config.solver = Arc::new(move |board, limit, _| {
            std::thread::sleep(Duration::from_millis(2));
            searched.send_modify(|count| *count += 1);
            curling_core::solve(board, limit)
        });
    })
    .await;
    let relay = Relay::to(&[&server.address]).await;
    let boards = random_boards(1, 504, 6);
    let expected: Vec<_> = boards.iter().map(reference_answer).collect();
    let solutions = connect(&relay.address).await.solve(stream::iter(boards), Options::default());
    let cut_after_every_80_boards = async {
        loop {
            let next_cut = *count.borrow() + 80;
            count.wait_for(|&count| count >= next_cut).await.unwrap();
            relay.switch_to(&server.address);
        }
    };
    tokio::select! {
        throws = patiently(solutions.map_ok(|solution| solution.throws()).try_collect::<Vec<_>>()) => {
            assert_eq!(throws.unwrap(), expected);
        }
        () = cut_after_every_80_boards => {}
    }
}

#[tokio::test]
async fn a_board_that_breaks_every_call_is_blamed_alone_after_the_answers_before_it() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let boards = [vec![easy_board(); 5], vec![stalling_board(), easy_board()]].concat();
    let solutions = connect(&relay.address).await.solve(stream::iter(boards), Options::default());
    let crash_for_ever = async {
        loop {
            server.searches.until_stalled(1).await;
            relay.set(Route::Nowhere);
            server.searches.until_stalled(0).await;
            relay.switch_to(&server.address);
        }
    };
    tokio::select! {
        mut items = solutions.collect::<Vec<_>>() => {
            assert_says(&items.pop().unwrap().unwrap_err().to_string(), "the same work broke off 10 times");
            assert_eq!(items.into_iter().map(|solution| solution.unwrap().throws()).collect::<Vec<_>>(), [Some(2); 5]);
        }
        () = crash_for_ever => {}
    }
}
