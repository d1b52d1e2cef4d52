//! What an admitted call lends to the code that works for it.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use curling_proto::{Decode, Encoded, MAX_MESSAGE_BYTES, SEARCH_FAILED};
use tokio::sync::oneshot;
use tonic::Status;

use crate::scheduler::{CallState, Chunk, FIRST_TRY_POLLS, FastLane, WorkClock, try_for};
use crate::{limits::Claim, method::Method, shared::Shared};

/// The largest health or reflection request.
const MAX_OTHER_MESSAGE_BYTES: usize = 16 << 10;

/// A protobuf message of this size is decoded within a millisecond, however it is built. The client
/// library's batches are smaller.
const SMALL_PROTOBUF: usize = 144 << 10;

/// A message of up to this many times a small one's size is converted in the fast lane.
const MIDDLING: usize = 4;

/// Any usual message is converted in a tenth of this.
const CONVERSION_TIME_LIMIT: Duration = Duration::from_millis(150);

/// Tells a search or a conversion whether to stop.
pub(crate) type Stop<'a> = &'a mut dyn FnMut() -> bool;

pub(crate) struct Context {
    pub(crate) shared: Arc<Shared>,
    pub(crate) method: Method,
    pub(crate) claim: Claim,
    pub(crate) call: Arc<CallState>,
    /// Whether the response will be turned into JSON, which is far larger.
    pub(crate) is_json: bool,
}

impl Context {
    pub(crate) fn max_request(&self) -> usize {
        if self.method.is_solver() { MAX_MESSAGE_BYTES } else { MAX_OTHER_MESSAGE_BYTES }
    }

    /// Makes room for a request message of this length, unless it is too long.
    pub(crate) fn allow_request(&self, length: usize) -> Result<(), Status> {
        let max = self.max_request();
        if length > max {
            let cause = format!("this call takes at most {max} bytes a message, once decompressed");
            return Err(Status::out_of_range(cause));
        }
        self.claim.allow(length)
    }

    /// Does bounded `work` on a message of this `size`, where `small` takes at most a millisecond.
    /// Only that much may hold up the thread that serves other connections.
    pub(crate) async fn convert<T: Send + 'static>(
        &self,
        size: usize,
        small: usize,
        work: impl FnOnce(Stop) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        if size <= small {
            return work(&mut || false);
        }
        let scheduler = &self.shared.scheduler;
        let lane = if size <= MIDDLING * small { &scheduler.fast } else { &scheduler.large_messages };
        let timed = move || {
            let clock = WorkClock::now();
            work(&mut || clock.elapsed() >= CONVERSION_TIME_LIMIT)
        };
        self.run_in(lane, timed).await?
    }

    /// Decodes a request, and converts it to what the RPC needs of it.
    pub(crate) async fn decode<Message: Decode + 'static, T: Send + 'static>(
        &self,
        request: Encoded<Message>,
        convert: fn(Message) -> Result<T, Status>,
    ) -> Result<T, Status> {
        self.convert(request.size(), SMALL_PROTOBUF, move |_| convert(request.decode()?)).await
    }

    /// Runs a lone search in each lane in turn, until one has been long enough for it.
    pub(crate) async fn search<T: Send + 'static>(
        &self,
        time_limit: Duration,
        search: impl Fn(Stop) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        // The processor's clock would cost as much as an ordinary board does.
        let began = Instant::now();
        let at_once = try_for(1, &search);
        self.call.cpu_seconds.inc_by(began.elapsed().as_secs_f64());
        if let Some(result) = at_once {
            return result;
        }
        let first_try = move || (try_for(FIRST_TRY_POLLS, &search), search);
        match self.run_in(&self.shared.scheduler.fast, first_try).await? {
            (Some(result), _) => result,
            (None, search) => self.search_slowly(time_limit, search).await,
        }
    }

    /// Queues a search in the slow lane at once.
    pub(crate) fn search_slowly<T: Send + 'static, S: Fn(Stop) -> Result<T, Status> + Send + 'static>(
        &self,
        time_limit: Duration,
        search: S,
    ) -> impl Future<Output = Result<T, Status>> + use<T, S> {
        let busy = self.claim.holder.busy();
        let result = self.shared.scheduler.slow.push(&self.call, time_limit, move |stop| {
            let _busy = &busy;
            search(stop)
        });
        async { result.await.unwrap_or_else(|_| Err(search_failed())) }
    }

    async fn run_in<T: Send + 'static>(
        &self,
        lane: &FastLane,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Status> {
        let (sender, result) = oneshot::channel();
        // The guard goes with the work. This future is not polled while its caller reads nothing.
        let mut job = Some((work, sender, self.claim.holder.busy()));
        let take_turn = Chunk::new(1, move |_| {
            // Sending fails only if the call has ended.
            let _ = job.take().map(|(work, sender, _busy)| sender.send(work()));
            0
        });
        lane.push(&self.call, vec![take_turn]);
        result.await.map_err(|_| search_failed())
    }
}

pub(crate) fn search_failed() -> Status {
    Status::internal(format!("{SEARCH_FAILED}; this is a bug in the server"))
}

/// Gives its bytes a few at a time, and fails once `stop` says so.
pub(crate) struct Stoppable<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) stop: Stop<'a>,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.stop)() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        (&mut self.bytes).take(4 << 10).read(buffer)
    }
}
