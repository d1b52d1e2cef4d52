//! Packs of levels: JSON objects, one a line as `curling level --format json` writes them, or as other tools do.

use curling_core::{Board, ThrowLimit};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Deserializer, Value, value::RawValue};

use crate::entry::{Entry, Form};
use crate::problem::Problem;
use crate::signs::{Sign, sign};
use crate::words::MAX_TEXT_BYTES;

const HELP: &str = r#"write a level such as {"width": 3, "height": 2, "cells": "201030"}"#;

/// Whether `text` is meant as a level, which makes its file a pack.
pub(crate) fn is_level(text: &[u8]) -> bool {
    text.starts_with(b"{") && memchr::memmem::find(text, br#""cells""#).is_some()
}

/// Whether `text` starts an array of objects, which may be on later lines.
pub(crate) fn opens_array(text: &[u8]) -> bool {
    text.strip_prefix(b"[").is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{', ..]))
}

/// Whether `text` starts an object that does not end on its line.
pub(crate) fn is_unfinished(text: &[u8]) -> bool {
    let first_value = || Deserializer::from_slice(text).into_iter::<IgnoredAny>().next();
    text.starts_with(b"{") && first_value().is_some_and(|value| value.is_err_and(|error| error.is_eof()))
}

/// Reads the JSON that `text` starts with, after `column` bytes of its line. Gives the entry and the
/// length of its text, which is `None` for all the rest of the line. Text that is no JSON has no entry.
pub(crate) fn entry(line: u64, column: usize, text: &[u8]) -> Option<(Entry, Option<usize>)> {
    let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let (level, length) = match values.next()? {
        Ok(_) if text.starts_with(b"{") || is_between_values(&text[values.byte_offset()..]) => {
            let length = values.byte_offset();
            (level(&String::from_utf8_lossy(&text[..length])), Some(length))
        }
        Err(error) if text.starts_with(b"{") => {
            let cause = match error.is_eof() && text.len() == MAX_TEXT_BYTES {
                true => format!("a level takes at most {} KiB", MAX_TEXT_BYTES >> 10),
                false => format!("this line is not JSON, from column {} on", column + error.column()),
            };
            (Err(cause), memchr::memmem::find(text, b"}{").map(|brace| brace + 1))
        }
        _ => return None,
    };
    let entry = match level {
        Ok((board, throws)) => Entry::Board(line, board, Form::Record { throws }),
        Err(cause) => {
            Entry::Invalid(Problem::quoting(line, cause, &text[..length.unwrap_or(text.len())], HELP))
        }
    };
    Some((entry, length))
}

/// Whether the line ends here, or goes on with a level. In `3 hard ones`, the 3 is no JSON.
fn is_between_values(mut text: &[u8]) -> bool {
    while let (Sign::Separator, length) = sign(text) {
        text = &text[length..];
    }
    matches!(text, [] | [b'{' | b']', ..])
}

/// Other keys are passed over. A repeated one is refused, since it may be two levels run together.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    width: Value,
    height: Value,
    cells: Value,
    throws: Option<Box<RawValue>>,
}

fn level(json: &str) -> Result<(Board, Option<ThrowLimit>), String> {
    if !json.starts_with('{') {
        return Err("this JSON is no level".to_owned());
    }
    let level: Fields = serde_json::from_str(json)
        .map_err(|error| format!("this JSON is no level: {}", without_place(&error)))?;
    let number = |key: &str, value: &Value| {
        let whole = value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0);
        whole.map(|number| number as u32).ok_or_else(|| format!("this level needs a whole number as `{key}`"))
    };
    let cells = level.cells.as_str().ok_or("this level needs a string of digits as `cells`")?;
    let width = number("width", &level.width)?;
    let height = number("height", &level.height)?;
    let throws = level.throws.and_then(|label| label.get().trim_end_matches(".0").parse().ok());
    Ok((Board::new(width as usize, height as usize, cells).map_err(|error| error.to_string())?, throws))
}

/// The parser counts lines and columns within the one value.
fn without_place(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}
