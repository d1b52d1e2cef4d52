//! What is wrong with a file, and how to mend it.

use std::io;

/// A fault in a file. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct Problem {
    /// The line, from 1, unless the fault is the whole file's.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
    /// The line's text, or the part around the fault.
    pub quote: Option<String>,
    /// How to mend it.
    pub help: Option<String>,
}

pub(crate) type Result<T, E = Box<Problem>> = std::result::Result<T, E>;

impl Problem {
    pub(crate) fn new(line: u64, cause: &str, help: &str) -> Box<Self> {
        Box::new(Self { line: Some(line), cause: cause.into(), quote: None, help: Some(help.into()) })
    }

    pub(crate) fn quoting(line: u64, cause: &str, text: &[u8], help: &str) -> Box<Self> {
        let quote = Some(excerpt(&String::from_utf8_lossy(text), 100));
        Box::new(Self { quote, ..*Self::new(line, cause, help) })
    }
}

impl From<io::Error> for Box<Problem> {
    fn from(error: io::Error) -> Self {
        Self::new(Problem { line: None, cause: format!("cannot read: {error}"), quote: None, help: None })
    }
}

pub(crate) const TOO_LONG: &str = "a record takes at most 100 KiB";
pub(crate) const UTF8_HELP: &str = "save the file as UTF-8";

/// Whether some bytes are not UTF-8, or were not before a browser decoded them.
pub(crate) fn is_garbled(text: &[u8]) -> bool {
    !text.is_ascii() && String::from_utf8_lossy(text).contains(char::REPLACEMENT_CHARACTER)
}

/// The first `most` characters of `text`, [`printable`], with `...` if there were more.
pub fn excerpt(text: &str, most: usize) -> String {
    let start: String = text.chars().take(most).collect();
    printable(&start) + if start.len() < text.len() { "..." } else { "" }
}

/// Escapes all that could steer a terminal, break a line or hide itself.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_printable(character) {
            safe.push(character);
        } else {
            safe.extend(character.escape_debug());
        }
    }
    safe
}

fn is_printable(character: char) -> bool {
    // `escape_debug` knows which characters are invisible. But at the start of a text it also escapes a combining
    // accent, so a letter goes in front.
    let is_left_alone = || format!("a{character}").escape_debug().count() == 2;
    character.is_ascii_graphic() || matches!(character, '\t' | '\u{a0}' | '\u{3000}') || is_left_alone()
}
