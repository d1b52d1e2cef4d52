//! The client: while any replica can work a job goes on, and when none can, it ends and says why.

use std::sync::Arc;
use std::{num::NonZeroUsize, time::Duration};

use curling_client::{Board, Client, Error, ErrorKind, Options, Remote};
use curling_tests::local::{LocalServer, panicking_board, stalling_board};
use curling_tests::process::{Process, binary, curling, run};
use curling_tests::relay::{Relay, Route};
use curling_tests::{patiently, random_boards, reference_answer, skip};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::task::JoinHandle;

use crate::{THREE, assert_says, blocking, easy_board};

async fn connect(address: &str) -> Client {
    Client::connect(Remote::new(address)).await.unwrap()
}

/// Starts a job, which gives its throws or its error.
fn job(client: &Client, boards: Vec<Board>, options: Options) -> JoinHandle<Result<Vec<Option<u32>>, Error>> {
    tokio::spawn(
        client.solve(stream::iter(boards), options).map_ok(|solution| solution.throws()).try_collect(),
    )
}

fn streams(count: usize) -> Options {
    Options::default().with_streams(NonZeroUsize::new(count).unwrap())
}

#[tokio::test]
async fn only_unanswered_batches_go_to_the_next_server() {
    let (first, second) = tokio::join!(LocalServer::start(|_| {}), LocalServer::start(|_| {}));
    let relay = Relay::to(&[&first.address]).await;
    let (boards, mut queue) = tokio::sync::mpsc::unbounded_channel();
    let mut solutions = connect(&relay.address)
        .await
        .solve(stream::poll_fn(move |context| queue.poll_recv(context)), Options::default());
    let mut next = async || patiently(solutions.next()).await.map(|solution| solution.unwrap().throws());
    boards.send(easy_board()).unwrap();
    assert_eq!(next().await, Some(Some(2)));

    boards.send(stalling_board()).unwrap();
    first.searches.until_stalled(1).await;
    second.searches.release();
    relay.switch_to(&second.address);
    drop(boards);
    assert_eq!([next().await, next().await], [Some(Some(3)), None]);
    // The one board was tried in the fast lane, and finished in the slow one.
    assert_eq!(*second.searches.begun.borrow(), 2);
}

#[tokio::test]
async fn one_long_batch_outlasts_restarts_far_apart_and_long_absences() {
    let mut server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let job = job(&connect(&relay.address).await, vec![stalling_board()], Options::default());
    for _ in 0..3 {
        server.searches.until_stalled(1).await;
        skip(Duration::from_secs(40)).await;
        relay.set(Route::Nowhere);
        relay.until_connections(relay.connections() + 1).await;
        skip(Duration::from_secs(15)).await;
        server = LocalServer::start(|_| {}).await;
        relay.switch_to(&server.address);
    }
    server.searches.release();
    assert_eq!(patiently(job).await.unwrap().unwrap(), [Some(3)]);
}

#[tokio::test]
async fn a_unary_call_outlasts_a_restart_too() {
    let (first, second) = tokio::join!(LocalServer::start(|_| {}), LocalServer::start(|_| {}));
    let relay = Relay::to(&[&first.address]).await;
    let (client, board) = (connect(&relay.address).await, stalling_board());
    let (solution, ()) = tokio::join!(patiently(client.solve_one(&board, Options::default())), async {
        first.searches.until_stalled(1).await;
        skip(Duration::from_secs(40)).await;
        relay.set(Route::Nowhere);
        relay.until_connections(3).await;
        second.searches.release();
        relay.switch_to(&second.address);
    });
    assert_eq!(solution.unwrap().throws(), Some(3));
}

#[tokio::test]
async fn a_connect_that_is_never_answered_is_given_up_and_tried_again() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let client = connect(&relay.address).await;
    relay.set(Route::Nowhere);
    client.limits().await.unwrap_err();
    relay.set(Route::Silence);

    let before = relay.connections();
    let job = job(&client, vec![easy_board()], Options::default().with_retry_for(Duration::from_hours(1)));
    for tries in 1..=2 {
        relay.until_connections(before + tries).await;
        skip(Duration::from_secs(6)).await;
    }
    relay.switch_to(&server.address);
    assert_eq!(patiently(job).await.unwrap().unwrap(), [Some(2)]);

    relay.set(Route::Silence);
    let (before, secure) = (relay.connections(), crate::security::trusting_anything(&relay.address));
    let (failure, ()) = tokio::join!(Client::connect(secure), async {
        relay.until_connections(before + 1).await;
        skip(Duration::from_secs(6)).await;
    });
    assert_says(&failure.unwrap_err().to_string(), "no answer within 5s");
}

