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

/// A request as it came off the wire. The server decides on which thread to decode it.
#[derive(Debug)]
pub struct Encoded<Message>(Bytes, PhantomData<fn() -> Message>);

impl<Message> Decode for Encoded<Message> {
    fn read(bytes: Bytes) -> Result<Self, WireError> {
        Ok(Self(bytes, PhantomData))
    }
}

impl<Message: Decode> Encoded<Message> {
    /// Its size on the wire.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Reads the message.
    pub fn decode(&self) -> Result<Message, WireError> {
        Message::read(self.0.clone())
    }
}

/// Sends `Out` messages, and receives `In` messages.
pub(crate) struct Codec<Out, In>(PhantomData<fn(Out) -> In>);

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
