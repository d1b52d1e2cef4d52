//! Every way of solving a workload, side by side. Answers are checked outside the timing.

use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use curling_core::{Board, Outcome, Solution, ThrowLimit, Verdict, reference, replay, solve};
use curling_server::{Config, Server};
use curling_tests::process::{Process, ServerProcess, binary};
use curling_tests::{judge_file, judge_output};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use super::workloads::{self, Workload};
use super::{Args, percentile};

type Measurement<'a> = (&'static str, Box<dyn Fn() -> Option<Duration> + 'a>);

pub(super) fn report(args: &Args) {
    let workloads = match &args.file[..] {
        [] => workloads::generated(args.seed),
        files => files.iter().map(|file| workloads::from_file(file)).collect(),
    };
    let columns: Vec<_> = workloads.iter().map(|workload| measure(workload, args)).collect();
    let names: Vec<_> = workloads.iter().map(|workload| workload.name.as_str()).collect();
    println!("| µs a board, median of {} | {} |", args.runs, names.join(" | "));
    println!("| --- |{}", " ---: |".repeat(columns.len()));
    for (row, (label, _)) in columns[0].iter().enumerate() {
        let cells: Vec<_> = columns.iter().map(|column| column[row].1.as_str()).collect();
        println!("| {label} | {} |", cells.join(" | "));
    }
}

fn measure(workload: &Workload, args: &Args) -> Vec<(&'static str, String)> {
    eprintln!("measuring {}", workload.name);
    let Workload { boards, limit, .. } = workload;
    let solutions: Vec<_> = boards.iter().map(|board| checked_solution(board, *limit)).collect();
    let expected = &judge_output(solutions.iter().map(Solution::throws));
    let file = tempfile::NamedTempFile::new().unwrap();
    let input = file.path();
    fs::write(input, judge_file(boards)).unwrap();

    // Plain searches, and judge programs, cannot go beyond the contest's limit.
    let is_contest = *limit == ThrowLimit::default();
    let plain = |solver: fn(&Board, ThrowLimit) -> Option<u32>| {
        Box::new(move || {
            (is_contest && !args.no_references).then(|| {
                let began = Instant::now();
                let answers: Vec<_> = boards.iter().map(|board| solver(board, *limit)).collect();
                let elapsed = began.elapsed();
                assert!(judge_output(answers) == *expected, "a reference disagrees");
                elapsed
            })
        })
    };
    let judge = || {
        let mut judge = Command::new(args.judge.as_ref().filter(|_| is_contest)?);
        Some(time(judge.stdin(File::open(input).unwrap()), expected))
    };
    let core = || {
        let began = Instant::now();
        boards.iter().for_each(|board| drop(black_box(solve(board, *limit))));
        Some(began.elapsed())
    };
    let through = |server: &ServerProcess, expected: &str| {
        time(client(*limit, [input]).args(["--server", &server.address]), expected)
    };
    let embedded = |cores| Box::new(move || on_cores(cores, || time(&mut client(*limit, [input]), expected)));
    let loopback = |cores| Box::new(move || on_cores(cores, || through(&ServerProcess::start(""), expected)));
    let floor = || {
        let mut server = Command::new(std::env::current_exe().unwrap());
        on_cores(2, || {
            through(&ServerProcess::from(server.arg("server-without-search")), &"-1\n".repeat(boards.len()))
        })
    };
    let tenfold = || on_cores(2, || time(&mut client(*limit, [input; 10]), &expected.repeat(10)) / 10);
    let other = || {
        let mut other = Command::new(args.against.as_ref()?.join("curling"));
        on_cores(2, || time(other.args(client(*limit, [input]).get_args()), expected))
    };
    let measurements: [Measurement; _] = [
        ("judge program", Box::new(judge)),
        ("embedded, 2 cores", embedded(2)),
        ("other build, embedded, 2 cores", Box::new(other)),
        ("embedded, 2 cores, ten times the input", Box::new(tenfold)),
        ("embedded, 1 core", embedded(1)),
        ("loopback, 2 cores", loopback(2)),
        ("loopback, 1 core", loopback(1)),
        ("loopback, 2 cores, no search", Box::new(floor)),
        ("core alone", Box::new(core)),
        ("reference: deepening", plain(reference::deepening)),
        ("reference: backtracking", plain(reference::backtracking)),
    ];

    // Taking turns spreads the machine's moods evenly over the measurements.
    let mut times = measurements.each_ref().map(|_| Vec::new());
    for _ in 0..args.runs {
        for ((_, run), times) in measurements.iter().zip(&mut times) {
            times.extend(run());
        }
    }
    let count = boards.len() as f64;
    let micros =
        times.map(|times| (!times.is_empty()).then(|| percentile(&times, 0.5).as_secs_f64() * 1e6 / count));
    let mut rows = vec![("boards, limit", format!("{count}, {limit}"))];
    rows.extend(measurements.iter().zip(micros).map(|((label, _), micros)| (*label, figure(micros))));
    let [judge, embedded, other, tenfold, one_core, ..] = micros;
    rows.extend([
        (
            "judge program / embedded, 2 cores",
            figure(judge.zip(embedded).map(|(judge, embedded)| judge / embedded)),
        ),
        (
            "judge program / embedded, 1 core",
            figure(judge.zip(one_core).map(|(judge, one_core)| judge / one_core)),
        ),
        (
            // A run costs a fixed time and a time for each board, which two sizes of input tell apart.
            "fixed ms of a run",
            figure(embedded.zip(tenfold).map(|(once, tenfold)| (once - tenfold) * count / 900.0)),
        ),
        (
            "other build / embedded, 2 cores",
            figure(other.zip(embedded).map(|(other, embedded)| other / embedded)),
        ),
        (
            "nodes a board",
            figure(Some(solutions.iter().map(|solution| solution.nodes).sum::<u64>() as f64 / count)),
        ),
        ("peak MB, embedded", figure(Some(peak_megabytes(workload, vec![input])))),
        ("peak MB, ten times the input", figure(Some(peak_megabytes(workload, vec![input; 10])))),
    ]);
    rows
}

