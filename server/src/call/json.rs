//! Protobuf's canonical JSON, mapped from the schema by prost-reflect.

use std::{fmt::Display, sync::LazyLock};

use bytes::Bytes;
use curling_proto::MAX_BATCH_BOARDS;
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor, prost::Message};
use serde_json::value::RawValue;
use tonic::Status;

use super::json_batch;

/// The most values in a request: twice those of a full batch, whose boards have three fields each.
const MAX_VALUES: usize = 8 * MAX_BATCH_BOARDS;

/// A parser's message may quote the request, so it is cut to this many characters.
const MAX_CAUSE_LENGTH: usize = 200;

static SCHEMAS: LazyLock<Option<DescriptorPool>> = LazyLock::new(|| {
    let mut pool = DescriptorPool::decode(curling_proto::DESCRIPTORS).ok()?;
    pool.decode_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET).ok()?;
    Some(pool)
});

/// The messages of one method.
#[derive(Clone)]
pub(super) struct Schema(MethodDescriptor);

impl Schema {
    pub(super) fn of(path: &str) -> Result<Self, Status> {
        let method = path.trim_start_matches('/').split_once('/').and_then(|(service, method)| {
            SCHEMAS.as_ref()?.get_service_by_name(service)?.methods().find(|known| known.name() == method)
        });
        method.map(Self).ok_or_else(|| Status::unimplemented("this method has no JSON form"))
    }

    /// Reads a `SolveBatch` request that is written in the usual way, ten times as fast.
    pub(super) fn usual_batch_from_json(&self, json: &[u8]) -> Option<Bytes> {
        if has_too_many_values(json) {
            return None;
        }
        let (mut message, options) = json_batch::read_request(str::from_utf8(json).ok()?)?;
        let rest = format!(r#"{{"options": {}}}"#, options.map_or("null", RawValue::get));
        message.extend(self.request_from_json(rest.as_bytes()).ok()?);
        Some(message.into())
    }

    pub(super) fn is_batch(&self) -> bool {
        self.0.name() == "SolveBatch"
    }

    /// A byte-order mark is obeyed. Unknown fields are refused, since a misspelt option would silently
    /// change the answer.
    pub(super) fn request_from_json(&self, json: &[u8]) -> Result<Bytes, Status> {
        let (text, ..) = encoding_rs::UTF_8.decode(json);
        let json = text.as_bytes();
        if has_too_many_values(json) {
            return Err(Status::invalid_argument(format!(
                "a request holds at most {MAX_VALUES} JSON values, and a batch at most {MAX_BATCH_BOARDS} boards"
            )));
        }
        let mut parser = serde_json::Deserializer::from_slice(if json.is_empty() { b"{}" } else { json });
        let message = DynamicMessage::deserialize(self.0.input(), &mut parser);
        let message = message.and_then(|message| parser.end().map(|()| message));
        message.map(|message| message.encode_to_vec().into()).map_err(|error| {
            let cause = error.to_string();
            let cause = match cause.char_indices().nth(MAX_CAUSE_LENGTH) {
                Some((end, _)) => {
                    format!("{}... at line {} column {}", &cause[..end], error.line(), error.column())
                }
                None => cause,
            };
            Status::invalid_argument(format!(
                "the request is not a {} in JSON: {cause}",
                self.0.input().name()
            ))
        })
    }

    pub(super) fn response_to_json(&self, message: &[u8]) -> Result<Bytes, Status> {
        match self.is_batch().then(|| json_batch::write_response(message)).flatten() {
            Some(json) => Ok(json.into()),
            None => self.reflect_response(message),
        }
    }

    fn reflect_response(&self, message: &[u8]) -> Result<Bytes, Status> {
        let bug =
            |error: &dyn Display| Status::internal(format!("cannot write the response as JSON: {error}"));
        let message = DynamicMessage::decode(self.0.output(), message).map_err(|error| bug(&error))?;
        serde_json::to_vec(&message).map(Bytes::from).map_err(|error| bug(&error))
    }
}

/// A value takes two bytes of text but a hundred once parsed, so values are counted first. Each
/// one follows a comma or an opening bracket.
fn has_too_many_values(json: &[u8]) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let mut rest = json;
    let mut values = 0;
    while let Some((&byte, after)) = rest.split_first() {
        rest = if byte == b'"' { after_string(after) } else { after };
        values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        if values > MAX_VALUES {
            return true;
        }
    }
    false
}

