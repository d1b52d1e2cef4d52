//! A full server refuses new calls and finishes those that it has, and no caller can keep the others out.

use std::num::NonZeroUsize;
use std::time::Duration;

use curling_proto::v1;
use curling_server::Token;
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::http::{JSON, post};
use curling_tests::local::{LocalServer, medium_board, stalling_board};
use curling_tests::process::{Process, ServerProcess, curling};
use curling_tests::{grpc, http, judge_file, judge_output, patiently, random_boards, reference_answer, skip};
use futures_util::FutureExt;
use futures_util::future::{join_all, select_all};
use serde_json::json;
use tonic::Code;

use crate::{Folder, assert_says, blocking, easy_board};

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
async fn an_idle_stream_gives_way_to_a_newcomer() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::MIN).await;
    let solver = grpc::solver(&server.address).await;
    let mut idle = OpenStream::open(&solver).await.unwrap();
    skip(Duration::from_secs(3)).await;
    OpenStream::open(&solver).await.unwrap();
    assert_eq!(idle.failure().await.code(), Code::ResourceExhausted);
}

#[tokio::test]
async fn equal_workers_are_refused_at_the_door_and_never_evict_each_other() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    let padding = v1::Board { width: 1, height: 1, cells: vec![b'0'; (4 << 20) - 100] };
    let request = v1::SolveBatchRequest { boards: vec![stalling_board().into(), padding], options: None };
    let call = async || grpc::solver(&server.address).await.solve_batch(request.clone()).await;
    let mut calls: Vec<_> = (0..40).map(|_| call().boxed()).collect();
    // No more than sixteen of them fit.
    while calls.len() > 16 {
        let (refusal, _, others) = patiently(select_all(calls)).await;
        assert_says(refusal.unwrap_err().message(), "at its limit of 192 MiB");
        calls = others;
    }
    server.searches.release();
    let (answered, refused): (Vec<_>, Vec<_>) = join_all(calls).await.into_iter().partition(Result::is_ok);
    refused.into_iter().for_each(|refusal| assert_says(refusal.unwrap_err().message(), "at its limit"));
    assert!(answered.len() >= 12);
}

#[tokio::test]
async fn callers_without_a_name_cannot_keep_out_a_named_token() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let start = async || {
        LocalServer::start(|config| {
            config.max_memory = Some(192 << 20);
            config.token = Token::from_lines("public\njudge secret").ok();
        })
        .await
    };
    let open = async |server: &LocalServer, token| {
        OpenStream::open_with(&grpc::solver(&server.address).await, Some(("authorization", token))).await
    };
    let assert_served = async |server: &LocalServer| {
        let mut named = open(server, "Bearer secret").await.unwrap();
        named.send(batch(1, &random_boards(1, 4000, 30)));
        assert_eq!(named.throws().await.1.len(), 4000);
    };

    let short_of_memory = start().await;
    let mut streams = Vec::new();
    for _ in 0..250 {
        let stream = open(&short_of_memory, "Bearer public").await;
        streams.push(stream.inspect(|stream| stream.send(batch(1, &[stalling_board()]))));
    }
    assert_eq!(streams.pop().unwrap().err().unwrap().code(), Code::ResourceExhausted);
    assert_served(&short_of_memory).await;

    // It has room for 384 connections.
    let short_of_connections = start().await;
    let mut calls = tokio::task::JoinSet::new();
    let mut connections = Vec::new();
    for _ in 0..384 {
        let solver = connections.push_mut(grpc::solver(&short_of_connections.address).await).clone();
        let mut request = tonic::Request::new(single(stalling_board()));
        request.metadata_mut().insert("authorization", "Bearer public".parse().unwrap());
        calls.spawn(async move { grpc::solve(&solver, request).await });
    }
    assert_says(calls.join_next().await.unwrap().unwrap().unwrap_err().message(), "without a named token");
    assert_served(&short_of_connections).await;
}

