//! The values of options that several commands share.

use std::{ops::RangeInclusive, time::Duration};

use curling_core::{Board, ThrowLimit};

/// A duration such as `500ms` or `2s`.
pub(crate) fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be above zero".to_owned()) } else { Ok(duration) }
}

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
