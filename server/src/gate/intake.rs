//! Charges a call for its largest message, as soon as the message's length is known.
//!
//! The charge lasts as long as the call, because so does tonic's buffer for that message.

use std::sync::Arc;

use bytes::Bytes;
use curling_proto::MAX_MESSAGE_BYTES;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::at_limit;
use crate::quota::{Claim, Quota, Tenant};

/// Messages up to this size are covered by a call's place.
const SMALL: usize = 256 << 10;

/// The largest messages of all open calls together, where they are not small.
const ALL_LARGE: usize = 128 << 20;

/// The largest health or reflection request.
const TINY: usize = 16 << 10;

pub(super) fn large_messages() -> Arc<Quota> {
    Quota::new(ALL_LARGE, format!("{} MiB for messages over {} KiB", ALL_LARGE >> 20, SMALL >> 10))
}

pub(super) struct Intake {
    /// `None` for a call that has no use for large messages.
    quota: Option<Arc<Quota>>,
    tenant: Arc<Tenant>,
    evicted: CancellationToken,
    charged: usize,
    claim: Option<Claim>,
    /// A flag byte and a big-endian length stand before each message.
    prefix: Vec<u8>,
    message_left: usize,
}

impl Intake {
    pub(super) fn new(quota: Option<Arc<Quota>>, tenant: Arc<Tenant>, evicted: CancellationToken) -> Self {
        Self { quota, tenant, evicted, charged: SMALL, claim: None, prefix: Vec::new(), message_left: 0 }
    }

    /// Follows the messages through the next piece of the request, and hands it back.
    pub(super) fn inspect(&mut self, data: Bytes) -> Result<Bytes, Status> {
        let mut rest = &data[..];
        loop {
            let skipped = self.message_left.min(rest.len());
            self.message_left -= skipped;
            let Some((&byte, after)) = rest[skipped..].split_first() else { return Ok(data) };
            rest = after;
            self.prefix.push(byte);
            if let [_, a, b, c, d] = self.prefix[..] {
                self.prefix.clear();
                self.message_left = u32::from_be_bytes([a, b, c, d]) as usize;
                self.charge(self.message_left)?;
            }
        }
    }

    fn charge(&mut self, length: usize) -> Result<(), Status> {
        match &self.quota {
            None if length > TINY => {
                Err(Status::out_of_range(format!("this call takes at most {TINY} bytes a message")))
            }
            // tonic refuses a longer message itself, after the ones before it.
            Some(quota) if length > self.charged && length <= MAX_MESSAGE_BYTES => {
                self.claim = None;
                self.claim =
                    Some(quota.claim(length, &self.tenant, &self.evicted).ok_or_else(|| at_limit(quota))?);
                self.charged = length;
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
