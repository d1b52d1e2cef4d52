//! A record is a board with named fields: a JSON object, a row of a table, or a mapping in Python.

use curling_core::{Board, BoardError};

use crate::entry::Form;
use crate::problem::{UTF8_HELP, excerpt, is_garbled};
use crate::signs::{is_digits, parse, split};

/// The fields that make a board.
pub(crate) const NAMES: [&str; 3] = ["width", "height", "cells"];

const AS_TEXT_HELP: &str = "have the column `cells` read and saved as text";

/// Makes a board from the names and texts of a record's fields, or says why they are none. A name may be in any
/// letter case, and unknown ones are ignored.
pub fn record(fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<(Board, Form), String> {
    let named = |name: &'static str| {
        let matching = fields.iter().filter(move |(key, _)| key.as_ref().trim().eq_ignore_ascii_case(name));
        matching.map(|(_, text)| text.as_ref().trim())
    };
    let [width, height, cells] = NAMES.map(|name| match (named(name).next(), named(name).nth(1)) {
        (None | Some(""), _) => Err(format!("this record has no `{name}`")),
        // In JSON, this may be two records that have run together.
        (_, Some(_)) => Err(format!("this record has `{name}` twice")),
        (Some(text), None) if is_garbled(text.as_bytes()) => {
            Err(format!("`{name}` is not UTF-8; {UTF8_HELP}"))
        }
        (Some(text), None) => Ok(text),
    });
    let side = |name, text| {
        whole_number(text)
            .ok_or_else(|| format!("`{name}` must be a whole number, not `{}`", excerpt(text, 24)))
    };
    let board = board(side("width", width?)?, side("height", height?)?, cells?)?;
    let throws =
        named("throws").next().and_then(whole_number).and_then(|throws| throws.to_string().parse().ok());
    Ok((board, Form::Record { throws }))
}

/// Table libraries may write a 3 as `3.0`, or as `3,0`.
fn whole_number(text: &str) -> Option<usize> {
    let words: Vec<_> = split(text.replace(',', ".").as_bytes()).collect();
    let [word] = &words[..] else { return None };
    parse(word).filter(|number: &f64| number.fract() == 0.0 && *number >= 0.0).map(|number| number as usize)
}

fn board(width: usize, height: usize, text: &str) -> Result<Board, String> {
    // To keep digits as text in a spreadsheet, people write `'0023` or `="0023"`.
    let digits = text.trim_start_matches(['\'', '=']).trim_end_matches(".0").as_bytes();
    let cells = if is_digits(digits) { digits.to_vec() } else { split(digits).flatten().collect() };
    let shown = || excerpt(text, 24);
    if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() {
        return Err(format!(
            "a spreadsheet or a data frame has rounded `cells` to the number {}; {AS_TEXT_HELP}",
            shown()
        ));
    }
    if !cells.first().is_some_and(u8::is_ascii_digit) {
        return Err(format!("`cells` must be a string of digits, not `{}`", shown()));
    }
    let may_have_lost_zeros = cells[0] != b'0' && is_digits(digits);
    Board::new(width, height, cells).map_err(|error| match error {
        BoardError::CellCount { expected, found } if found < expected && may_have_lost_zeros => {
            format!(
                "{error}; if a spreadsheet or a data frame has dropped their leading zeros, {AS_TEXT_HELP}"
            )
        }
        _ => error.to_string(),
    })
}
