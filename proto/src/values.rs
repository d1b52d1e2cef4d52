//! Conversions for the values of throws: the four of an explanation, and the two of a review.

use curling_core::{Direction, ThrowReview, ThrowValue};

use crate::{WireError, convert, v1};

fn wire_value(direction: Direction, value: ThrowValue) -> v1::ThrowValue {
    let result = match value {
        ThrowValue::Wins { .. } => v1::ThrowResult::Wins,
        ThrowValue::DeadEnd => v1::ThrowResult::DeadEnd,
        ThrowValue::Blocked => v1::ThrowResult::Blocked,
        ThrowValue::OffBoard => v1::ThrowResult::OffBoard,
        ThrowValue::Unknown { .. } => v1::ThrowResult::Unknown,
    };
    v1::ThrowValue {
        direction: v1::Direction::from(direction).into(),
        result: result.into(),
        throws: value.throws(),
        lower_bound: value.lower_bound(),
    }
}

fn read_value(message: v1::ThrowValue) -> Option<(Direction, ThrowValue)> {
    let v1::ThrowValue { direction, result, throws, lower_bound } = message;
    let value = match v1::ThrowResult::try_from(result).unwrap_or_default() {
        v1::ThrowResult::Wins => ThrowValue::Wins { throws: throws? },
        v1::ThrowResult::DeadEnd => ThrowValue::DeadEnd,
        v1::ThrowResult::Blocked => ThrowValue::Blocked,
        v1::ThrowResult::OffBoard => ThrowValue::OffBoard,
        v1::ThrowResult::Unknown => ThrowValue::Unknown { lower_bound },
        v1::ThrowResult::Unspecified => return None,
    };
    Some((convert::direction("direction", 0, direction).ok()?, value))
}

pub(crate) fn wire_throw_values(values: [ThrowValue; 4]) -> [v1::ThrowValue; 4] {
    Direction::ALL.map(|direction| wire_value(direction, values[direction as usize]))
}

pub(crate) fn read_throw_values(messages: &[v1::ThrowValue]) -> Result<[ThrowValue; 4], WireError> {
    let read = |expected: Direction| {
        let (direction, value) = read_value(*messages.get(expected as usize)?)?;
        (direction == expected).then_some(value)
    };
    match Direction::ALL.map(read) {
        [Some(up), Some(right), Some(down), Some(left)] => Ok([up, right, down, left]),
        _ => Err(WireError::ThrowValues),
    }
}

impl From<ThrowReview> for v1::ThrowReview {
    fn from(ThrowReview { throw, played, best_throw, best }: ThrowReview) -> Self {
        Self { played: Some(wire_value(throw, played)), best: Some(wire_value(best_throw, best)) }
    }
}

impl TryFrom<v1::ThrowReview> for ThrowReview {
    type Error = WireError;

    fn try_from(v1::ThrowReview { played, best }: v1::ThrowReview) -> Result<Self, WireError> {
        let (throw, played) = played.and_then(read_value).ok_or(WireError::Review)?;
        let (best_throw, best) = best.and_then(read_value).ok_or(WireError::Review)?;
        Ok(Self { throw, played, best_throw, best })
    }
}
