//! What the end-to-end tests and the benchmark share: real binaries, real sockets, and boards.

#![allow(missing_docs)]

pub mod grpc;
pub mod local;
pub mod process;

use std::time::{Duration, Instant};

use curling_core::{Board, Generator, ThrowLimit, reference};

/// How long anything may take before a test fails rather than hangs. It measures nothing.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for a condition that has no event to wait on.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub async fn patiently<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("gave up waiting")
}

pub fn random_boards(seed: u64, count: usize, side: usize) -> Vec<Board> {
    let mut generator = Generator::new(seed);
    let mut board = || {
        let density = generator.share(0.1..=0.6);
        generator.board(side, side, density).unwrap()
    };
    (0..count).map(|_| board()).collect()
}

/// The first generated board whose search at 64 throws asks this often whether to stop.
pub fn hard_board(questions: u32) -> Board {
    let mut generator = Generator::new(1);
    let boards = std::iter::repeat_with(|| generator.board(40, 40, 0.7).unwrap());
    let outlasts = |board: &Board| {
        let mut questions = 0..questions;
        let solution = curling_core::solve_until(board, ThrowLimit::MAX, &mut || questions.next().is_none());
        matches!(solution.outcome, curling_core::Outcome::Undecided { .. })
    };
    boards.take(10_000).find(outlasts).expect("no hard board was found")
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
