//! The boards of a request.

use std::ops::Range;

use bytes::Bytes;
use curling_core::{Board, BoardError};
use prost::Message;

use super::fields::{Value, bytes_key, number_key, put, take};
use super::{Flat, STREAM_ITEMS, split};
use crate::{MAX_BATCH_BOARDS, WireError, v1};

/// This file reads and writes these fields by their numbers, so it must learn of a new one.
const _: fn(v1::Board) = |v1::Board { width: _, height: _, cells: _ }| {};

/// Boards on their way into a streamed request.
#[derive(Debug, Default)]
pub struct BoardsOut {
    bytes: Vec<u8>,
    count: usize,
}

impl BoardsOut {
    /// No boards, and room for this many bytes of them.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), count: 0 }
    }

    /// Adds a board of a legal size.
    #[inline]
    pub fn push(&mut self, width: usize, height: usize, cells: &[u8]) {
        let out = &mut self.bytes;
        let head = if cells.len() < 0x80 { 6 } else { 7 };
        put(out, bytes_key(STREAM_ITEMS), (head + cells.len()) as u64);
        out.extend_from_slice(&[number_key(1), width as u8, number_key(2), height as u8]);
        put(out, bytes_key(3), cells.len() as u64);
        out.extend_from_slice(cells);
        self.count += 1;
    }

    /// The number of boards.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Their size on the wire.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Ends the batch.
    pub fn share(mut self) -> SharedBoards {
        self.bytes.shrink_to(2 * self.bytes.len());
        SharedBoards { bytes: self.bytes.into(), count: self.count }
    }
}

/// The boards of a streamed request. Clones share them, so they are cheap to keep for resending.
#[derive(Clone, Debug, Default)]
pub struct SharedBoards {
    bytes: Bytes,
    count: usize,
}

impl SharedBoards {
    /// The number of boards.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Takes off the first `count` boards, or all if there are fewer.
    pub fn split_to(&mut self, count: usize) -> Self {
        if count >= self.count {
            return std::mem::take(self);
        }
        let mut rest = &self.bytes[..];
        let count = (0..count).take_while(|_| take(&mut rest).is_ok()).count();
        let size = self.bytes.len() - rest.len();
        self.count -= count;
        Self { bytes: self.bytes.split_to(size), count }
    }
}

impl AsRef<[u8]> for SharedBoards {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Where the boards of a request lie in its message.
#[derive(Debug)]
pub struct BoardsIn {
    message: Bytes,
    spans: Vec<Span>,
}

#[derive(Debug, Default)]
struct Span {
    width: u32,
    height: u32,
    cells: Range<u32>,
}

impl Span {
    /// Reads a `board` that is a slice of `message`.
    #[inline(always)]
    fn read(mut board: &[u8], message: &[u8]) -> Result<Self, WireError> {
        let mut span = Self::default();
        while !board.is_empty() {
            match take(&mut board)? {
                (1, Value::Number(width), _) => span.width = width as u32,
                (2, Value::Number(height), _) => span.height = height as u32,
                (3, Value::Bytes(cells), _) => {
                    let start = cells.as_ptr().addr() - message.as_ptr().addr();
                    span.cells = start as u32..(start + cells.len()) as u32;
                }
                // prost skips an unknown field, and refuses a known one of the wrong type.
                (_, _, encoded) => v1::Board::default().merge(encoded)?,
            }
        }
        Ok(span)
    }
}

impl BoardsIn {
    pub(super) fn read<M: Message + Default>(message: Bytes, field: u32) -> Result<Flat<M, Self>, WireError> {
        let mut spans = Vec::new();
        let mut count = 0;
        let rest = split(&message, field, |board| {
            // An empty board takes two bytes, so a message can hold two million of them.
            if count < MAX_BATCH_BOARDS {
                spans.push(Span::read(board, &message)?);
            }
            count += 1;
            Ok(())
        })?;
        if count > MAX_BATCH_BOARDS {
            return Err(WireError::TooManyBoards(count));
        }
        Ok(Flat { rest, items: Self { message, spans } })
    }

    /// The number of boards.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The memory that they hold.
    pub fn size(&self) -> usize {
        self.message.len() + size_of_val(&self.spans[..])
    }

    /// Checks the board with this index. Its cells go into `spare`, to save an allocation.
    #[inline]
    pub fn board(&self, index: usize, mut spare: Vec<u8>) -> Result<Board, BoardError> {
        let Span { width, height, cells } = &self.spans[index];
        spare.clear();
        spare.extend_from_slice(&self.message[cells.start as usize..cells.end as usize]);
        Board::new(*width as usize, *height as usize, spare)
    }
}
