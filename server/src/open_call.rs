//! A call that has been admitted: how it gets its work done, and how it ends.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use curling_proto::{Decode, MAX_MESSAGE_BYTES, SEARCH_FAILED};
use futures_util::future::OptionFuture;
use tokio::{sync::oneshot, time::sleep_until};
use tonic::Status;

use crate::scheduler::{Allowance, Pool, Task, WorkClock, WorkGroup, first_try};
use crate::shutdown::shutting_down;
use crate::status::{gone, late};
use crate::{limits::Permit, method::Method, peer::Peer, security::Account, shared::Shared};

/// The largest health or reflection request.
const MAX_OTHER_MESSAGE_BYTES: usize = 16 << 10;

/// How fast a kind of conversion is at worst, in the bytes that it gets through in about a millisecond.
#[derive(Clone, Copy)]
pub(crate) enum Speed {
    /// The client library's batches are smaller than this, so decoding them needs no other thread.
    Fast = 144 << 10,
    Medium = 12 << 10,
    Slow = 2 << 10,
}

/// A conversion is stopped after this much processor time. Any usual message takes a tenth of it or less.
const CONVERSION_TIME_LIMIT: Duration = Duration::from_millis(150);

/// A first try of up to this length costs no more than the rest of its call.
const QUICK_TRY: Duration = Duration::from_micros(40);

/// Tells a search or a conversion whether to stop.
pub(crate) type Stop<'a> = &'a mut dyn FnMut() -> bool;

pub(crate) struct Call {
    pub(crate) shared: Arc<Shared>,
    pub(crate) method: Method,
    pub(crate) permit: Arc<Permit>,
    pub(crate) work: Arc<WorkGroup>,
    /// Whether the response will be turned into JSON, which is far larger.
    pub(crate) is_json: bool,
    pub(crate) deadline: Option<tokio::time::Instant>,
    pub(crate) account: Option<Arc<Account>>,
    /// The connection, if it speaks HTTP/1.1. Only there must the call itself watch for its peer to hang up.
    pub(crate) http1_peer: Option<Arc<Peer>>,
}

impl Call {
    /// Waits until there is a reason to cut the call short, and gives that.
    pub(crate) async fn interruption(&self) -> Status {
        tokio::select! {
            biased;
            () = self.shared.shutdown.closing.cancelled() => shutting_down(),
            () = self.permit.close.cancelled() => self.permit.revocation.get().cloned().unwrap_or_else(gone),
            Some(()) = OptionFuture::from(self.deadline.map(sleep_until)) => late(),
            Some(()) = OptionFuture::from(self.account.as_ref().map(|account| account.revoked.cancelled())) => {
                Status::unauthenticated("this call's token has been removed")
            }
            Some(()) = OptionFuture::from(self.http1_peer.as_deref().map(Peer::wait_for_hangup)) => gone(),
        }
    }

    /// Stops the call's work. Its caller has a moment to take the `status`, and then the stream is reset.
    pub(crate) fn cut_short(&self, status: Status) {
        // The status must be stored first. Once its searches are cancelled, the response fails with an internal
        // error, which would hide the true reason.
        self.permit.revoke(status);
        self.shared.scheduler.cancel(&self.work);
    }

    /// Stops any work that is left, and gives back what the call holds. Dropping it would not do, because
    /// its queued work keeps it alive.
    pub(crate) fn end(&self) {
        self.shared.scheduler.cancel(&self.work);
        self.shared.limits.release(&self.permit);
    }

    /// Reserves memory for all the messages that the call holds at once.
    pub(crate) fn reserve(&self, message_bytes: usize) -> Result<(), Status> {
        self.shared.limits.reserve(&self.permit, message_bytes)
    }

    pub(crate) fn max_request(&self) -> usize {
        if self.method.is_solver() { MAX_MESSAGE_BYTES } else { MAX_OTHER_MESSAGE_BYTES }
    }

    /// Refuses a request message that is too long, and otherwise reserves memory for it.
    pub(crate) fn allow_request(&self, length: usize) -> Result<(), Status> {
        let max = self.max_request();
        if length > max {
            let cause = format!("this call takes at most {max} bytes a message, once decompressed");
            return Err(Status::out_of_range(cause));
        }
        self.reserve(length)
    }

