//! What release 0.4.0 added to the Rust items: `Hint` moved to the core, and `Remote` took several replicas.

use curling_client::Hint;
use curling_tests::process::ServerProcess;
use curling_tests::random_boards;
use futures_util::TryStreamExt;

use super::*;

#[tokio::test]
async fn a_hint_keeps_its_fields() {
    let board = Board::new(3, 2, "201030").unwrap();
    let client = Client::embedded().await.unwrap();
    let hint: Hint = client.hint(&board, &[], Options::default()).await.unwrap();
    let _: (&Replay, &Option<Board>, &Option<Solution>) = (&hint.replay, &hint.position, &hint.solution);
    assert_eq!(hint.position, Some(board));
}

#[tokio::test]
async fn a_job_has_a_stream_for_each_replica_unless_it_chose_a_number() {
    assert_eq!(Options::default().streams, NonZeroUsize::MIN);
    let one_stream = Options::default().with_streams(NonZeroUsize::MIN);
    for (options, busy_servers) in [(Options::default(), 2), (one_stream, 1)] {
        let servers = [(); 2].map(|()| ServerProcess::start(""));
        let remote = Remote::new(format!("{}, {}", servers[0].address, servers[1].address));
        let client = Client::connect(remote).await.unwrap();
        let boards = stream::iter(random_boards(1, 60_000, 5));
        let solutions: Vec<_> = client.solve(boards, options).try_collect().await.unwrap();
        assert_eq!(solutions.len(), 60_000);
        assert_eq!(servers.iter().filter(|server| server.boards_answered() > 0.0).count(), busy_servers);
    }
}

#[tokio::test]
async fn one_replica_that_answers_is_enough() {
    let server = ServerProcess::start("");
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let client = Client::connect(Remote::new(format!("{closed_port},{}", server.address))).await.unwrap();
    let board = Board::new(3, 2, "201030").unwrap();
    assert_eq!(client.solve_one(&board, Options::default()).await.unwrap().throws(), Some(2));
}
