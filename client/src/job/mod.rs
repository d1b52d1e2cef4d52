//! A *job* solves a stream of boards. It deals their batches to one or more `SolveBatches` streams, resends
//! those that a broken stream leaves unanswered, and gives the answers back in order.
//!
//! Each batch goes to the stream with the fewest unanswered batches, among those that flow control has room on.
//! The job goes on as long as any stream works. While none does, there is an [`Outage`], which ends the job if
//! it lasts.
//!
//! Whenever the job has a stream too few, it opens one to the live replica that has the fewest.

mod stream;
mod window;

use std::{num::NonZeroUsize, panic, pin::pin, sync::Arc, time::Duration};

use curling_core::Subject;
use curling_proto::{flat::RequestOut, v1};
use futures_util::{Stream, StreamExt, future::join_all};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;

use self::stream::{Event, JobStream, Phase, Reporter};
use self::window::Window;
use crate::batching::{Batch, SolvedBatch};
use crate::channel::{Backoff, Channel, Connection, Outage, Reaction, Refusals, ReplicaId, Stage, react};
use crate::{Client, Error, MAX_DEFAULT_STREAMS, Options, ThrowLimit};

/// How long a finished job waits for its streams to end cleanly. Otherwise the server would log them as
/// cancelled.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(250);

/// At the start, no batch is dealt until all streams are open, or this much time has passed. Otherwise the
/// first stream to open would take all of a short job.
const HEAD_START: Duration = Duration::from_millis(250);

/// The channel looks names up and dials only when it is asked. So a job asks this often, even if nothing has
/// happened.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// A server or proxy may ask for any pause. It is cut to this, so that adding it to the time cannot overflow.
const MAX_PAUSE: Duration = Duration::from_hours(24 * 365);

pub(crate) fn solve<T: Send + 'static>(
    client: Client,
    batches: impl Stream<Item = Batch<T>> + Send + 'static,
    options: Options,
) -> impl Stream<Item = SolvedBatch<T>> {
    async_stream::stream! {
        let (outbox, mut answers) = mpsc::channel(4);
        // Dropping it aborts the job, and with that its calls.
        let job = AbortOnDropHandle::new(tokio::spawn(run(client, batches, options, outbox)));
        while let Some(answer) = answers.recv().await {
            yield answer;
        }
        // If the caller's stream of boards panicked, the answers end early. That must not look like a normal
        // end.
        if let Some(panic) = job.await.err().and_then(|error| error.try_into_panic().ok()) {
            panic::resume_unwind(panic);
        }
    }
}

async fn run<T>(
    client: Client,
    batches: impl Stream<Item = Batch<T>>,
    options: Options,
    outbox: mpsc::Sender<SolvedBatch<T>>,
) {
    let (events, mut inbox) = mpsc::unbounded_channel();
    let mut job = Job {
        options: client.wire_options(Subject::SolveCall, options),
        window: Window::new(),
        channel: client.channel.clone(),
        wanted_streams: options.streams.map(NonZeroUsize::get),
        streams: Vec::new(),
        failed: Vec::new(),
        refusals: Vec::new(),
        refusals_told: 0,
        backoff: Backoff::default(),
        pause_ends: Instant::now(),
        outage: client.outage(options),
        streams_started: 0,
        events,
    };
    let Err(error) = job.work(batches, &mut inbox, &outbox).await else { return job.close().await };
    // The job has failed. The batches that were answered in order still go out, and the next one carries the error.
    job.streams.clear();
    loop {
        let is_last = !job.window.first_is_answered();
        let Some(batch) = job.window.pop() else { return };
        if outbox.send(SolvedBatch { error: is_last.then(|| error.clone()), ..batch }).await.is_err()
            || is_last
        {
            return;
        }
    }
}

struct Job<T> {
    options: v1::SolveOptions,
    window: Window<T>,
    channel: Arc<Channel>,
    /// The number of streams that the user asked for. Without one, the job has a stream for each live replica.
    wanted_streams: Option<usize>,
    streams: Vec<JobStream>,
    /// The replicas on which a stream has failed, and none has worked since. They get no new stream before
    /// `pause_ends`.
    failed: Vec<ReplicaId>,
    refusals: Refusals,
    /// How many of the `refusals` have been reported to the user.
    refusals_told: usize,
    backoff: Backoff,
    pause_ends: Instant,
    outage: Outage,
    streams_started: u64,
    events: UnboundedSender<(u64, Event)>,
}

