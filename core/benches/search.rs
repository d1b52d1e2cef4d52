//! The search alone, and the check of a board's cells.

use curling_core::{Board, Generator, ThrowLimit, reference, solve};
use divan::{Bencher, black_box};

const BOARDS: usize = 2000;

fn main() {
    divan::main();
}

/// Runs `work` on many boards, since one alone would train the branch predictor.
fn on_boards<T>(bencher: Bencher, side: usize, density: f64, work: impl Fn(&Board) -> T) {
    let mut generator = Generator::new(1);
    let boards: Vec<_> = (0..BOARDS).map(|_| generator.board(side, side, density).unwrap()).collect();
    bencher.counter(BOARDS).bench_local(|| boards.iter().for_each(|board| drop(black_box(work(board)))));
}

#[divan::bench(args = [8, 16, 20, 32, 64])]
fn ten_throws_by_side(bencher: Bencher, side: usize) {
    on_boards(bencher, side, 0.35, |board| solve(board, ThrowLimit::default()));
}

#[divan::bench(args = [10, 20, 30], sample_count = 10)]
fn dense_20x20_by_limit(bencher: Bencher, limit: u32) {
    on_boards(bencher, 20, 0.6, |board| solve(board, ThrowLimit::new(limit).unwrap()));
}

#[divan::bench(sample_count = 5)]
fn reference_20x20(bencher: Bencher) {
    on_boards(bencher, 20, 0.35, |board| reference::deepening(board, ThrowLimit::default()));
}

#[divan::bench]
fn check_20x20(bencher: Bencher) {
    on_boards(bencher, 20, 0.35, |board| Board::new(20, 20, board.cells()));
}
