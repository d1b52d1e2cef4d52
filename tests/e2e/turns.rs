//! Hard boards take turns, and each is charged only its own processor time.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_core::{Board, LevelSpec, Outcome, Solution, ThrowLimit, game::memory_held, solve_until};
use curling_proto::v1;
use curling_tests::grpc::{self, OpenStream, batch, single};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::{hard_board, patiently};
use futures_util::{StreamExt, TryStreamExt, future::join_all, stream};

use crate::easy_board;

fn wide_board() -> Board {
    Board::new(64, 64, format!("23{}", "0".repeat(64 * 64 - 2))).unwrap()
}

#[tokio::test]
async fn one_callers_endless_searches_leave_room_for_anothers() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let mut hogs = Vec::new();
    for _ in 0..50 {
        hogs.push_mut(OpenStream::open(&solver).await.unwrap()).send(batch(1, &vec![stalling_board(); 3]));
    }
    server.searches.until_stalled(7).await;
    let other = grpc::solver(&server.address).await;
    assert_eq!(grpc::solve(&other, single(medium_board())).await.unwrap().throws, Some(4));
    assert_eq!(server.searches.most_stalled(), 7, "searches under way hold memory, so they must be few");
    server.searches.release();
    for hog in &mut hogs {
        assert_eq!(hog.throws().await, (1, vec![Some(3); 3]));
    }
}

#[tokio::test]
async fn a_level_passes_boards_that_need_much_memory_and_each_of_those_gets_its_whole_time() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
    let deep = Options::default().with_max_throws(ThrowLimit::MAX);
    let boards = vec![hard_board(); 3];
    let design = async {
        // There is one large allowance. All the other boards have outgrown their small ones, and are queued for it.
        server.until_metric(r#"curling_memory_reserved_bytes{part="searches"}"#, f64::from(64 << 20)).await;
        server.until_metric(r#"curling_queued_boards{lane="slow"}"#, 23.0).await;
        client.generate(&LevelSpec::new(12, 12, ThrowLimit::new(18).unwrap()), deep).await.unwrap()
    };
    tokio::select! {
        answers = join_all((0..8).map(|_| client.solve_batch(&boards, deep))) => panic!("{answers:?}"),
        level = patiently(design) => assert_eq!(level.solution.throws(), Some(18)),
    }

    // A search that had to queue is run again, and does not pass for one that is out of time.
    let outgrown = solve_until(&hard_board(), ThrowLimit::MAX, &mut || memory_held() > 3 << 20);
    let solutions = client.solve_batch(&boards, deep.with_time_limit(Duration::from_secs(1))).await.unwrap();
    assert!(solutions.iter().all(|solution| solution.nodes >= outgrown.nodes));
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
