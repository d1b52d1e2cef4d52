//! The requests of `SolveBatches` and `SolveBatch`.

use std::ops::Range;

use bytes::{BufMut, Bytes};
use curling_core::{Board, BoardError};
use prost::{Message, encoding};

use super::fields::{Value, bytes_key, number_key, put, take};
use super::{ID_FIELD, items_field};
use crate::{Decode, Encode, MAX_BATCH_BOARDS, WireError, v1};

/// Boards on their way into a `SolveBatchesRequest`.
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
        put(out, bytes_key(items_field(true)), (head + cells.len()) as u64);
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

    /// Makes them a request.
    pub fn into_request(self, batch_id: u64, options: v1::SolveOptions) -> RequestOut {
        let Self { mut bytes, .. } = self;
        if bytes.capacity() > 2 * bytes.len() {
            bytes.shrink_to_fit();
        }
        RequestOut { batch_id, boards: bytes.into(), options }
    }
}

/// A `SolveBatchesRequest` to send. Clones share its boards, so it is cheap to keep for resending.
#[derive(Clone, Debug)]
pub struct RequestOut {
    batch_id: u64,
    boards: Bytes,
    options: v1::SolveOptions,
}

impl Encode for RequestOut {
    fn write(self, buffer: &mut impl BufMut) {
        encoding::uint64::encode(ID_FIELD, &self.batch_id, buffer);
        encoding::message::encode(items_field(true) + 1, &self.options, buffer);
        buffer.put_slice(&self.boards);
    }
}

/// A `SolveBatchesRequest` that has arrived, or without `STREAMED`, a `SolveBatchRequest`.
#[derive(Debug)]
pub struct RequestIn<const STREAMED: bool> {
    /// 0 in a unary call.
    pub batch_id: u64,
    /// The boards.
    pub boards: BoardsIn,
    /// The options.
    pub options: v1::SolveOptions,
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

impl<const STREAMED: bool> Decode for RequestIn<STREAMED> {
    fn read(message: Bytes) -> Result<Self, WireError> {
        let (mut batch_id, mut options, mut spans) = (0, v1::SolveOptions::default(), Vec::new());
        let (items, mut count, mut rest) = (items_field(STREAMED), 0, &message[..]);
        while !rest.is_empty() {
            match take(&mut rest)? {
                (ID_FIELD, Value::Number(id)) if STREAMED => batch_id = id,
                (field, Value::Bytes(board)) if field == items => {
                    // An empty board takes two bytes, so a message can hold two million of them.
                    if count < MAX_BATCH_BOARDS {
                        spans.push(Span::read(board, message.len() - rest.len())?);
                    }
                    count += 1;
                }
                (field, Value::Bytes(more)) if field == items + 1 => options.merge(more)?,
                (field, _) if field <= items + 1 => return Err(WireError::FieldType(field)),
                _ => {}
            }
        }
        if count > MAX_BATCH_BOARDS {
            return Err(WireError::TooManyBoards(count));
        }
        Ok(Self { batch_id, boards: BoardsIn { message, spans }, options })
    }
}

impl Span {
    /// Reads a `Board` that ends at the offset `end` of its request.
    #[inline(always)]
    fn read(mut board: &[u8], end: usize) -> Result<Self, WireError> {
        let mut span = Self::default();
        while !board.is_empty() {
            match take(&mut board)? {
                (1, Value::Number(width)) => span.width = width as u32,
                (2, Value::Number(height)) => span.height = height as u32,
                (3, Value::Bytes(cells)) => {
                    let after = end - board.len();
                    span.cells = (after - cells.len()) as u32..after as u32;
                }
                (field @ 1..=3, _) => return Err(WireError::FieldType(field)),
                _ => {}
            }
        }
        Ok(span)
    }
}

impl BoardsIn {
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
