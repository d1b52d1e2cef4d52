//! Short work never waits for long work, and callers share the cores.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use curling_client::Options;
use curling_core::budget::wants_much_memory;
use curling_core::{Board, LevelSpec, ThrowLimit, solve_until};
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::http::{JSON, empty_deflate_blocks, gzip, post};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::{grpc, hard_board, http, patiently, random_boards, reference_answer};
use futures_util::future::join_all;
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};
use tonic::codec::CompressionEncoding::Gzip;

use crate::common::{GZIP_JSON, connect, wide_board};
use crate::easy_board;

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
    let client = connect(&server.address).await;
    let deep = Options::default().with_max_throws(ThrowLimit::MAX);
    let boards = vec![hard_board(); 2];
    let design = async {
        // There is one large allowance. All the other boards have outgrown their small ones, and are queued for it.
        server.until_metric(r#"curling_memory_reserved_bytes{part="searches"}"#, f64::from(64 << 20)).await;
        server.until_metric(r#"curling_queued_boards{lane="slow"}"#, 3.0).await;
        client.generate(&LevelSpec::new(12, 12, ThrowLimit::new(18).unwrap()), deep).await.unwrap()
    };
    tokio::select! {
        answers = join_all((0..2).map(|_| client.solve_batch(&boards, deep))) => panic!("{answers:?}"),
        level = patiently(design) => assert_eq!(level.solution.throws(), Some(18)),
    }

    // A search that had to queue is run again, and does not pass for one that is out of time.
    let outgrown = solve_until(&hard_board(), ThrowLimit::MAX, &mut wants_much_memory);
    let solutions = client.solve_batch(&boards, deep.with_time_limit(Duration::from_secs(3))).await.unwrap();
    assert!(solutions.iter().all(|solution| solution.nodes >= outgrown.nodes));
}

#[tokio::test]
async fn hard_boards_far_apart_in_a_file_are_searched_at_once() {
    let server = LocalServer::start(|config| config.threads = NonZeroUsize::new(4).unwrap()).await;
    let stretch = [vec![stalling_board()], vec![wide_board(); 300]].concat();
    let client = connect(&server.address).await;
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
async fn one_stream_uses_every_thread_and_keeps_its_order() {
    let server = LocalServer::start(|_| {}).await;
    let mut stream = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    stream.send(batch(1, &[stalling_board(), stalling_board()]));
    stream.send(batch(2, &[easy_board()]));
    server.searches.until_stalled(2).await;
    server.searches.release();
    assert_eq!(stream.throws().await, (1, vec![Some(3); 2]));
    assert_eq!(stream.throws().await, (2, vec![Some(2)]));
}

#[tokio::test]
async fn ordinary_boards_pass_while_hard_ones_fill_the_cores() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let hog = OpenStream::open(&solver).await.unwrap();
    hog.send(batch(1, &vec![stalling_board(); 500]));
    server.searches.until_stalled(2).await;
    for board in random_boards(5, 200, 20) {
        let expected = reference_answer(&board);
        assert_eq!(grpc::solve(&solver, single(board)).await.unwrap().throws, expected);
    }
}

#[tokio::test]
async fn no_bounded_work_and_no_easy_hint_waits_for_a_search() {
    // This search never asks whether to stop, so it keeps the slow lane's only core.
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = Mutex::new(released);
    let (stalled, mut is_stalled) = tokio::sync::watch::channel(false);
    let server = LocalServer::start(|config| {
        config.threads = 1.try_into().unwrap();
        config.solver = Arc::new(move |board, limit, stop| {
            if *board == stalling_board() && !(0..1000).any(|_| stop()) {
                stalled.send_replace(true);
                released.lock().unwrap().recv().unwrap_err();
            }
            curling_core::solve(board, limit)
        });
    })
    .await;
    let hog = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    hog.send(batch(1, &[stalling_board()]));
    patiently(is_stalled.wait_for(|&stalled| stalled)).await.unwrap();

    let json = |count| {
        json!({ "boards": random_boards(1, count, 9).iter().map(http::board).collect::<Value>() }).to_string()
    };
    for (method, headers, body) in [
        ("SolveBatch", JSON, json(4000).into_bytes()),
        ("SolveBatch", GZIP_JSON, gzip(json(4000).as_bytes())),
        // With a byte-order mark, a batch takes the slower reader.
        ("SolveBatch", JSON, format!("\u{feff}{}", json(400)).into_bytes()),
        ("SolveBatch", GZIP_JSON, empty_deflate_blocks(10_000)),
        ("SolveBatch", "Content-Type: application/proto\r\n", b"\x78\x00".repeat(1 << 20)),
        ("ReadBoards", JSON, json!({ "text": "2 1 23\n" }).to_string().into_bytes()),
    ] {
        assert_eq!(post(&server.address, method, headers, body).await.status, 200);
    }
    let lost = Board::new(3, 3, "201000003").unwrap();
    let hint = json!({ "board": http::board(&lost), "played": [2], "options": { "maxThrows": 1 } });
    let hint = post(&server.address, "Hint", JSON, hint.to_string()).await.json();
    assert_eq!(hint["solution"]["provenUnreachable"], true);
    drop(release);
}

#[tokio::test]
async fn a_response_never_waits_for_a_later_batchs_hard_boards() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await.send_compressed(Gzip).accept_compressed(Gzip);
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(1, &[random_boards(1, 4000, 9), vec![medium_board(); 5]].concat()));
    stream.send(batch(2, &vec![stalling_board(); 8]));
    assert_eq!(stream.throws().await.1[4000..], [Some(4); 5]);
}

