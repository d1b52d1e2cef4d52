//! How messages and drawings speak of things.

use curling_core::{Direction, Replay, Verdict};

/// `1 board`, `2 boards`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A route in the letters `URDL`.
pub fn letters(route: &[Direction]) -> String {
    route.iter().map(|direction| direction.letter()).collect()
}

/// A direction as a word.
pub fn way(direction: Direction) -> &'static str {
    ["up", "right", "down", "left"][direction as usize]
}

/// How a route ends, naming its first bad throw.
pub fn ending(route: &[Direction], replay: &Replay) -> String {
    let legal = replay.steps.len();
    let next = route.get(legal).map_or("", |&direction| way(direction));
    let throw = |fault| format!("throw {} ({next}) {fault}", legal + 1);
    match replay.verdict {
        Verdict::Wins => format!("reaches the goal in {}", count(legal, "throw")),
        Verdict::EndsShort => format!("short of the goal after {}", count(legal, "throw")),
        Verdict::Blocked => throw("goes into a block that touches the stone"),
        Verdict::OffBoard => throw("leaves the board"),
        Verdict::OverLimit => throw("is over the limit"),
        Verdict::ThrowsAfterGoal => throw("comes after the goal"),
    }
}
