//! How long a level and a hard board take beside boards that run out of time.

use std::process::Command;
use std::time::{Duration, Instant};

use curling_client::{Board, Client, LevelSpec, Options, Remote, ThrowLimit};
use curling_tests::process::ServerProcess;
use curling_tests::{hard_board, random_boards};
use futures_util::{StreamExt, stream};
use tokio::{task::JoinSet, time::sleep};

use super::{Args, millis, percentile, turns::board_taking};

/// What the others send. In a bulk job, one board of 500 runs out of time.
#[derive(Clone, Copy, Debug)]
enum Crowd {
    EightCallersWithBulkBatches,
    OneCallerWithEightBulkBatches,
    OneBulkStream,
    OneCallerWith600EndlessBoards,
}

fn deep() -> Options {
    Options::default().with_max_throws(ThrowLimit::MAX)
}

async fn connect(server: &ServerProcess) -> Client {
    Client::connect(Remote::new(&server.address)).await.unwrap()
}

impl Crowd {
    /// The crowd goes on until its tasks are dropped. Where it is one caller with batches, that is `prober`.
    async fn gather(self, server: &ServerProcess, prober: &Client) -> JoinSet<()> {
        let mut bulk = random_boards(1, 499, 20);
        bulk.push(hard_board());
        let own = connect(server).await;
        let mut tasks = JoinSet::new();
        let mut keep_calling = |client: Client, boards: Vec<Board>| {
            tasks.spawn(async move { while client.solve_batch(&boards, deep()).await.is_ok() {} });
        };
        for _ in 0..8 {
            match self {
                Self::EightCallersWithBulkBatches => {
                    keep_calling(connect(server).await, [&bulk[..]; 8].concat())
                }
                Self::OneCallerWithEightBulkBatches => keep_calling(prober.clone(), [&bulk[..]; 8].concat()),
                Self::OneBulkStream | Self::OneCallerWith600EndlessBoards => {}
            }
        }
        if let Self::OneCallerWith600EndlessBoards = self {
            for _ in 0..600 {
                keep_calling(own.clone(), vec![hard_board()]);
            }
        } else if let Self::OneBulkStream = self {
            let boards = stream::iter(bulk.into_iter().cycle().take(1_000_000));
            tasks.spawn(own.solve(boards, deep()).for_each(async |_| ()));
        }
        tasks
    }
}

pub(super) async fn report(args: &Args) {
    let (hard, _) = board_taking(150..250);
    let level = LevelSpec::new(12, 12, ThrowLimit::new(28).unwrap());
    let rows = [
        (Crowd::EightCallersWithBulkBatches, "512MiB"),
        (Crowd::OneCallerWithEightBulkBatches, "192MiB"),
        (Crowd::OneBulkStream, "256MiB"),
        (Crowd::OneCallerWith600EndlessBoards, "512MiB"),
    ];
    println!("| work | beside | memory | build | ms alone | median ms | worst ms | peak MB |");
    println!("| --- | --- | --- | --- | ---: | ---: | ---: | ---: |");
    for (crowd, memory) in rows {
        for (build, program) in args.builds("curling-server") {
            let server =
                ServerProcess::from(Command::new(program).args(["--threads", "2", "--max-memory", memory]));
            let client = connect(&server).await;
            let is_board = matches!(crowd, Crowd::OneCallerWith600EndlessBoards);
            let probe = async || {
                let mut times = Vec::new();
                for _ in 0..args.runs {
                    let began = Instant::now();
                    if is_board {
                        client.solve_one(&hard, deep()).await.unwrap();
                    } else {
                        client.generate(&level, deep()).await.unwrap();
                    }
                    times.push(began.elapsed());
                }
                [0.5, 1.0].map(|share| millis(percentile(&times, share)))
            };
            let [alone, _] = probe().await;
            let _tasks = crowd.gather(&server, &client).await;
            sleep(Duration::from_millis(500)).await;
            let [median, worst] = probe().await;
            let work = if is_board { "a hard board" } else { "a level" };
            let peak = server.process.peak_megabytes();
            println!(
                "| {work} | {crowd:?} | {memory} | {build} | {alone} | {median} | {worst} | {peak:.0} |"
            );
        }
    }
}