impl<T> Job<T> {
    async fn work(
        &mut self,
        batches: impl Stream<Item = Batch<T>>,
        events: &mut UnboundedReceiver<(u64, Event)>,
        outbox: &mpsc::Sender<SolvedBatch<T>>,
    ) -> Result<(), Error> {
        let mut batches = pin!(batches);
        let mut replicas_changed = self.channel.changed.subscribe();
        let mut head_start_ends = None;
        let mut has_more = true;
        while has_more || !self.window.is_empty() {
            let now = Instant::now();
            let mut next_review = if now < self.pause_ends { self.pause_ends } else { now + REVIEW_INTERVAL };
            if self.window.has_unanswered() {
                self.open_streams();
                let head_start_ends = *head_start_ends.get_or_insert(now + HEAD_START);
                let is_opening =
                    |stream: &JobStream| matches!(stream.phase, Phase::Opening { is_retry: false });
                if now < head_start_ends
                    && (self.channel.is_starting() || self.streams.iter().any(is_opening))
                {
                    next_review = next_review.min(head_start_ends);
                } else {
                    self.deal();
                }
            }
            // The job never gives up while a stream is open or is on its first try, however short `retry_for`
            // is.
            let may_give_up =
                self.streams.iter().all(|stream| matches!(stream.phase, Phase::Opening { is_retry: true }));
            tokio::select! {
                biased;
                Some((stream, event)) = events.recv() => self.handle(stream, event)?,
                Ok(permit) = outbox.reserve(), if self.window.first_is_answered() => {
                    if let Some(batch) = self.window.pop() {
                        permit.send(batch);
                    }
                }
                error = self.outage.wait_until_too_long(), if may_give_up => return Err(error),
                batch = batches.next(), if has_more && self.window.wants_more() => match batch {
                    Some(batch) => self.window.push(batch),
                    None => has_more = false,
                },
                _ = replicas_changed.changed() => {}
                () = sleep_until(next_review), if self.window.has_unanswered() => {}
            }
        }
        Ok(())
    }

    /// Opens the streams that are missing, and moves one if a replica has two more than another.
    fn open_streams(&mut self) {
        let mut live = self.channel.live();
        live.retain(|&id| self.refusals.iter().all(|(refused, _)| *refused != id));
        let is_pausing = Instant::now() < self.pause_ends;
        if self.streams.is_empty() && live.is_empty() && !is_pausing {
            return self.open(None);
        }
        // While one stream is waiting for any replica to come up, no others are opened.
        while self.streams.iter().all(|stream| stream.replica.is_some()) {
            let replicas: Vec<_> = self.streams.iter().map(working_replica).collect();
            let streams_to = |id| replicas.iter().filter(|&&other| other == Some(id)).count();
            let is_allowed = |id| live.contains(&id) && !(is_pausing && self.failed.contains(&id));
            let rank = |id| is_allowed(id).then(|| streams_to(id));
            let Some(fewest) = live.iter().filter_map(|&id| rank(id)).min() else { return };
            let is_complete =
                replicas.iter().flatten().count() >= self.wanted_streams.unwrap_or(MAX_DEFAULT_STREAMS);
            if is_complete {
                let has_too_many =
                    |replica: &Option<_>| replica.is_some_and(|id| streams_to(id) >= fewest + 2);
                let Some(index) = replicas.iter().rposition(has_too_many) else { return };
                self.streams[index].batches = None;
            } else if self.wanted_streams.is_none() && fewest > 0 {
                return;
            }
            let Some(connection) = self.channel.choose(rank) else { return };
            let is_first = streams_to(connection.replica) == 0;
            self.open(Some((connection, is_first)));
        }
    }

    /// Opens a stream to the `target`, or without one to the first replica that comes up. The target's flag
    /// says whether this is the job's first stream to that replica.
    ///
    /// Only the first uses the channel's shared connection. Each further stream dials its own, so that a load
    /// balancer at that address can send it to another server.
    fn open(&mut self, target: Option<(Connection, bool)>) {
        let replica = target.as_ref().map(|(connection, _)| connection.clone());
        let is_retry =
            replica.as_ref().map_or(self.outage.is_on(), |shared| self.failed.contains(&shared.replica));
        let channel = self.channel.clone();
        let refusals = self.refusals.clone();
        let connect = async move {
            match target {
                Some((shared, true)) => Ok(shared),
                Some((shared, false)) => channel.dial_again(shared.replica).await,
                None => channel.connection(&refusals).await,
            }
        };
        self.streams_started += 1;
        let reporter = Reporter { stream: self.streams_started, events: self.events.clone() };
        self.streams.push(JobStream::start(self.channel.clone(), connect, reporter, replica, is_retry));
    }

