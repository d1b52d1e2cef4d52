//! What it costs to ask whether a board can be won at all, beside the judge's question.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use curling_tests::judge_file;
use rustix::param::clock_ticks_per_second;

use super::{Args, millis, percentile, workloads};

pub(super) fn report(args: &Args) {
    let builds = args.builds("curling");
    println!("| workload | build | processor ms at 10 throws | at 64 throws | undecided |");
    println!("| --- | --- | ---: | ---: | ---: |");
    for workload in workloads::generated(args.seed).iter().take(2) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, judge_file(&workload.boards)).unwrap();
        for (build, program) in &builds {
            let [(at_ten, _), (at_most, undecided)] = ["10", "64"].map(|throws| {
                let runs = (0..args.runs).map(|_| solve(program, file.path(), throws));
                let (times, undecided): (Vec<_>, Vec<_>) = runs.unzip();
                (millis(percentile(&times, 0.5)), undecided.into_iter().max().unwrap())
            });
            println!("| {} | {build} | {at_ten} | {at_most} | {undecided} |", workload.name);
        }
    }
}

/// The processor time of one run, and the boards that it left undecided.
fn solve(program: &Path, input: &Path, throws: &str) -> (Duration, usize) {
    let before = time_of_children();
    let mut command = Command::new(program);
    command.args(["solve", "--max-throws", throws, "--time-limit", "200ms"]).arg(input);
    let answers = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(!answers.is_empty(), "{command:?} gave no answers");
    (time_of_children() - before, answers.matches("undecided").count())
}

/// The user and system time of the children that have ended, which are fields 16 and 17 of this file.
fn time_of_children() -> Duration {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks: u64 = stat.split(' ').skip(15).take(2).map(|field| field.parse::<u64>().unwrap()).sum();
    Duration::from_secs_f64(ticks as f64 / clock_ticks_per_second() as f64)
}
