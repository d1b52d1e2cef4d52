//! A job: deals batches to its streams, resends what a broken one leaves, and keeps the order.
//!
//! Each batch goes to the stream with the least to do, among those that flow control has room on.
//! While any stream is open the job goes on, and the others keep trying to join. While none is,
//! there is an [`Outage`], which ends the job if it lasts.

mod call;
mod window;

use std::collections::VecDeque;
use std::{panic, pin::pin, sync::Arc, time::Duration};

use curling_proto::{flat::RequestOut, v1};
use futures_util::{Stream, StreamExt, future::join_all};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use self::call::{Event, Reporter};
use self::window::Window;
use crate::batching::{Batch, SolvedBatch};
use crate::channel::{Backoff, Channel, Outage};
use crate::{Client, Error, ErrorKind, Options, ThrowLimit};

/// How long a finished job waits for its calls to end cleanly, which spares the server's log.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(250);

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
    outbox: mpsc::Sender<SolvedBatch<T>>,
) {
    let (events, mut inbox) = mpsc::unbounded_channel();
    // Each stream needs a connection of its own, for a balancer of connections to spread.
    let more_channels = (1..options.streams.get()).map(|_| Channel::new(client.channel.dialer.clone()));
    let channels = [client.channel.clone()].into_iter().chain(more_channels);
    let mut job = Job {
        options: client.wire_options(options),
        window: Window::new(),
        links: channels.map(|channel| Link { channel, call: None, backoff: Backoff::default() }).collect(),
        outage: client.outage(options),
        calls_started: 0,
        events,
    };
    let Err(error) = job.work(batches, &mut inbox, &outbox).await else { return job.close().await };
    job.links.clear();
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
    links: Vec<Link>,
    outage: Outage,
    calls_started: u64,
    events: UnboundedSender<(u64, Event)>,
}

/// One of the job's streams, which outlives its calls. It has none until it has work.
struct Link {
    channel: Arc<Channel>,
    call: Option<Call>,
    backoff: Backoff,
}

struct Call {
    number: u64,
    batches: UnboundedSender<RequestOut>,
    in_flight: VecDeque<u64>,
    is_open: bool,
    has_room: bool,
    has_answered: bool,
    task: AbortOnDropHandle<()>,
}

impl<T> Job<T> {
    async fn work(
        &mut self,
        batches: impl Stream<Item = Batch<T>>,
        events: &mut UnboundedReceiver<(u64, Event)>,
        outbox: &mpsc::Sender<SolvedBatch<T>>,
    ) -> Result<(), Error> {
        let mut batches = pin!(batches);
        let mut has_more = true;
        while has_more || !self.window.is_empty() {
            self.deal();
            // A first try that holds batches is waited for, however short `retry_for` is.
            let may_give_up = self.calls().all(|call| call.in_flight.is_empty());
            tokio::select! {
                biased;
                Some((call, event)) = events.recv() => self.handle(call, event)?,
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
            }
        }
        Ok(())
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.links.iter().filter_map(|link| link.call.as_ref())
    }

    fn deal(&mut self) {
        loop {
            let load = |(index, link): (usize, &Link)| match &link.call {
                Some(call) => call.has_room.then_some((call.in_flight.len(), index)),
                None => (!self.outage.has_begun()).then_some((0, index)),
            };
            let Some((_, link)) = self.links.iter().enumerate().filter_map(load).min() else { return };
            let Some((batch_id, items, limit)) = self.window.take_unsent() else { return };
            let mut call = self.links[link].call.take().unwrap_or_else(|| self.start(link, None));
            call.in_flight.push_back(batch_id);
            call.has_room = false;
            let max_throws = limit.map(ThrowLimit::get).or(self.options.max_throws);
            let options = Some(v1::SolveOptions { max_throws, ..self.options });
            let rest = v1::SolveBatchesRequest { batch_id, boards: Vec::new(), options };
            // If the call has ended, its last event is on the way.
            let _ = call.batches.send(RequestOut { rest, items });
            self.links[link].call = Some(call);
        }
    }

    fn start(&mut self, link: usize, pause: Option<Duration>) -> Call {
        self.calls_started += 1;
        let number = self.calls_started;
        let (batches, queue) = mpsc::unbounded_channel();
        let reporter = Reporter { call: number, events: self.events.clone() };
        let task = AbortOnDropHandle::new(tokio::spawn(call::run(
            self.links[link].channel.clone(),
            pause,
            queue,
            reporter,
        )));
        Call {
            number,
            batches,
            in_flight: VecDeque::new(),
            is_open: false,
            has_room: false,
            has_answered: false,
            task,
        }
    }

    fn handle(&mut self, number: u64, event: Event) -> Result<(), Error> {
        let mut calls =
            self.links.iter_mut().enumerate().filter_map(|(index, link)| Some((index, link.call.as_mut()?)));
        let Some((link, call)) = calls.find(|(_, call)| call.number == number) else { return Ok(()) };
        match event {
            Event::Opened => {
                call.has_room |= call.in_flight.is_empty();
                call.is_open = true;
                self.outage.end();
            }
            Event::TookBatch => call.has_room = true,
            Event::Answered(response) => {
                if let Err(failure) = self.window.answer(call.in_flight.pop_front(), response) {
                    return self.recover(link, failure);
                }
                call.has_answered = true;
                self.links[link].backoff = Backoff::default();
            }
            Event::Ended(failure) => self.recover(link, failure)?,
        }
        Ok(())
    }

    fn recover(&mut self, link: usize, failure: Error) -> Result<(), Error> {
        let Some(call) = self.links[link].call.take() else { return Ok(()) };
        if !self.window.has_unanswered() {
            self.outage.end();
            return Ok(());
        }
        // A replica that will never let this client in is no reason to leave the others.
        let another_is_open = self.calls().any(|other| other.is_open);
        if failure.kind() != ErrorKind::Unavailable && (call.is_open || !another_is_open) {
            return Err(failure);
        }
        if let Some(&first) = call.in_flight.front().filter(|_| call.is_open && !call.has_answered) {
            self.window.note_break(first, &failure)?;
        }
        self.window.take_back(call.in_flight);
        if !another_is_open {
            self.outage.note(failure);
        }
        let pause = self.links[link].backoff.next_pause();
        self.links[link].call = Some(self.start(link, Some(pause)));
        Ok(())
    }

    async fn close(self) {
        let open_calls = self.links.into_iter().filter_map(|link| link.call).filter(|call| call.is_open);
        // A call that takes longer is aborted.
        let _ = timeout(CLOSE_TIMEOUT, join_all(open_calls.map(|call| call.task))).await;
    }
}
