//! A fast path for `SolveBatch` in JSON. If reflection reads the request, the whole call takes about
//! 1.7 times as long, as the `calls` benchmark shows.
//!
//! It gives exactly the bytes that reflection would give. A request that is unusual or wrong is left to
//! reflection, which also writes every error message.

use std::io::Write;

use curling_proto::flat::UNARY_ITEMS;
use curling_proto::v1;
use prost_reflect::prost::Message;
use prost_reflect::prost::encoding::{self, WireType};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    #[serde(borrow)]
    boards: Vec<Board<'a>>,
    #[serde(borrow)]
    options: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Board<'a> {
    width: u32,
    height: u32,
    cells: &'a str,
}

/// Gives the boards in wire form, and the options as they are.
pub(super) fn read_request(json: &str) -> Option<(Vec<u8>, Option<&RawValue>)> {
    // serde would also read a struct from an array, such as `[3, 2, "201030"]` for a board, which protobuf's
    // JSON forbids. The usual request has only one `[`, that of its list of boards.
    if memchr::memchr_iter(b'[', json.as_bytes()).count() != 1 {
        return None;
    }
    let Request { boards, options } = serde_json::from_str(json).ok()?;
    let mut message = Vec::with_capacity(json.len());
    let mut board = v1::Board::default();
    for Board { width, height, cells } in boards {
        board.cells.clear();
        board.cells.extend_from_slice(cells.as_bytes());
        board = v1::Board { width, height, cells: board.cells };
        encoding::message::encode(UNARY_ITEMS, &board, &mut message);
    }
    Some((message, options))
}

/// Turns a `SolveBatchResponse` into JSON.
pub(super) fn write_response(mut message: &[u8]) -> Option<Vec<u8>> {
    let mut json = Vec::with_capacity(12 * message.len());
    let mut solution = v1::Solution::default();
    while !message.is_empty() {
        if encoding::decode_key(&mut message).ok()? != (UNARY_ITEMS, WireType::LengthDelimited) {
            return None;
        }
        solution.clear();
        solution.merge_length_delimited(&mut message).ok()?;
        json.extend_from_slice(if json.is_empty() { br#"{"solutions":["# } else { b"," });
        write_solution(&mut json, &solution).ok()?;
    }
    json.extend_from_slice(if json.is_empty() { b"{}" } else { b"]}" });
    Some(json)
}

/// Canonical JSON leaves out a field that is zero or empty, unless the schema calls it optional.
fn write_solution(json: &mut Vec<u8>, solution: &v1::Solution) -> std::io::Result<()> {
    let v1::Solution {
        outcome: _,
        throws,
        route,
        lower_bound,
        proven_unreachable,
        nodes,
        detail,
        shortest_routes,
        difficulty,
        throw_values,
    } = solution;
    write_text(json, br#"{"outcome":""#, solution.outcome().as_str_name());
    write_field(json, br#","throws":"#, *throws)?;
    for (index, throw) in solution.route().enumerate() {
        write_text(json, if index == 0 { br#","route":[""# } else { br#",""# }, throw.as_str_name());
    }
    if !route.is_empty() {
        json.push(b']');
    }
    write_field(json, br#","lowerBound":"#, (*lower_bound > 0).then_some(lower_bound))?;
    write_field(json, br#","provenUnreachable":"#, proven_unreachable.then_some(true))?;
    // Protobuf's JSON writes a 64-bit number as a string.
    if *nodes > 0 {
        write_field(json, br#","nodes":""#, Some(nodes))?;
        json.push(b'"');
    }
    write_field(json, br#","detail":"#, (!detail.is_empty()).then_some(detail))?;
    write_field(json, br#","shortestRoutes":"#, *shortest_routes)?;
    write_field(json, br#","difficulty":"#, *difficulty)?;
    for (index, value) in throw_values.iter().enumerate() {
        let v1::ThrowValue { direction: _, result: _, throws, lower_bound } = *value;
        json.extend_from_slice(if index == 0 { br#","throwValues":["# } else { b"," });
        write_text(json, br#"{"direction":""#, value.direction().as_str_name());
        write_text(json, br#","result":""#, value.result().as_str_name());
        write_field(json, br#","throws":"#, throws)?;
        write_field(json, br#","lowerBound":"#, (lower_bound > 0).then_some(lower_bound))?;
        json.push(b'}');
    }
    if !throw_values.is_empty() {
        json.push(b']');
    }
    json.write_all(b"}")
}

fn write_text(json: &mut Vec<u8>, opening: &[u8], name: &str) {
    json.extend_from_slice(opening);
    json.extend_from_slice(name.as_bytes());
    json.push(b'"');
}

fn write_field(json: &mut Vec<u8>, key: &[u8], value: Option<impl serde::Serialize>) -> std::io::Result<()> {
    let Some(value) = value else { return Ok(()) };
    json.extend_from_slice(key);
    Ok(serde_json::to_writer(json, &value)?)
}
