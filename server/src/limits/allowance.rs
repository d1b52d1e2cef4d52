//! A call's share of the limits, which is given back when it is dropped.

use std::sync::Arc;

use curling_proto::MAX_MESSAGE_BYTES;
use tonic::Status;

use super::{CallMemory, Holder, Quota, STREAM_WINDOW, quota::Claim};
use crate::method::Method;

/// The largest health or reflection request.
const MAX_OTHER_MESSAGE_BYTES: usize = 16 << 10;

/// The memory of a call before it has any message.
const CALL_BYTES: usize = 24 << 10;

/// A stream may also have a full window unread, and the pieces of a response on their way out.
const STREAM_BYTES: usize = STREAM_WINDOW + (96 << 10);

pub(crate) struct Allowance {
    _place: Claim,
    pub(crate) holder: Holder,
    pub(crate) memory: Arc<CallMemory>,
    pub(crate) max_request: usize,
}

impl Allowance {
    /// Takes one of the `places` for a call, and some `memory`.
    pub(crate) fn new(
        method: Method,
        holder: Holder,
        places: &Arc<Quota>,
        memory: &Arc<Quota>,
    ) -> Result<Self, Status> {
        let fixed = if method.is_streaming() { STREAM_BYTES } else { CALL_BYTES };
        Ok(Self {
            _place: places.claim(1, &holder)?,
            memory: CallMemory::new(memory, fixed, &holder)?,
            holder,
            max_request: if method.is_solver() { MAX_MESSAGE_BYTES } else { MAX_OTHER_MESSAGE_BYTES },
        })
    }

    /// Makes room for a request message of this length, unless it is too long.
    pub(crate) fn allow_request(&self, length: usize) -> Result<(), Status> {
        if length > self.max_request {
            let max = self.max_request;
            return Err(Status::out_of_range(format!(
                "this call takes at most {max} bytes a message, once decompressed"
            )));
        }
        self.memory.allow_message(length)
    }
}
