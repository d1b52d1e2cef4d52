//! Splits bytes into lines and words, whatever their encoding, separators and line endings.

use std::io::{self, Read};

use curling_core::Board;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::problem::{Problem, Result, UTF8_HELP, excerpt, is_garbled, printable};
use crate::signs::{self, is_line_end};

const BUFFER: usize = 128 << 10;

/// No more text than this is looked at in one piece. It is many times the largest level, and fits in the buffer.
pub(crate) const MAX_TEXT_BYTES: usize = 100 << 10;

/// A longer word is cut here. It is one more than a whole board without separators.
const MAX_WORD_LENGTH: usize = Board::MAX_SIDE * Board::MAX_SIDE + 1;

/// A quote reaches this far back from the fault, and half as far ahead.
const QUOTE: usize = 140;

pub(crate) const GZIP_MARK: [u8; 2] = [0x1F, 0x8B];

/// It never reads further than it must to answer, so input that comes slowly is answered at once.
pub(crate) struct Words<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Box<[u8]>,
    /// It is negative if the start of the line has left the buffer.
    line_start: isize,
    at: usize,
    end: usize,
    /// Whether the source has ended, or why it has failed. Not every source would fail a second time.
    has_ended: Result<bool, String>,
    /// The bytes that may still be read, and what to say when they run out.
    pub(crate) allowance: (u64, &'static str),
    pub(crate) line: u64,
    /// The word last found.
    pub(crate) word: Vec<u8>,
}

impl<R: Read> Words<R> {
    pub(crate) fn new(source: R) -> Self {
        Self {
            source: DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
            buffer: vec![0; BUFFER].into(),
            line_start: 0,
            at: 0,
            end: 0,
            has_ended: Ok(false),
            allowance: (u64::MAX, ""),
            line: 1,
            word: Vec::new(),
        }
    }

    /// The bytes of this line that have been taken.
    pub(crate) fn column(&self) -> usize {
        self.line_start.abs_diff(self.at as isize)
    }

    pub(crate) fn shown_word(&self) -> String {
        format!("`{}`", excerpt(&String::from_utf8_lossy(&self.word), 24))
    }

    /// Finds the next word on this line, if there is one.
    pub(crate) fn next_on_line(&mut self) -> io::Result<bool> {
        self.word.clear();
        while self.word.len() < MAX_WORD_LENGTH {
            // A sign has up to three bytes, but none is waited for unless it can be part of this one.
            if let Some(first @ 0x80..) = self.peek(0)?
                && let Some(0x80..) = self.peek(1)?
                && first >= 0xE0
            {
                self.peek(2)?;
            }
            let (sign, mut length) = signs::sign(&self.buffer[self.at..self.end]);
            match sign {
                b' ' if self.word.is_empty() => {}
                b' ' | b'\n' => break,
                b'0'..=b'9' if length == 1 && !self.word.is_empty() => {
                    // Cells that run together are copied in one piece, which is far faster.
                    let unread =
                        &self.buffer[self.at..self.end.min(self.at + MAX_WORD_LENGTH - self.word.len())];
                    length = unread.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    self.word.extend(&unread[..length]);
                }
                _ => self.word.push(sign),
            }
            self.at += length;
        }
        signs::drop_empty_fraction(&mut self.word);
        Ok(!self.word.is_empty())
    }

    /// Finds the next word on this line or a later one, unless the input ends first.
    pub(crate) fn next_anywhere(&mut self) -> io::Result<bool> {
        while !self.next_on_line()? && self.skip_line_ends()? {}
        Ok(!self.word.is_empty())
    }

    /// Goes on to the next byte that is no line ending, unless the input ends first.
    pub(crate) fn skip_line_ends(&mut self) -> io::Result<bool> {
        self.word.clear();
        while let Some(ending) = self.peek(0)?.filter(is_line_end) {
            self.at += if ending == b'\r' && self.peek(1)? == Some(b'\n') { 2 } else { 1 };
            self.line += 1;
            self.line_start = self.at as isize;
        }
        Ok(self.peek(0)?.is_some())
    }

    /// The rest of the line, up to [`MAX_TEXT_BYTES`]. None of it is taken.
    pub(crate) fn peek_text(&mut self) -> io::Result<Vec<u8>> {
        // One line may hold a whole file. Looking far ahead before each of its boards would take quadratic time.
        let most = if self.column() == 0 { MAX_TEXT_BYTES } else { 2 * MAX_WORD_LENGTH };
        let mut length = 0;
        while length < most && self.peek(length)?.is_some_and(|byte| !is_line_end(&byte)) {
            let unseen = &self.buffer[self.at + length..self.end.min(self.at + most)];
            length += memchr::memchr2(b'\n', b'\r', unseen).unwrap_or(unseen.len());
        }
        Ok(self.buffer[self.at..][..length].to_vec())
    }