#[tokio::test]
async fn a_small_batch_passes_the_queued_batches_of_any_number_of_callers_and_calls() {
    let order = Arc::new(Mutex::new(Vec::new()));
    let solved = order.clone();
    let server = LocalServer::start(|config| {
        config.threads = 1.try_into().unwrap();
        config.solver = Arc::new(move |board, limit, stop| {
            solved.lock().unwrap().push(board.width());
            // This ends the turn.
            stop();
            std::thread::sleep(std::time::Duration::from_millis(5));
            curling_core::solve(board, limit)
        });
    })
    .await;
    // One caller has twenty streams of boards 4 wide, and twenty others have one each, 5 wide.
    let greedy = grpc::solver(&server.address).await;
    let mut streams = Vec::new();
    for _ in 0..20 {
        for (solver, side) in [(greedy.clone(), 4), (grpc::solver(&server.address).await, 5)] {
            streams
                .push_mut(OpenStream::open(&solver).await.unwrap())
                .send(batch(1, &random_boards(1, 500, side)));
        }
    }
    server.until_metric("curling_open_streams", 40.0).await;
    let mut small = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    let mut waits = Vec::new();
    order.lock().unwrap().clear();
    while order.lock().unwrap().len() < 400 {
        let before = order.lock().unwrap().len();
        small.send(batch(1, &[easy_board()]));
        small.throws().await;
        waits.push(order.lock().unwrap().len() - before);
    }
    waits.sort_unstable();
    assert!(waits[waits.len() / 2] < 10, "{waits:?}");
    let turns = |width| order.lock().unwrap().iter().filter(|&&other| other == width).count();
    assert!(turns(4) > 0 && turns(5) > 8 * turns(4), "{} and {}", turns(4), turns(5));
}

/// Each poll of this solver takes as long as a whole first try should.
#[tokio::test]
async fn a_solver_that_is_slow_on_purpose_loses_its_turn_by_the_clock() {
    let (polls_of_tries, mut tries) = tokio::sync::mpsc::unbounded_channel();
    let server = LocalServer::start(|config| {
        config.time_limit = std::time::Duration::from_millis(1);
        config.solver = std::sync::Arc::new(move |_, _, stop| {
            let slow_polls = (0..).take_while(|_| {
                std::hint::black_box((0..2_000_000_u64).map(std::hint::black_box).max());
                !stop()
            });
            polls_of_tries.send(slow_polls.count()).unwrap();
            curling_core::Solution::new(curling_core::Outcome::Undecided { lower_bound: 1 }, 0)
        });
    })
    .await;
    let solver = grpc::solver(&server.address).await;
    grpc::solve(&solver, grpc::single(crate::easy_board())).await.unwrap();
    let polls = tries.recv().await.unwrap();
    assert!(polls < curling_core::budget::FIRST_TRY_POLLS as usize - 1, "{polls}");
}
