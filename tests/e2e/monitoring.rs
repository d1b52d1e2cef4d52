//! `curling status`, the metrics and the log tell an operator what is going on.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use curling_proto::v1;
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::http::{JSON, post};
use curling_tests::local::{LocalServer, panicking_board, stalling_board};
use curling_tests::process::{Process, ServerProcess, Signal, binary, curling, run};
use curling_tests::{eventually, grpc, skip};
use futures_util::future::join_all;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::common::{credentials, fetch};
use crate::{THREE, assert_says, blocking, easy_board};

#[test]
fn status_shows_the_settings_given_by_flag_or_by_variable() {
    let server = ServerProcess::from(
        binary("curling-server").args(["--threads", "3"]).env("CURLINGD_TIME_LIMIT", "2s"),
    );
    let ran = run(binary("curling").arg("status").env("CURLING_SERVER", &server.address), "");
    assert_eq!(ran.code, 0);
    for line in [
        "health: SERVING\n",
        concat!("version: ", env!("CARGO_PKG_VERSION")),
        "workers: 3\n",
        "time_limit: 2s\n",
    ] {
        assert_says(&ran.stdout, line);
    }
}

#[tokio::test]
async fn metrics_count_boards_calls_latency_and_open_streams() {
    let server = ServerProcess::start("");
    assert_eq!(curling(&format!("solve --server {}", server.address), THREE).code, 0);
    let mut stream = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    let mut request = batch(1, &[easy_board()]);
    request.boards[0].width = 0;
    stream.send(request);
    stream.throws().await;
    for (series, value) in [
        (r#"curling_boards_total{outcome="solved"}"#, 2.0),
        (r#"curling_boards_total{outcome="no_route"}"#, 1.0),
        (r#"curling_boards_total{outcome="invalid"}"#, 1.0),
        (r#"curling_calls_total{method="SolveBatches",status="OK"}"#, 1.0),
        (r#"curling_call_seconds_count{method="SolveBatches"}"#, 1.0),
        ("curling_open_streams", 1.0),
    ] {
        eventually(series, || (server.metric(series) == value).then_some(()));
    }
    assert!(server.metric("curling_batch_seconds_count") >= 2.0);
}

#[test]
fn queued_work_shows_until_its_caller_is_killed() {
    let server = ServerProcess::start("--threads 1 --time-limit 1h");
    let mut client =
        Process::start(binary("curling").args(["solve", "--max-throws", "64", "--server", &server.address]));
    client.type_in(&curling_tests::hard_board().to_string().repeat(40));
    let queued = || server.metric(r#"curling_queued_boards{lane="slow"}"#);
    eventually("a queue", || (queued() > 30.0).then_some(()));
    drop(client);
    eventually("an empty queue", || (queued() + server.metric("curling_open_streams") == 0.0).then_some(()));
    assert_eq!(server.metric(r#"curling_calls_total{method="SolveBatches",status="CANCELLED"}"#), 1.0);
}

#[tokio::test]
async fn a_panic_fails_its_own_call_alone() {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    let mut bystander = OpenStream::open(&solver).await.unwrap();
    // More panics than there are threads.
    for _ in 0..5 {
        let mut stream = OpenStream::open(&solver).await.unwrap();
        stream.send(batch(1, &[easy_board()]));
        stream.send(batch(2, &[easy_board(), panicking_board()]));
        assert_eq!(stream.throws().await.0, 1);
        assert_eq!(stream.failure().await.code(), Code::Internal);
    }
    assert_eq!(grpc::solve(&solver, single(panicking_board())).await.unwrap_err().code(), Code::Internal);
    bystander.send(batch(3, &[easy_board()]));
    assert_eq!(bystander.throws().await, (3, vec![Some(2)]));
}

#[tokio::test]
async fn a_request_id_is_echoed_and_logged_as_bounded_text() {
    let server = ServerProcess::start("");
    let traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let headers =
        format!("{JSON}X-Request-Id: a\"\u{9b}{}\r\nTraceparent: {traceparent}\r\n", "b".repeat(5000));
    let reply = post(&server.address, "Solve", &headers, "{}").await;
    let id = format!("a\"\\xc2\\x9b{}", "b".repeat(290));
    assert_says(&(reply.headers + "\r"), &format!("x-request-id: {id}\r"));
    let line = server.logged("call ended");
    assert_eq!([&line["request_id"], &line["traceparent"]], [&id, traceparent]);
}

#[tokio::test]
async fn the_metrics_show_the_state_from_the_first_scrape() {
    let folder = credentials();
    std::fs::write(folder.0.path().join("named"), "red secret").unwrap();
    let args = "--tls-cert our-expired --tls-key our-key --token-file named --max-memory 1GiB";
    let guarded = ServerProcess::from(&mut folder.command("curling-server", args));
    let page = String::from_utf8(fetch(&guarded.metrics_address, "GET", "/metrics").await.body).unwrap();
    for line in [
        concat!("curling_build_info{version=\"", env!("CARGO_PKG_VERSION"), "\"} 1"),
        "curling_memory_budget_bytes 1073741824",
        "curling_calls_total{method=\"Solve\",status=\"INTERNAL\"} 0",
        "curling_caller_cpu_seconds_total{caller=\"red\"} 0",
        "curling_tls_certificate_expiry_timestamp_seconds 1151625600",
    ] {
        assert_says(&page.replace("{}", ""), line);
    }

    let server = ServerProcess::from(&mut folder.command("curling-server", "--token-file named"));
    let solve = format!("solve --server {} --token-file {}/named", server.address, folder.0.path().display());
    assert_eq!(curling(&solve, THREE).code, 0);
    let seconds = || server.metric(r#"curling_caller_cpu_seconds_total{caller="red"}"#);
    eventually("the caller's time", || (seconds() > 0.0).then_some(()));

    let server = LocalServer::start(|_| {}).await;
    let stream = OpenStream::open(&grpc::solver(&server.address).await).await.unwrap();
    stream.send(batch(1, &[stalling_board()]));
    server.until_metric("curling_open_calls", 1.0).await;
    server.until_metric("curling_open_connections", 1.0).await;
    drop(stream);
    server.until_metric(r#"curling_memory_reserved_bytes{part="calls"}"#, 0.0).await;
}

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
