//! Processor time by thread. The costliest stage that is one thread bounds what one client can feed.

use std::fs;
use std::process::Command;

use curling_tests::judge_file;
use curling_tests::process::{Process, ServerProcess, binary};

use super::{Args, workloads};

const ROUNDS: usize = 20;

pub(super) fn report(args: &Args) {
    println!(
        "| ns a board | reader | client's transport | output | server's transport | workers | million boards a second from one client |"
    );
    println!("| --- |{}", " ---: |".repeat(6));
    for workload in workloads::generated(args.seed).iter().take(2) {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, judge_file(&workload.boards)).unwrap();
        let boards = ROUNDS * workload.boards.len();
        let measure = |label: &str, command: &dyn Fn(&str) -> Command| {
            let server = ServerProcess::from(&mut command("curling-server"));
            // The client then waits on standard input, so that its threads can be read while they live.
            let mut client = command("curling");
            let client = Process::start(
                client.args(["solve", "--server", &server.address]).args([file.path(); ROUNDS]).arg("-"),
            );
            client.await_lines(boards);
            let stages = [
                (&client, "reader"),
                (&client, "tokio"),
                (&client, "curling"),
                (&server.process, "tokio"),
                (&server.process, "fast lane"),
            ];
            let nanos = stages.map(|(process, thread)| nanos(process, thread) / boards as f64);
            let slowest = nanos[..4].iter().copied().fold(0.0, f64::max);
            println!(
                "| {}{label} | {} | {:.1} |",
                workload.name,
                nanos.map(|nanos| format!("{nanos:.0}")).join(" | "),
                1e3 / slowest
            );
        };
        measure("", &binary);
        if let Some(folder) = &args.against {
            measure(", other build", &|name| Command::new(folder.join(name)));
        }
    }
}

/// The processor time of the threads whose names start like this.
pub(super) fn nanos(process: &Process, name: &str) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", process.child.id()))
        .unwrap()
        .map(|thread| thread.unwrap().path());
    let named = threads.filter(|thread| fs::read_to_string(thread.join("comm")).unwrap().starts_with(name));
    named
        .map(|thread| {
            fs::read_to_string(thread.join("schedstat"))
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .parse::<f64>()
                .unwrap()
        })
        .sum()
}
