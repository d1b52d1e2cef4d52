//! The client, when its stream breaks.

use std::{num::NonZeroUsize, time::Duration};

use curling_client::{Client, ErrorKind, Options, Remote};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::patiently;
use curling_tests::process::{Process, ServerProcess, Signal, binary};
use futures_util::{StreamExt, stream};

use crate::{THREE, assert_says, easy_board};

#[tokio::test]
async fn only_unanswered_batches_go_to_the_next_server() {
    let mut first = LocalServer::start(|config| config.drain = Duration::ZERO).await;
    let client = Client::connect(Remote::new(&first.address)).await.unwrap();
    let (boards, mut queue) = tokio::sync::mpsc::unbounded_channel();
    let mut solutions =
        client.solve(stream::poll_fn(move |context| queue.poll_recv(context)), Options::default());
    let mut next = async || patiently(solutions.next()).await.map(|solution| solution.unwrap().throws());
    boards.send(easy_board()).unwrap();
    assert_eq!(next().await, Some(Some(2)));

    boards.send(stalling_board()).unwrap();
    first.searches.until_stalled(1).await;
    first.shut_down();
    first.stopped().await;
    let second = LocalServer::start_on(&first.address, |_| {}).await;
    second.searches.release();
    drop(boards);
    assert_eq!([next().await, next().await], [Some(Some(3)), None]);
    // The one board was tried in the fast lane, and finished in the slow one.
    assert_eq!(*second.searches.begun.borrow(), 2);
}

#[tokio::test]
async fn more_streams_than_the_server_allows_still_finish_in_order() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::new(2).unwrap()).await;
    let boards = curling_tests::random_boards(1, 40, 6);
    let expected: Vec<_> = boards.iter().map(curling_tests::reference_answer).collect();
    let mut options = Options::default();
    options.streams = NonZeroUsize::new(3).unwrap();
    let solutions =
        Client::connect(Remote::new(&server.address)).await.unwrap().solve(stream::iter(boards), options);
    assert_eq!(
        patiently(solutions.map(|solution| solution.unwrap().throws()).collect::<Vec<_>>()).await,
        expected
    );
}

#[tokio::test]
async fn dropping_the_solutions_stops_the_searches() {
    let server = LocalServer::start(|_| {}).await;
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
    let mut solutions = client.solve(stream::iter([stalling_board()]), Options::default());
    tokio::select! {
        solution = solutions.next() => panic!("{solution:?}"),
        () = server.searches.until_stalled(1) => drop(solutions),
    }
    server.searches.until_stalled(0).await;
}

#[tokio::test]
async fn a_refusal_is_the_last_item() {
    let server = LocalServer::start(|_| {}).await;
    let mut options = Options::default();
    options.time_limit = Some(Duration::ZERO);
    let solutions = Client::connect(Remote::new(&server.address))
        .await
        .unwrap()
        .solve(stream::repeat(easy_board()), options);
    let items = solutions.map(|solution| solution.map_err(|error| error.kind())).collect::<Vec<_>>();
    assert_eq!(patiently(items).await, [Err(ErrorKind::Refused)]);
}

#[test]
fn a_server_that_stays_away_is_exit_4_and_says_how_far_it_got() {
    // No other test uses this loopback address, so none can take over the port.
    let address = if cfg!(target_os = "linux") { "127.0.0.2:0" } else { "127.0.0.1:0" };
    let mut server = ServerProcess::start(&format!("--listen {address}"));
    let mut client = Process::start(binary("curling").args(["solve", "--server", &server.address]));
    client.type_in(THREE);
    client.await_lines(3);
    server.process.signal(Signal::KILL);
    server.process.finish();
    client.type_in(THREE);
    let ran = client.finish();
    assert_eq!((ran.code, ran.stdout.as_str()), (4, "1\n2\n-1\n"));
    assert_says(&ran.stderr, "answered 3 boards, and stopped before the one at -:8");
}
