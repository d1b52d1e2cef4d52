//! A level of a pack: one line of JSON, as `curling level --format json` writes it.

use curling_core::{Board, ThrowLimit};
use serde_json::Value;

use super::boards::Entry;
use super::problem::{Problem, excerpt};

/// This is several times the length of the largest level.
pub(super) const MAX_LINE_BYTES: usize = 32 << 10;

const HELP: &str = r#"write a level on one line, such as {"width": 3, "height": 2, "cells": "201030"}"#;

/// Reads the `text` of a line. Keys that it does not know are passed over.
pub(super) fn entry(line: u64, text: &str) -> Entry {
    match level(text) {
        Ok((board, throws)) => Entry::Level(line, board, throws),
        Err(cause) => Entry::Invalid(Box::new(Problem {
            line: Some(line),
            cause,
            quote: Some(excerpt(text, 100)),
            help: Some(HELP.to_owned()),
        })),
    }
}

fn level(text: &str) -> Result<(Board, ThrowLimit), String> {
    // A line may end in a comma or a Ctrl-Z, so only its first value is read.
    let first = serde_json::Deserializer::from_str(text).into_iter::<Value>().next().transpose();
    let level = first.map_err(|error| format!("this line is not JSON, from column {} on", error.column()))?;
    let level = level.unwrap_or_default();
    let number = |key: &str| {
        let whole = level[key].as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0);
        whole.map(|number| number as u32).ok_or_else(|| format!("this level needs a whole number as `{key}`"))
    };
    let cells = level["cells"].as_str().ok_or("this level needs a string of digits as `cells`")?;
    let board = Board::new(number("width")? as usize, number("height")? as usize, cells);
    let throws = match level["throws"] {
        Value::Null => ThrowLimit::default(),
        _ => ThrowLimit::new(number("throws")?).map_err(|error| format!("`throws` is wrong: {error}"))?,
    };
    Ok((board.map_err(|error| error.to_string())?, throws))
}
