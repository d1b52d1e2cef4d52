//! Lets tonic carry both generated messages and [flat batches](crate::flat).

use std::marker::PhantomData;

use bytes::{Buf, BufMut, Bytes};
use tonic::Status;
use tonic::codec::{self, DecodeBuf, EncodeBuf};

use crate::WireError;

/// Something that goes on the wire as one message.
pub trait Encode {
    /// Appends the message.
    fn write(self, buffer: &mut impl BufMut);
}

/// Something that comes off the wire as one message.
pub trait Decode: Sized {
    /// Reads the whole message.
    fn read(bytes: Bytes) -> Result<Self, WireError>;
}

impl<M: prost::Message> Encode for M {
    fn write(self, buffer: &mut impl BufMut) {
        self.encode_raw(buffer);
    }
}

impl<M: prost::Message + Default> Decode for M {
    fn read(bytes: Bytes) -> Result<Self, WireError> {
        Ok(M::decode(bytes)?)
    }
}

/// A message that tonic passes on untouched, so that the server can choose the thread that converts it.
#[derive(Debug)]
pub struct Encoded(pub Bytes);

impl Encode for Encoded {
    fn write(self, buffer: &mut impl BufMut) {
        buffer.put_slice(&self.0);
    }
}

impl Decode for Encoded {
    fn read(bytes: Bytes) -> Result<Self, WireError> {
        Ok(Self(bytes))
    }
}

/// Sends `Out` messages, and receives `In` messages.
pub struct Codec<Out, In>(PhantomData<fn(Out) -> In>);

impl<Out, In> Default for Codec<Out, In> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Out: Encode + Send + 'static, In: Decode + Send + 'static> codec::Codec for Codec<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Out: Encode, In> codec::Encoder for Codec<Out, In> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, message: Out, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        message.write(buffer);
        Ok(())
    }
}

impl<Out, In: Decode> codec::Decoder for Codec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        Ok(Some(In::read(buffer.copy_to_bytes(buffer.remaining()))?))
    }
}
