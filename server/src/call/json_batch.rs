//! `SolveBatch` in JSON, without reflection, which would take longer than the searches do.
//!
//! This is a short cut and no more: it gives the very bytes that reflection would, and leaves to that
//! any request that is unusual or wrong.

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
    // serde would take an array for a struct too, but the usual request has only the one of its boards.
    (memchr::memchr_iter(b'[', json.as_bytes()).count() == 1).then_some(())?;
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

/// Takes a response that this server has written.
pub(super) fn write_response(mut message: &[u8]) -> Option<Vec<u8>> {
    let mut json = Vec::with_capacity(12 * message.len());
    let mut solution = v1::Solution::default();
    while !message.is_empty() {
        (encoding::decode_key(&mut message).ok()? == (UNARY_ITEMS, WireType::LengthDelimited))
            .then_some(())?;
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
    json.extend((!route.is_empty()).then_some(b']'));
    write_field(json, br#","lowerBound":"#, (*lower_bound > 0).then_some(lower_bound))?;
    write_field(json, br#","provenUnreachable":"#, proven_unreachable.then_some(true))?;
    // A number of 64 bits is a string there.
    write_field(json, br#","nodes":""#, (*nodes > 0).then_some(nodes))?;
    json.extend((*nodes > 0).then_some(b'"'));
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
    json.extend((!throw_values.is_empty()).then_some(b']'));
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
