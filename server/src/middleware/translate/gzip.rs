//! gzip, within a call's limits on size and on work.

use std::io::{self, Read};
use std::time::Duration;

use bytes::Bytes;
use flate2::{Compression, bufread::GzEncoder, read::MultiGzDecoder};
use http::HeaderValue;
use tonic::Status;

use crate::context::{Context, Stoppable};
use crate::limits::Allowance;

/// gzip expands at most a thousandfold, so these sizes take well under a millisecond.
const MAX_INLINE_COMPRESSED: usize = 512;
const MAX_INLINE_PLAIN: usize = 4 << 10;

/// The largest message expands in a tenth of this, unless its blocks hold next to nothing.
const DECOMPRESS_TIME_LIMIT: Duration = Duration::from_millis(150);

/// Reads the header that names a request's compression.
pub(super) fn is_named(encoding: Option<&HeaderValue>) -> Result<bool, Status> {
    match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip") => Ok(true),
        Some(_) => Err(Status::unimplemented("the only encodings are gzip and identity")),
    }
}

/// Reads the header that lists the encodings which a caller accepts.
pub(super) fn is_listed(list: &HeaderValue) -> bool {
    list.to_str().is_ok_and(|list| list.split(',').any(|name| name.trim() == "gzip"))
}

/// Stops one byte past the limit, however far the message would expand.
pub(super) async fn decompress(
    message: Bytes,
    allowance: &Allowance,
    context: &Context,
) -> Result<Bytes, Status> {
    if message.is_empty() {
        return Ok(message);
    }
    let max_length = allowance.max_request as u64 + 1;
    let is_small = message.len() <= MAX_INLINE_COMPRESSED;
    let work = move |stop: &mut dyn FnMut() -> bool| expand(&message, max_length, stop);
    let plain = context.run(is_small, DECOMPRESS_TIME_LIMIT, work).await?;
    allowance.allow_request(plain.len())?;
    Ok(plain.into())
}

fn expand(bytes: &[u8], max_length: u64, stop: &mut dyn FnMut() -> bool) -> Result<Vec<u8>, Status> {
    let mut plain = Vec::new();
    match MultiGzDecoder::new(Stoppable { bytes, stop }).take(max_length).read_to_end(&mut plain) {
        Ok(_) => Ok(plain),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Status::invalid_argument(
            "the request's gzip takes too long to expand, as its blocks are tiny; compress it whole, without flushing",
        )),
        Err(error) => Err(Status::invalid_argument(format!("the request is not valid gzip: {error}"))),
    }
}

pub(super) async fn compress(message: Bytes, context: &Context) -> Result<Bytes, Status> {
    let compressed = context.run(message.len() <= MAX_INLINE_PLAIN, Duration::MAX, move |stop| {
        let mut compressed = Vec::new();
        let input = io::BufReader::new(Stoppable { bytes: &message, stop });
        GzEncoder::new(input, Compression::fast()).read_to_end(&mut compressed)?;
        Ok(compressed.into())
    });
    compressed.await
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
