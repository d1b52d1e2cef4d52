//! What balancers, probes, connection pools and browsers expect of an HTTP server.

use std::time::Duration;

use curling_server::Token;
use curling_tests::grpc::{self, OpenStream, batch};
use curling_tests::http::{self, JSON, Reply, post};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, Signal, binary, curling, run};
use curling_tests::{eventually, hard_board, patiently, skip};
use http_body_util::Full;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;

use crate::security::credentials;
use crate::{Folder, THREE, assert_says, easy_board};

async fn fetch(address: &str, method: &str, path: &str) -> Reply {
    let request = format!("{method} {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
    http::reply(http::send(address, request.as_bytes()).await).await
}

/// The status of a gRPC call that is refused, with any path, header and body.
async fn refusal(address: &str, path: &str, timeout: &str, body: &'static [u8]) -> tonic::Status {
    let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) =
        hyper::client::conn::http2::handshake(TokioExecutor::new(), socket).await.unwrap();
    tokio::spawn(connection);
    let request =
        hyper::Request::post(format!("http://test{path}")).header("content-type", "application/grpc");
    let response =
        sender.send_request(request.header("grpc-timeout", timeout).body(Full::new(body)).unwrap());
    tonic::Status::from_header_map(patiently(response).await.unwrap().headers()).unwrap()
}

/// Makes a call on a connection that is kept, and gives the head of the response in lower case.
async fn call_on(socket: &mut TcpStream, headers: &str) -> String {
    let request = http::head("GetLimits", headers, 2).replace("Connection: close\r\n", "") + "{}";
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut response = Vec::new();
    while !response.trim_ascii().ends_with(b"}") {
        assert_ne!(patiently(socket.read_buf(&mut response)).await.unwrap(), 0, "the connection is closed");
    }
    String::from_utf8(response).unwrap().to_lowercase()
}

#[tokio::test]
async fn probes_need_no_token_leave_no_log_and_see_the_drain() {
    let folder = Folder::with(&[("token", "secret")]);
    let server = ServerProcess::from(
        &mut folder.command("curling-server", "--token-file token --drain 1h --time-limit 1h"),
    );
    for (address, method) in
        [(&server.address, "GET"), (&server.address, "HEAD"), (&server.metrics_address, "GET")]
    {
        let reply = fetch(address, method, "/healthz").await;
        assert_eq!((reply.status, reply.body.is_empty()), (200, method == "HEAD"));
    }
    assert_eq!(refusal(&server.address, "/AWS.ALB/healthcheck", "5S", b"").await.code(), Code::Unimplemented);

    let solver = grpc::solver(&server.address).await;
    let stream = OpenStream::open_with(&solver, Some(("authorization", "Bearer secret"))).await.unwrap();
    let mut request = batch(1, &[hard_board()]);
    request.options.get_or_insert_default().max_throws = Some(64);
    stream.send(request);
    let reserved = r#"curling_memory_reserved_bytes{part="searches"}"#;
    crate::blocking(move || {
        eventually("a search", || (server.metric(reserved) > 0.0).then_some(()));
        server.process.signal(Signal::TERM);
        server.logged("draining");
        assert_eq!(
            tokio::runtime::Handle::current()
                .block_on(fetch(&server.metrics_address, "GET", "/healthz"))
                .status,
            503
        );
        assert!(!server.process.stderr().contains("call ended"));
    })
    .await;
}

