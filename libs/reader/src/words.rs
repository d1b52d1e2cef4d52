//! Splits bytes into lines and words, whatever their encoding, separators and line endings.

use std::io::{self, Read};
use std::ops::RangeInclusive;

use curling_core::Board;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::problem::{Problem, Result, UTF8_HELP, excerpt, is_garbled, printable};
use crate::signs::{self, Sign};

const BUFFER: usize = 128 << 10;

/// A longer word is cut here. It is one more than a whole board without separators.
const MAX_WORD_LENGTH: usize = Board::MAX_SIDE * Board::MAX_SIDE + 1;

/// A quote reaches this far back from the fault, and half as far ahead.
const QUOTE: usize = 140;

/// No more of a line than this is looked at in one piece. It is several times the length of the largest level.
pub(crate) const MAX_TEXT_BYTES: usize = 32 << 10;

pub(crate) const GZIP_MARK: [u8; 2] = [0x1F, 0x8B];

/// It never reads further than it must to answer, so input that comes slowly is answered at once.
pub(crate) struct Words<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Box<[u8]>,
    line_start: usize,
    /// The bytes of this line that are no longer in the buffer.
    dropped_of_line: usize,
    at: usize,
    end: usize,
    exhausted: bool,
    /// Why reading failed. Not every source would fail a second time.
    failure: Option<String>,
    /// The bytes that may still be read, and what to say when they run out.
    allowance: (u64, &'static str),
    line: u64,
    word: Vec<u8>,
}

/// Reads the bytes ahead, one at a time, without taking them.
struct Ahead<'a, R> {
    words: &'a mut Words<R>,
    offset: usize,
}

impl<R: Read> Read for Ahead<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.words.peek(self.offset)?.as_slice().read(buffer)?;
        self.offset += count;
        Ok(count)
    }
}

