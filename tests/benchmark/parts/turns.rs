//! How hard boards share the cores, with the real search in the real server.

use std::ops::Range;
use std::time::{Duration, Instant};

use curling_client::{Client, Error, Options, Remote, Solution};
use curling_core::{Board, Generator, Outcome, ThrowLimit, solve_until};
use curling_tests::judge_file;
use curling_tests::process::{Process, ServerProcess, Signal, binary};
use futures_util::future::join_all;
use tokio::time::sleep;

use super::{millis, percentile};

/// The time that a board takes on this thread, unless that is over `most`.
fn alone(board: &Board, most: Duration) -> Option<Duration> {
    let began = Instant::now();
    let outcome = solve_until(board, ThrowLimit::MAX, &mut || began.elapsed() > most).outcome;
    (!matches!(outcome, Outcome::Undecided { .. })).then(|| began.elapsed())
}

pub(super) fn board_taking(millis: Range<u64>) -> (Board, Duration) {
    let (mut dice, wanted) =
        (Generator::new(1), Duration::from_millis(millis.start)..Duration::from_millis(millis.end));
    loop {
        let board = dice.board(40, 40, 0.7).unwrap();
        if alone(&board, wanted.end).is_some_and(|time| wanted.contains(&time)) {
            let times: Vec<_> = (0..3).filter_map(|_| alone(&board, Duration::MAX)).collect();
            // One slow moment of the machine must not make an easy board pass for a hard one.
            let median = percentile(&times, 0.5);
            if wanted.contains(&median) {
                return (board, median);
            }
        }
    }
}

async fn start(args: &str) -> (ServerProcess, Client) {
    let server = ServerProcess::start(args);
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
    (server, client)
}

pub(super) async fn report() {
    let options = Options::default().with_max_throws(ThrowLimit::MAX);
    let (long, long_alone) = board_taking(250..400);
    println!("| work | ms until it is solved |\n| --- | ---: |");
    println!("| one hard board, by the search alone | {} |", millis(long_alone));

    let (server, client) = start("--threads 2").await;
    let mut times = Vec::new();
    for _ in 0..3 {
        let began = Instant::now();
        client.solve_one(&long, options).await.unwrap();
        times.push(began.elapsed());
    }
    println!("| the same, through the server | {} |", millis(percentile(&times, 0.5)));

    let is_decided =
        |solution: Result<Solution, Error>| !matches!(solution.unwrap().outcome, Outcome::Undecided { .. });
    let (limited, began) = (options.with_time_limit(Duration::from_secs(2)), Instant::now());
    let (solution, ()) = tokio::join!(client.solve_one(&long, limited), async {
        sleep(long_alone / 3).await;
        server.process.signal(Signal::STOP);
        sleep(Duration::from_secs(11)).await;
        server.process.signal(Signal::CONT);
    });
    assert!(is_decided(solution));
    println!(
        "| the same with a time limit of 2 s, while the server is stopped for 11 s | {} |",
        millis(began.elapsed())
    );

    let (_server, client) = start("--threads 32").await;
    let began = Instant::now();
    assert!(join_all((0..32).map(|_| client.solve_one(&long, limited))).await.into_iter().all(is_decided));
    println!("| 32 copies with that limit, at `--threads 32` | {} |", millis(began.elapsed()));

    let easy = vec![Generator::new(1).board(64, 64, 0.02).unwrap(); 300];
    let apart = [vec![long.clone()], easy.clone()].concat();
    let files = [[&apart[..]; 4].concat(), [vec![long; 4], [&easy[..]; 4].concat()].concat()];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..5 {
        for (boards, times) in files.iter().zip(&mut times) {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, judge_file(boards)).unwrap();
            let began = Instant::now();
            let client = Process::start(
                binary("curling").args(["solve", "--max-throws", "64"]).arg(file.path()).arg("-"),
            );
            client.await_lines(boards.len());
            times.push(began.elapsed());
        }
    }
    let [apart, together] = times.map(|times| millis(percentile(&times, 0.5)));
    println!("| four copies and then 1,200 easy boards, by `curling solve` | {together} |");
    println!("| the same boards, with 300 easy ones after each copy | {apart} |");
}

pub(super) fn replicas(runs: u16) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut dice = Generator::new(2);
    let boards = std::iter::repeat_with(|| dice.board(40, 40, 0.7).unwrap());
    let is_hard =
        |board: &Board| alone(board, Duration::from_millis(60)).is_some_and(|time| time.as_millis() >= 10);
    let boards: Vec<_> = boards.filter(is_hard).take(160).collect();
    std::fs::write(&file, judge_file(&boards)).unwrap();
    let servers = [(); 2].map(|()| ServerProcess::start("--threads 1"));
    let lists = [servers[0].address.clone(), format!("{},{}", servers[0].address, servers[1].address)];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..runs {
        let answers = [0, 1].map(|way| {
            let began = Instant::now();
            let args = ["solve", "--max-throws", "64", "--server", &lists[way]];
            let ran = Process::start(binary("curling").args(args).arg(file.path())).finish();
            times[way].push(began.elapsed());
            ran.stdout
        });
        assert!(answers[0] == answers[1] && answers[0].lines().count() == 160);
    }
    let [one, two] = times.map(|times| percentile(&times, 0.5));
    println!("| 160 hard boards on replicas of one thread | ms | times as fast |\n| --- | ---: | ---: |");
    println!(
        "| one | {} | 1.00 |\n| two | {} | {:.2} |",
        millis(one),
        millis(two),
        one.div_duration_f64(two)
    );
}
