//! What the schema promises of each RPC.

use std::time::Duration;

use curling_client::{LevelSpec, Options};
use curling_core::Board;
use curling_proto::v1::{Direction, Outcome, Verdict};
use curling_proto::{Rpc, v1};
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::{grpc, random_boards, reference_answer};
use futures_util::{TryStreamExt, stream};
use tonic::Code;

use crate::common::{connect, server_and_stub};
use crate::{assert_says, easy_board};

#[tokio::test]
async fn each_batch_is_answered_in_order_without_waiting_for_the_next() {
    let (_server, solver) = server_and_stub().await;
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(9, &[easy_board()]));
    assert_eq!(stream.throws().await, (9, vec![Some(2)]));

    let batches = [4096, 0, 1, 300].map(|count| (u64::MAX - count as u64, random_boards(3, count, 7)));
    batches.iter().for_each(|(id, boards)| stream.send(batch(*id, boards)));
    stream.half_close();
    for (id, boards) in batches {
        assert_eq!(stream.throws().await, (id, boards.iter().map(reference_answer).collect()));
    }
    assert_eq!(stream.next().await.unwrap(), None);
}

#[tokio::test]
async fn a_bad_board_in_mid_stream_costs_no_other_answer() {
    let (_server, solver) = server_and_stub().await;
    let mut stream = OpenStream::open(&solver).await.unwrap();
    let mut request = batch(1, &[easy_board(), easy_board()]);
    request.boards.insert(1, v1::Board { width: 3, height: 1, cells: b"2x\xff".into() });
    request.boards.push(v1::Board { width: u32::MAX, height: u32::MAX, cells: vec![b'9'; 9999] });
    stream.send(request);
    stream.send(batch(2, &[easy_board()]));

    let solutions = stream.next().await.unwrap().unwrap().solutions;
    let outcomes: Vec<_> = solutions.iter().map(v1::Solution::outcome).collect();
    assert_eq!(outcomes, [Outcome::Solved, Outcome::InvalidBoard, Outcome::Solved, Outcome::InvalidBoard]);
    assert_says(&solutions[1].detail, "row 1, column 2 holds 'x'");
    assert!(solutions[3].detail.len() <= 200);
    assert_eq!(stream.throws().await, (2, vec![Some(2)]));
}

#[tokio::test]
async fn a_bad_request_ends_the_stream_after_the_responses_owed() {
    let (_server, solver) = server_and_stub().await;
    let with = |max_throws, time_limit| v1::SolveBatchesRequest {
        options: Some(v1::SolveOptions { max_throws, time_limit, ..Default::default() }),
        ..batch(2, &[])
    };
    let of = |boards| v1::SolveBatchesRequest { boards, ..batch(2, &[]) };
    let huge = v1::Board { width: 1, height: 1, cells: vec![b'0'; 4 << 20] };
    for (request, code, cause) in [
        (with(Some(0), None), Code::InvalidArgument, "batch 2: max_throws must be 1 to 64, not 0"),
        (with(Some(65), None), Code::InvalidArgument, "not 65"),
        (with(None, Some(Default::default())), Code::InvalidArgument, "time_limit"),
        (with(None, Some("-1s".parse().unwrap())), Code::InvalidArgument, "time_limit"),
        (of(vec![v1::Board::default(); 4097]), Code::InvalidArgument, "at most 4096 boards"),
        (of(vec![v1::Board::default(); 200_000]), Code::InvalidArgument, "not 200000"),
        (of(vec![huge]), Code::OutOfRange, "4194304"),
    ] {
        let mut stream = OpenStream::open(&solver).await.unwrap();
        stream.send(batch(1, &random_boards(1, 200, 20)));
        stream.send(request);
        assert_eq!(stream.throws().await.0, 1);
        let status = stream.failure().await;
        assert_eq!(status.code(), code);
        assert_says(status.message(), cause);
    }
}

