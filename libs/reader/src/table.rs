//! Records in a table, whose header names its columns.

use std::{borrow::Cow, collections::VecDeque};

use csv::{ByteRecord, ReaderBuilder};

use crate::entry::Entry;
use crate::problem::Problem;
use crate::record::{NAMES, record};

/// What may stand between columns. A space stands for any run of blanks.
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b' '];

/// Splits one row after another into fields. A table may be followed by other text, so the parser is never given
/// the file itself.
struct Splitter {
    delimiter: u8,
    parser: csv::Reader<VecDeque<u8>>,
    bytes_given: u64,
    fields: ByteRecord,
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self {
            delimiter,
            parser: builder.from_reader(VecDeque::new()),
            bytes_given: 0,
            fields: ByteRecord::new(),
        }
    }

    /// Splits `text`, and says whether it is exactly one row, with no quote left open.
    fn split(&mut self, text: &[u8]) -> bool {
        // Of these two line ends, a whole row takes the first. Only an open quote makes the parser take both.
        self.parser.get_mut().extend(text.iter().chain(b"\n\n"));
        self.bytes_given += text.len() as u64 + 2;
        let is_read = self.parser.read_byte_record(&mut self.fields).unwrap_or(false);
        let is_whole = is_read && self.parser.position().byte() + 1 == self.bytes_given;
        if !is_whole {
            *self = Self { fields: std::mem::take(&mut self.fields), ..Self::new(self.delimiter) };
        }
        is_whole
    }

    fn fields(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.fields
            .iter()
            .filter(|field| self.delimiter != b' ' || !field.is_empty())
            .map(String::from_utf8_lossy)
    }
}

pub(crate) struct Table {
    header_line: u64,
    columns: Vec<String>,
    splitter: Splitter,
}

impl Table {
    /// The table that `text` starts, if that is a header.
    pub(crate) fn starting_with(header_line: u64, text: &[u8]) -> Option<Self> {
        // Splitting is slow to set up, and nearly every line fails this test.
        memchr::memmem::find(&text.to_ascii_lowercase(), b"cells")?;
        // numpy writes a header as a comment. Other comments may speak of the columns too, but not at their start.
        let commented = text.strip_prefix(b"#");
        DELIMITERS.into_iter().find_map(|delimiter| {
            let mut splitter = Splitter::new(delimiter);
            splitter.split(commented.unwrap_or(text));
            let is_padding = |letter: char| letter.is_whitespace() || matches!(letter, '"' | '\u{feff}');
            let columns: Vec<_> =
                splitter.fields().map(|name| name.trim_matches(is_padding).to_lowercase()).collect();
            let is_header = NAMES.iter().all(|name| columns.iter().any(|column| column == name))
                && !columns[0].starts_with("//")
                && (commented.is_none() || columns[0].is_empty() || NAMES.contains(&&*columns[0]));
            is_header.then_some(Self { header_line, columns, splitter })
        })
    }

    /// Whether a line has the delimiters that a row needs.
    pub(crate) fn has_columns(&self, text: &[u8]) -> bool {
        memchr::memchr_iter(self.splitter.delimiter, text).count() + 1 >= NAMES.len()
    }

    /// Reads a row, and says whether it is whole. One that ends inside quotes may go on in the next line.
    pub(crate) fn row(&mut self, line: u64, text: &[u8]) -> (Entry, bool) {
        let is_whole = self.splitter.split(text);
        let mut texts = self.splitter.fields();
        let mut fields: Vec<_> = self.columns.iter().zip(texts.by_ref()).collect();
        // If the cells come last, each may have a column of its own.
        if let Some((_, cells)) = fields.last_mut().filter(|(name, _)| *name == "cells") {
            cells.to_mut().extend(texts);
        }
        let entry = match record(&fields) {
            Ok((board, form)) => Entry::Board(line, board, form),
            Err(cause) => {
                let help = format!(
                    "each row of the table that starts on line {} needs a width, a height and cells",
                    self.header_line
                );
                Entry::Invalid(Problem::quoting(line, cause, text, help))
            }
        };
        (entry, is_whole)
    }
}