#[tokio::test]
async fn an_idle_connection_stays_but_a_slow_request_on_it_does_not() {
    let server = LocalServer::start(|_| {}).await;
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    for _ in 0..3 {
        assert_says(&call_on(&mut socket, JSON).await, "200 ok");
        for _ in 0..3 {
            server.until_metric("curling_open_calls", 0.0).await;
            skip(Duration::from_mins(10)).await;
        }
    }
    socket.write_all(b"POST /curling").await.unwrap();
    let keep_skipping = async {
        loop {
            skip(Duration::from_secs(11)).await;
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let mut rest = Vec::new();
    tokio::select! {
        closed = tokio::time::timeout(Duration::from_hours(1), socket.read_to_end(&mut rest)) => assert!(closed.is_ok()),
        () = keep_skipping => {}
    }
}

#[tokio::test]
async fn a_refusal_that_ends_the_connection_says_so() {
    let server = LocalServer::start(|config| config.token = Token::new("secret").ok()).await;
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    let allowed = call_on(&mut socket, &format!("{JSON}Authorization: Bearer secret\r\n")).await;
    assert!(allowed.contains("200 ok") && !allowed.contains("connection: close"), "{allowed}");
    assert_says(&call_on(&mut socket, JSON).await, "connection: close");
}

#[tokio::test]
async fn a_malformed_deadline_or_number_of_messages_is_the_callers_mistake() {
    let server = LocalServer::start(|_| {}).await;
    let path = "/curling.v1.SolverService/GetLimits";
    for (timeout, body, cause) in
        [("5s", &[0; 5][..], "grpc-timeout is \"5s\""), ("5S", &[], "has none"), ("5S", &[0; 10], "has more")]
    {
        let status = refusal(&server.address, path, timeout, body).await;
        assert_eq!(status.code(), Code::InvalidArgument);
        assert_says(status.message(), cause);
    }
    let reply = post(&server.address, "GetLimits", &format!("{JSON}Connect-Timeout-Ms: 1.5\r\n"), "{}").await;
    assert_eq!(reply.failure(), (400, "invalid_argument".into()));
}

#[tokio::test]
async fn json_saved_on_windows_reads_like_any_other() {
    let server = LocalServer::start(|_| {}).await;
    let text = format!("\u{feff}{}\r\n", json!({ "board": http::board(&easy_board()) }));
    for body in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(post(&server.address, "Solve", JSON, body).await.json()["solution"]["throws"], 2);
    }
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
async fn the_page_needs_no_token_and_comes_with_a_strict_policy() {
    let server = LocalServer::start(|config| config.token = Token::new("secret").ok()).await;
    let page = fetch(&server.address, "GET", "/?from=somewhere").await;
    assert_says(&page.headers, "content-security-policy: default-src 'none';");
    assert_says(&String::from_utf8(page.body).unwrap(), "<title>Curling</title>");
    assert_says(&fetch(&server.address, "HEAD", "/main.js").await.headers, "content-type: text/javascript");
    for (method, path) in [("GET", "/mod.rs"), ("GET", "/../lib.rs"), ("POST", "/")] {
        assert_eq!(fetch(&server.address, method, path).await.status, 404);
    }
}

#[test]
fn a_bare_port_is_enough_to_listen_on() {
    assert_says(&ServerProcess::start("--listen 0").address, "127.0.0.1:");
    let everywhere = ServerProcess::start("--listen :0");
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    for host in ["127.0.0.2"].into_iter().chain(has_ipv6.then_some("[::1]")) {
        let address = format!("{host}:{}", everywhere.address.rsplit(':').next().unwrap());
        assert_eq!(run(binary("curling").args(["status", "--server", &address]), "").code, 0, "{host}");
    }
    assert_says(&run(binary("curling-server").args(["--listen", "localhost"]), "").stderr, "write HOST:PORT");
}

#[tokio::test]
async fn a_page_is_let_in_if_it_is_the_servers_own_or_its_origin_is_named() {
    let named = ["https://Game.example:443/", "http://bücher.example", "capacitor://localhost"];
    let server = LocalServer::start(|config| config.cors_origins = named.map(Into::into).into()).await;
    for (origin, host, site, status) in [
        ("https://game.example", "api.example", "cross-site", 200),
        ("http://xn--bcher-kva.example", "api.example", "", 200),
        ("capacitor://localhost", "api.example", "", 200),
        ("https://game.example:444", "api.example", "cross-site", 403),
        ("https://shared.example", "backend:50051", "same-origin", 200),
        ("https://other.shared.example", "backend:50051", "same-site", 403),
        ("http://192.0.2.1:50051", "192.0.2.1:50051", "", 200),
        ("http://[::1]", "[::1]:80", "", 200),
        ("http://192.0.2.1:8000", "192.0.2.1:50051", "", 403),
        ("http://rebound.example:50051", "rebound.example:50051", "", 403),
    ] {
        let head =
            http::head("GetLimits", &format!("{JSON}Origin: {origin}\r\nSec-Fetch-Site: {site}\r\n"), 0);
        let reply = http::reply(
            http::send(&server.address, head.replace("Host: test", &format!("Host: {host}")).as_bytes())
                .await,
        )
        .await;
        assert_eq!(reply.status, status, "{origin}");
        assert_eq!(
            reply.json()["message"].as_str().is_some_and(|message| message.contains(origin)),
            status == 403
        );
    }
    let asking = "Origin: https://game.example\r\nAccess-Control-Request-Headers: baggage,traceparent\r\n";
    let preflight = http::head("Solve", asking, 0).replace("POST", "OPTIONS");
    let permission = http::reply(http::send(&server.address, preflight.as_bytes()).await).await;
    assert_says(&permission.headers, "access-control-allow-headers: baggage,traceparent");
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
