//! What makes two levels of a pack the same, however either is turned or mirrored.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use crate::{Board, Level, ThrowLimit, replay};

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// A hash that is the same for all eight forms of a board.
pub(super) fn board_fingerprint(board: &Board) -> Option<u64> {
    let mut rows: Vec<Vec<u8>> = board.cells().chunks(board.width()).map(Vec::from).collect();
    // Mirroring top to bottom and across the diagonal, in turn, passes through all eight forms.
    let next_form = |step| {
        if step % 2 == 0 {
            rows.reverse();
        } else {
            rows = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect();
        }
        hash(&rows)
    };
    (0..8).map(next_form).min()
}

/// A hash that is the same for levels that play the same: their routes have the same directions and slide lengths.
pub(super) fn route_fingerprint(Level { board, solution, .. }: &Level) -> Option<u64> {
    let start = board.start();
    let steps = replay(board, solution.route()?, ThrowLimit::MAX).steps;
    let from_start = |at: usize, start: usize| at.cast_signed() - start.cast_signed();
    let mut stops: Vec<_> = steps
        .iter()
        .map(|step| (from_start(step.stop.row, start.row), from_start(step.stop.column, start.column)))
        .collect();
    let next_form = |step| {
        for (down, right) in &mut stops {
            (*down, *right) = if step % 2 == 0 { (-*down, *right) } else { (*right, *down) };
        }
        hash(&stops)
    };
    (0..8).map(next_form).min()
}