fn after_string(mut text: &[u8]) -> &[u8] {
    loop {
        match memchr::memchr2(b'"', b'\\', text) {
            Some(end) if text[end] == b'"' => return &text[end + 1..],
            Some(escape) => text = text.get(escape + 2..).unwrap_or_default(),
            None => return &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use curling_core::Generator;
    use curling_proto::v1;

    use super::*;

    fn batch_schema() -> Schema {
        Schema::of("/curling.v1.SolverService/SolveBatch").unwrap()
    }

    #[test]
    fn the_short_cut_reads_a_batch_as_reflection_does_or_not_at_all() {
        let schema = batch_schema();
        let board = r#"{"width": 3, "cells": "2é3", "height": 0}"#;
        for (json, is_usual) in [
            (r#"{"boards": []}"#, true),
            (r#"{"boards": [BOARD, BOARD], "options": null}"#, true),
            (r#"{"options": {"max_throws": "12", "timeLimit": "1.5s"}, "boards": [BOARD]}"#, true),
            (r#"{"boards": [BOARD], "options": {}}"#, true),
            (r#"{"boards": [BOARD], "options": {"max_throws": 5, "maxThrows": 7}}"#, false),
            (r#"{"boards": [BOARD], "options": {"maxThrows": 5, "maxThrows": 7}}"#, false),
            (r#"{"boards": [BOARD], "boards": []}"#, false),
            (r#"{"boards": [BOARD], "options": {"maxThrow": 12}}"#, false),
            (r#"{"boards": [BOARD], "option": {}}"#, false),
            (r#"{"boards": [BOARD]} x"#, false),
            (r#"{"boards": [[2, 1, "23"]]}"#, false),
            (r#"[[BOARD], null]"#, false),
            (r#"{"boards": [{"width": "2", "height": 1, "cells": "\u00323"}]}"#, false),
        ] {
            let json = json.replace("BOARD", board);
            let short_cut = schema.usual_batch_from_json(json.as_bytes());
            assert_eq!(
                short_cut,
                is_usual.then(|| schema.request_from_json(json.as_bytes()).unwrap()),
                "{json}"
            );
        }
    }

    #[test]
    fn the_short_cut_writes_a_batch_as_reflection_does() {
        let mut dice = Generator::new(1);
        let mut response = v1::SolveBatchResponse::default();
        for _ in 0..100 {
            let message = response.encode_to_vec();
            let expected = batch_schema().reflect_response(&message).unwrap();
            assert_eq!(Bytes::from(json_batch::write_response(&message).unwrap()), expected);
            let mut small = || dice.number(0..=3) as u32;
            response.solutions.push(v1::Solution {
                outcome: 1 + small() as i32,
                throws: small().checked_sub(1),
                route: (0..small()).map(|_| 1 + small() as i32).collect(),
                lower_bound: small(),
                proven_unreachable: small() == 0,
                nodes: u64::from(small()) << 62,
                detail: "\"\n\\é".repeat(small() as usize),
                shortest_routes: small().checked_sub(1),
                difficulty: small().checked_sub(1).map(|bits| f64::from(bits) / 3.0 * 1.5),
            });
        }
    }

    #[test]
    fn values_are_counted_outside_strings_only() {
        let commas = ",".repeat(MAX_VALUES + 1);
        assert!(has_too_many_values(format!(r#""\\"{commas}"#).as_bytes()));
        assert!(!has_too_many_values(format!(r#""\"{commas}""#).as_bytes()));
    }
}
