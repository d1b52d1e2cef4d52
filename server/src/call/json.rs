//! Protobuf's canonical JSON, mapped from the schema by prost-reflect.

use std::{fmt::Display, sync::LazyLock};

use bytes::Bytes;
use curling_proto::{DIRECTION_HELP, MAX_BATCH_BOARDS};
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor, prost::Message};
use tonic::Status;

use crate::open_call::{Call, Speed};

/// The most values in a request: twice those of a full batch, whose boards have three fields each.
const MAX_VALUES: usize = 8 * MAX_BATCH_BOARDS;

/// The parser's error message may quote the request, so it is cut to this many characters.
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

    /// Turns a request in JSON into protobuf.
    pub(super) async fn read_request(&self, json: Bytes, call: &Call) -> Result<Bytes, Status> {
        let schema = self.clone();
        call.convert(json.len(), Speed::Medium, move |_| schema.request_from_json(&json)).await
    }

    /// Turns a response in protobuf into JSON.
    pub(super) async fn write_response(self, message: Bytes, call: &Call) -> Result<Bytes, Status> {
        call.convert(message.len(), Speed::Slow, move |_| self.response_to_json(&message)).await
    }

    /// The text may be UTF-8, or UTF-16 with a byte-order mark. Unknown fields are refused, since a misspelt
    /// option would silently change the answer.
    fn request_from_json(&self, json: &[u8]) -> Result<Bytes, Status> {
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
            let mut cause = match cause.char_indices().nth(MAX_CAUSE_LENGTH) {
                Some((end, _)) => {
                    format!("{}... at line {} column {}", &cause[..end], error.line(), error.column())
                }
                None => cause,
            };
            // The only enum that a request can hold is `Direction`.
            if cause.starts_with("unrecognized enum value") {
                cause = format!("{cause}; {DIRECTION_HELP}");
            }
            Status::invalid_argument(format!(
                "the request is not a {} in JSON: {cause}",
                self.0.input().name()
            ))
        })
    }

    fn response_to_json(&self, message: &[u8]) -> Result<Bytes, Status> {
        let bug =
            |error: &dyn Display| Status::internal(format!("cannot write the response as JSON: {error}"));
        let message = DynamicMessage::decode(self.0.output(), message).map_err(|error| bug(&error))?;
        serde_json::to_vec(&message).map(Bytes::from).map_err(|error| bug(&error))
    }
}

/// A JSON value can be as short as two bytes, but takes about a hundred once it is parsed. So a request of 4
/// MiB could take 200 MiB. To prevent that, this counts the values without parsing them: each follows a comma
/// or an opening bracket that is not in a string.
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
