//! The server under other callers' load: latency, memory, and how soon searches stop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use curling_core::Board;
use curling_proto::v1;
use curling_tests::grpc::{self, OpenStream, batch, flood, single};
use curling_tests::local::LocalServer;
use curling_tests::process::ServerProcess;
use curling_tests::{hard_board, patiently, random_boards, reference_answer};
use futures_util::future::join_all;
use tokio::{sync::watch, task::JoinSet, time::sleep};

use super::{Args, percentile};

const PROBES: usize = 1000;

/// How long the callers of a memory measurement are left to do their worst.
const SOAK: Duration = Duration::from_secs(5);

pub(super) async fn report(args: &Args) {
    let bulk = batch(0, &random_boards(2, 250, 20));
    let options = Some(v1::SolveOptions { max_throws: Some(64), ..Default::default() });
    let hard = hard_board();
    let hard_batch = v1::SolveBatchesRequest { options, ..batch(0, &vec![hard.clone(); 50]) };

    println!(
        "| ms, while other callers keep open | `Solve` median | `Solve` p99 | health p99 | server's peak MB |"
    );
    println!("| --- | ---: | ---: | ---: | ---: |");
    latency(args, "nothing", 0, &bulk).await;
    latency(args, "8 streams of 250-board batches", 8, &bulk).await;
    latency(args, "200 streams of 250-board batches", 200, &bulk).await;
    latency(args, "50 streams of boards that run out of time", 50, &hard_batch).await;

    println!("\n| callers | server's peak MB |\n| --- | ---: |");
    let empty_boards =
        v1::SolveBatchesRequest { boards: vec![v1::Board::default(); (2 << 20) - 8], ..batch(0, &[]) };
    never_reading("100 streams of 250-board batches, never read", 100, &bulk).await;
    never_reading("20 streams of 4 MiB of empty boards", 20, &empty_boards).await;
    never_reading(
        "256 streams of 4,096-board batches, never read",
        256,
        &batch(0, &random_boards(2, 4096, 20)),
    )
    .await;
    well_behaved(200).await;

    println!("\n| ms until a hard search stops, after | median | worst of 20 |\n| --- | ---: | ---: |");
    stopping("the caller cancels", None, &hard).await;
    stopping("the deadline passes", Some(Duration::from_millis(400)), &hard).await;
}

fn millis(times: &[Duration], share: f64) -> String {
    format!("{:.2}", percentile(times, share).as_secs_f64() * 1e3)
}

async fn latency(args: &Args, label: &str, streams: usize, request: &v1::SolveBatchesRequest) {
    latency_of(ServerProcess::start(""), label, streams, request).await;
    if let Some(folder) = &args.against {
        let server = ServerProcess::from(&mut std::process::Command::new(folder.join("curling-server")));
        latency_of(server, "the same, other build", streams, request).await;
    }
}

async fn latency_of(server: ServerProcess, label: &str, streams: usize, request: &v1::SolveBatchesRequest) {
    let mut others = JoinSet::new();
    for _ in 0..streams {
        let mut responses =
            grpc::start(&grpc::solver(&server.address).await, flood(request.clone())).await.unwrap();
        others.spawn(async move { while responses.message().await.unwrap().is_some() {} });
    }
    // The probe has a runtime of its own, or it would time its wait behind the load's tasks.
    let address = server.address.clone();
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [solves, checks] =
        tokio::task::spawn_blocking(move || runtime().block_on(probe(&address))).await.unwrap();
    assert!(others.try_join_next().is_none(), "the load ended early");
    let megabytes = server.process.peak_megabytes();
    println!(
        "| {label} | {} | {} | {} | {megabytes:.0} |",
        millis(&solves, 0.5),
        millis(&solves, 0.99),
        millis(&checks, 0.99)
    );
    others.shutdown().await;
}

async fn probe(address: &str) -> [Vec<Duration>; 2] {
    let channel = grpc::connect(address).await;
    let solver = grpc::Solver::new(channel.clone());
    let (mut solves, mut checks) = (Vec::new(), Vec::new());
    for board in random_boards(3, PROBES, 20) {
        let expected = reference_answer(&board);
        sleep(Duration::from_millis(1)).await;
        let began = Instant::now();
        let solution = grpc::solve(&solver, single(board)).await;
        solves.push(began.elapsed());
        assert_eq!(solution.unwrap().throws, expected);
        let began = Instant::now();
        grpc::health(&channel, "").await.unwrap();
        checks.push(began.elapsed());
    }
    [solves, checks]
}

async fn never_reading(label: &str, streams: usize, request: &v1::SolveBatchesRequest) {
    let server = ServerProcess::start("");
    let open =
        async |_| grpc::start(&grpc::narrow_solver(&server.address).await, flood(request.clone())).await;
    let _unread = join_all((0..streams).map(open)).await;
    sleep(SOAK).await;
    println!("| {label} | {:.0} |", server.process.peak_megabytes());
}

async fn well_behaved(streams: u64) {
    let server = ServerProcess::start("");
    let boards = random_boards(4, 250, 20);
    let expected: Vec<_> = boards.iter().map(reference_answer).collect();
    let open = join_all(
        (0..streams).map(async |_| OpenStream::open(&grpc::solver(&server.address).await).await.unwrap()),
    )
    .await;
    join_all(open.into_iter().map(async |mut stream| {
        (0..20).for_each(|id| stream.send(batch(id, &boards)));
        for id in 0..20 {
            assert_eq!(stream.throws().await, (id, expected.clone()));
        }
    }))
    .await;
    println!(
        "| {streams} streams of 5,000 boards, every answer checked | {:.0} |",
        server.process.peak_megabytes()
    );
}

async fn stopping(label: &str, deadline: Option<Duration>, board: &Board) {
    let (stopped, mut last_stop) = watch::channel(Instant::now());
    let server = LocalServer::start(|config| {
        config.solver = Arc::new(move |board, limit, stop| {
            let solution = curling_core::solve_until(board, limit, stop);
            stopped.send_replace(Instant::now());
            solution
        });
    })
    .await;
    let solver = grpc::solver(&server.address).await;
    let options = Some(v1::SolveOptions { max_throws: Some(64), ..Default::default() });
    let header = deadline.map(|deadline| format!("{}m", deadline.as_millis()));
    let mut times = Vec::new();
    for round in 0..20 {
        let opened = Instant::now();
        let stream = OpenStream::open_with(&solver, header.as_deref().map(|value| ("grpc-timeout", value)))
            .await
            .unwrap();
        stream.send(v1::SolveBatchesRequest { options, ..batch(0, std::slice::from_ref(board)) });
        let ended = match deadline {
            Some(deadline) => opened + deadline,
            None => {
                sleep(Duration::from_millis(50 + 30 * round)).await;
                drop(stream);
                Instant::now()
            }
        };
        times.push(*patiently(last_stop.wait_for(|&stop| stop > ended)).await.unwrap() - ended);
    }
    println!("| {label} | {} | {} |", millis(&times, 0.5), millis(&times, 1.0));
}
