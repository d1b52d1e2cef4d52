//! A call's share of the limits, which is given back when it is dropped.

use std::sync::{Arc, Mutex};

use curling_proto::MAX_MESSAGE_BYTES;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::quota::{Activity, Claim, Quota};
use crate::{method::Method, sync::lock};

/// Messages up to this size are covered by a call's admission.
const SMALL_MESSAGE: usize = 256 << 10;

/// Each open call's largest message counts against this, unless it is small.
const MAX_LARGE_MESSAGES: usize = 128 << 20;

/// The largest health or reflection request.
const TINY_MESSAGE: usize = 16 << 10;

pub(super) struct Allowance {
    _place: Claim,
    pub(super) activity: Arc<Activity>,
    /// This is cancelled if the call was idle and its share went to another.
    pub(super) evicted: CancellationToken,
    pub(super) max_request: usize,
    large_messages: Arc<Quota>,
    /// The charge lasts as long as the call, because so may the buffer for that message.
    largest_message: Mutex<(usize, Option<Claim>)>,
}

impl Allowance {
    /// Makes the quota for large messages.
    pub(super) fn quota() -> Arc<Quota> {
        let name = format!("{} MiB for messages over {} KiB", MAX_LARGE_MESSAGES >> 20, SMALL_MESSAGE >> 10);
        Quota::new(MAX_LARGE_MESSAGES, name)
    }

    /// Takes one of the `places` for a call.
    pub(super) fn new(
        method: Method,
        activity: Arc<Activity>,
        places: &Arc<Quota>,
        large_messages: Arc<Quota>,
    ) -> Result<Self, Status> {
        let evicted = CancellationToken::new();
        Ok(Self {
            _place: places.claim(1, &activity, &evicted)?,
            activity,
            evicted,
            max_request: if method.is_solver() { MAX_MESSAGE_BYTES } else { TINY_MESSAGE },
            large_messages,
            largest_message: Mutex::new((SMALL_MESSAGE, None)),
        })
    }

    /// Makes room for a request message of this length, unless it is too long.
    pub(super) fn allow_request(&self, length: usize) -> Result<(), Status> {
        if length > self.max_request {
            let max = self.max_request;
            return Err(Status::out_of_range(format!(
                "this call takes at most {max} bytes a message, once decompressed"
            )));
        }
        self.charge(length)
    }

    /// Makes room for a message of this length.
    pub(super) fn charge(&self, length: usize) -> Result<(), Status> {
        let (charged, claim) = &mut *lock(&self.largest_message);
        if length > *charged {
            *claim = None;
            *claim = Some(self.large_messages.claim(length, &self.activity, &self.evicted)?);
            *charged = length;
        }
        Ok(())
    }
}
