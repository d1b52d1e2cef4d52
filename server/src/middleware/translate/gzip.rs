//! gzip, within a call's limits.

use std::io::{self, Read};

use flate2::{Compression, bufread::GzEncoder, bufread::MultiGzDecoder};
use http::HeaderValue;
use tonic::Status;

use crate::middleware::allowance::Allowance;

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
pub(super) fn decompress(message: &[u8], allowance: &Allowance) -> Result<Vec<u8>, Status> {
    let mut plain = Vec::new();
    if !message.is_empty() {
        MultiGzDecoder::new(message)
            .take(allowance.max_request as u64 + 1)
            .read_to_end(&mut plain)
            .map_err(|error| Status::invalid_argument(format!("the request is not valid gzip: {error}")))?;
    }
    allowance.allow_request(plain.len())?;
    Ok(plain)
}

pub(super) fn compress(message: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressed = Vec::new();
    GzEncoder::new(message, Compression::fast()).read_to_end(&mut compressed)?;
    Ok(compressed)
}
