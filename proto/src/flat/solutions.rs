//! The solutions of a response.

use std::ops::Range;

use bytes::Bytes;
use curling_core::{BoardError, Solution};
use prost::{Message, encoding};

use super::fields::{Value, bytes_key, number_key, put, take, take_number};
use super::{Flat, ResponseIn, STREAM_ITEMS, split};
use crate::convert::{direction, with_route, without_lists};
use crate::values::wire_throw_values;
use crate::{Decode, WireError, v1};

/// Solutions on their way into a response.
#[derive(Debug)]
pub struct SolutionsOut {
    bytes: Vec<u8>,
    field: u32,
}

impl SolutionsOut {
    /// No solutions, and room for about `count`, for the response's field with this number.
    pub fn new(field: u32, count: usize) -> Self {
        Self { bytes: Vec::with_capacity(20 * count), field }
    }

    /// Adds a solution.
    #[inline]
    pub fn push(&mut self, solution: &Solution) {
        let v1::Solution {
            outcome,
            throws,
            route: _,
            lower_bound,
            proven_unreachable,
            nodes,
            detail,
            shortest_routes,
            difficulty,
            throw_values: _,
        } = without_lists(solution);
        let out = &mut self.bytes;
        let start = out.len();
        out.extend_from_slice(&[bytes_key(self.field), 0, number_key(1), outcome as u8]);
        if let Some((throws, route)) = throws.zip(solution.route()) {
            put(out, number_key(2), throws.into());
            put(out, bytes_key(3), route.len() as u64);
            out.extend(route.iter().map(|&direction| v1::Direction::from(direction) as u8));
        }
        put(out, number_key(4), lower_bound.into());
        if proven_unreachable {
            put(out, number_key(5), 1);
        }
        put(out, number_key(6), nodes);
        if !detail.is_empty() {
            encoding::string::encode(7, &detail, out);
        }
        if let Some(routes) = shortest_routes {
            put(out, number_key(8), routes.into());
        }
        if let Some(bits) = difficulty {
            encoding::double::encode(9, &bits, out);
        }
        if let Some(values) = solution.throw_values {
            encoding::message::encode_repeated(10, &wire_throw_values(values), out);
        }
        // One byte was left for the length, which is nearly always enough.
        match out.len() - start - 2 {
            length @ ..0x80 => out[start + 1] = length as u8,
            length => {
                let mut head = Vec::new();
                put(&mut head, bytes_key(self.field), length as u64);
                out.splice(start..start + 2, head);
            }
        }
    }

    /// Adds the answer to a board that is not valid.
    pub fn push_invalid(&mut self, error: BoardError) {
        encoding::message::encode(self.field, &v1::Solution::from(error), &mut self.bytes);
    }

    /// Adds the solutions that `other` holds between two of its earlier sizes.
    pub fn extend(&mut self, other: &Self, sizes: Range<usize>) {
        self.bytes.extend_from_slice(&other.bytes[sizes]);
    }

    /// Gives back spare room if there is much of it.
    pub fn shrink(&mut self) {
        self.bytes.shrink_to(2 * self.bytes.len());
    }

    /// Their size on the wire.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl AsRef<[u8]> for SolutionsOut {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The solutions of a streamed response, each decoded by the thread that takes it.
#[derive(Clone, Debug, Default)]
pub struct SolutionsIn {
    message: Bytes,
    offset: usize,
    count: usize,
}

impl Decode for ResponseIn {
    fn read(message: Bytes) -> Result<Self, WireError> {
        let mut count = 0;
        let rest = split(&message, STREAM_ITEMS, |_| {
            count += 1;
            Ok(())
        })?;
        Ok(Flat { rest, items: SolutionsIn { message, offset: 0, count } })
    }
}

impl SolutionsIn {
    /// The memory that they hold.
    pub fn size(&self) -> usize {
        self.message.len()
    }

    /// These solutions, and then those of `later`.
    pub fn join(self, later: Self) -> Self {
        let message = [&self.message[self.offset..], &later.message[later.offset..]].concat().into();
        Self { message, offset: 0, count: self.count + later.count }
    }
}

impl Iterator for SolutionsIn {
    type Item = Result<Solution, WireError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        let mut rest = &self.message[self.offset..];
        loop {
            if let (STREAM_ITEMS, Value::Bytes(solution), _) = take(&mut rest).ok()? {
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

/// Reads the common fields itself, and leaves any other to prost.
#[inline]
fn read(mut bytes: &[u8]) -> Result<Solution, WireError> {
    let mut message = v1::Solution::default();
    let mut route = Vec::new();
    while !bytes.is_empty() {
        match take(&mut bytes)? {
            (1, Value::Number(outcome), _) => message.outcome = outcome as i32,
            (2, Value::Number(throws), _) => message.throws = Some(throws as u32),
            (3, Value::Number(throw), _) => route.push(direction("route", route.len(), throw as i32)?),
            (3, Value::Bytes(mut throws), _) => {
                route.reserve(throws.len());
                while !throws.is_empty() {
                    route.push(direction("route", route.len(), take_number(&mut throws)? as i32)?);
                }
            }
            (4, Value::Number(bound), _) => message.lower_bound = bound as u32,
            (5, Value::Number(proven), _) => message.proven_unreachable = proven != 0,
            (6, Value::Number(nodes), _) => message.nodes = nodes,
            (_, _, encoded) => message.merge(encoded)?,
        }
    }
    with_route(message, route)
}
