//! How messages and drawings speak of things.

use curling_core::{Direction, Replay, ThrowReview, ThrowValue, Verdict};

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

/// A line for each throw of a game that was a mistake or was not settled, or else one line for the whole game.
pub fn review(reviews: &[ThrowReview]) -> Vec<String> {
    let remark = |(number, review): (usize, &ThrowReview)| {
        let best = review.best.lower_bound();
        let better = format!("{} wins in {best}", way(review.best_throw));
        let words = match review.played {
            ThrowValue::Unknown { lower_bound } if review.best_throw == review.throw => {
                format!("was not settled: it needs at least {lower_bound} throws")
            }
            _ if review.best_throw == review.throw => return None,
            ThrowValue::Wins { throws } => {
                format!(
                    "cost {}: it wins in {throws}, and {better}",
                    count(throws.saturating_sub(best), "throw")
                )
            }
            ThrowValue::Unknown { lower_bound } => {
                format!("cost at least {}: {better}", count(lower_bound.saturating_sub(best), "throw"))
            }
            _ => format!("lost the game: {better}"),
        };
        Some(format!("throw {number} ({}) {words}", way(review.throw)))
    };
    let remarks: Vec<String> = (1..).zip(reviews).filter_map(remark).collect();
    match reviews.first() {
        _ if !remarks.is_empty() => remarks,
        Some(first) if first.best == ThrowValue::DeadEnd => vec!["no first throw is known to win".to_owned()],
        _ => vec!["no mistake was found".to_owned()],
    }
}