    /// The bytes from `offset` up to [`MAX_TEXT_BYTES`]. None is taken. A failure to read comes again later.
    pub(crate) fn bytes_from(&mut self, offset: usize) -> impl Iterator<Item = u8> {
        (offset..MAX_TEXT_BYTES).map_while(|ahead| self.peek(ahead).ok()?)
    }

    /// Takes some bytes of the text that was peeked at.
    pub(crate) fn skip(&mut self, length: usize) {
        let text = &self.buffer[self.at..][..length];
        for index in memchr::memchr2_iter(b'\n', b'\r', text) {
            self.line += u64::from(!text[index..].starts_with(b"\r\n"));
            self.line_start = (self.at + index + 1) as isize;
        }
        self.at += length;
    }

    /// Takes the rest of the line. It fails if the file turns out not to be text.
    pub(crate) fn skip_line(&mut self) -> Result<()> {
        if self.word.starts_with(&GZIP_MARK) || self.bytes_from(0).take(2).eq(GZIP_MARK) {
            let help = "give the file a name that ends in .gz, or pass it through gunzip";
            return Err(Problem::new(self.line, "this is gzip, and not plain text", help));
        }
        while self.peek(0)?.is_some_and(|byte| byte != 0 && !is_line_end(&byte)) {
            self.at += 1;
        }
        if self.word.contains(&0) || self.peek(0)? == Some(0) { Err(self.not_text()) } else { Ok(()) }
    }

    /// At the end of a line, offers `parse` the bytes already read after it. If they start with a board, it gives
    /// the width and height, and the length up to the last row's ending.
    #[inline]
    pub(crate) fn take_board(
        &mut self,
        parse: impl FnOnce(&[u8]) -> Option<(usize, usize, usize)>,
    ) -> Option<(usize, usize)> {
        let unread = &self.buffer[self.at..self.end];
        let text = unread.strip_prefix(b"\n").or_else(|| unread.strip_prefix(b"\r\n"))?;
        let (width, height, length) = parse(text)?;
        self.line_start = (self.end - text.len()) as isize;
        self.line += 1 + height as u64;
        self.at = self.end - text.len() + length;
        Some((width, height))
    }

    /// A fault at the present place.
    pub(crate) fn problem(&mut self, cause: &str, help: &str) -> Box<Problem> {
        let mut problem = match &self.word {
            word if word.contains(&0) => return self.not_text(),
            word if is_garbled(word) => {
                Problem::new(self.line, "this board holds a byte that is not UTF-8", UTF8_HELP)
            }
            _ => Problem::new(self.line, cause, help),
        };
        let ahead = self.bytes_from(0).take(QUOTE / 2 + 1).take_while(|byte| !is_line_end(byte)).count();
        let text = String::from_utf8_lossy(&self.buffer[self.at - self.column().min(QUOTE)..self.at + ahead]);
        let cut = |is_cut| if is_cut { "..." } else { "" };
        problem.quote =
            Some([cut(self.column() > QUOTE), &printable(text.trim()), cut(ahead > QUOTE / 2)].concat());
        problem
    }

    fn not_text(&self) -> Box<Problem> {
        let help = "unpack or export it, and save it as UTF-8, or as UTF-16 with a byte-order mark";
        Problem::new(self.line, "this is not plain text: it holds a zero byte", help)
    }

    #[inline(always)]
    pub(crate) fn peek(&mut self, ahead: usize) -> io::Result<Option<u8>> {
        while self.at + ahead >= self.end {
            if !self.refill()? {
                return Ok(None);
            }
        }
        Ok(Some(self.buffer[self.at + ahead]))
    }

    /// Reads some more, unless the input has ended.
    #[cold]
    fn refill(&mut self) -> io::Result<bool> {
        if self.has_ended.clone().map_err(io::Error::other)? {
            return Ok(false);
        }
        let done = self.at.saturating_sub(QUOTE);
        self.buffer.copy_within(done..self.end, 0);
        self.line_start -= done as isize;
        self.at -= done;
        self.end -= done;
        self.has_ended = match self.source.read(&mut self.buffer[self.end..]) {
            Ok(count) if count as u64 > self.allowance.0 => Err(self.allowance.1.to_owned()),
            Ok(count) => {
                self.allowance.0 -= count as u64;
                self.end += count;
                Ok(count == 0)
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(false),
            Err(error) => Err(error.to_string()),
        };
        Ok(true)
    }
}
