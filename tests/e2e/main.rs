//! Both binaries and both libraries, over real sockets and pipes.

#![cfg(unix)]

mod admission;
mod browsers;
mod common;
mod comparing;
mod compression;
mod connections;
mod explaining;
mod game;
mod generating;
mod grading;
mod health;
mod http_rules;
mod json;
mod limit;
mod monitoring;
mod names;
mod outside_clients;
mod packs;
mod pictures;
mod proxies;
mod reading;
mod recipes;
mod reloading;
mod replicas;
mod retrying;
mod rpcs;
mod scheduling;
mod security;
mod shutdown;
mod slow_readers;
mod solving;
mod starting;
mod stressing;
mod test_sets;
mod time_limits;

use curling_core::Board;

/// Boards with the answers 1, 2 and -1, as a judge file without its terminator.
const THREE: &str = "2 1\n2 3\n3 2\n2 0 1\n0 3 0\n3 1\n2 1 3\n";

/// A board won by right, down.
fn easy_board() -> Board {
    Board::new(3, 2, "201030").unwrap()
}

/// A temporary folder, to run `curling` in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, name: &str, args: &str) -> std::process::Command {
        let mut command = curling_tests::process::binary(name);
        command.current_dir(&self.0).args(args.split(' '));
        command
    }

    fn curling(&self, args: &str, input: &str) -> curling_tests::process::Ran {
        curling_tests::process::run(&mut self.command("curling", args), input)
    }

    /// Runs a script, which finds `curling` on its path.
    fn shell(&self, script: &str) -> curling_tests::process::Ran {
        let curling = std::path::PathBuf::from(curling_tests::process::binary("curling").get_program());
        let path = format!("{}:{}", curling.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = std::process::Command::new("sh");
        curling_tests::process::run(shell.current_dir(&self.0).env("PATH", path).args(["-c", script]), "")
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Runs blocking code from an async test whose server must keep running meanwhile.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap()
}
