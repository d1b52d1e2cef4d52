//! A job: deals batches to its streams, resends what a broken one leaves, and keeps the order.
//!
//! Each batch goes to the stream with the least to do, among those that flow control has room on.
//! While any stream is open the job goes on, and the others keep trying to join. While none is,
//! there is an [`Outage`], which ends the job if it lasts.

mod call;
mod window;

use std::collections::VecDeque;
use std::{panic, pin::pin, time::Duration};

use curling_proto::flat::RequestOut;
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::{task::JoinSet, time::timeout};
use tokio_util::task::AbortOnDropHandle;

use self::call::{Event, Reporter, Start};
use self::window::Window;
use crate::batching::{Batch, Solutions};
use crate::retry::{Backoff, MOST_BREAKS, Outage, broke_too_often};
use crate::{Client, Error, ErrorKind, Options};

/// How long a finished job waits for its calls to end cleanly, which spares the server's log.
const GOODBYE: Duration = Duration::from_millis(250);

/// A batch's notes and its solutions, or the error that ends the job at that batch.
pub(crate) type Answer<T> = (T, Result<Solutions, Error>);

pub(crate) fn solve<T: Send + 'static>(
    client: Client,
    batches: impl Stream<Item = Batch<T>> + Send + 'static,
    options: Options,
) -> impl Stream<Item = Answer<T>> {
    async_stream::stream! {
        let (outbox, mut answers) = mpsc::channel(4);
        // Dropping it aborts the job, and with that its calls.
        let job = AbortOnDropHandle::new(tokio::spawn(run(client, batches, options, outbox)));
        while let Some(answer) = answers.recv().await {
            yield answer;
        }
        // A panic in the caller's stream must not pass for its end.
        if let Some(panic) = job.await.err().and_then(|error| error.try_into_panic().ok()) {
            panic::resume_unwind(panic);
        }
    }
}

async fn run<T>(
    client: Client,
    batches: impl Stream<Item = Batch<T>>,
    options: Options,
    outbox: mpsc::Sender<Answer<T>>,
) {
    let (events, mut inbox) = mpsc::unbounded_channel();
    let streams = (0..options.streams.get()).map(|_| Link { call: None, backoff: Backoff::new() }).collect();
    let mut job = Job {
        client,
        options,
        window: Window::new(),
        streams,
        outage: None,
        calls: 0,
        tasks: JoinSet::new(),
        events,
    };
    let Err(error) = job.work(batches, &mut inbox, &outbox).await else { return job.say_goodbye().await };
    job.tasks.abort_all();
    while let Some((notes, solutions)) = job.window.pop() {
        let is_last = solutions.is_none();
        if outbox.send((notes, solutions.ok_or_else(|| error.clone()))).await.is_err() || is_last {
            return;
        }
    }
}

struct Job<T> {
    client: Client,
    options: Options,
    window: Window<T>,
    streams: Vec<Link>,
    outage: Option<Outage>,
    /// The number of calls started.
    calls: u64,
    tasks: JoinSet<()>,
    events: UnboundedSender<(usize, u64, Event)>,
}

/// One of the job's streams, which outlives its calls. It has none until it has work.
struct Link {
    call: Option<Call>,
    backoff: Backoff,
}

struct Call {
    number: u64,
    batches: UnboundedSender<RequestOut>,
    unanswered: VecDeque<u64>,
    is_open: bool,
    has_room: bool,
    task: tokio::task::AbortHandle,
}

impl<T> Job<T> {
    async fn work(
        &mut self,
        batches: impl Stream<Item = Batch<T>>,
        events: &mut UnboundedReceiver<(usize, u64, Event)>,
        outbox: &mpsc::Sender<Answer<T>>,
    ) -> Result<(), Error> {
        let (mut batches, mut has_more) = (pin!(batches), true);
        let options = self.client.dialer.wire_options(self.options);
        while has_more || !self.window.is_empty() {
            self.deal();
            // A first try that holds batches is waited for, however short the patience is.
            let may_give_up = self.calls().all(|call| call.unanswered.is_empty());
            let patience = async {
                let outage = self.outage.as_mut().filter(|_| may_give_up)?;
                Some(outage.outlasts_patience(self.client.on_retry.as_ref()).await)
            };
            tokio::select! {
                biased;
                Some((stream, call, event)) = events.recv() => self.handle(stream, call, event)?,
                Ok(permit) = outbox.reserve(), if self.window.first_is_answered() => {
                    if let Some((notes, Some(solutions))) = self.window.pop() {
                        permit.send((notes, Ok(solutions)));
                    }
                }
                Some(error) = patience => return Err(error),
                batch = batches.next(), if has_more && self.window.wants_more() => match batch {
                    Some(batch) => self.window.push(batch, options),
                    None => has_more = false,
                },
            }
        }
        Ok(())
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.streams.iter().filter_map(|link| link.call.as_ref())
    }

