//! The values of options that several commands share.

use std::ops::RangeInclusive;

use curling_core::{Board, ThrowLimit};

/// A width and a height.
pub(crate) fn size(text: &str) -> Result<(usize, usize), String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=Board::MAX_SIDE).contains(side));
    match text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height))) {
        Some((1, 1)) => Err("a board needs two squares, for the start and the goal".to_owned()),
        size => {
            size.ok_or_else(|| format!("write WIDTHxHEIGHT, each 1 to {}, such as 20x10", Board::MAX_SIDE))
        }
    }
}

/// One number of throws, or a range with both its ends.
pub(crate) fn throws(text: &str) -> Result<RangeInclusive<ThrowLimit>, &'static str> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match (least.parse(), most.trim_start_matches('=').parse()) {
        (Ok(least), Ok(most)) if least <= most => Ok(least..=most),
        _ => Err("write one number, or A..B with 1 <= A <= B <= 64"),
    }
}
