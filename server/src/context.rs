//! What a call lends to the code that works for it.

use std::io::{self, Read};
use std::{sync::Arc, time::Duration};

use curling_proto::{Decode, Encoded, SEARCH_FAILED};
use tonic::Status;

use crate::limits::{Activity, CallMemory};
use crate::scheduler::CallQueue;

/// A protobuf message of this size is decoded within a millisecond, however it is built. The client
/// library's batches are smaller.
const MAX_INLINE_PROTOBUF: usize = 144 << 10;

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) queue: CallQueue,
    pub(crate) activity: Arc<Activity>,
    pub(crate) memory: Arc<CallMemory>,
    /// Whether the response will be turned into JSON, which is far larger.
    pub(crate) is_json: bool,
}

impl Context {
    /// Runs `work` in the slow lane, as the caller's own, unless it `is_small`. No work that grows
    /// with a request may hold up the thread that serves other connections.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        is_small: bool,
        time_limit: Duration,
        mut work: impl FnMut(&mut dyn FnMut() -> bool) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        if is_small {
            return work(&mut || false);
        }
        // The guard goes with the work. This future is not polled while its caller reads nothing.
        let busy = self.activity.busy();
        let result = self.queue.search(time_limit, move |stop| {
            let _busy = &busy;
            work(stop)
        });
        result.await.unwrap_or_else(|_| Err(search_failed()))
    }

    /// Decodes a request, and converts it to what the RPC needs of it.
    pub(crate) async fn decode<Message: Decode + 'static, T: Send + 'static>(
        &self,
        request: Encoded<Message>,
        convert: impl Fn(Message) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        self.run(request.size() <= MAX_INLINE_PROTOBUF, Duration::MAX, move |_| convert(request.decode()?))
            .await
    }
}

pub(crate) fn search_failed() -> Status {
    Status::internal(format!("{SEARCH_FAILED}; this is a bug in the server"))
}

/// Gives its bytes a few at a time, and fails once `stop` says so.
pub(crate) struct Stoppable<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) stop: &'a mut dyn FnMut() -> bool,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.stop)() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        (&mut self.bytes).take(4 << 10).read(buffer)
    }
}