    fn deal(&mut self) {
        loop {
            let load = |(index, link): (usize, &Link)| match &link.call {
                Some(call) => call.has_room.then_some((call.unanswered.len(), index)),
                None => self.outage.is_none().then_some((0, index)),
            };
            let Some((_, stream)) = self.streams.iter().enumerate().filter_map(load).min() else { return };
            let Some((id, batch)) = self.window.take_unsent() else { return };
            let mut call = self.streams[stream].call.take().unwrap_or_else(|| {
                // Each stream needs a connection of its own, for a balancer of connections to spread.
                let connection = self.client.shared.get().filter(|_| self.calls == 0);
                self.start(stream, Start::Now(connection))
            });
            call.unanswered.push_back(id);
            call.has_room = false;
            // If the call has ended, its last event is on the way.
            drop(call.batches.send(batch));
            self.streams[stream].call = Some(call);
        }
    }

    fn start(&mut self, stream: usize, start: Start) -> Call {
        while self.tasks.try_join_next().is_some() {}
        self.calls += 1;
        let (batches, queue) = mpsc::unbounded_channel();
        let reporter = Reporter { stream, call: self.calls, events: self.events.clone() };
        let task = self.tasks.spawn(call::run(self.client.dialer.clone(), start, queue, reporter));
        Call {
            number: self.calls,
            batches,
            unanswered: VecDeque::new(),
            is_open: false,
            has_room: false,
            task,
        }
    }

    fn handle(&mut self, stream: usize, number: u64, event: Event) -> Result<(), Error> {
        let link = &mut self.streams[stream];
        let Some(call) = link.call.as_mut().filter(|call| call.number == number) else { return Ok(()) };
        let failure = match event {
            Event::Opened => {
                call.has_room |= call.unanswered.is_empty();
                (call.is_open, self.outage) = (true, None);
                return Ok(());
            }
            Event::TookBatch => {
                call.has_room = true;
                return Ok(());
            }
            Event::Answered(response) => {
                let Err(error) = self.window.answer(call.unanswered.front().copied(), response) else {
                    call.unanswered.pop_front();
                    link.backoff = Backoff::new();
                    return Ok(());
                };
                error
            }
            Event::Ended(Ok(())) => Error::new(ErrorKind::Unavailable, "the server ended the stream early"),
            Event::Ended(Err(error)) => error,
        };
        self.recover(stream, failure)
    }

    fn recover(&mut self, stream: usize, failure: Error) -> Result<(), Error> {
        let Some(call) = self.streams[stream].call.take() else { return Ok(()) };
        call.task.abort();
        if !self.window.has_unanswered() {
            self.outage = None;
            return Ok(());
        }
        // A replica that will never let this client in is no reason to leave the others.
        let another_is_open = self.calls().any(|other| other.is_open);
        if failure.kind() != ErrorKind::Unavailable && (call.is_open || !another_is_open) {
            return Err(failure);
        }
        if let Some(&first) = call.unanswered.front().filter(|_| call.is_open)
            && self.window.count_break(first) == MOST_BREAKS
        {
            return Err(broke_too_often(failure));
        }
        self.window.take_back(call.unanswered);
        if !another_is_open {
            self.outage.get_or_insert_with(|| Outage::new(failure.clone(), self.options.retry_for)).cause =
                failure.clone();
        }
        let pause = self.streams[stream].backoff.next_pause();
        self.streams[stream].call = Some(self.start(stream, Start::After(pause)));
        Ok(())
    }

    async fn say_goodbye(mut self) {
        for call in self.streams.drain(..).filter_map(|link| link.call).filter(|call| !call.is_open) {
            call.task.abort();
        }
        timeout(GOODBYE, async { while self.tasks.join_next().await.is_some() {} }).await.unwrap_or_default();
    }
}
