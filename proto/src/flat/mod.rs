//! Batches that stay in their wire form: one buffer a batch, and no allocation for a board.
//!
//! The generated types allocate each board and each route. With them, a 20x20 board and its solution take 0.39 µs
//! to write and read at both ends, even on one thread, and with these 0.21 µs. The difference is a tenth of all the
//! processor time that `curling solve` spends on a board.
//!
//! These read and write the very same messages. Only the boards and the solutions are handled here; all other fields are left to prost.

mod boards;
mod fields;
mod solutions;
#[cfg(test)]
mod tests;

use bytes::{BufMut, Bytes};

pub use self::boards::{BoardsIn, BoardsOut, SharedBoards};
use self::fields::{Value, take};
pub use self::solutions::{SolutionsIn, SolutionsOut};
use crate::{Decode, Encode, WireError, v1};

/// A batch message in two parts.
#[derive(Clone, Debug)]
pub struct Flat<Message, Items> {
    /// The generated message, with no boards or solutions in it.
    pub rest: Message,
    /// The boards or the solutions, in wire form.
    pub items: Items,
}

/// A streamed request, as the client sends it.
pub type RequestOut = Flat<v1::SolveBatchesRequest, SharedBoards>;
/// A streamed request, as the server receives it.
pub type RequestIn = Flat<v1::SolveBatchesRequest, BoardsIn>;
/// A streamed response, as the server sends it.
pub type ResponseOut = Flat<v1::SolveBatchesResponse, SolutionsOut>;
/// A streamed response, as the client receives it.
pub type ResponseIn = Flat<v1::SolveBatchesResponse, SolutionsIn>;
/// A unary request, as the server receives it.
pub type UnaryRequestIn = Flat<v1::SolveBatchRequest, BoardsIn>;

/// The number of the field that holds the boards or the solutions of a streamed batch.
pub const STREAM_ITEMS: u32 = 2;
/// The same for a unary batch.
pub const UNARY_ITEMS: u32 = 1;

impl<Message: prost::Message, Items: AsRef<[u8]>> Encode for Flat<Message, Items> {
    fn write(self, buffer: &mut impl BufMut) {
        self.rest.encode_raw(buffer);
        buffer.put_slice(self.items.as_ref());
    }
}

impl Decode for RequestIn {
    fn read(message: Bytes) -> Result<Self, WireError> {
        BoardsIn::read(message, STREAM_ITEMS)
    }
}

impl Decode for UnaryRequestIn {
    fn read(message: Bytes) -> Result<Self, WireError> {
        BoardsIn::read(message, UNARY_ITEMS)
    }
}

/// Hands each value of the field `items` to `each_item`, and decodes the rest of the message.
#[inline(always)]
fn split<Message: prost::Message + Default>(
    mut message: &[u8],
    items: u32,
    mut each_item: impl FnMut(&[u8]) -> Result<(), WireError>,
) -> Result<Message, WireError> {
    let mut rest = Message::default();
    while !message.is_empty() {
        match take(&mut message)? {
            (field, Value::Bytes(item), _) if field == items => each_item(item)?,
            (_, _, encoded) => rest.merge(encoded)?,
        }
    }
    Ok(rest)
}
