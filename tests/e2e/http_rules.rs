//! What HTTP asks of any server, alike over HTTP/1.1 and HTTP/2.

use std::process::Command;
use std::time::Duration;

use curling_tests::http::{self, JSON};
use curling_tests::local::LocalServer;
use curling_tests::process::{Ran, ServerProcess, run, workspace};
use curling_tests::{patiently, skip};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{Folder, assert_says};

const SOLVE: &str = "/curling.v1.SolverService/Solve";
const EXPECT: &str = "expect: 100-continue";
const CLIENTS: [&str; 4] = ["curl --http1.1", "curl --http2-prior-knowledge", "nghttp", "node"];

/// Makes a request with the content of the file `body`, if any. The client prints headers and body.
fn request(client: &str, method: &str, url: &str, headers: &[&str], body: Option<&std::path::Path>) -> Ran {
    let (program, version) = client.split_once(' ').unwrap_or((client, ""));
    let mut command = Command::new(program);
    match program {
        "curl" => {
            command.args([version, "--silent", "--show-error", "--include", "--noproxy", "*"]);
            command.args((method == "HEAD").then_some("--head"));
            command.args(
                body.map(|body| ["--data-binary".into(), format!("@{}", body.display())])
                    .into_iter()
                    .flatten(),
            );
        }
        "nghttp" => {
            command.args(headers.contains(&EXPECT).then_some("--expect-continue"));
            command.args(["--verbose", "--header", &format!(":method: {method}")]);
            command.args(body.map(|body| format!("--data={}", body.display())));
        }
        _ => {
            command.arg(workspace().join("tests/node/request.js")).args(["--method", method]);
            command.args(body.map(|body| format!("--data={}", body.display())));
        }
    }
    for header in ["content-type: application/json"].iter().chain(headers) {
        command.args(["--header", header]);
    }
    let ran = run(command.arg(url), "");
    assert_eq!(ran.code, 0, "{client} {method} {url}: {}", ran.stderr);
    ran
}

#[test]
#[ignore = "needs curl, nghttp and Node"]
fn a_refusal_reaches_a_caller_that_is_still_sending() {
    let large = " ".repeat(6 << 20);
    let folder = Folder::with(&[("token", "secret"), ("small", "{}"), ("large", &large)]);
    let server = ServerProcess::from(&mut folder.command("curling-server", "--token-file token"));
    let url = format!("http://{}{SOLVE}", server.address);
    for client in CLIENTS {
        for (body, token, cause) in [
            ("small", "wrong", "unauthenticated"),
            ("large", "wrong", "unauthenticated"),
            ("large", "secret", "out_of_range"),
        ] {
            let authorization = format!("authorization: Bearer {token}");
            for _ in 0..4 {
                let body = folder.0.path().join(body);
                assert_says(&request(client, "POST", &url, &[&authorization], Some(&body)).stdout, cause);
            }
        }
    }
}

