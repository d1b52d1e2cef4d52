//! The server's processor time for a small call, against a tonic server that only answers health checks.

use std::process::Command;

use curling_core::Board;
use curling_proto::v1;
use curling_tests::http;
use curling_tests::process::{ServerProcess, run};
use prost::Message;
use serde_json::json;
use tonic::transport::{Server, server::TcpIncoming};

use super::{Args, stages::nanos};

const CALLS: usize = 30_000;
const CONNECTIONS: usize = 8;

pub(super) async fn serve_only_health() {
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap().with_nodelay(Some(true));
    eprintln!(
        r#"{{"message": "listening", "address": "{}", "metrics": ""}}"#,
        incoming.local_addr().unwrap()
    );
    let (_reporter, health) = tonic_health::server::health_reporter();
    Server::builder().serve_with_incoming(health, incoming).await.unwrap();
}

fn framed(message: impl Message) -> Vec<u8> {
    [&[0][..], &(message.encoded_len() as u32).to_be_bytes(), &message.encode_to_vec()].concat()
}

/// Microseconds for each call, with this many open.
fn cost(server: &ServerProcess, path: &str, body: &[u8], open: usize) -> f64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, body).unwrap();
    let protocol = if body.starts_with(b"{") { "json" } else { "grpc" };
    let options =
        format!("-n{CALLS} -c{CONNECTIONS} -m{} -Hcontent-type:application/{protocol}", open / CONNECTIONS);
    let mut load = Command::new("h2load");
    load.args(options.split(' ')).arg("-d").arg(file.path()).arg(format!("http://{}/{path}", server.address));
    let before = nanos(&server.process, "");
    assert!(run(&mut load, "").stdout.contains(&format!("{CALLS} 2xx")));
    (nanos(&server.process, "") - before) / 1e3 / CALLS as f64
}

pub(super) fn report(args: &Args) {
    let cells = "001000000100103100000100000000000011001000000001110001211000100";
    let level = Board::new(9, 7, cells).unwrap();
    let board = || Some(level.clone().into());
    let text = |request: serde_json::Value| request.to_string().into_bytes();
    let calls = [
        ("Solve", "gRPC", framed(v1::SolveRequest { board: board(), options: None })),
        (
            "Hint",
            "gRPC",
            framed(v1::HintRequest { board: board(), played: vec![1], options: None, review: false }),
        ),
        (
            "CheckRoute",
            "gRPC",
            framed(v1::CheckRouteRequest { board: board(), route: vec![1, 2], max_throws: None }),
        ),
        ("Solve", "JSON", text(json!({ "board": http::board(&level) }))),
        ("Hint", "JSON", text(json!({ "board": http::board(&level), "played": [1] }))),
        ("CheckRoute", "JSON", text(json!({ "board": http::board(&level), "route": [1, 2] }))),
    ];
    let yardstick =
        ServerProcess::from(Command::new(std::env::current_exe().unwrap()).arg("server-with-only-health"));
    let start = |(build, program)| (build, ServerProcess::from(&mut Command::new(program)));
    let servers: Vec<_> = args.builds("curling-server").into_iter().map(start).collect();
    println!("| processor time, against an empty call | build | 8 calls open | 128 calls open |");
    println!("| --- | --- | ---: | ---: |");
    for (method, protocol, body) in &calls {
        for (build, server) in &servers {
            let figures = [8, 128].map(|open| {
                let pair = |_| {
                    let ours = cost(server, &format!("curling.v1.SolverService/{method}"), body, open);
                    (ours / cost(&yardstick, "grpc.health.v1.Health/Check", &[0; 5], open), ours)
                };
                let (ratio, micros) = super::median_run((0..args.runs).map(pair).collect());
                format!("{ratio:.2} ({micros:.0} µs)")
            });
            println!("| `{method}` in {protocol} | {build} | {} |", figures.join(" | "));
            assert_eq!(
                server.metric(r#"curling_calls_total{method="Solve",status="INVALID_ARGUMENT"}"#),
                0.0
            );
        }
    }
}
