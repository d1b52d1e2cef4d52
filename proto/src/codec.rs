//! Protobuf encoding that counts a large batch's boards before it builds them.
//!
//! An empty board takes two bytes on the wire, so one message can hold two million of them.

use std::any::{Any, TypeId};
use std::{borrow::Borrow, marker::PhantomData, sync::Arc};

use bytes::Buf;
use prost::Message;
use tonic::Status;
use tonic::codec::{self, DecodeBuf, EncodeBuf};

use crate::MAX_BATCH_BOARDS;
use crate::v1::{SolveBatchesRequest, SolveBatchesResponse};

/// A shorter message decodes to a few megabytes at worst, and its boards are counted afterwards.
const CENSUS_ABOVE: usize = 256 << 10;

/// The codec of a client that keeps its batches, to send them again without copying them.
pub type SharedBatchCodec = Codec<SolveBatchesRequest, SolveBatchesResponse, Arc<SolveBatchesRequest>>;

/// Sends `Out` messages that come as `Held`, and receives `In` messages.
#[derive(Default)]
pub struct Codec<Out, In, Held = Out>(PhantomData<(Out, In, Held)>);

impl<Out, In, Held> codec::Codec for Codec<Out, In, Held>
where
    Out: Message + 'static,
    In: Message + Default + 'static,
    Held: Borrow<Out> + Send + 'static,
{
    type Encode = Held;
    type Decode = In;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self(PhantomData)
    }

    fn decoder(&mut self) -> Self {
        Self(PhantomData)
    }
}

impl<Out: Message, In, Held: Borrow<Out>> codec::Encoder for Codec<Out, In, Held> {
    type Item = Held;
    type Error = Status;

    fn encode(&mut self, message: Held, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        message.borrow().encode(buffer).map_err(|error| Status::internal(error.to_string()))
    }
}

impl<Out, In: Message + Default + 'static, Held> codec::Decoder for Codec<Out, In, Held> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        let malformed = |error: prost::DecodeError| Status::invalid_argument(error.to_string());
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        if bytes.len() > CENSUS_ABOVE && TypeId::of::<In>() == TypeId::of::<SolveBatchesRequest>() {
            check_count(Census::decode(&bytes[..]).map_err(malformed)?.boards.len())?;
        }
        let message = In::decode(bytes).map_err(malformed)?;
        if let Some(batch) = <dyn Any>::downcast_ref::<SolveBatchesRequest>(&message) {
            check_count(batch.boards.len())?;
        }
        Ok(Some(message))
    }
}

fn check_count(boards: usize) -> Result<(), Status> {
    match boards {
        ..=MAX_BATCH_BOARDS => Ok(()),
        _ => Err(Status::invalid_argument(format!(
            "a batch holds at most {MAX_BATCH_BOARDS} boards, not {boards}"
        ))),
    }
}

/// A `SolveBatchesRequest` whose boards take no memory.
#[derive(Message)]
struct Census {
    #[prost(message, repeated, tag = "2")]
    boards: Vec<()>,
}
