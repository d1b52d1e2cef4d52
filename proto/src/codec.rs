//! Protobuf encoding that counts a batch's boards before it builds them.
//!
//! An empty board takes two bytes on the wire, so one message can hold two million of them.

use std::{any::TypeId, marker::PhantomData};

use bytes::Buf;
use prost::Message;
use tonic::Status;
use tonic::codec::{self, BufferSettings, DecodeBuf};
use tonic_prost::ProstEncoder;

use crate::{MAX_BATCH_BOARDS, v1::SolveBatchesRequest};

#[derive(Default)]
pub(crate) struct Codec<Out, In>(PhantomData<(Out, In)>);

impl<Out: Message + 'static, In: Message + Default + 'static> codec::Codec for Codec<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = ProstEncoder<Out>;
    type Decoder = Decoder<In>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::default())
    }

    fn decoder(&mut self) -> Self::Decoder {
        Decoder(PhantomData)
    }
}

pub(crate) struct Decoder<In>(PhantomData<In>);

impl<In: Message + Default + 'static> codec::Decoder for Decoder<In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        let malformed = |error: prost::DecodeError| Status::invalid_argument(error.to_string());
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        if TypeId::of::<In>() == TypeId::of::<SolveBatchesRequest>() {
            let boards = Census::decode(&bytes[..]).map_err(malformed)?.boards.len();
            if boards > MAX_BATCH_BOARDS {
                let cause = format!("a batch holds at most {MAX_BATCH_BOARDS} boards, not {boards}");
                return Err(Status::invalid_argument(cause));
            }
        }
        In::decode(&bytes[..]).map(Some).map_err(malformed)
    }
}

/// A `SolveBatchesRequest` whose boards take no memory.
#[derive(Message)]
struct Census {
    #[prost(message, repeated, tag = "2")]
    boards: Vec<()>,
}