impl<R: Read> Words<R> {
    pub(crate) fn new(source: R) -> Self {
        let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let buffer = vec![0; BUFFER].into();
        Self {
            source,
            buffer,
            line_start: 0,
            at: 0,
            end: 0,
            exhausted: false,
            failure: None,
            dropped_of_line: 0,
            allowance: (u64::MAX, ""),
            line: 1,
            word: Vec::new(),
        }
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The bytes of this line that have been taken.
    pub(crate) fn column(&self) -> usize {
        self.dropped_of_line + self.at - self.line_start
    }

    /// The word last found.
    pub(crate) fn word(&self) -> &[u8] {
        &self.word
    }

    /// That word, fit for a message.
    pub(crate) fn shown_word(&self) -> String {
        format!("`{}`", excerpt(&String::from_utf8_lossy(&self.word), 24))
    }

    pub(crate) fn word_as<T: std::str::FromStr>(&self) -> Option<T> {
        signs::parse(&self.word)
    }

    /// Finds the next word on this line, if there is one.
    pub(crate) fn next_on_line(&mut self) -> io::Result<bool> {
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
        signs::drop_empty_fraction(&mut self.word);
        Ok(!self.word.is_empty())
    }

    /// Finds the next word on this line or a later one, unless the input ends first.
    pub(crate) fn next_anywhere(&mut self) -> io::Result<bool> {
        while !self.next_on_line()? {
            if !self.next_line()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Steps over the ending of a line, unless the input ends there.
    fn next_line(&mut self) -> io::Result<bool> {
        let Some(ending) = self.peek(0)? else { return Ok(false) };
        self.at += 1;
        if ending == b'\r' && self.peek(0)? == Some(b'\n') {
            self.at += 1;
        }
        self.line += 1;
        self.line_start = self.at;
        self.dropped_of_line = 0;
        Ok(true)
    }

    /// Goes on to the next byte that is no line ending, unless the input ends first.
    pub(crate) fn skip_line_ends(&mut self) -> io::Result<bool> {
        self.word.clear();
        while matches!(self.peek(0)?, Some(b'\n' | b'\r')) {
            self.next_line()?;
        }
        Ok(self.peek(0)?.is_some())
    }

    /// Whether the line goes on as a plain header does, with a width, a space and a digit. It looks no further.
    pub(crate) fn starts_with_two_numbers(&mut self) -> io::Result<bool> {
        let mut is = |ahead, bytes: RangeInclusive<u8>| {
            io::Result::Ok(self.peek(ahead)?.is_some_and(|byte| bytes.contains(&byte)))
        };
        if !is(0, b'1'..=b'9')? {
            return Ok(false);
        }
        let digits = 1 + usize::from(is(1, b'0'..=b'9')?);
        Ok(is(digits, b' '..=b' ')? && is(digits + 1, b'0'..=b'9')?)
    }

    /// The rest of the line, up to [`MAX_TEXT_BYTES`]. None of it is taken.
    pub(crate) fn peek_text(&mut self) -> io::Result<Vec<u8>> {
        let mut length = 0;
        while length < MAX_TEXT_BYTES && self.peek(length)?.is_some_and(|byte| !matches!(byte, b'\n' | b'\r'))
        {
            let unseen = &self.buffer[self.at + length..self.end.min(self.at + MAX_TEXT_BYTES)];
            length += memchr::memchr2(b'\n', b'\r', unseen).unwrap_or(unseen.len());
        }
        Ok(self.at_hand()[..length].to_vec())
    }

    /// The bytes that have been read, but not taken.
    fn at_hand(&self) -> &[u8] {
        &self.buffer[self.at..self.end]
    }

    /// The JSON value that starts here, on however many lines, if it is valid and within [`MAX_TEXT_BYTES`].
    /// None of it is taken, and nothing after it is read.
    pub(crate) fn peek_json(&mut self) -> Option<Vec<u8>> {
        let ahead = Ahead { words: self, offset: 0 }.take(MAX_TEXT_BYTES as u64);
        let mut values = serde_json::Deserializer::from_reader(ahead).into_iter::<serde_json::Value>();
        values.next()?.ok()?;
        let length = values.byte_offset();
        Some(self.at_hand()[..length].to_vec())
    }

    /// The lines from here to the first that leaves no quote open, if there is one within [`MAX_TEXT_BYTES`].
    /// None of it is taken.
    pub(crate) fn peek_quoted_lines(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut is_quoted = false;
        for length in 0..MAX_TEXT_BYTES {
            match self.peek(length)? {
                None | Some(b'\n' | b'\r') if !is_quoted => {
                    return Ok(Some(self.at_hand()[..length].to_vec()));
                }
                None => break,
                Some(byte) => is_quoted ^= byte == b'"',
            }
        }
        Ok(None)
    }

    /// Takes some bytes of the text that was peeked at.
    pub(crate) fn skip(&mut self, length: usize) {
        let end = self.at + length;
        for index in
            memchr::memchr2_iter(b'\n', b'\r', &self.buffer[self.at..end]).map(|index| self.at + index)
        {
            self.line += u64::from(!self.buffer[index..end].starts_with(b"\r\n"));
            self.line_start = index + 1;
            self.dropped_of_line = 0;
        }
        self.at = end;
    }

    /// Takes the rest of the line, from the present word on, and keeps about its first `max_bytes`.
    /// It fails if the file turns out not to be text.
    pub(crate) fn take_line(&mut self, max_bytes: usize) -> Result<String> {
        let mut line = self.word.clone();
        let mut is_text = !line.contains(&0);
        while is_text && let Some(byte) = self.peek(0)?.filter(|byte| !matches!(byte, b'\n' | b'\r')) {
            is_text = byte != 0;
            if line.len() < max_bytes {
                line.push(byte);
            }
            self.at += 1;
        }
        if line.starts_with(&GZIP_MARK) {
            let help = "give the file a name that ends in .gz, or pass it through gunzip";
            return Err(self.unquoted("this is gzip, and not plain text", help));
        }
        if is_text { Ok(String::from_utf8_lossy(&line).into_owned()) } else { Err(self.not_text()) }
    }

    pub(crate) fn skip_line(&mut self) -> Result<()> {
        self.take_line(GZIP_MARK.len()).map(drop)
    }

    /// Reading more than this many further bytes is an error, with this cause.
    pub(crate) fn read_at_most(&mut self, bytes: u64, cause: &'static str) {
        self.allowance = (bytes, cause);
    }

    /// Reads on until this many bytes are at hand, or the input ends.
    #[inline]
    pub(crate) fn read_ahead(&mut self, bytes: usize) -> io::Result<()> {
        self.peek(bytes).map(drop)
    }

    /// At the end of a line, offers `take` the bytes already read after it. If it uses whole lines, it
    /// gives their number, and their length up to the last one's ending.
    #[inline]
    pub(crate) fn take_lines<T>(
        &mut self,
        take: impl FnOnce(&[u8]) -> Option<(T, usize, usize)>,
    ) -> Option<T> {
        let unread = &self.buffer[self.at..self.end];
        let text = unread.strip_prefix(b"\n").or_else(|| unread.strip_prefix(b"\r\n"))?;
        let (taken, lines, length) = take(text)?;
        self.line_start = self.end - text.len();
        self.dropped_of_line = 0;
        self.line += lines as u64;
        self.at = self.line_start + length;
        Some(taken)
    }

    /// A fault at the present place.
    pub(crate) fn problem(&mut self, cause: String, help: impl Into<String>) -> Box<Problem> {
        if self.word.contains(&0) {
            return self.not_text();
        }
        let (cause, help) = match is_garbled(&self.word) {
            true => ("this board holds a byte that is not UTF-8".to_owned(), UTF8_HELP.to_owned()),
            false => (cause, help.into()),
        };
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
        Box::new(Problem { line: Some(self.line), cause, quote: Some(quote), help: Some(help) })
    }

    fn not_text(&self) -> Box<Problem> {
        let help = "unpack or export it, and save it as UTF-8, or as UTF-16 with a byte-order mark";
        self.unquoted("this is not plain text: it holds a zero byte", help)
    }

    fn unquoted(&self, cause: &str, help: &str) -> Box<Problem> {
        Box::new(Problem { line: Some(self.line), cause: cause.into(), quote: None, help: Some(help.into()) })
    }

    #[inline]
    fn sign(&mut self) -> io::Result<(Sign, usize)> {
        // A sign has up to three bytes, but none is waited for unless it can be part of this one.
        if let Some(first @ 0x80..) = self.peek(0)?
            && let Some(0x80..) = self.peek(1)?
            && first >= 0xE0
        {
            self.peek(2)?;
        }
        Ok(signs::sign(self.at_hand()))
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
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        // One byte more than a quote shows is kept, which tells that the line began earlier.
        let done = self.at.saturating_sub(QUOTE + 1);
        self.buffer.copy_within(done..self.end, 0);
        self.dropped_of_line += done.saturating_sub(self.line_start);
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
            Err(error) => self.failure = Some(error.to_string()),
        }
        Ok(())
    }
}
