//! The responses of `SolveBatches` and `SolveBatch`.

use std::ops::Range;

use bytes::{BufMut, Bytes};
use curling_core::{BoardError, Outcome, Solution};
use prost::encoding;

use super::fields::{Value, bytes_key, number_key, put, take, take_number};
use super::{ID_FIELD, items_field};
use crate::convert::{assemble, direction};
use crate::{Decode, Encode, WireError, v1};

/// Solutions on their way into a response.
#[derive(Debug)]
pub struct SolutionsOut {
    bytes: Vec<u8>,
    field: u32,
}

impl SolutionsOut {
    /// No solutions, and room for about `count`, for the response of a stream or of a unary call.
    pub fn new(streamed: bool, count: usize) -> Self {
        Self { bytes: Vec::with_capacity(20 * count), field: items_field(streamed) }
    }

    /// Adds a solution.
    #[inline]
    pub fn push(&mut self, solution: &Solution) {
        let out = &mut self.bytes;
        let start = out.len();
        let [key, outcome] = [bytes_key(self.field), number_key(1)];
        match &solution.outcome {
            // With at most 64 throws, the length always fits the byte that is left for it.
            Outcome::Solved(route) if (1..=64).contains(&route.len()) => {
                let (solved, throws) = (v1::Outcome::Solved as u8, route.len() as u8);
                out.extend_from_slice(&[
                    key,
                    0,
                    outcome,
                    solved,
                    number_key(2),
                    throws,
                    bytes_key(3),
                    throws,
                ]);
                out.extend(route.iter().map(|&direction| v1::Direction::from(direction) as u8));
                out.extend_from_slice(&[number_key(4), throws]);
            }
            &Outcome::NoRoute { lower_bound, proven_unreachable } => {
                out.extend_from_slice(&[key, 0, outcome, v1::Outcome::NoRoute as u8]);
                put(out, number_key(4), lower_bound.into());
                if proven_unreachable {
                    put(out, number_key(5), 1);
                }
            }
            _ => return encoding::message::encode(self.field, &v1::Solution::from(solution.clone()), out),
        }
        put(out, number_key(6), solution.nodes);
        if let Some(routes) = solution.shortest_routes {
            put(out, number_key(8), routes.into());
        }
        out[start + 1] = (out.len() - start - 2) as u8;
    }

    /// Adds the answer to a board that is not valid.
    pub fn push_invalid(&mut self, error: BoardError) {
        encoding::message::encode(self.field, &v1::Solution::from(error), &mut self.bytes);
    }

    /// Adds the solutions that `other` holds between two of its earlier sizes.
    pub fn extend(&mut self, other: &Self, sizes: Range<usize>) {
        self.bytes.extend_from_slice(&other.bytes[sizes]);
    }

    /// Gives back spare room if there is much of it, and tells the memory that is left.
    pub fn shrink(&mut self) -> usize {
        self.bytes.shrink_to(2 * self.bytes.len());
        self.bytes.capacity()
    }

    /// Their size on the wire.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// A `SolveBatchesResponse` or a `SolveBatchResponse` to send.
#[derive(Debug)]
pub struct ResponseOut {
    /// 0 in a unary call.
    pub batch_id: u64,
    /// The solutions.
    pub solutions: SolutionsOut,
}

impl Encode for ResponseOut {
    fn write(self, buffer: &mut impl BufMut) {
        if self.batch_id != 0 {
            encoding::uint64::encode(ID_FIELD, &self.batch_id, buffer);
        }
        buffer.put_slice(&self.solutions.bytes);
    }
}

/// A `SolveBatchesResponse` that has arrived.
#[derive(Debug)]
pub struct ResponseIn {
    /// The request's id.
    pub batch_id: u64,
    /// The solutions.
    pub solutions: SolutionsIn,
}

/// The solutions of a response, each decoded by the thread that takes it.
#[derive(Debug, Default)]
pub struct SolutionsIn {
    message: Bytes,
    offset: usize,
    count: usize,
}

impl Decode for ResponseIn {
    fn read(message: Bytes) -> Result<Self, WireError> {
        let (mut batch_id, mut count, mut rest) = (0, 0, &message[..]);
        while !rest.is_empty() {
            match take(&mut rest)? {
                (ID_FIELD, Value::Number(id)) => batch_id = id,
                (field, Value::Bytes(_)) if field == items_field(true) => count += 1,
                _ => {}
            }
        }
        Ok(Self { batch_id, solutions: SolutionsIn { message, offset: 0, count } })
    }
}

impl SolutionsIn {
    /// The memory that they hold.
    pub fn size(&self) -> usize {
        self.message.len()
    }
}

impl Iterator for SolutionsIn {
    type Item = Result<Solution, WireError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        let mut rest = &self.message[self.offset..];
        loop {
            if let (field, Value::Bytes(solution)) = take(&mut rest).ok()?
                && field == items_field(true)
            {
                self.offset = self.message.len() - rest.len();
                return Some(read(solution));
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for SolutionsIn {}

#[inline]
fn read(mut bytes: &[u8]) -> Result<Solution, WireError> {
    let (mut rest, mut route) = (v1::Solution::default(), Vec::new());
    while !bytes.is_empty() {
        match take(&mut bytes)? {
            (1, Value::Number(outcome)) => rest.outcome = outcome as i32,
            (3, Value::Number(throw)) => route.push(direction("route", route.len(), throw as i32)?),
            (3, Value::Bytes(mut throws)) => {
                route.reserve(throws.len());
                while !throws.is_empty() {
                    route.push(direction("route", route.len(), take_number(&mut throws)? as i32)?);
                }
            }
            (4, Value::Number(bound)) => rest.lower_bound = bound as u32,
            (5, Value::Number(proven)) => rest.proven_unreachable = proven != 0,
            (6, Value::Number(nodes)) => rest.nodes = nodes,
            (7, Value::Bytes(detail)) => rest.detail = String::from_utf8_lossy(detail).into(),
            (8, Value::Number(routes)) => rest.shortest_routes = Some(routes as u32),
            (2, Value::Number(_)) | (9.., _) => {}
            (field, _) => return Err(WireError::FieldType(field)),
        }
    }
    assemble(rest, route)
}