pub(super) fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| {
        format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
    })
}

fn checked_solution(board: &Board, limit: ThrowLimit) -> Solution {
    let solution = solve(board, limit);
    assert!(solution.route().is_none_or(|route| replay(board, route, limit).verdict == Verdict::Wins));
    solution
}

fn client<'a>(limit: ThrowLimit, inputs: impl IntoIterator<Item = &'a Path>) -> Command {
    let mut client = binary("curling");
    client.args(["solve", "--max-throws", &limit.to_string()]).args(inputs);
    client
}

/// From start to exit.
fn time(command: &mut Command, expected: &str) -> Duration {
    let began = Instant::now();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let elapsed = began.elapsed();
    assert!(
        output.status.success() && output.stdout == expected.as_bytes(),
        "{command:?} gave wrong answers"
    );
    elapsed
}

/// Keeps the client waiting on standard input after the files, to read its peak while it lives.
fn peak_megabytes(workload: &Workload, inputs: Vec<&Path>) -> f64 {
    let answers = inputs.len() * workload.boards.len();
    let client = Process::start(client(workload.limit, inputs).arg("-"));
    client.await_lines(answers);
    client.peak_megabytes()
}

/// Processes started in `work` share this many cores, and start a worker for each.
fn on_cores<T>(cores: usize, work: impl FnOnce() -> T) -> Option<T> {
    let (all, mut some) = (sched_getaffinity(None).unwrap(), CpuSet::new());
    (0..CpuSet::MAX_CPU).filter(|&core| all.is_set(core)).take(cores).for_each(|core| some.set(core));
    (some.count() as usize == cores).then(|| {
        sched_setaffinity(None, &some).unwrap();
        let result = work();
        sched_setaffinity(None, &all).unwrap();
        result
    })
}

/// The transport's floor: everything but the search.
pub(super) async fn serve_without_search() {
    let mut config = Config::default();
    config.solver = Arc::new(|_, limit, _| {
        Solution::new(Outcome::NoRoute { lower_bound: limit.get() + 1, proven_unreachable: false }, 0)
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    eprintln!(
        r#"{{"message": "listening", "address": "{}", "metrics": ""}}"#,
        listener.local_addr().unwrap()
    );
    Server::new(config).unwrap().run(listener, std::future::pending()).await;
}
