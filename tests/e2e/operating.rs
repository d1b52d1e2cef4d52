//! Status, metrics and logs.

use curling_tests::eventually;
use curling_tests::grpc::{self, OpenStream, batch};
use curling_tests::process::{Process, ServerProcess, binary, curling, run};

use crate::{THREE, assert_says, easy_board};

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

#[test]
fn the_log_is_plain_text_by_default_and_the_address_loopback() {
    let server = Process::start(binary("curling-server").args(["--listen", "127.0.0.1:0"]));
    let log = eventually("a log line", || Some(server.stderr()).filter(|log| !log.is_empty()));
    assert_says(&log, " INFO listening address=127.0.0.1:");
    assert_says(&run(binary("curling-server").arg("--help"), "").stdout, "127.0.0.1:50051]");
}
