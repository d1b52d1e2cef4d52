//! What the end-to-end tests and the benchmark share: real binaries, real sockets, and boards.

#![cfg(unix)]
#![allow(missing_docs)]

pub mod grpc;
pub mod http;
pub mod local;
pub mod process;
pub mod proxy;
pub mod relay;

use std::time::{Duration, Instant};

use curling_core::{Board, Generator, ThrowLimit, reference};
use futures_util::FutureExt;

/// How long anything may take before a test fails rather than hangs. It measures nothing.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for a condition that has no event to wait on.
#[track_caller]
pub fn eventually<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    eventually_within(PATIENCE, what, check)
}

#[track_caller]
pub fn eventually_within<T>(patience: Duration, what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(began.elapsed() < patience, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub async fn patiently<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("gave up waiting")
}

/// Moves the clock of this test's runtime, and so of the servers and clients on it.
pub async fn skip(time: Duration) {
    tokio::time::pause();
    // The first poll moves the clock. Nothing is awaited while it is paused, or a `select!` that
    // dropped this future would leave it so.
    tokio::time::advance(time).now_or_never();
    tokio::time::resume();
    tokio::task::yield_now().await;
}

pub fn random_boards(seed: u64, count: usize, side: usize) -> Vec<Board> {
    let mut generator = Generator::new(seed);
    let mut board = || {
        let density = generator.share(0.1..=0.6);
        generator.board(side, side, density).unwrap()
    };
    (0..count).map(|_| board()).collect()
}

/// A board whose search at 64 throws outlasts any test.
pub fn hard_board() -> Board {
    include_str!("../boards/endless.txt").parse().unwrap()
}

pub fn judge_file(boards: &[Board]) -> String {
    boards.iter().map(Board::to_string).collect::<String>() + "0 0\n"
}

/// The answer of the plain reference search, under the contest's limit.
pub fn reference_answer(board: &Board) -> Option<u32> {
    reference::backtracking(board, ThrowLimit::default())
}

pub fn judge_output(answers: impl IntoIterator<Item = Option<u32>>) -> String {
    answers.into_iter().map(|throws| format!("{}\n", throws.map_or(-1, i64::from))).collect()
}
