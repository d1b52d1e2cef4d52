//! Records in JSON: one a line as `curling level` writes them, or indented, or in an array.

use std::{io, io::Read, iter};

use serde::de::{Deserialize, IgnoredAny};
use serde_json::Deserializer;
use serde_with::{DeserializeAs, Map, Same};

use crate::problem::{Result, TOO_LONG};
use crate::signs::{is_line_end, trim_start};
use crate::words::{MAX_TEXT_BYTES, Words};
use crate::{record::Fields, record::Record, titles};

pub(crate) const HELP: &str = r#"write a level such as {"width": 3, "height": 2, "cells": "201030"}"#;

/// Whether the text at `offset` opens an object with a key, perhaps in an array or with Python's single quotes.
/// Source code may have a list of strings in braces, which does not count.
pub(crate) fn opens_record(words: &mut Words<impl Read>, offset: usize) -> bool {
    let is_quote = |byte| matches!(byte, b'"' | b'\'');
    let mut bytes = words.bytes_from(offset).filter(|byte| !byte.is_ascii_whitespace()).peekable();
    iter::from_fn(|| bytes.next_if(|byte| b"[{".contains(byte))).take(4).last() == Some(b'{')
        && bytes.next().is_some_and(is_quote)
        && !matches!(bytes.skip_while(|&byte| !is_quote(byte)).nth(1), Some(b',' | b'}'))
}

/// Whether a line holds a record whose start is damaged, or has run into other text.
pub(crate) fn has_cells(text: &[u8]) -> bool {
    memchr::memchr_iter(b':', text).any(|colon| text[..colon].ends_with(b"cells\""))
        && !titles::is_comment(text)
}

/// Whether `text` starts with what may follow a record in an array.
pub(crate) fn goes_on(text: &[u8]) -> bool {
    matches!(text, [b'{' | b'[' | b']', ..] | [b'n', b'u', b'l', b'l', ..])
}

#[derive(Default)]
pub(crate) struct Json {
    /// The indentation of the line on which the latest record starts.
    indent: usize,
    /// That record is damaged, and did not end on its line. Its other lines are no entries.
    is_in_damaged_record: bool,
}

impl Json {
    /// Reads what `line` starts with, which may be no record.
    pub(crate) fn read(&mut self, words: &mut Words<impl Read>, line: &[u8]) -> Result<Option<Fields>> {
        let text = trim_start(line);
        let indent = line.len() - text.len();
        self.is_in_damaged_record &= indent > self.indent || !opens_record(words, indent);
        if self.is_in_damaged_record || titles::is_comment(text) {
            return words.skip_line().map(|()| None);
        }
        if words.column() == 0 {
            self.indent = indent;
        }
        words.skip(indent);
        if matches!(text[0], b'[' | b']') {
            words.skip(1);
            return Ok(None);
        }
        let value = self.value(words, text).inspect(|&(_, length)| words.skip(length));
        if value.is_err() {
            self.is_in_damaged_record = text.starts_with(b"{") && !text.trim_ascii_end().ends_with(b"}");
            words.skip_line()?;
        }
        Ok(Some(value.map(|(record, _)| record)))
    }

    /// The value that starts here, and its length. Nearly always it ends on its `line`, where parsing is fastest.
    fn value(&self, words: &mut Words<impl Read>, line: &[u8]) -> Result<(Record, usize), String> {
        let mut values = Deserializer::from_slice(line).into_iter::<IgnoredAny>();
        if !goes_on(line) {
            return Err("this line is not a JSON record".to_owned());
        } else if let Some(Ok(_)) = values.next() {
            return Ok((record(&line[..values.byte_offset()]), values.byte_offset()));
        }
        let mut source =
            Source { words, indent: self.indent, taken: 0, json: vec![], given: 0, in_string: false };
        let parsed = IgnoredAny::deserialize(&mut Deserializer::from_reader(&mut source));
        let Source { taken, json, .. } = source;
        let json = json.trim_ascii_end();
        let column = words.column() + json.len();
        match parsed {
            Ok(_) => Ok((record(json), taken)),
            Err(_) if taken >= MAX_TEXT_BYTES => Err(TOO_LONG.to_owned()),
            Err(error) if json.contains(&b'\n') => {
                Err(format!("this record is not JSON, from its line {} on", error.line()))
            }
            Err(_) => Err(format!("this line is not JSON, from column {column} on")),
        }
    }
}

/// The fields of an object, in their order and with any that is repeated. `null` has none.
fn record(json: &[u8]) -> Record {
    let json = String::from_utf8_lossy(json);
    Record(Map::<Same, Same>::deserialize_as(&mut Deserializer::from_str(&json)).unwrap_or_default())
}

/// Gives the parser the text ahead, and takes none of it. The text ends at a line that opens another record and is
/// indented no further than this one, so a record that is cut short does not swallow the next.
struct Source<'a, R> {
    words: &'a mut Words<R>,
    indent: usize,
    /// The length of the text so far, the JSON that it has become, and how much of that the parser has.
    taken: usize,
    json: Vec<u8>,
    given: usize,
    in_string: bool,
}

impl<R: Read> Read for Source<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { words, taken, json, .. } = self;
        let next = if self.given < json.len() { None } else { words.bytes_from(*taken).next() };
        if let Some(byte) = next {
            let mut blanks =
                json.iter().rev().take(self.indent + 1).take_while(|byte| byte.is_ascii_whitespace());
            if b"[{".contains(&byte) && blanks.any(is_line_end) && opens_record(words, *taken) {
                return Ok(0);
            }
            // Python writes a missing number as `NaN`, which JSON does not have.
            let is_next =
                |word: &&str| !self.in_string && words.bytes_from(*taken).take(word.len()).eq(word.bytes());
            let not_finite = ["NaN", "Infinity", "-Infinity"].into_iter().find(is_next);
            // An escaped quote goes with its backslash, and does not end the string.
            let length = not_finite.map_or(if byte == b'\\' { 2 } else { 1 }, str::len);
            match not_finite {
                Some(_) => json.extend(b"null"),
                None => json.extend(words.bytes_from(*taken).take(length)),
            }
            *taken += length;
            self.in_string ^= byte == b'"';
        }
        (&json[self.given..]).read(buffer).inspect(|count| self.given += count)
    }
}
