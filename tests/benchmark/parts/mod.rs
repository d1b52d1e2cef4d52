//! The benchmark's options, and its parts.

mod any_limit;
mod beside_bulk;
mod calls;
mod game;
mod load;
mod overload;
mod sharing;
mod small_calls;
mod speed;
mod stages;
mod turns;
mod workloads;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Args {
    /// Run only these parts
    parts: Vec<Part>,
    /// Also time this judge program, which reads standard input (an absolute path)
    #[arg(long, value_name = "PROGRAM")]
    judge: Option<PathBuf>,
    /// Also time the binaries in this folder, such as another release's (an absolute path)
    #[arg(long, value_name = "FOLDER")]
    against: Option<PathBuf>,
    /// Time these judge files instead of the generated ones (absolute paths)
    #[arg(long, value_name = "FILE[:MAX_THROWS]")]
    file: Vec<String>,
    /// The runs of each measurement, of which the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Leave out the plain reference searches, which take most of the time
    #[arg(long)]
    no_references: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    /// The binary of this name in each build that is measured, with the build's label.
    fn builds(&self, name: &str) -> Vec<(&'static str, PathBuf)> {
        let own = ("this", curling_tests::process::binary(name).get_program().into());
        [own].into_iter().chain(self.against.as_ref().map(|folder| ("other", folder.join(name)))).collect()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Throughput and the client's memory
    Speed,
    /// Random boards at 64 throws
    AnyLimit,
    /// The processor time of each stage of a board's trip
    Stages,
    /// Throughput of the unary calls and of JSON
    Calls,
    /// The server's processor time for one small call
    SmallCalls,
    /// Latency, cancellation and the server's memory
    Load,
    /// How hard boards share the cores
    Turns,
    /// A job of hard boards on one replica and on two
    Replicas,
    /// One caller beside others that do their worst
    Sharing,
    /// Ordinary files and levels beside callers whose work runs out of time
    BesideBulk,
    /// More workers than the server has room for
    Overload,
    /// The server's memory under the worst mix of callers, and under tiny frames
    Memory,
    /// Level design
    Levels,
    /// The review of a game, against a hint for each throw
    Review,
    /// Hard boards
    Hard,
    #[value(hide = true)]
    ServerWithoutSearch,
    #[value(hide = true)]
    ServerWithOnlyHealth,
}

#[tokio::main]
pub(crate) async fn main() {
    let args = Args::parse();
    if args.parts == [Part::ServerWithoutSearch] {
        return speed::serve_without_search().await;
    }
    if args.parts == [Part::ServerWithOnlyHealth] {
        return small_calls::serve_only_health().await;
    }
    for &part in
        Part::value_variants().iter().filter(|part| args.parts.is_empty() || args.parts.contains(part))
    {
        match part {
            Part::Speed => speed::report(&args),
            Part::AnyLimit => any_limit::report(&args),
            Part::Stages => stages::report(&args),
            Part::Calls => calls::report(&args).await,
            Part::SmallCalls => small_calls::report(&args),
            Part::Overload => overload::report(&args).await,
            Part::BesideBulk => beside_bulk::report(&args).await,
            Part::Load => load::report(&args).await,
            Part::Turns => turns::report().await,
            Part::Replicas => turns::replicas(args.runs),
            Part::Sharing => sharing::report().await,
            Part::Memory => sharing::memory(&args).await,
            Part::Levels => game::levels(),
            Part::Review => game::review(&args),
            Part::Hard => game::hard_boards(&args),
            Part::ServerWithoutSearch | Part::ServerWithOnlyHealth => {}
        }
        println!();
    }
}

/// The time that this share of `times` does not exceed.
fn percentile(times: &[Duration], share: f64) -> Duration {
    let mut times = times.to_vec();
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize]
}

/// The run with the median ratio, together with its other figures.
fn median_run<T>(mut runs: Vec<(f64, T)>) -> (f64, T) {
    runs.sort_by(|one, other| one.0.total_cmp(&other.0));
    runs.swap_remove(runs.len() / 2)
}

fn millis(time: Duration) -> String {
    speed::figure(Some(time.as_secs_f64() * 1e3))
}
