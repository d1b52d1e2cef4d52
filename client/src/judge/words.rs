//! Splits bytes into lines and words, whatever their encoding, separators and line endings.

use std::io::{self, Read};

use curling_core::Board;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::problem::{Problem, excerpt, printable};

const BUFFER: usize = 128 << 10;

/// A longer word is cut here. It is one more than a whole board without separators.
const MAX_WORD_LENGTH: usize = Board::MAX_SIDE * Board::MAX_SIDE + 1;

/// A quote reaches this far back from the fault, and half as far ahead.
const QUOTE: usize = 140;

/// The meaning of the next few bytes.
enum Sign {
    LineEnd,
    Separator,
    Other(u8),
}

/// It never reads further than it must to answer, so input that comes slowly is answered at once.
pub(super) struct Words<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Box<[u8]>,
    line_start: usize,
    at: usize,
    end: usize,
    exhausted: bool,
    /// The bytes that may still be read, and what to say when they run out.
    allowance: (u64, &'static str),
    line: u64,
    word: Vec<u8>,
}

impl<R: Read> Words<R> {
    pub(super) fn new(source: R) -> Self {
        let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let buffer = vec![0; BUFFER].into();
        Self {
            source,
            buffer,
            line_start: 0,
            at: 0,
            end: 0,
            exhausted: false,
            allowance: (u64::MAX, ""),
            line: 1,
            word: Vec::new(),
        }
    }

    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// The word last found.
    pub(super) fn word(&self) -> &[u8] {
        &self.word
    }

    /// That word, fit for a message.
    pub(super) fn shown_word(&self) -> String {
        format!("`{}`", excerpt(&String::from_utf8_lossy(&self.word), 24))
    }

    pub(super) fn word_as<T: std::str::FromStr>(&self) -> Option<T> {
        str::from_utf8(&self.word).ok()?.parse().ok()
    }

    pub(super) fn word_starts_with_number(&self) -> bool {
        matches!(self.word[..], [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..])
    }

    /// Finds the next word on this line, if there is one.
    pub(super) fn next_on_line(&mut self) -> io::Result<bool> {
        self.word.clear();
        while self.word.len() < MAX_WORD_LENGTH {
            match self.sign()? {
                (Sign::Separator, length) if self.word.is_empty() => self.at += length,
                (Sign::Separator | Sign::LineEnd, _) => break,
                (Sign::Other(byte), length) => {
                    self.word.push(byte);
                    self.at += length;
                }
            }
        }
        if self.word.len() > 2 {
            self.drop_empty_fraction();
        }
        Ok(!self.word.is_empty())
    }

    /// Table libraries write a 3 as `3.0` or `3.000e+00`.
    fn drop_empty_fraction(&mut self) {
        if self.word.iter().any(|byte| b".eE".contains(byte))
            && let Some(number) = self.word_as::<f64>()
            && number.fract() == 0.0
            && number.abs() < 100.0
        {
            self.word = (number as i8).to_string().into();
        }
    }

    /// Finds the next word on this line or a later one, unless the input ends first.
    pub(super) fn next_anywhere(&mut self) -> io::Result<bool> {
        while !self.next_on_line()? {
            let Some(ending) = self.peek(0)? else { return Ok(false) };
            self.at += 1;
            if ending == b'\r' && self.peek(0)? == Some(b'\n') {
                self.at += 1;
            }
            self.line += 1;
            self.line_start = self.at;
        }
        Ok(true)
    }

    /// Takes the rest of the line, from the present word on, and keeps about its first `max_bytes`.
    /// It fails if the file turns out not to be text.
    pub(super) fn take_line(&mut self, max_bytes: usize) -> Result<String, Box<Problem>> {
        let mut line = self.word.clone();
        let mut is_text = !line.contains(&0);
        while is_text && let Some(byte) = self.peek(0)?.filter(|byte| !matches!(byte, b'\n' | b'\r')) {
            is_text = byte != 0;
            line.extend((line.len() < max_bytes).then_some(byte));
            self.at += 1;
        }
        if is_text { Ok(String::from_utf8_lossy(&line).into_owned()) } else { Err(self.not_text()) }
    }

    /// From now on, the input ends with what has been read already.
    pub(super) fn stop_reading(&mut self) {
        self.exhausted = true;
    }

    /// Reading more than this many further bytes is an error, with this cause.
    pub(super) fn read_at_most(&mut self, bytes: u64, cause: &'static str) {
        self.allowance = (bytes, cause);
    }

    /// Reads on until this many bytes are at hand, or the input ends.
    #[inline]
    pub(super) fn read_ahead(&mut self, bytes: usize) -> io::Result<()> {
        self.peek(bytes).map(drop)
    }

