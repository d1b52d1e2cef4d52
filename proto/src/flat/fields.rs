//! Protobuf's fields, with short cuts for the small numbers that nearly all of ours are.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_varint, skip_field};

use crate::WireError;

pub(super) enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    /// A kind of field that this schema does not use.
    Other,
}

/// Takes the next field off `bytes`, and gives its number, its value and the whole field as encoded.
#[inline(always)]
pub(super) fn take<'a>(bytes: &mut &'a [u8]) -> Result<(u32, Value<'a>, &'a [u8]), WireError> {
    let before = *bytes;
    let (field, kind) = match **bytes {
        [key @ 8..0x80, ..] if key & 0b101 == 0 => {
            *bytes = &bytes[1..];
            (u32::from(key >> 3), if key & 2 == 0 { WireType::Varint } else { WireType::LengthDelimited })
        }
        _ => decode_key(bytes)?,
    };
    let value = match kind {
        WireType::Varint => Value::Number(take_number(bytes)?),
        WireType::LengthDelimited => {
            let length = usize::try_from(take_number(bytes)?).unwrap_or(usize::MAX);
            Value::Bytes(bytes.split_off(..length).ok_or(WireError::CutOff(field))?)
        }
        _ => skip_field(kind, field, bytes, DecodeContext::default()).map(|()| Value::Other)?,
    };
    Ok((field, value, &before[..before.len() - bytes.len()]))
}

#[inline(always)]
pub(super) fn take_number(bytes: &mut &[u8]) -> Result<u64, WireError> {
    let (number, length) = match **bytes {
        [low @ ..0x80, ..] => (low.into(), 1),
        [low, high @ ..0x80, ..] => (u64::from(low & 0x7F) | u64::from(high) << 7, 2),
        _ => return Ok(decode_varint(bytes)?),
    };
    *bytes = &bytes[length..];
    Ok(number)
}

/// The first byte of a field that holds a number.
pub(super) const fn number_key(field: u32) -> u8 {
    (field << 3) as u8
}

/// The first byte of a field that holds a length, and then that many bytes.
pub(super) const fn bytes_key(field: u32) -> u8 {
    number_key(field) | 2
}

#[inline(always)]
pub(super) fn put(out: &mut Vec<u8>, key: u8, number: u64) {
    match number {
        ..0x80 => out.extend_from_slice(&[key, number as u8]),
        0x80..0x4000 => out.extend_from_slice(&[key, number as u8 | 0x80, (number >> 7) as u8]),
        _ => {
            out.push(key);
            encode_varint(number, out);
        }
    }
}