#[tokio::test]
async fn solve_fills_each_field_and_refuses_a_bad_board() {
    let (_server, solver) = server_and_stub().await;
    let solved = grpc::solve(&solver, single(easy_board())).await.unwrap();
    assert_eq!((solved.outcome(), solved.throws, solved.lower_bound), (Outcome::Solved, Some(2), 2));
    assert_eq!(solved.route, [Direction::Right as i32, Direction::Down as i32]);

    let options = Some(v1::SolveOptions { max_throws: Some(1), ..Default::default() });
    let limited = grpc::solve(&solver, v1::SolveRequest { options, ..single(easy_board()) }).await.unwrap();
    assert_eq!((limited.outcome(), limited.throws, limited.lower_bound), (Outcome::NoRoute, None, 2));
    assert!(!limited.proven_unreachable);
    assert!(grpc::solve(&solver, single(Board::new(3, 1, "213").unwrap())).await.unwrap().proven_unreachable);

    for (board, cause) in
        [(None, "no board"), (Some(v1::Board { width: 2, height: 1, cells: "20".into() }), "no goal")]
    {
        let status = grpc::solve(&solver, v1::SolveRequest { board, options: None }).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument);
        assert_says(status.message(), cause);
    }
}

#[tokio::test]
async fn check_route_gives_the_steps_and_the_verdict() {
    let (_server, solver) = server_and_stub().await;
    let check = async |route: &[i32], max_throws| {
        let request =
            v1::CheckRouteRequest { board: Some(easy_board().into()), route: route.to_vec(), max_throws };
        solver.clone().check_route(request).await.map(tonic::Response::into_inner)
    };
    let [up, right, down] = [Direction::Up, Direction::Right, Direction::Down].map(i32::from);
    let at = |row, column| Some(v1::Square { row, column });
    let won = check(&[right, down], None).await.unwrap();
    assert_eq!(
        won.steps,
        [v1::Step { stop: at(0, 1), broken: at(0, 2) }, v1::Step { stop: at(1, 1), broken: None }]
    );
    for (route, max_throws, verdict) in [
        (&[right, down][..], None, Verdict::Wins),
        (&[up], None, Verdict::OffBoard),
        (&[right], None, Verdict::EndsShort),
        (&[right, down], Some(1), Verdict::OverLimit),
        (&[right, down, up], None, Verdict::ThrowsAfterGoal),
    ] {
        assert_eq!(check(route, max_throws).await.unwrap().verdict(), verdict);
    }
    for (route, max_throws) in
        [([right, 0], None), ([right, 5], None), ([right, -1], None), ([right, down], Some(0))]
    {
        assert_eq!(check(&route, max_throws).await.unwrap_err().code(), Code::InvalidArgument);
    }
}

#[tokio::test]
async fn get_limits_tells_the_servers_settings() {
    let (_server, mut solver) = server_and_stub().await;
    let expected = v1::GetLimitsResponse {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        workers: 2,
        max_side: 64,
        max_throws: 64,
        max_batch_boards: 4096,
        max_message_bytes: 4 << 20,
        time_limit: Some(curling_proto::duration(Duration::from_hours(1))),
        max_streams: 256,
    };
    assert_eq!(solver.get_limits(v1::GetLimitsRequest {}).await.unwrap().into_inner(), expected);
}

/// The `match` stops compiling when the schema gains an RPC that the client library lacks.
#[tokio::test]
async fn the_client_library_has_a_method_for_each_rpc() {
    let (server, _) = server_and_stub().await;
    let client = connect(&server.address).await;
    let board = easy_board();
    let options = Options::default();
    for &rpc in Rpc::ALL {
        match rpc {
            Rpc::SolveBatch => client.solve_batch(&[], options).await.map(drop),
            Rpc::SolveBatches => {
                client.solve(stream::iter([easy_board()]), options).try_for_each(async |_| Ok(())).await
            }
            Rpc::Solve => client.solve_one(&board, options).await.map(drop),
            Rpc::CheckRoute => client.check_route(&board, &[], options).await.map(drop),
            Rpc::Hint => client.hint(&board, &[], options).await.map(drop),
            Rpc::Generate => {
                client.generate(&LevelSpec::new(9, 9, options.max_throws), options).await.map(drop)
            }
            // The library reads text by itself, with the same reader.
            Rpc::ReadBoards => continue,
            Rpc::GetLimits => client.limits().await.map(drop),
        }
        .unwrap();
        server.until_metric(&format!(r#"curling_calls_total{{method="{rpc:?}",status="OK"}}"#), 1.0).await;
    }
}
