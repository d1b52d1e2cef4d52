//! Hard boards take turns, and each is charged only its own processor time.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_core::{Board, Outcome, Solution};
use curling_proto::v1;
use curling_tests::grpc::{self, OpenStream, batch, single};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::patiently;
use futures_util::{StreamExt, TryStreamExt, future::join_all, stream};

use crate::easy_board;

fn wide_board() -> Board {
    Board::new(64, 64, format!("23{}", "0".repeat(64 * 64 - 2))).unwrap()
}

#[tokio::test]
async fn a_board_of_middling_hardness_passes_any_number_of_endless_ones() {
    for callers in [6, 50] {
        let server = LocalServer::start(|_| {}).await;
        let solver = grpc::solver(&server.address).await;
        let mut hogs = Vec::new();
        for _ in 0..callers {
            hogs.push_mut(OpenStream::open(&grpc::solver(&server.address).await).await.unwrap())
                .send(batch(1, &vec![stalling_board(); 3]));
        }
        patiently(server.searches.begun.subscribe().wait_for(|&begun| begun >= 3 * callers + 6))
            .await
            .unwrap();
        assert_eq!(grpc::solve(&solver, single(medium_board())).await.unwrap().throws, Some(4));
        assert!(server.searches.most_stalled() <= 6, "searches under way hold memory, so they must be few");

        // A search that gave up its seat is run again, and never passes for one that is out of time.
        server.searches.release();
        for hog in &mut hogs {
            assert_eq!(hog.throws().await, (1, vec![Some(3); 3]));
        }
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
                Solution::new(Outcome::Undecided { lower_bound: 1 }, 0)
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
async fn hard_boards_far_apart_in_a_file_are_searched_at_once() {
    let server = LocalServer::start(|config| config.threads = NonZeroUsize::new(4).unwrap()).await;
    let stretch = [vec![stalling_board()], vec![wide_board(); 300]].concat();
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
    let solutions = client.solve(stream::iter([&stretch[..]; 4].concat()), Options::default());
    let (throws, ()) = tokio::join!(
        patiently(solutions.map_ok(|solution| solution.throws()).try_collect::<Vec<_>>()),
        async {
            server.searches.until_stalled(4).await;
            server.searches.release();
        }
    );
    assert_eq!(throws.unwrap(), [vec![Some(3)], vec![Some(1); 300]].concat().repeat(4));
}

#[tokio::test]
async fn neither_end_reads_without_bound_behind_a_hard_board() {
    let server = LocalServer::start(|_| {}).await;
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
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
