//! Clients that others wrote. `.ci/examples` installs them, and runs these tests.

use std::process::Command;

use curling_tests::local::LocalServer;
use curling_tests::process::{Process, ServerProcess, Signal, run, workspace};
use curling_tests::relay::{Relay, Route};
use curling_tests::{eventually, hard_board, judge_output, random_boards, reference_answer};
use serde_json::Value;

use crate::common::{assert_connect_node_passes, credentials, grpcio, one_board_a_line};
use crate::{Folder, assert_says, blocking};

const REQUEST: &str = r#"{"board": {"width": 3, "height": 2, "cells": "201030"}}"#;

#[test]
#[ignore = "needs grpcio"]
fn grpcio_works_with_gzip_a_unix_socket_and_two_hundred_watching_channels() {
    let (folder, boards) = (Folder::with(&[]), random_boards(1, 2000, 9));
    let tcp = ServerProcess::start("");
    let unix = ServerProcess::start(&format!("--listen unix:{}", folder.0.path().join("socket").display()));
    for args in [["gzip", &tcp.address], ["resend", &unix.address], ["watchers", &tcp.address]] {
        let ran = run(&mut grpcio(&args), &one_board_a_line(&boards));
        assert!(ran.stdout == judge_output(boards.iter().map(reference_answer)), "{args:?}: {}", ran.stderr);
    }
    assert_eq!(tcp.metric(r#"curling_calls_total{method="health",status="RESOURCE_EXHAUSTED"}"#), 0.0);
}

#[test]
#[ignore = "needs grpcio"]
fn grpcio_moves_to_its_other_address_as_a_drain_starts() {
    let servers = [(); 2].map(|()| ServerProcess::start("--drain 1h --time-limit 1h"));
    let mut python = Process::start(&mut grpcio(&["failover", &servers[0].address, &servers[1].address]));
    python.type_in(&(one_board_a_line(&[hard_board()]) + "2 1 23\n"));
    python.await_lines(1);
    let reserved = r#"curling_memory_reserved_bytes{part="searches"}"#;
    let used =
        eventually("the hard call", || servers.iter().position(|server| server.metric(reserved) > 0.0));
    servers[used].process.signal(Signal::TERM);
    servers[used].logged("draining");
    python.type_in(&"2 1 23\n".repeat(200));
    python.child.stdin = None;
    let ran = python.finish();
    assert_eq!((ran.code, ran.stdout), (0, "1\n".repeat(201)), "{}", ran.stderr);
    assert!(servers[1 - used].boards_answered() > 100.0);
}

#[tokio::test]
#[ignore = "needs Node"]
async fn the_node_example_resends() {
    // The first of its boards stalls on the first server.
    let (stalled, is_stalled) = tokio::sync::watch::channel(false);
    let first = LocalServer::start(|config| {
        config.solver = std::sync::Arc::new(move |_, _, stop| {
            stalled.send_replace(true);
            while !stop() {}
            curling_core::Solution::new(curling_core::Outcome::Undecided { lower_bound: 1 }, 0)
        });
    })
    .await;
    let (second, relay) = (LocalServer::start(|_| {}).await, Relay::to(&[&first.address]).await);
    let mut node = Process::start(
        Command::new("node").arg(workspace().join("examples/node/client.js")).arg(&relay.address),
    );
    curling_tests::patiently({ is_stalled }.wait_for(|&stalled| stalled)).await.unwrap();
    relay.set(Route::Nowhere);
    relay.until_connections(2).await;
    relay.switch_to(&second.address);
    let ran = blocking(move || node.finish()).await;
    assert_eq!(
        (ran.code, ran.stdout.lines().next(), ran.stdout.lines().count()),
        (0, Some("3 RRD"), 4),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs curl and buf"]
fn curl_and_buf_curl_are_answered_with_and_without_tls() {
    let folder = credentials();
    let plain = ServerProcess::start("");
    let secure =
        ServerProcess::from(&mut folder.command("curling-server", "--tls-cert our-cert --tls-key our-key"));
    let _unix = ServerProcess::from(&mut folder.command("curling-server", "--listen unix:socket"));
    let (http, https) = (format!("http://{}", plain.address), format!("https://{}", secure.address));
    let curl = "curl --silent --show-error --noproxy * --header Content-Type:application/json";
    let buf = &format!("buf curl --schema {}", workspace().join("proto").display());
    let call = |client: &str, options: &str, site: &str, request: &str| {
        let words: Vec<_> = client.split(' ').chain(options.split_whitespace()).collect();
        let mut command = Command::new(words[0]);
        command.current_dir(&folder.0).args(&words[1..]).args(["--data", request]);
        run(command.arg(format!("{site}/curling.v1.SolverService/Solve")), "")
    };
    for (client, options, site) in [
        (curl, "--http1.1", &http[..]),
        (curl, "--http2", &http),
        (curl, "--http2-prior-knowledge", &http),
        (curl, "--http1.1 --cacert our-ca", &https),
        (curl, "--http2 --cacert our-ca", &https),
        (curl, "--unix-socket socket", "http://localhost"),
        (buf, "", &http),
        (buf, "--cacert our-ca", &https),
        (buf, "--protocol grpc --http2-prior-knowledge", &http),
        ("buf curl", "--http2-prior-knowledge --protocol grpc", &http),
    ] {
        let ran = call(client, options, site, REQUEST);
        let answer: Value =
            serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{client} {options}: {ran:?}"));
        assert_eq!(answer["solution"]["throws"], 2, "{client} {options}");
        let refused = call(client, options, site, "{}");
        assert_says(&(refused.stdout + &refused.stderr), "invalid_argument");
    }
}

#[test]
#[ignore = "needs connect-node"]
fn connect_nodes_next_call_works_after_a_refusal() {
    let folder = Folder::with(&[("token", "secret")]);
    let server = ServerProcess::from(&mut folder.command("curling-server", "--token-file token"));
    assert_connect_node_passes("refusals", &server.address);
}

#[test]
#[ignore = "needs connect-node"]
fn a_connect_stream_is_told_why_it_is_refused() {
    assert_connect_node_passes("stream", &ServerProcess::start("").address);
}
