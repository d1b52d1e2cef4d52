//! How long ordinary work takes beside other callers whose work runs out of time, against the manual's rule.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use curling_client::{Client, LevelSpec, Options, Remote, ThrowLimit};
use curling_tests::process::{Process, ServerProcess, binary};
use curling_tests::{hard_board, judge_file};
use futures_util::{StreamExt, stream};
use tokio::{task::JoinSet, time::sleep};

use super::{Args, millis, percentile, workloads};

/// What each of the other callers sends.
#[derive(Clone, Copy, Debug)]
enum Crowd {
    EndlessBoards,
    FortyHardLevels,
}

fn deep() -> Options {
    Options::default().with_max_throws(ThrowLimit::MAX)
}

impl Crowd {
    /// The callers go on until their tasks are dropped.
    async fn gather(self, callers: u32, server: &ServerProcess) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        for _ in 0..callers {
            let client = Client::connect(Remote::new(&server.address)).await.unwrap();
            match self {
                Self::EndlessBoards => {
                    tasks.spawn(
                        client.solve(stream::repeat(hard_board()).take(1000), deep()).for_each(async |_| ()),
                    );
                }
                Self::FortyHardLevels => {
                    let level = LevelSpec::new(9, 9, ThrowLimit::new(60).unwrap());
                    let calls = stream::repeat(client)
                        .take(10_000)
                        .map(move |client| async move { client.generate(&level, deep()).await });
                    tasks.spawn(calls.buffer_unordered(40).for_each(async |_| ()));
                }
            }
        }
        tasks
    }
}

/// The median time of a command, or of fewer runs once one has taken a minute.
async fn time_of(command: &str, folder: &Path, server: &ServerProcess, runs: u16) -> Duration {
    let mut times = Vec::new();
    for _ in 0..runs {
        let began = Instant::now();
        let mut process = Process::start(
            binary("curling")
                .args(command.split(' '))
                .args(["--server", &server.address])
                .current_dir(folder),
        );
        let ran = tokio::task::spawn_blocking(move || process.finish_within(Duration::from_hours(1)))
            .await
            .unwrap();
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        times.push(began.elapsed());
        if began.elapsed() > Duration::from_mins(1) {
            break;
        }
    }
    percentile(&times, 0.5)
}

pub(super) async fn report(args: &Args) {
    let folder = tempfile::tempdir().unwrap();
    let full = workloads::generated(args.seed).into_iter().find(|workload| workload.name == "full").unwrap();
    std::fs::write(folder.path().join("full"), judge_file(&full.boards)).unwrap();
    let commands = [
        "solve full --max-throws 64",
        "solve full --explain --format json",
        "level --count 20 --throws 12..20 --size 12x12",
    ];
    let rows = [
        ("512MiB", 3, Crowd::EndlessBoards),
        ("512MiB", 8, Crowd::EndlessBoards),
        ("512MiB", 2, Crowd::FortyHardLevels),
        ("192MiB", 2, Crowd::EndlessBoards),
        ("192MiB", 2, Crowd::FortyHardLevels),
    ];
    println!("| `curling` | beside | memory | build | ms alone | ms beside them | ms that the rule allows |");
    println!("| --- | --- | --- | --- | ---: | ---: | ---: |");
    for (memory, callers, crowd) in rows {
        for (build, program) in args.builds("curling-server") {
            let server =
                ServerProcess::from(Command::new(program).args(["--threads", "2", "--max-memory", memory]));
            let mut times_alone = Vec::new();
            for command in commands {
                times_alone.push(time_of(command, folder.path(), &server, args.runs).await);
            }
            let _tasks = crowd.gather(callers, &server).await;
            sleep(Duration::from_secs(1)).await;
            for (command, alone) in commands.into_iter().zip(times_alone) {
                let beside = time_of(command, folder.path(), &server, args.runs).await;
                let allowed = alone * 3 * (callers + 1) + Duration::from_secs(1);
                let times = [alone, beside, allowed].map(millis).join(" | ");
                println!("| `{command}` | {callers} × {crowd:?} | {memory} | {build} | {times} |");
            }
        }
    }
}
