//! What the server does at its limits, and about callers that stall.

use std::{num::NonZeroUsize, time::Duration};

use curling_proto::v1;
use curling_tests::grpc::{self, OpenStream, batch, flood, single};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, binary};
use curling_tests::{patiently, random_boards, reference_answer};
use futures_util::future::join_all;
use tokio::{io::AsyncReadExt, net::TcpStream, time::sleep};
use tonic::Code;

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
async fn stalled_and_idle_streams_give_way_to_newcomers() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::new(2).unwrap()).await;
    let solver = grpc::narrow_solver(&server.address).await;
    let mut idle = OpenStream::open(&solver).await.unwrap();
    let mut never_read = grpc::start(&solver, flood(batch(1, &random_boards(1, 250, 8)))).await.unwrap();

    let mut newcomers = Vec::new();
    patiently(async {
        while newcomers.len() < 2 {
            // Work keeps a newcomer from being the next to give way.
            let newcomer =
                OpenStream::open(&solver).await.inspect(|stream| stream.send(batch(1, &[stalling_board()])));
            newcomers.extend(newcomer.ok());
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
    assert_eq!(idle.failure().await.code(), Code::ResourceExhausted);
    let ending = loop {
        if let Err(status) = patiently(never_read.message()).await.map(Option::unwrap) {
            break status.code();
        }
    };
    // It gets the status if it reads again in time, and a reset otherwise.
    assert!(matches!(ending, Code::ResourceExhausted | Code::Cancelled), "{ending:?}");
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
async fn large_messages_share_one_allowance() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let mut request = batch(1, &[stalling_board()]);
    request.boards.push(v1::Board { width: 1, height: 1, cells: vec![b'0'; (4 << 20) - 100] });
    let mut streams = Vec::new();
    for _ in 0..33 {
        streams.push(OpenStream::open(&solver).await.unwrap());
    }
    streams.iter().for_each(|stream| stream.send(request.clone()));
    let (refusal, ..) =
        futures_util::future::select_all(streams.iter_mut().map(|stream| Box::pin(stream.failure()))).await;
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_says(refusal.message(), "128 MiB");
    assert_eq!(grpc::solve(&solver, single(easy_board())).await.unwrap().throws, Some(2));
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
    assert_says(&server.process.stderr(), "cannot accept a connection");
}