    /// Does bounded `work` on a message of this `size`, such as decoding or compressing it.
    ///
    /// This task's thread serves other connections too. So the work is done here only if it takes about a
    /// millisecond at most, and otherwise goes to the pool for large messages.
    pub(crate) async fn convert<T: Send + 'static>(
        &self,
        size: usize,
        speed: Speed,
        work: impl FnOnce(Stop) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        if size <= speed as usize {
            return work(&mut || false);
        }
        let timed = move || {
            let clock = WorkClock::now();
            work(&mut || clock.elapsed() >= CONVERSION_TIME_LIMIT)
        };
        self.run_in(&self.shared.scheduler.large_messages, timed).await?
    }

    /// Decodes a request, and converts it to what the RPC needs of it.
    pub(crate) async fn decode<Message: Decode + 'static, T: Send + 'static>(
        &self,
        request: Bytes,
        convert: fn(Message) -> Result<T, Status>,
    ) -> Result<T, Status> {
        self.convert(request.len(), Speed::Fast, move |_| convert(Message::read(request)?)).await
    }

    /// Runs a single search: as a first try, and if it outlasts that, again as a long search.
    ///
    /// The first try runs on this task, which spares a small call the move to another thread. But these threads
    /// serve every connection, and a flood of slow tries would hold them all up. So there are only a few permits
    /// for that, and a try that finds none goes to the pool for short work.
    pub(crate) async fn search<T: Send + 'static>(
        &self,
        allowance: Allowance,
        time_limit: Duration,
        search: impl Fn(Stop) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let scheduler = &self.shared.scheduler;
        let try_once = move || (first_try(&search), search);
        let (result, search) = match scheduler.tries_in_place.try_acquire() {
            Ok(_permit) => self.run_in_place(try_once).await,
            Err(_) => self.run_in(&scheduler.short, try_once).await?,
        };
        match result {
            Some(result) => result,
            None => self.search_slowly(allowance, time_limit, search).await,
        }
    }

    /// If `work` was slow, this returns only after the thread's other tasks have had a turn.
    async fn run_in_place<T>(&self, work: impl FnOnce() -> T) -> T {
        // This uses the wall clock, because reading the thread's processor time costs as much as solving an
        // ordinary board.
        let began = Instant::now();
        let result = work();
        let time = began.elapsed();
        self.work.cpu_seconds.inc_by(time.as_secs_f64());
        if time > QUICK_TRY {
            tokio::task::yield_now().await;
        }
        result
    }

    /// Queues a long search. It is queued by this call, and not when the future is first polled.
    pub(crate) fn search_slowly<T: Send + 'static, S: Fn(Stop) -> Result<T, Status> + Send + 'static>(
        &self,
        allowance: Allowance,
        time_limit: Duration,
        search: S,
    ) -> impl Future<Output = Result<T, Status>> + use<T, S> {
        let busy = self.permit.busy();
        let result = self.shared.scheduler.long.push(&self.work, allowance, time_limit, move |stop| {
            let _busy = &busy;
            search(stop)
        });
        async { result.await.unwrap_or_else(|_| Err(search_failed())) }
    }

    async fn run_in<T: Send + 'static>(
        &self,
        pool: &Pool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Status> {
        let (sender, result) = oneshot::channel();
        // The call counts as busy until the work is done. The guard belongs to the task and not to this future,
        // which is not polled while the caller is not reading.
        let mut job = Some((work, sender, self.permit.busy()));
        let task = Task::new(1, move |_| {
            if let Some((work, sender, _busy)) = job.take() {
                // Sending fails only if the call has ended.
                let _ = sender.send(work());
            }
            0
        });
        pool.push(&self.work, vec![task]);
        result.await.map_err(|_| search_failed())
    }
}

pub(crate) fn search_failed() -> Status {
    Status::internal(format!("{SEARCH_FAILED}; this is a bug in the server"))
}

/// A reader that lets a conversion be stopped. It gives its bytes 4 KiB at a time, and fails once `stop` says
/// so.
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
