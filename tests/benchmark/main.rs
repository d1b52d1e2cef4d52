//! The whole-process benchmark, for Linux. `docs/performance.md` explains its figures.

mod load;
mod speed;
mod workloads;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

/// The binaries' allocator, so that the core and the server without a search compare with them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Args {
    /// Run only this part
    part: Option<Part>,
    /// Also time this judge program, which reads standard input (an absolute path)
    #[arg(long, value_name = "PROGRAM")]
    judge: Option<PathBuf>,
    /// Time these judge files instead of the generated ones (absolute paths)
    #[arg(long, value_name = "FILE[:MAX_THROWS]")]
    file: Vec<String>,
    /// The runs of each measurement, of which the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Throughput and the client's memory
    Speed,
    /// Latency, cancellation and the server's memory
    Load,
    #[value(hide = true)]
    ServerWithoutSearch,
}

#[tokio::main]
async fn main() {
    let args = Args::parse();
    if args.part == Some(Part::ServerWithoutSearch) {
        return speed::serve_without_search().await;
    }
    if args.part != Some(Part::Load) {
        speed::report(&args);
    }
    if args.part != Some(Part::Speed) {
        load::report().await;
    }
}

/// The time that this share of `times` does not exceed.
fn percentile(times: &[Duration], share: f64) -> Duration {
    let mut times = times.to_vec();
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize]
}
