//! What is kept of a text of any length: its first lines and its last, and a crash's cause.

use std::collections::VecDeque;
use std::fmt;

use curling_reader::excerpt;

use curling_picture::wording::count;

/// The lines kept at each end.
const LINES: usize = 6;

/// The characters shown of a line. No character takes more than four bytes.
const WIDTH: usize = 160;

/// Words with which sanitizers and runtimes announce a crash. The first such line is always kept, since it
/// often lies in the middle, between debug output and a stack trace.
const ALARMS: [&str; 5] = ["ERROR: ", "runtime error", "Exception", "panicked at", "terminate called"];

#[derive(Clone, Default)]
pub(crate) struct Excerpt {
    /// Lines with their numbers.
    head: Vec<(u64, String)>,
    tail: VecDeque<(u64, String)>,
    lines: u64,
    saw_alarm: bool,
    unfinished: Vec<u8>,
}

impl Excerpt {
    pub(crate) fn of(text: &[u8]) -> Self {
        let mut excerpt = Self::default();
        excerpt.add(text);
        excerpt
    }

    pub(crate) fn add(&mut self, text: &[u8]) {
        for piece in text.split_inclusive(|&byte| byte == b'\n') {
            let room = (4 * WIDTH + 4).saturating_sub(self.unfinished.len());
            self.unfinished.extend(piece.iter().take(room));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines == 0 && self.unfinished.is_empty()
    }

    fn end_line(&mut self) {
        let text = String::from_utf8_lossy(&self.unfinished).trim_end_matches(['\r', '\n']).to_owned();
        self.unfinished.clear();
        let is_first_alarm = !self.saw_alarm && ALARMS.iter().any(|alarm| text.contains(alarm));
        self.saw_alarm |= is_first_alarm;
        self.lines += 1;
        if self.lines <= LINES as u64 || is_first_alarm {
            self.head.push((self.lines, text));
        } else {
            self.tail.push_back((self.lines, text));
            self.tail.drain(..self.tail.len().saturating_sub(LINES));
        }
    }
}

/// The lines, quoted, with each cut marked.
impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut whole = self.clone();
        if !whole.unfinished.is_empty() {
            whole.end_line();
        }
        let mut lines: Vec<_> = whole.head.into_iter().chain(whole.tail).collect();
        lines.sort();
        let mut last = 0;
        for (number, text) in lines {
            if number > last + 1 {
                writeln!(f, "  ... {} cut ...", count(number - last - 1, "line"))?;
            }
            writeln!(f, "  | {}", excerpt(&text, WIDTH))?;
            last = number;
        }
        Ok(())
    }
}