    /// Sends unsent batches for as long as some stream has room.
    fn deal(&mut self) {
        loop {
            let ready = self.streams.iter().enumerate().filter(|(_, stream)| stream.takes_batch());
            let Some((index, _)) = ready.min_by_key(|(_, stream)| stream.in_flight.len()) else { return };
            let Some((batch_id, items, limit)) = self.window.take_unsent() else { return };
            let max_throws = limit.map(ThrowLimit::get).or(self.options.max_throws);
            let options = Some(v1::SolveOptions { max_throws, ..self.options });
            let rest = v1::SolveBatchesRequest { batch_id, boards: Vec::new(), options };
            self.streams[index].send(RequestOut { rest, items });
            // When boards come slowly, every stream is idle. The chosen one goes last, so that they take turns.
            self.streams[index..].rotate_left(1);
        }
    }

    fn handle(&mut self, number: u64, event: Event) -> Result<(), Error> {
        let Some(index) = self.streams.iter().position(|stream| stream.number == number) else {
            return Ok(());
        };
        let stream = &mut self.streams[index];
        match (event, &mut stream.phase) {
            (Event::Connected(connection), _) => stream.replica = Some(connection),
            (Event::Opened, phase) => {
                *phase = Phase::Open { since: Instant::now(), has_room: true, has_answered: false }
            }
            (Event::TookBatch, Phase::Open { has_room, .. }) => *has_room = true,
            (Event::Answered(response), Phase::Open { has_answered, .. }) => {
                let taken = self.window.answer(stream.in_flight.front().copied(), response);
                if let (Err(fault), Some(connection)) = (taken, &stream.replica) {
                    return Err(self.channel.report(connection, fault));
                }
                stream.in_flight.pop_front();
                *has_answered = true;
                self.failed.retain(|&id| Some(id) != working_replica(stream));
                if self.failed.is_empty() {
                    self.backoff = Backoff::default();
                }
                self.outage.end();
                // A replica that refused the job is reported only now that another has answered. If all refuse,
                // the job's error says so.
                for (_, refusal) in &self.refusals[self.refusals_told..] {
                    self.outage.tell(refusal);
                }
                self.refusals_told = self.refusals.len();
            }
            (Event::TookBatch | Event::Answered(_), Phase::Opening { .. }) => {}
            (Event::Ended(failure), _) => {
                let stream = self.streams.remove(index);
                self.recover(stream, failure)?;
            }
        }
        Ok(())
    }

    /// Queues a broken stream's batches to be sent again, unless its failure must end the job.
    fn recover(&mut self, stream: JobStream, failure: Error) -> Result<(), Error> {
        let replica = stream.replica.as_ref().map(|connection| connection.replica);
        let first = stream.in_flight.front().copied();
        // We closed this stream ourselves, and it has answered all that it had.
        if stream.batches.is_none() && first.is_none() {
            return Ok(());
        }
        let stage = match (replica, stream.phase, first) {
            (None, ..) => Stage::Unconnected,
            (_, Phase::Opening { .. }, _) => Stage::Opening,
            (_, Phase::Open { .. }, None) => Stage::Sent,
            (_, Phase::Open { since, .. }, Some(_)) => Stage::Taken(since),
        };
        let newly_failed = replica.filter(|id| !self.failed.contains(id));
        let replica_works = self.streams.iter().any(|other| working_replica(other) == replica);
        let has_work = self.window.has_unanswered();
        self.window.take_back(stream.in_flight);
        match react(&failure, stage, newly_failed.is_some()) {
            Reaction::MoveOn => {
                self.failed.extend(newly_failed);
                return Ok(());
            }
            Reaction::LeaveReplica if !replica_works => {
                self.refusals.extend(replica.map(|id| (id, failure)));
                return Ok(());
            }
            // Another stream to that replica works, or no batch is waiting. Either way, this is no outage.
            Reaction::LeaveReplica => {}
            _ if !has_work => {}
            Reaction::GiveUp => return Err(failure),
            Reaction::Retry => self.outage.note(&failure, stage),
            Reaction::RetryAndCount => {
                if let (Some(first), Phase::Open { has_answered: false, .. }) = (first, stream.phase) {
                    self.window.note_break(first, &failure)?;
                }
                self.outage.end();
                self.outage.note(&failure, stage);
            }
        }
        self.failed.extend(newly_failed);
        // When several streams fail at once, as in a restart, they share one pause, and the back-off grows only once.
        if Instant::now() >= self.pause_ends {
            self.pause_ends = Instant::now() + self.backoff.pause_after(&failure).min(MAX_PAUSE);
        }
        Ok(())
    }

    async fn close(self) {
        let open_streams =
            self.streams.into_iter().filter(|stream| matches!(stream.phase, Phase::Open { .. }));
        // A call that takes longer is aborted.
        let _ = timeout(CLOSE_TIMEOUT, join_all(open_streams.map(|stream| stream.task))).await;
    }
}

/// The replica of a stream, unless the stream is being closed or has no replica yet.
fn working_replica(stream: &JobStream) -> Option<ReplicaId> {
    stream.replica.as_ref().filter(|_| stream.batches.is_some()).map(|connection| connection.replica)
}
