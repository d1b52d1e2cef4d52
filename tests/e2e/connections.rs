//! A connection that is in use stays open, and one that is idle or slow never keeps out another.

use std::time::Duration;

use curling_server::Token;
use curling_tests::grpc::{OpenStream, batch, single};
use curling_tests::http::JSON;
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{ServerProcess, binary};
use curling_tests::{grpc, http, patiently, skip};
use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{assert_says, easy_board};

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
async fn past_the_limit_on_connections_the_idlest_is_closed() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let server = LocalServer::start(|config| config.peer_timeout = Duration::MAX).await;
    let mut sockets = Vec::new();
    for _ in 0..1025 {
        sockets.push(TcpStream::connect(&server.address).await.unwrap());
    }
    assert_eq!(patiently(sockets[0].read(&mut [0])).await.unwrap(), 0);
    assert_eq!(sockets[1].try_read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_connection_that_never_speaks_is_closed() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_millis(50)).await;
    let mut silent = TcpStream::connect(&server.address).await.unwrap();
    assert_eq!(patiently(silent.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn idle_connections_that_use_up_the_file_descriptors_give_way() {
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -n 40 && exec \"$0\""]).arg(binary("curling-server").get_program());
    let server = ServerProcess::from(&mut limited);
    let _idle = join_all((0..40).map(|_| grpc::connect(&server.address))).await;
    let solver = grpc::solver(&server.address).await;
    assert_eq!(grpc::solve(&solver, single(easy_board())).await.unwrap().throws, Some(2));
    server.logged("cannot accept a connection");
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
async fn idle_sockets_on_the_metrics_port_give_way_to_a_scrape() {
    let server = ServerProcess::start("");
    let mut idle = Vec::new();
    for _ in 0..40 {
        idle.push(TcpStream::connect(&server.metrics_address).await.unwrap());
    }
    assert_eq!(server.metric("curling_open_streams"), 0.0);
    // The scrape was answered without waiting for the last of them to time out.
    assert_eq!(patiently(idle[0].read(&mut [0])).await.unwrap(), 0);
    assert!(tokio::time::timeout(Duration::from_millis(1), idle[39].read(&mut [0])).await.is_err());
}

#[tokio::test]
async fn an_old_connection_is_replaced_and_its_open_call_finishes() {
    let server =
        LocalServer::start(|config| config.max_connection_age = Some(std::time::Duration::from_secs(5)))
            .await;
    let relay = curling_tests::relay::Relay::to(&[&server.address]).await;
    let solver = grpc::solver(&relay.address).await;
    let mut stream = OpenStream::open(&solver).await.unwrap();
    stream.send(batch(1, &[stalling_board()]));
    server.searches.until_stalled(1).await;
    curling_tests::skip(std::time::Duration::from_secs(6)).await;
    curling_tests::patiently(async {
        while relay.connections() < 2 {
            // This client does not repeat the one call that meets the server's request to leave.
            drop(grpc::solve(&solver, grpc::single(crate::easy_board())).await);
        }
    })
    .await;
    server.searches.release();
    assert_eq!(stream.throws().await, (1, vec![Some(3)]));
}

#[tokio::test]
async fn an_old_http1_connection_stays_while_idle_and_its_next_response_says_that_it_is_the_last() {
    let server = LocalServer::start(|config| config.max_connection_age = Some(Duration::from_hours(1))).await;
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    assert!(!call_on(&mut socket, JSON).await.contains("connection: close"));
    skip(Duration::from_hours(2)).await;
    let last = call_on(&mut socket, JSON).await;
    assert!(last.starts_with("http/1.1 200") && last.contains("connection: close"), "{last}");
    assert_eq!(patiently(socket.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn a_slow_or_endless_request_cannot_hold_its_admission() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::from_hours(1)).await;
    let slow_head = http::send(&server.address, b"POST /curling.v1.Solver").await;
    let mut slow_body = http::send(
        &server.address,
        http::head("Solve", &format!("{JSON}Expect: 100-continue\r\n"), 9).as_bytes(),
    )
    .await;
    tokio::io::AsyncReadExt::read_exact(&mut slow_body, &mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .await
        .unwrap();
    skip(Duration::from_hours(2)).await;
    assert_eq!(http::reply(slow_body).await.failure(), (504, "deadline_exceeded".into()));
    drop(curling_tests::patiently(tokio::io::copy(&mut { slow_head }, &mut tokio::io::sink())).await);

    let chunked = http::head("Solve", JSON, 0).replace("Content-Length: 0", "Transfer-Encoding: chunked");
    let endless = chunked + &format!("10000\r\n{}\r\n", " ".repeat(0x10000)).repeat(80);
    assert_eq!(
        http::reply(http::send(&server.address, endless.as_bytes()).await).await.failure(),
        (400, "out_of_range".into())
    );
}
