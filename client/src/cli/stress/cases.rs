//! Boards within the judges' limits, chosen where programs go wrong.

use std::ops::RangeInclusive;

use curling_core::{Board, Generator, ThrowLimit, solve_until};

pub(super) const MIN_WIDTH: usize = 2;
const MAX_SIDE: usize = 20;

/// The board with this `number`. Large and small ones alternate, which shows stale state.
pub(super) fn board(number: u64, generator: &mut Generator) -> Board {
    let any = 1..=MAX_SIDE;
    let longest = MAX_SIDE..=MAX_SIDE;
    match number % 8 {
        0 | 4 => random(generator, 1..=5, 1..=5),
        1 => random(generator, 1..=8, 1..=8),
        2 => random(generator, any.clone(), any),
        3 => near_the_limit(generator),
        5 => random(generator, longest.clone(), longest),
        6 if number % 16 == 6 => random(generator, longest, any),
        6 => random(generator, any, longest),
        _ => random(generator, 3..=12, 3..=12),
    }
}

fn random(generator: &mut Generator, widths: RangeInclusive<usize>, heights: RangeInclusive<usize>) -> Board {
    loop {
        let width = generator.number(widths.clone());
        let height = generator.number(heights.clone());
        let density = generator.share(0.05..=0.65);
        if width >= MIN_WIDTH
            && let Ok(board) = generator.board(width, height, density)
        {
            return board;
        }
    }
}

/// A board that takes exactly the limit, or one throw more. About one in a hundred does.
fn near_the_limit(generator: &mut Generator) -> Board {
    let throws = ThrowLimit::default().get() + generator.number(0..=1) as u32;
    let limit = ThrowLimit::new(throws).unwrap_or_default();
    loop {
        let board = random(generator, 4..=12, 4..=12);
        if solve_until(&board, limit, &mut || true).throws() == Some(throws) {
            return board;
        }
    }
}
