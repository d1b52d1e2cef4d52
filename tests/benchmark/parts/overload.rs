//! A crowd of equal workers that do not all fit into the server.

use std::time::{Duration, Instant};
use std::{path::Path, process::Command};

use curling_core::Board;
use curling_proto::v1;
use curling_tests::http::post;
use curling_tests::process::ServerProcess;
use futures_util::future::join_all;
use prost::Message;
use tokio::time::sleep;

use super::{Args, turns::board_taking};

const WORKERS: usize = 90;

/// Sends one batch until it is answered, with the pauses and the deadline that the manual advises.
/// Gives how often it was refused, and how often evicted.
async fn work(server: &ServerProcess, body: &[u8]) -> [usize; 2] {
    let mut failures = [0; 2];
    let began = Instant::now();
    while began.elapsed() < Duration::from_secs(300) {
        let reply = post(&server.address, "SolveBatch", "Content-Type: application/proto\r\n", body).await;
        if reply.status == 200 {
            return failures;
        }
        assert_eq!(reply.status, 429);
        failures[usize::from(reply.json()["message"].as_str().unwrap().contains("ended this call"))] += 1;
        sleep(Duration::from_millis(fastrand::u64(500..1500))).await;
    }
    panic!("a worker never got its answer");
}

/// The server's processor time for a batch that comes alone.
async fn cost_alone(server: &ServerProcess, body: &[u8]) -> f64 {
    const BATCHES: usize = 10;
    let cpu_seconds = server.process.cpu_seconds();
    for _ in 0..BATCHES {
        work(server, body).await;
    }
    (server.process.cpu_seconds() - cpu_seconds) / BATCHES as f64
}

/// Gives the useful share of the processor time, and the row's other cells.
async fn overload(program: &Path, body: &[u8]) -> (f64, String) {
    let server = ServerProcess::from(Command::new(program).args(["--threads", "2"]));
    // The machine's speed drifts, so a lone batch is measured both before and after the load.
    let before = cost_alone(&server, body).await;
    let cpu_seconds = server.process.cpu_seconds();
    let began = Instant::now();
    let failures = join_all((0..WORKERS).map(|_| work(&server, body))).await;
    let seconds = began.elapsed().as_secs_f64();
    let cost = (server.process.cpu_seconds() - cpu_seconds) / WORKERS as f64;
    let after = cost_alone(&server, body).await;
    let [refusals, evictions] = [0, 1].map(|kind| failures.iter().map(|counts| counts[kind]).sum::<usize>());
    ((before + after) / 2.0 / cost, format!("{seconds:.0} | {refusals} | {evictions}"))
}

pub(super) async fn report(args: &Args) {
    println!(
        "| {WORKERS} workers, each with 4 MB that hold | build | seconds | refusals | evictions | useful time |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: |");
    let filler = Board::new(64, 64, format!("23{}", "0".repeat(4094))).unwrap();
    for (copies, millis) in [(120, 1..2), (40, 6..9), (1, 250..350)] {
        let (hard, time) = board_taking(millis);
        let boards = [vec![hard.into(); copies], vec![filler.clone().into(); 970]].concat();
        let options = Some(v1::SolveOptions { max_throws: Some(64), ..Default::default() });
        let body = v1::SolveBatchRequest { boards, options }.encode_to_vec();
        for (build, program) in args.builds("curling-server") {
            let mut runs = Vec::new();
            for _ in 0..args.runs {
                runs.push(overload(&program, &body).await);
            }
            let (useful, cells) = super::median_run(runs);
            println!("| {copies} × {time:.0?} of search | {build} | {cells} | {:.0} % |", 100.0 * useful);
        }
    }
}
