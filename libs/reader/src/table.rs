//! Records in a table, whose header names its columns.

use std::collections::{BTreeMap, BTreeSet};
use std::{cell::RefCell, io::Read};

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::problem::{Problem, Result, TOO_LONG};
use crate::record::{Fields, NAMES, Record, is_named};
use crate::signs::{is_line_end, is_number, split, trim_start};
use crate::{titles, words::MAX_TEXT_BYTES, words::Words};

pub(crate) struct Table {
    pub(crate) delimiter: u8,
    names: Vec<String>,
    pub(crate) help: String,
    /// Whether the rows have an unnamed column in front, as those of R and pandas do. The first valid row tells.
    has_row_names: Option<bool>,
    has_rows: bool,
}

impl Table {
    /// The table that `text` starts, if that is a header.
    pub(crate) fn starting_with(line: u64, text: &[u8]) -> Option<Self> {
        // Nearly every line fails this test, which is far cheaper than splitting it.
        let has_name = memchr::memmem::find(&text.to_ascii_lowercase(), b"cells").is_some();
        if !has_name || titles::starts_board(text, false) {
            return None;
        }
        // numpy writes a header as a comment. Other comments may speak of the columns too, but not at their start.
        let commented = text.strip_prefix(b"#");
        let delimiter = delimiter_of(text);
        let names = fields(commented.unwrap_or(text), delimiter)?;
        let is_header = NAMES.iter().all(|name| names.iter().any(|field| is_named(field, name)))
            && !names[0].starts_with("//")
            && (commented.is_none() || NAMES.iter().chain(&[""]).any(|name| is_named(&names[0], name)));
        let help =
            format!("each row has the columns that line {line} names; start a title or comment with `#`");
        is_header.then_some(Self { delimiter, names, help, has_row_names: None, has_rows: false })
    }

    /// Whether the first line below the header shows that to have been a title, which describes a judge file.
    pub(crate) fn was_title(&self, text: &[u8]) -> bool {
        !self.has_rows && titles::is_size(text) && (self.delimiter == b' ' || !text.contains(&self.delimiter))
    }

    /// Reads the row that starts with `line`, unless that is a comment.
    pub(crate) fn read(&mut self, words: &mut Words<impl Read>, line: &[u8]) -> Result<Option<Fields>> {
        // A row's first field may start with `#` too, as `#N/A` does.
        let has_columns = memchr::memchr_iter(self.delimiter, line).nth(1).is_some();
        let is_spaced = line.starts_with(b"# ") || line.starts_with(b"// ");
        if is_spaced || !has_columns && titles::is_comment(trim_start(line)) {
            return words.skip_line().map(|()| None);
        }
        let number = words.line;
        let mut length = line.len();
        let values = fields(line, self.delimiter).or_else(|| {
            // A quoted field may hold line breaks. The row then ends on the first line that leaves no quote open.
            let mut is_quoted = false;
            let row = Vec::from_iter(words.bytes_from(0).take_while(|byte| {
                is_quoted ^= *byte == b'"';
                is_quoted || !is_line_end(byte)
            }));
            fields(&row, self.delimiter).filter(|_| !is_quoted).inspect(|_| length = row.len())
        });
        words.skip(length);
        words.skip_line()?;
        self.has_rows = true;
        Ok(Some(match values {
            _ if length >= MAX_TEXT_BYTES => Err(TOO_LONG.to_owned()),
            None => Err("this row has a quote that is not closed".to_owned()),
            Some(values) if self.is_header(&values) => return Err(refusal(number, line)),
            Some(values) => {
                let fits =
                    |&named: &bool| self.record(values.clone(), named).and_then(|row| row.board()).is_ok();
                self.has_row_names = self.has_row_names.or_else(|| [false, true].into_iter().find(fits));
                self.record(values, self.has_row_names == Some(true))
            }
        }))
    }

    /// Whether a row is the header of another table, which lacks the names. A row of `NA,NA,NA` repeats itself.
    fn is_header(&self, values: &[String]) -> bool {
        !values.iter().any(|value| is_number(value.as_bytes()))
            && BTreeSet::from_iter(values).len() == self.names.len()
    }