#[test]
#[ignore = "needs curl, nghttp and Node"]
fn head_has_no_body_a_file_has_its_length_and_a_caller_is_told_to_continue() {
    let folder = Folder::with(&[("body", r#"{"board": {"width": 2, "height": 1, "cells": "23"}}"#)]);
    let server = ServerProcess::start("");
    let url = |path| format!("http://{}{path}", server.address);
    for client in CLIENTS {
        assert_says(&request(client, "GET", &url("/nowhere"), &[], None).stdout, "\"code\"");
        let head = request(client, "HEAD", &url("/nowhere"), &[], None).stdout;
        assert!(
            head.contains(" 404") && !head.contains("\"code\"") && !head.contains("RST_STREAM"),
            "{head}"
        );
        for (method, path) in [("GET", "/"), ("HEAD", "/"), ("GET", "/healthz"), ("HEAD", "/healthz")] {
            assert_says(&request(client, method, &url(path), &[], None).stdout, "content-length: ");
        }
        let body = folder.0.path().join("body");
        let answer = request(client, "POST", &url(SOLVE), &[EXPECT], Some(&body)).stdout;
        assert!(
            answer.contains(":status: 100")
                || answer.contains("HTTP/2 100")
                || answer.contains(" 100 Continue"),
            "{answer}"
        );
        assert_says(&answer, "OUTCOME_SOLVED");
    }
}

#[test]
#[ignore = "needs curl, nghttp and Node"]
fn large_headers_are_refused_with_a_cause_and_a_log_line() {
    for client in CLIENTS {
        let server = ServerProcess::start("");
        let url = format!("http://{}/healthz", server.address);
        let cookie = |size| format!("cookie: {}", "x".repeat(size));
        assert_says(&request(client, "GET", &url, &[&cookie(15_000)], None).stdout, " 200");
        let refusal = request(client, "GET", &url, &[&cookie(17_000)], None).stdout;
        assert!(refusal.contains(" 431") && refusal.contains("16 KiB"), "{refusal}");
        curling_tests::eventually("the log line", || {
            server.process.stderr().contains("16 KiB").then_some(())
        });
    }
}

#[tokio::test]
async fn the_time_for_a_first_request_starts_with_the_connection() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_hours(10)).await;
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    server.until_metric("curling_open_connections", 1.0).await;
    skip(Duration::from_hours(6)).await;
    socket.write_all(b"POST /").await.unwrap();
    server.until_metric("curling_open_connections", 1.0).await;
    skip(Duration::from_hours(6)).await;
    drop(patiently(socket.read_to_end(&mut Vec::new())).await);
}

#[tokio::test]
async fn an_upload_that_its_caller_breaks_off_counts_as_cancelled() {
    let server = LocalServer::start(|_| {}).await;
    let socket = http::send(&server.address, (http::head("Solve", JSON, 100) + "{").as_bytes()).await;
    server.until_metric("curling_open_calls", 1.0).await;
    drop(socket);
    server.until_metric(r#"curling_calls_total{method="Solve",status="CANCELLED"}"#, 1.0).await;
}

/// Types of HTTP/2 frames, and their flags.
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const GOAWAY: u8 = 7;
const WINDOW_UPDATE: u8 = 8;
const END_STREAM: u8 = 1;
const ACK: u8 = 1;
const END_HEADERS: u8 = 4;

async fn send_frame(socket: &mut TcpStream, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
    let length = (payload.len() as u32).to_be_bytes();
    socket.write_all(&[&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()).await.unwrap();
}

/// Gives the payload of the next frame of this type.
async fn next_frame(socket: &mut TcpStream, kind: u8) -> Vec<u8> {
    loop {
        let mut header = [0; 9];
        patiently(socket.read_exact(&mut header)).await.expect("the connection has ended");
        let mut payload = vec![0; u32::from_be_bytes([0, header[0], header[1], header[2]]) as usize];
        socket.read_exact(&mut payload).await.unwrap();
        if header[3] == kind {
            return payload;
        }
    }
}

/// grpcio follows each call's headers with a WINDOW_UPDATE, and they may cross the server's last GOAWAY.
#[tokio::test]
async fn a_call_that_comes_too_late_leaves_the_open_ones_alone() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_hours(1)).await;
    let mut socket = http::send(&server.address, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await;
    let headers =
        [(":method", "POST"), (":scheme", "http"), (":path", SOLVE), ("content-type", "application/json")];
    let literal = |(name, value): (&str, &str)| {
        [&[0, name.len() as u8], name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    let headers = headers.map(literal).concat();
    send_frame(&mut socket, SETTINGS, 0, 0, &[]).await;
    send_frame(&mut socket, HEADERS, END_HEADERS, 1, &headers).await;
    server.until_metric("curling_open_calls", 1.0).await;

    server.shut_down();
    next_frame(&mut socket, GOAWAY).await;
    let ping = next_frame(&mut socket, PING).await;
    send_frame(&mut socket, PING, ACK, 0, &ping).await;
    next_frame(&mut socket, GOAWAY).await;
    send_frame(&mut socket, HEADERS, END_HEADERS, 3, &headers).await;
    send_frame(&mut socket, WINDOW_UPDATE, 0, 3, &5_u32.to_be_bytes()).await;

    send_frame(&mut socket, DATA, END_STREAM, 1, br#"{"board": {"width": 2, "height": 1, "cells": "23"}}"#)
        .await;
    assert_says(&String::from_utf8_lossy(&next_frame(&mut socket, DATA).await), "OUTCOME_SOLVED");
}