#[tokio::test]
async fn a_job_uses_the_streams_that_it_gets() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::new(4).unwrap()).await;
    let boards = random_boards(1, 30_000, 4);
    let expected: Vec<_> = boards.iter().map(reference_answer).collect();
    let job = job(&connect(&server.address).await, boards, streams(8).with_retry_for(Duration::ZERO));
    assert_eq!(patiently(job).await.unwrap().unwrap(), expected);
}

#[tokio::test]
async fn a_replica_that_lags_gets_no_more_than_it_has_room_for() {
    let (gate, healthy) = (Arc::new(std::sync::RwLock::new(())), LocalServer::start(|_| {}).await);
    let (open, hold) = std::sync::mpsc::channel::<()>();
    let (closed, is_closed) = tokio::sync::oneshot::channel();
    let keeper = gate.clone();
    std::thread::spawn(move || drop((keeper.write(), closed.send(()), hold.recv())));
    is_closed.await.unwrap();
    let lagging = LocalServer::start(|config| {
        config.solver = Arc::new(move |board, limit, _| (gate.read(), curling_core::solve(board, limit)).1);
    })
    .await;

    let relay = Relay::to(&[&lagging.address, &healthy.address]).await;
    let job = job(&connect(&relay.address).await, vec![easy_board(); 200_000], streams(2));
    patiently(healthy.searches.begun.subscribe().wait_for(|&begun| begun >= 140_000)).await.unwrap();
    drop(open);
    assert!(patiently(job).await.unwrap().unwrap() == [Some(2); 200_000]);
}

#[tokio::test]
async fn a_search_that_panics_ends_the_job_at_once() {
    let server = LocalServer::start(|_| {}).await;
    let error = job(&connect(&server.address).await, vec![panicking_board()], Options::default())
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!((error.kind(), *server.searches.begun.borrow()), (ErrorKind::Refused, 1));
    assert_says(&error.to_string(), "Internal: a search failed");
    assert!(std::error::Error::source(&error).is_some());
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
async fn a_refusal_is_the_last_item() {
    let server = LocalServer::start(|_| {}).await;
    let options = Options::default().with_time_limit(Duration::ZERO);
    let solutions = connect(&server.address).await.solve(stream::repeat(easy_board()), options);
    let items = solutions.map(|solution| solution.map_err(|error| error.kind())).collect::<Vec<_>>();
    assert_eq!(patiently(items).await, [Err(ErrorKind::Refused)]);
}

#[tokio::test]
async fn a_server_that_stays_away_gets_one_line_and_then_exit_4_with_how_far_it_got() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let mut client =
        Process::start(binary("curling").args(["solve", "--retry-for", "2s", "--server", &relay.address]));
    client.type_in(THREE);
    let mut client = blocking(move || (client.await_lines(3), client).1).await;
    relay.set(Route::Nowhere);
    client.type_in(THREE);
    let ran = blocking(move || client.finish()).await;
    assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.lines().count()), (4, "1\n2\n-1\n", 2), "{ran:?}");
    assert_says(&ran.stderr, "; retrying for up to 2s\n");
    assert_says(&ran.stderr, "(see --retry-for); answered 3 boards, and stopped before the one at -:8");
}

#[test]
fn an_empty_variable_is_unset_and_exported_credentials_leave_a_local_solve_alone() {
    for (name, value) in
        [("SERVER", ""), ("RETRY_FOR", ""), ("TOKEN_FILE", "missing"), ("TLS_CA", "x"), ("TLS_CERT", "x")]
    {
        let ran = run(binary("curling").arg("solve").env(format!("CURLING_{name}"), value), THREE);
        assert_eq!((ran.code, ran.stdout.as_str()), (0, "1\n2\n-1\n"), "{name}: {ran:?}");
    }
    let typed = curling("solve --token-file token", THREE);
    assert_eq!((typed.code, typed.stderr.as_str()), (2, "curling: --token-file needs --server\n"));

    let empty = ["THREADS", "TOKEN_FILE", "TLS_CERT", "DRAIN"].map(|name| (format!("CURLINGD_{name}"), ""));
    let server = curling_tests::process::ServerProcess::from(binary("curling-server").envs(empty));
    assert_eq!(curling(&format!("solve --server {}", server.address), THREE).code, 0);
}