    fn record(&self, mut values: Vec<String>, has_row_name: bool) -> Fields {
        let names = has_row_name.then(String::new).into_iter().chain(self.names.iter().cloned());
        // Spreadsheets pad each line with empty fields, up to the length of the longest.
        let last_named = self.names.iter().rposition(|name| !name.trim().is_empty()).unwrap_or(0);
        let wanted = last_named + 1 + usize::from(has_row_name);
        while values.len() > wanted && values.pop_if(|value| value.trim().is_empty()).is_some() {}
        // If the cells come last, each of them, or each row of them, may have a column of its own.
        if values.len() > wanted
            && is_named(&self.names[last_named], "cells")
            && values[wanted - 1..].array_windows().all(|[one, next]| one.trim().len() == next.trim().len())
        {
            let cells = values.split_off(wanted - 1).join(" ");
            values.push(cells);
        }
        if values.len() < wanted || values.len() > self.names.len() + usize::from(has_row_name) {
            let amount = if values.len() > wanted { "many" } else { "few" };
            return Err(format!("this row has too {amount} fields: {} in place of {wanted}", values.len()));
        }
        Ok(Record::of_texts(names.zip(values)))
    }
}

/// The most frequent of the delimiters in `text`, or without one a space, which stands for any run of spaces.
fn delimiter_of(text: &[u8]) -> u8 {
    let count = |&delimiter: &u8| memchr::memchr_iter(delimiter, text).count();
    b"\t;,".iter().copied().max_by_key(count).filter(|delimiter| text.contains(delimiter)).unwrap_or(b' ')
}

/// The fields of `text`, if it is exactly one row. A table may be followed by other text, so the parser is never
/// given the file itself.
fn fields(text: &[u8], delimiter: u8) -> Option<Vec<String>> {
    thread_local! {
        /// Building a parser takes as long as parsing a hundred rows.
        static PARSERS: RefCell<BTreeMap<u8, csv_core::Reader>> = RefCell::default();
    }
    PARSERS.with_borrow_mut(|parsers| {
        let parser =
            parsers.entry(delimiter).or_insert_with(|| ReaderBuilder::new().delimiter(delimiter).build());
        parser.reset();
        let mut rest = &[text, b"\n"].concat()[..];
        let mut field = vec![0; rest.len()];
        let mut fields = Vec::new();
        loop {
            let spaces = rest.iter().take_while(|&&byte| byte == b' ').count();
            if delimiter == b' ' || rest.get(spaces) == Some(&b'"') {
                rest = &rest[spaces..];
            }
            // With room for only one field's end, the parser stops after each field.
            let (result, read, written, _) = parser.read_record(rest, &mut field, &mut [0]);
            fields.push(String::from_utf8_lossy(&field[..written]).into_owned());
            rest = &rest[read..];
            if result != ReadRecordResult::OutputEndsFull {
                return (result == ReadRecordResult::Record && rest.is_empty()).then_some(fields);
            }
        }
    })
}

/// Whether a field of a line is a number, which a row has and a header does not.
pub(crate) fn has_number(text: &[u8], delimiter: u8) -> bool {
    text.split(|&byte| byte == delimiter).any(is_number)
}

/// Whether a line could name columns: it has several words with letters, and no number.
pub(crate) fn is_names(text: &[u8]) -> bool {
    let has_letter = |word: &Vec<u8>| String::from_utf8_lossy(word).contains(char::is_alphabetic);
    split(text).filter(has_letter).nth(1).is_some() && !has_number(text, delimiter_of(text))
}

/// Whether a line of `names` is meant as the header of a board on one line. Its cells may be spread over columns.
pub(crate) fn is_above_row(names: &[u8], row: &[u8]) -> bool {
    let delimiter = delimiter_of(&[names, row].concat());
    let columns = names.split(|&byte| byte == delimiter).filter(|name| split(name).next().is_some()).count();
    let words = split(row).count();
    let names = String::from_utf8_lossy(names).to_lowercase();
    words >= NAMES.len()
        && (columns == words
            || columns >= NAMES.len() && delimiter != b' ' && row.contains(&delimiter)
            || NAMES.iter().any(|name| names.contains(name)))
}

pub(crate) fn refusal(line: u64, header: &[u8]) -> Box<Problem> {
    let cause = "a table's header must name the columns width, height and cells";
    Problem::quoting(line, cause, header, "rename the columns; if this line is a title, start it with `#`")
}
