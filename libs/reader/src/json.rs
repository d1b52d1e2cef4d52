//! Records in JSON: one a line as `curling level` writes them, or indented, or in an array.

use std::{borrow::Cow, fmt};

use curling_core::Board;
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::{Deserializer, value::RawValue};

use crate::entry::{Entry, Form};
use crate::problem::Problem;
use crate::record::{NAMES, record};
use crate::signs::trim_start;
use crate::words::MAX_TEXT_BYTES;

const HELP: &str = r#"write a level such as {"width": 3, "height": 2, "cells": "201030"}"#;

/// The text before each key's closing quote. Single quotes count too, since that is how Python prints a mapping.
fn keys(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let before_colons = memchr::memchr_iter(b':', text).map(|colon| text[..colon].trim_ascii_end());
    before_colons.filter_map(|before| before.strip_suffix(b"\"").or_else(|| before.strip_suffix(b"'")))
}

pub(crate) fn has_key(text: &[u8]) -> bool {
    keys(text).next().is_some()
}

/// Whether `text` has a key that only a board's record would have.
pub(crate) fn has_key_of_record(text: &[u8]) -> bool {
    let is_ours = |name: &[u8]| NAMES.iter().any(|ours| name.eq_ignore_ascii_case(ours.as_bytes()));
    keys(text).filter_map(|key| key.rsplit(|byte| b"\"'".contains(byte)).next()).any(is_ours)
}

/// Whether `text` starts an object, which a title in braces does not.
pub(crate) fn opens_object(text: &[u8]) -> bool {
    text.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
}

/// Whether `text` starts an array of objects, which may be on later lines.
pub(crate) fn opens_array(text: &[u8]) -> bool {
    text.strip_prefix(b"[").is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{', ..]))
}

/// Whether `text` starts an object that does not end on its line.
pub(crate) fn is_unfinished(text: &[u8]) -> bool {
    text.starts_with(b"{") && first_value(text).is_err_and(|error| error.is_eof())
}

/// Whether `text` starts with a value that stands by itself. In `3 hard ones`, the 3 does not.
pub(crate) fn is_value(text: &[u8]) -> bool {
    first_value(text).is_ok_and(|length| matches!(trim_start(&text[length..]), [] | [b'{' | b']', ..]))
}

/// The length of the value that `text` starts with.
fn first_value(text: &[u8]) -> serde_json::Result<usize> {
    let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(values.byte_offset())
}

/// Reads the record that `text` is meant to start with, after `column` bytes of its line. Gives the entry and the
/// length of its text, which is `None` for all the rest of the line.
pub(crate) fn entry(line: u64, column: usize, text: &[u8]) -> (Entry, Option<usize>) {
    let json = first_value(text).is_err().then(|| with_finite_numbers(text));
    let json = json.as_deref().unwrap_or(text);
    let (board, length) = match first_value(json) {
        Ok(length) if json.starts_with(b"{") || is_value(json) => {
            (board(&String::from_utf8_lossy(&json[..length])), Some(length))
        }
        Err(error) if error.is_eof() && text.len() >= MAX_TEXT_BYTES => {
            (Err(format!("a level takes at most {} KiB", MAX_TEXT_BYTES >> 10)), None)
        }
        damaged => {
            let column = column + damaged.map_or_else(|error| error.column(), |length| length + 1);
            (Err(format!("this line is not JSON, from column {column} on")), start_of_next_object(text))
        }
    };
    let entry = match board {
        Ok((board, form)) => Entry::Board(line, board, form),
        Err(cause) => {
            Entry::Invalid(Problem::quoting(line, cause, &text[..length.unwrap_or(text.len())], HELP))
        }
    };
    (entry, length)
}

/// Python writes a missing label as `NaN`, which JSON does not have. This puts a 0 of the same length in its place.
fn with_finite_numbers(text: &[u8]) -> Vec<u8> {
    let mut json = text.to_vec();
    for word in [&b"NaN"[..], b"Infinity"] {
        for start in memchr::memmem::find_iter(text, word) {
            json[start..start + word.len()].fill(b' ');
            json[start] = b'0';
        }
    }
    json
}

/// Where reading can go on after a damaged record, if its line has another.
fn start_of_next_object(text: &[u8]) -> Option<usize> {
    let is_value_of_key = |brace: usize| text[..brace].trim_ascii_end().ends_with(b":");
    memchr::memchr_iter(b'{', text)
        .find(|&brace| has_key(&text[..brace]) && opens_object(&text[brace..]) && !is_value_of_key(brace))
}

fn board(json: &str) -> Result<(Board, Form), String> {
    record(&Deserializer::from_str(json).deserialize_map(Fields).or(Err("this JSON is no level"))?)
}

/// Collects an object's keys with the text of each value. Unlike a map, it keeps a key that is repeated.
struct Fields;

impl<'a> Visitor<'a> for Fields {
    type Value = Vec<(String, Cow<'a, str>)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            let text = match value.get() {
                "null" => "".into(),
                string if string.starts_with('"') => serde_json::from_str(string).unwrap_or(string.into()),
                other => other.into(),
            };
            fields.push((key, text));
        }
        Ok(fields)
    }
}