#[test]
fn jobs_that_overfill_a_server_all_finish() {
    let server = ServerProcess::start("--max-memory 192MiB");
    let boards = random_boards(1, 30_000, 12);
    let folder = Folder::with(&[("boards", &judge_file(&boards))]);
    let args = format!("solve --streams 64 --retry-for 1h --server {} boards", server.address);
    for mut job in [(); 4].map(|()| Process::start(&mut folder.command("curling", &args))) {
        let ran = job.finish_within(Duration::from_secs(120));
        assert!(
            ran.code == 0 && ran.stdout == judge_output(boards.iter().map(reference_answer)),
            "{}",
            ran.stderr
        );
    }
    assert!(server.metric(r#"curling_calls_total{method="SolveBatches",status="RESOURCE_EXHAUSTED"}"#) > 0.0);
}

#[tokio::test]
async fn a_caller_that_fills_a_limit_gives_way_to_another() {
    let server = LocalServer::start(|_| {}).await;
    let greedy = grpc::solver(&server.address).await;
    let calls = (0..513).map(|_| grpc::solve(&greedy, single(stalling_board())).boxed());
    let (refusal, _, open) = select_all(calls).await;
    assert_says(refusal.unwrap_err().message(), "limit of 512 open unary calls");

    let modest = grpc::solver(&server.address).await;
    assert_eq!(grpc::solve(&modest, single(medium_board())).await.unwrap().throws, Some(4));
    assert_says(select_all(open).await.0.unwrap_err().message(), "its caller held the most");
}

#[tokio::test]
async fn tokens_with_one_name_are_one_caller_on_any_number_of_connections() {
    let server = LocalServer::start(|config| {
        config.token = Token::from_lines("red old\nred new\nblue other").ok();
        config.max_streams = 2.try_into().unwrap();
    })
    .await;
    let open = async |token: &str| {
        let solver = grpc::solver(&server.address).await;
        let stream =
            OpenStream::open_with(&solver, Some(("authorization", &format!("Bearer {token}")))).await;
        stream.inspect(|stream| stream.send(batch(1, &[stalling_board()])))
    };
    let _first = open("old").await.unwrap();
    let mut second = open("new").await.unwrap();
    server.searches.until_stalled(2).await;
    assert_eq!(open("new").await.err().unwrap().code(), Code::ResourceExhausted);
    let _blue = open("other").await.unwrap();
    assert_eq!(second.failure().await.code(), Code::ResourceExhausted);
    server.until_metric(r#"curling_caller_calls_total{caller="red"}"#, 2.0).await;
}

#[tokio::test]
async fn whoever_holds_most_of_the_memory_gives_way_to_a_small_call() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    let greedy = grpc::solver(&server.address).await;
    let mut request = batch(1, &[stalling_board()]);
    request.boards.push(v1::Board { width: 1, height: 1, cells: vec![b'0'; (4 << 20) - 100] });
    let mut streams = Vec::new();
    for _ in 0..20 {
        streams.push_mut(OpenStream::open(&greedy).await.unwrap()).send(request.clone());
    }
    let (refusal, ..) = select_all(streams.iter_mut().map(|stream| stream.failure().boxed())).await;
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_says(refusal.message(), "192 MiB of memory");

    // This needs more than the greedy caller can have left.
    let boards = [vec![request.boards.remove(1)], vec![v1::Board::default(); 30]].concat();
    let modest = v1::SolveBatchRequest { boards, options: None };
    grpc::solver(&server.address).await.solve_batch(modest).await.unwrap();
}

#[tokio::test]
async fn a_request_whose_response_would_not_fit_is_refused_before_it_is_solved() {
    let server = LocalServer::start(|config| config.max_memory = Some(192 << 20)).await;
    // The boards are small, but at this limit each of their routes could take a kilobyte in JSON.
    let boards = [vec![http::board(&stalling_board())], vec![http::board(&easy_board()); 4095]].concat();
    let request = json!({ "boards": boards, "options": { "maxThrows": 64 } }).to_string();
    let mut calls = (0..20).map(|_| post(&server.address, "SolveBatch", JSON, &request).boxed()).collect();
    let mut refused = 0;
    while refused < 8 {
        let (reply, _, others) = select_all::<Vec<_>>(calls).await;
        assert_eq!(reply.failure(), (429, "resource_exhausted".into()));
        calls = others;
        refused += 1;
    }
    server.searches.release();
    let answered = join_all(calls).await.iter().filter(|reply| reply.status == 200).count();
    assert!(answered >= 10, "{answered}");
    assert_eq!(*server.searches.begun.borrow() / 4096, answered);
}

#[tokio::test]
async fn calls_that_search_have_a_limit_and_the_others_do_not_queue_with_them() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let hard = (0..513).map(|_| grpc::solve(&solver, single(stalling_board())).boxed());
    let (refusal, _, _open) = futures_util::future::select_all(hard).await;
    let refusal = refusal.unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_says(refusal.message(), "limit of 512 open unary calls");

    let args = format!("status --server {}", server.address);
    assert_eq!(blocking(move || curling(&args, "")).await.code, 0);
}
