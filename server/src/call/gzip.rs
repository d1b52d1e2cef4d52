//! gzip, within a call's limits on size and on work.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::{Compression, bufread::GzEncoder, read::MultiGzDecoder};
use http::HeaderValue;
use tonic::Status;

use crate::open_call::{Call, Speed, Stop, Stoppable};

/// Expanding takes time for the input too, even if that expands to nothing. At worst, one byte of input costs
/// as much as this many bytes of output.
const COMPRESSED_BYTE_COST: usize = 32;

/// Reads the header that names a request's encoding, and says whether that is gzip.
pub(super) fn is_named(encoding: Option<&HeaderValue>) -> Result<bool, Status> {
    match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip") => Ok(true),
        Some(_) => Err(Status::unimplemented("the only encodings are gzip and identity")),
    }
}

/// Reads the header that lists the encodings which a caller accepts, and says whether gzip is among them. An
/// encoding with the weight `q=0` is not accepted.
pub(super) fn is_listed(list: &HeaderValue) -> bool {
    let list = list.to_str().unwrap_or_default().to_ascii_lowercase().replace([' ', '\t'], "");
    let entries = list.split(',').map(|entry| entry.split_once(";q=").unwrap_or((entry, "1")));
    let weight = |wanted| entries.clone().find(|&(name, _)| name == wanted).map(|(_, weight)| weight);
    weight("gzip")
        .or_else(|| weight("*"))
        .is_some_and(|weight| weight.parse().is_ok_and(|weight: f32| weight > 0.0))
}

/// Expands a request. It stops one byte past the limit on size, however far the message would expand.
pub(super) async fn decompress(message: Bytes, call: &Call) -> Result<Bytes, Status> {
    if message.is_empty() {
        return Ok(message);
    }
    // The last four bytes of gzip give its expanded length, so we can reserve memory before we do any work.
    // That length may be wrong. If the message turns out longer, we reserve the most that is allowed and start
    // again.
    let declared = message.last_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize);
    let mut length = declared.min(call.max_request());
    loop {
        call.reserve(length)?;
        let message = message.clone();
        let size = length.max(COMPRESSED_BYTE_COST * message.len());
        let plain =
            call.convert(size, Speed::Fast, move |stop| expand(&message, length as u64 + 1, stop)).await?;
        if plain.len() <= length || length == call.max_request() {
            return call.allow_request(plain.len()).map(|()| plain.into());
        }
        length = call.max_request();
    }
}

fn expand(bytes: &[u8], max_length: u64, stop: Stop) -> Result<Vec<u8>, Status> {
    let mut plain = Vec::new();
    match MultiGzDecoder::new(Stoppable { bytes, stop }).take(max_length).read_to_end(&mut plain) {
        Ok(_) => Ok(plain),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Status::invalid_argument(
            "the request's gzip takes too long to expand, as its blocks are tiny; compress it whole, without flushing",
        )),
        Err(error) => Err(Status::invalid_argument(format!("the request is not valid gzip: {error}"))),
    }
}

pub(super) async fn compress(message: Bytes, call: &Call) -> Result<Bytes, Status> {
    let size = message.len();
    let work = move |_: Stop| {
        let mut compressed = Vec::new();
        GzEncoder::new(&message[..], Compression::fast()).read_to_end(&mut compressed)?;
        Ok(compressed.into())
    };
    call.convert(size, Speed::Medium, work).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_hold_nothing_can_be_stopped() {
        let mut message = Vec::new();
        GzEncoder::new(&b"{}"[..], Compression::fast()).read_to_end(&mut message).unwrap();
        let empty_block = [0, 0, 0, 0xFF, 0xFF];
        message.splice(10..10, empty_block.repeat(100_000));
        assert_eq!(expand(&message, 100, &mut || false).unwrap(), b"{}");

        let mut polls = 0..50;
        let status = expand(&message, 100, &mut || polls.next().is_none()).unwrap_err();
        assert!(status.message().contains("takes too long to expand"), "{status}");
    }
}
