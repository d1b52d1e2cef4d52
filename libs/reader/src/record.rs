//! A record is a board with named fields: a JSON object, a row of a table, or a mapping in Python.

use std::borrow::Cow;

use curling_core::{Board, BoardError, ThrowLimit};
use serde_json::value::{RawValue, to_raw_value};

use crate::entry::Labels;
use crate::problem::{UTF8_HELP, excerpt, is_garbled};
use crate::signs::{is_digits, parse, split};

/// The fields that make a board.
pub(crate) const NAMES: [&str; 3] = ["width", "height", "cells"];

/// How spreadsheets, R, pandas and polars write a value that is missing.
const MISSING: [&str; 6] = ["", "NaN", "null", "NA", "<NA>", "None"];

const AS_TEXT_HELP: &str = "have the spreadsheet or the data frame keep the column `cells` as text";

/// The names and values of a record's fields, as they were given.
pub struct Record(pub(crate) Vec<(String, Box<RawValue>)>);

/// A record, or why some text is none.
pub(crate) type Fields = Result<Record, String>;

fn text(value: &RawValue) -> Cow<'_, str> {
    match value.get() {
        "null" => "".into(),
        string if string.starts_with('"') => serde_json::from_str(string).unwrap_or(string.into()),
        other => other.into(),
    }
}

/// Whether a field's name is this one, in any letter case.
pub(crate) fn is_named(field: &str, name: &str) -> bool {
    field.trim().eq_ignore_ascii_case(name)
}

impl Record {
    /// A record whose values are all text, as those of a table are.
    pub fn of_texts(fields: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(fields.into_iter().filter_map(|(name, text)| Some((name, to_raw_value(&text).ok()?))).collect())
    }

    /// Makes the board, or says why the fields are none. Unknown ones are ignored.
    pub fn board(&self) -> Result<(Board, Labels), String> {
        let named =
            |name| self.0.iter().filter(move |field| is_named(&field.0, name)).map(|field| text(&field.1));
        let [width, height, cells] = NAMES.map(|name| match named(name).next() {
            // In JSON, this may be two records that have run together.
            Some(_) if named(name).count() > 1 => Err(format!("this record has `{name}` twice")),
            Some(text) if is_garbled(text.as_bytes()) => Err(format!("`{name}` is not UTF-8; {UTF8_HELP}")),
            Some(text) if !text.trim().is_empty() => Ok(text),
            _ => Err(format!("this record has no `{name}`")),
        });
        let not_whole =
            |name, text: &str| format!("`{name}` must be a whole number, not `{}`", excerpt(text, 24));
        let side = |name, text: Cow<str>| whole_number(&text).ok_or_else(|| not_whole(name, text.trim()));
        let board = board(side("width", width?)?, side("height", height?)?, cells?.trim())?;
        let throws = named("throws").next().and_then(|text| length(&text));
        let bad_limit =
            |text: &str| format!("`max_throws` must be 1 to 64 or empty, not `{}`", excerpt(text, 24));
        let limit = named("max_throws").find(|text| !MISSING.iter().any(|word| is_named(text, word)));
        let max_throws = limit.map(|text| length(&text).ok_or_else(|| bad_limit(&text))).transpose()?;
        Ok((board, Labels { max_throws, throws }))
    }

    /// The fields that are not part of the board.
    pub fn other_fields(&self) -> impl Iterator<Item = &(String, Box<RawValue>)> {
        self.0.iter().filter(|(field, _)| !NAMES.iter().any(|name| is_named(field, name)))
    }
}

/// Table libraries may write a 3 as `3.0`, or as `3,0`.
fn whole_number(text: &str) -> Option<usize> {
    let words: Vec<_> = split(text.replace(',', ".").as_bytes()).collect();
    let [word] = &words[..] else { return None };
    parse(word).filter(|number: &f64| number.fract() == 0.0 && *number >= 0.0).map(|number| number as usize)
}

fn length(text: &str) -> Option<ThrowLimit> {
    ThrowLimit::new(whole_number(text)?.try_into().ok()?).ok()
}

fn board(width: usize, height: usize, text: &str) -> Result<Board, String> {
    // To keep digits as text in a spreadsheet, people write `'0023` or `="0023"`.
    let digits = text.trim_start_matches(['\'', '=']).trim_end_matches(".0").as_bytes();
    let cells = if is_digits(digits) { digits.to_vec() } else { split(digits).flatten().collect() };
    let shown = || excerpt(text, 24);
    if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() {
        return Err(format!("something has rounded `cells` to the number {}; {AS_TEXT_HELP}", shown()));
    }
    if !cells.first().is_some_and(u8::is_ascii_digit) {
        return Err(format!("`cells` must be a string of digits, not `{}`", shown()));
    }
    let may_have_lost_zeros = cells[0] != b'0' && is_digits(digits);
    Board::new(width, height, cells).map_err(|error| match error {
        BoardError::CellCount { expected, found } if found < expected && may_have_lost_zeros => {
            format!("{error}; if something has dropped their leading zeros, {AS_TEXT_HELP}")
        }
        _ => error.to_string(),
    })
}
