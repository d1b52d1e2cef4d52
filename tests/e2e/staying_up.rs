//! The server, when something else goes wrong.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use curling_proto::v1;
use curling_server::{Config, Server};
use curling_tests::grpc::{self, OpenStream, single};
use curling_tests::local::{LocalServer, panicking_board, stalling_board};
use curling_tests::process::{Process, ServerProcess, Signal, binary, curling, run};
use curling_tests::{eventually, patiently, skip};
use futures_util::{FutureExt, future::join_all};
use tokio::net::TcpListener;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::{assert_says, blocking};

#[tokio::test]
async fn a_log_that_nobody_reads_drops_lines_and_holds_up_nothing() {
    let mut command = binary("curling-server");
    let mut child = ServerProcess::on_free_ports(&mut command).stderr(Stdio::piped()).spawn().unwrap();
    let (mut unread, mut first_line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    unread.read_line(&mut first_line).unwrap();
    let mut server =
        ServerProcess::announced(Process::adopt(child), &serde_json::from_str(&first_line).unwrap());

    let channel = grpc::connect(&server.address).await;
    let solver = grpc::Solver::new(channel.clone());
    for _ in 0..50 {
        for failure in join_all((0..100).map(|_| grpc::solve(&solver, v1::SolveRequest::default()))).await {
            assert_eq!(failure.unwrap_err().code(), Code::InvalidArgument);
        }
    }
    assert_eq!(grpc::health(&channel, "").await.unwrap(), ServingStatus::Serving);
    eventually("dropped lines", || (server.metric("curling_log_lines_dropped_total") > 0.0).then_some(()));
    server.process.signal(Signal::TERM);
    assert_eq!(blocking(move || server.process.finish()).await.code, 0);
}

#[tokio::test]
async fn every_connection_may_hold_a_health_watcher() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::MAX).await;
    let mut watchers = Vec::new();
    for number in 0..200 {
        let watcher =
            watchers.push_mut(grpc::watch(&grpc::connect(&server.address).await, "").await.unwrap());
        assert_eq!(grpc::next_health(watcher).await.unwrap(), ServingStatus::Serving);
        if number == 150 {
            // From here on, the earlier ones have been idle for long enough to be evicted.
            skip(Duration::from_secs(3)).await;
        }
    }
    assert_eq!(
        grpc::health(&grpc::connect(&server.address).await, "").await.unwrap(),
        ServingStatus::Serving
    );
    server.shut_down();
    for watcher in &mut watchers {
        assert_eq!(grpc::next_health(watcher).await.unwrap(), ServingStatus::NotServing);
    }
}

#[tokio::test]
async fn a_watch_on_an_unknown_service_says_so_and_stays_open() {
    let server = LocalServer::start(|_| {}).await;
    let channel = grpc::connect(&server.address).await;
    let mut watcher = grpc::watch(&channel, "no.Such").await.unwrap();
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap(), ServingStatus::ServiceUnknown);
    assert_eq!(grpc::health(&channel, "no.Such").await.unwrap_err().code(), Code::NotFound);
    server.shut_down();
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap_err().code(), Code::Unavailable);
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

#[test]
fn too_few_file_descriptors_are_a_failure_with_its_cause_and_no_panic() {
    for descriptors in 4..=6 {
        for (program, args, code) in [("curling-server", "--listen 127.0.0.1:0", 1), ("curling", "solve", 2)]
        {
            let mut limited = Command::new("sh");
            limited.args(["-c", &format!("ulimit -n {descriptors} && exec \"$0\" {args}")]);
            let ran = run(limited.arg(binary(program).get_program()), "");
            assert_eq!(ran.code, code, "{ran:?}");
            assert_says(&ran.stderr, "Too many open files");
            assert!(!ran.stderr.contains("panic"), "{ran:?}");
        }
    }
}

#[test]
fn threads_that_cannot_start_are_exit_1_with_the_cause() {
    // No system has room for such a stack. A limit on processes would not bind the superuser.
    let ran = run(binary("curling-server").env("RUST_MIN_STACK", (1u64 << 60).to_string()), "");
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_says(&ran.stderr, "for want of threads");
}

#[tokio::test]
async fn a_failed_call_is_logged_with_its_peer_and_its_cause() {
    let server = ServerProcess::start("");
    grpc::solve(&grpc::solver(&server.address).await, v1::SolveRequest::default()).await.unwrap_err();
    let line = blocking(move || server.logged("call ended")).await;
    assert_eq!(
        (&line["status"], &line["cause"]),
        (&"INVALID_ARGUMENT".into(), &"the message has no board".into())
    );
    assert_says(line["peer"].as_str().unwrap(), "127.0.0.1:");
}

#[tokio::test]
async fn a_panic_is_logged_with_its_board_and_its_limit() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_max_level(tracing_subscriber::filter::LevelFilter::ERROR)
        .with_writer(log.reopen().unwrap())
        .init();
    let server = LocalServer::start(|_| {}).await;
    let options = Some(v1::SolveOptions { max_throws: Some(17), ..Default::default() });
    let request = v1::SolveRequest { options, ..single(panicking_board()) };
    grpc::solve(&grpc::solver(&server.address).await, request).await.unwrap_err();
    assert_says(
        &std::fs::read_to_string(log).unwrap(),
        "a search panicked board=Board(5x1, 31102) max_throws=17",
    );
}

#[tokio::test]
async fn a_caller_that_cancels_as_its_deadline_passes_is_counted_as_late() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::MAX).await;
    let solver = grpc::solver(&server.address).await;
    for (waited, status) in [(1, "CANCELLED"), (3590, "DEADLINE_EXCEEDED")] {
        let stream = OpenStream::open_with(&solver, Some(("grpc-timeout", "1H"))).await.unwrap();
        stream.send(grpc::batch(1, &[stalling_board()]));
        server.searches.until_stalled(1).await;
        skip(Duration::from_secs(waited)).await;
        drop(stream);
        server.searches.until_stalled(0).await;
        server
            .until_metric(&format!(r#"curling_calls_total{{method="SolveBatches",status="{status}"}}"#), 1.0)
            .await;
    }
}

#[tokio::test]
async fn a_server_runs_once() {
    let server = Server::new(Config::default()).unwrap();
    let listener = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    server.run(listener().await, async {}).await;
    patiently(server.run(listener().await, std::future::pending())).await;
}
