//! The same boards through each way in, and the server's memory under requests made to exhaust it.

use std::process::Command;
use std::time::{Duration, Instant};

use curling_client::{Client, Options, Remote};
use curling_core::{ThrowLimit, solve};
use curling_tests::http::{self, JSON, gzip, gzip_bomb, post};
use curling_tests::process::ServerProcess;
use curling_tests::random_boards;
use futures_util::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};

use super::{Args, millis, percentile};

const BATCH: usize = 250;

/// The calls open at once.
const OPEN: usize = 8;

pub(super) async fn report(args: &Args) {
    for (build, program) in args.builds("curling-server") {
        ways_in(build, &ServerProcess::from(&mut Command::new(program))).await;
    }
    hostile_requests().await;
}

async fn ways_in(build: &str, server: &ServerProcess) {
    let boards = random_boards(1, 20_000, 20);
    let options = Options::default();
    let client = &Client::connect(Remote::new(&server.address)).await.unwrap();
    let expected: Vec<_> = boards.iter().map(|board| solve(board, ThrowLimit::default()).throws()).collect();
    let bodies: Vec<_> = boards
        .chunks(BATCH)
        .map(|boards| json!({ "boards": boards.iter().map(http::board).collect::<Value>() }).to_string())
        .collect();

    let labels = [
        "`SolveBatches` stream",
        "`SolveBatch`, 250 boards a call",
        "JSON, 250 boards a call",
        "`Solve`, one board a call",
    ];
    let mut times = labels.map(|_| Vec::new());
    for _ in 0..5 {
        for (way, times) in times.iter_mut().enumerate() {
            let (owned, began) = (boards.clone(), Instant::now());
            let (mut solutions, mut replies) = (Vec::new(), Vec::new());
            match way {
                0 => {
                    solutions = client.solve(stream::iter(owned), options).map(Result::unwrap).collect().await
                }
                1 => {
                    let calls =
                        stream::iter(boards.chunks(BATCH)).map(|boards| client.solve_batch(boards, options));
                    solutions = calls.buffered(OPEN).map(Result::unwrap).concat().await;
                }
                2 => {
                    replies = stream::iter(&bodies)
                        .map(|body| post(&server.address, "SolveBatch", JSON, body))
                        .buffered(OPEN)
                        .collect()
                        .await
                }
                _ => {
                    let calls = stream::iter(&boards).map(|board| client.solve_one(board, options));
                    solutions = calls.buffered(OPEN).map(Result::unwrap).collect().await;
                }
            }
            times.push(began.elapsed());
            let from_json =
                replies.iter().flat_map(|reply| reply.json()["solutions"].as_array().unwrap().clone());
            let from_json = from_json.map(|solution| solution["throws"].as_u64().map(|throws| throws as u32));
            assert!(
                solutions
                    .iter()
                    .map(|solution| solution.throws())
                    .chain(from_json)
                    .eq(expected.iter().copied())
            );
        }
    }
    println!("| way in, {build} build | µs a board | against the stream |\n| --- | ---: | ---: |");
    let micros = times.map(|times| percentile(&times, 0.5).as_secs_f64() * 1e6 / boards.len() as f64);
    for (label, each) in labels.iter().zip(micros) {
        println!("| {label} | {each:.2} | {:.1} |", each / micros[0]);
    }

    println!();
}

async fn hostile_requests() {
    println!(
        "| twenty JSON requests at once | ms until all are refused | server's peak MB |\n| --- | ---: | ---: |"
    );
    let empty_boards = format!(r#"{{"boards":[{}{{}}]}}"#, "{},".repeat((4 << 20) / 3 - 9)).into_bytes();
    let compressed = &format!("{JSON}Content-Encoding: gzip\r\n");
    for (label, headers, body) in [
        ("4 MiB of `{}` boards", JSON, empty_boards.clone()),
        ("the same in gzip", compressed, gzip(&empty_boards)),
        ("4 MiB of nesting", JSON, vec![b'['; 4 << 20]),
        ("gzip that expands to 2 GiB", compressed, gzip_bomb()),
    ] {
        let (server, began) = (ServerProcess::start(""), Instant::now());
        let replies = join_all((0..20).map(|_| post(&server.address, "SolveBatch", headers, &body))).await;
        let elapsed: Duration = began.elapsed();
        assert!(replies.iter().all(|reply| reply.status == 400));
        println!("| {label} | {} | {:.0} |", millis(elapsed), server.process.peak_megabytes());
    }
}