    /// At the end of a line, offers `take` the bytes already read after it. If it uses whole lines, it
    /// gives their number, and their length up to the last one's ending.
    #[inline]
    pub(super) fn take_lines<T>(
        &mut self,
        take: impl FnOnce(&[u8]) -> Option<(T, usize, usize)>,
    ) -> Option<T> {
        let unread = &self.buffer[self.at..self.end];
        let text = unread.strip_prefix(b"\n").or_else(|| unread.strip_prefix(b"\r\n"))?;
        let (taken, lines, length) = take(text)?;
        self.line_start = self.end - text.len();
        self.line += lines as u64;
        self.at = self.line_start + length;
        Some(taken)
    }

    /// A fault at the present place.
    pub(super) fn problem(&mut self, cause: String, help: impl Into<String>) -> Box<Problem> {
        if self.word.contains(&0) {
            return self.not_text();
        }
        let mut ahead = 0;
        while ahead <= QUOTE / 2
            && matches!(self.peek(ahead), Ok(Some(byte)) if !matches!(byte, b'\n' | b'\r'))
        {
            ahead += 1;
        }
        let from = self.line_start.max(self.at.saturating_sub(QUOTE));
        let text = printable(String::from_utf8_lossy(&self.buffer[from..self.at + ahead]).trim());
        let cut = |is_cut| if is_cut { "..." } else { "" };
        let quote = format!("{}{text}{}", cut(from > self.line_start), cut(ahead > QUOTE / 2));
        Box::new(Problem { line: Some(self.line), cause, quote: Some(quote), help: Some(help.into()) })
    }

    fn not_text(&self) -> Box<Problem> {
        Box::new(Problem {
            line: Some(self.line),
            cause: "this is not plain text: it holds a zero byte".to_owned(),
            quote: None,
            help: Some(
                "unpack or export it, and save it as UTF-8, or as UTF-16 with a byte-order mark".to_owned(),
            ),
        })
    }

    #[inline]
    fn sign(&mut self) -> io::Result<(Sign, usize)> {
        Ok(match self.peek(0)? {
            None | Some(b'\n' | b'\r') => (Sign::LineEnd, 1),
            // Quotes are a spreadsheet's, 1A is Ctrl-Z, and A0 the no-break space of Latin-1.
            Some(b' ' | b'\t' | b',' | b';' | b'"' | 0x0B | 0x0C | 0x1A | 0xA0) => (Sign::Separator, 1),
            Some(byte @ ..0x80) => (Sign::Other(byte), 1),
            Some(byte) => self.wide_sign(byte)?,
        })
    }

    #[cold]
    fn wide_sign(&mut self, first: u8) -> io::Result<(Sign, usize)> {
        let second = self.peek(1)?.unwrap_or_default();
        let third = if first >= 0xE0 && second >= 0x80 { self.peek(2)?.unwrap_or_default() } else { 0 };
        Ok(match [first, second, third] {
            // The no-break space of UTF-8, and the full-width spaces of GBK and Shift JIS.
            [0xC2, 0xA0, _] | [0xA1, 0xA1, _] | [0x81, 0x40, _] => (Sign::Separator, 2),
            bytes => match str::from_utf8(&bytes).ok().and_then(|text| text.parse().ok()) {
                Some('\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{3000}' | '\u{FEFF}' | '，' | '；') => {
                    (Sign::Separator, 3)
                }
                Some(digit @ '０'..='９') => (Sign::Other(b'0' + (digit as u32 - '０' as u32) as u8), 3),
                Some('−' | '－' | '–') => (Sign::Other(b'-'), 3),
                Some(_) | None => (Sign::Other(first), 1),
            },
        })
    }

    #[inline]
    fn peek(&mut self, ahead: usize) -> io::Result<Option<u8>> {
        while self.at + ahead >= self.end {
            if self.exhausted {
                return Ok(None);
            }
            self.refill()?;
        }
        Ok(Some(self.buffer[self.at + ahead]))
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        // One byte more than a quote shows is kept, which tells that the line began earlier.
        let done = self.at.saturating_sub(QUOTE + 1);
        self.buffer.copy_within(done..self.end, 0);
        self.line_start = self.line_start.saturating_sub(done);
        self.at -= done;
        self.end -= done;
        match self.source.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.exhausted = true,
            Ok(count) => {
                let (left, cause) = &mut self.allowance;
                *left = left.checked_sub(count as u64).ok_or_else(|| io::Error::other(*cause))?;
                self.end += count;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
