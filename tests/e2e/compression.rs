//! Requests may be in gzip, within the same limits as plain ones.

use curling_proto::v1;
use curling_tests::grpc;
use curling_tests::grpc::single;
use curling_tests::http::{JSON, empty_deflate_blocks, gzip, gzip_bomb, post};
use curling_tests::local::LocalServer;
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;

use crate::common::{GZIP_JSON, solve_request};
use crate::{assert_says, easy_board};

#[tokio::test]
async fn the_limit_on_gzips_work_lets_ordinary_requests_through() {
    let server = LocalServer::start(|_| {}).await;
    let ordinary = gzip(format!("{{{}}}", " ".repeat((4 << 20) - 2)).as_bytes());
    for body in [ordinary, empty_deflate_blocks(1000)] {
        assert_eq!(post(&server.address, "GetLimits", GZIP_JSON, body).await.status, 200);
    }
}

#[tokio::test]
async fn limits_apply_after_decompression_and_before_parsing() {
    let server = LocalServer::start(|_| {}).await;
    let empty_boards = format!(r#"{{"boards":[{}{{}}]}}"#, "{},".repeat((4 << 20) / 3 - 9));
    for (headers, body, code, cause) in [
        (JSON, empty_boards.clone().into_bytes(), "invalid_argument", "JSON values"),
        (GZIP_JSON, gzip(empty_boards.as_bytes()), "invalid_argument", "JSON values"),
        (JSON, vec![b'['; 4 << 20], "invalid_argument", "JSON values"),
        (JSON, r#"{"boards":"#.repeat(10_000).into_bytes(), "invalid_argument", "invalid type"),
        (
            JSON,
            format!(r#"{{"{}":1}}"#, "é".repeat(1 << 20)).into_bytes(),
            "invalid_argument",
            "é... at line 1",
        ),
        (JSON, vec![b' '; (4 << 20) + 1], "out_of_range", "4194304"),
        (GZIP_JSON, gzip_bomb(), "out_of_range", "4194304"),
    ] {
        let reply = post(&server.address, "SolveBatch", headers, body).await;
        assert_eq!(reply.failure(), (400, code.to_owned()), "{cause}");
        assert_says(reply.json()["message"].as_str().unwrap(), cause);
    }
    let huge = v1::SolveRequest {
        board: Some(v1::Board { cells: vec![b'0'; 5 << 20], ..Default::default() }),
        options: None,
    };
    let compressing = grpc::solver(&server.address).await.send_compressed(Gzip);
    assert_eq!(grpc::solve(&compressing, huge).await.unwrap_err().code(), Code::OutOfRange);
}

#[tokio::test]
async fn only_a_caller_that_compresses_gets_compressed_responses() {
    let server = LocalServer::start(|_| {}).await;
    let offering = grpc::solver(&server.address).await.accept_compressed(Gzip);
    let only_sending = grpc::solver(&server.address).await.send_compressed(Gzip);
    for (mut solver, is_compressed) in
        [(offering.clone(), false), (only_sending, false), (offering.send_compressed(Gzip), true)]
    {
        let response = solver.solve(single(easy_board())).await.unwrap();
        assert_eq!(response.metadata().contains_key("grpc-encoding"), is_compressed);
        assert_eq!(response.metadata().get("grpc-accept-encoding").unwrap(), "gzip,identity");
    }
    let offered = post(
        &server.address,
        "Solve",
        &format!("{JSON}Accept-Encoding: gzip\r\n"),
        solve_request(&easy_board()),
    )
    .await;
    assert_eq!(offered.json()["solution"]["throws"], 2);
    for (list, is_compressed) in [
        ("gzip;q=1.0", true),
        ("br, GZIP ; Q=0.5", true),
        ("identity, *", true),
        ("gzip;q=0", false),
        ("*, gzip;q=0.000", false),
        ("gzipped", false),
    ] {
        let headers = format!("{GZIP_JSON}Accept-Encoding: {list}\r\n");
        let reply = post(&server.address, "GetLimits", &headers, gzip(b"{}")).await;
        assert_eq!(reply.headers.contains("content-encoding: gzip"), is_compressed, "{list}");
    }
}
