//! A job: deals batches to its streams, resends what a broken one leaves, and keeps the order.
//!
//! Each batch goes to the stream with the least to do, among those that flow control has room on.
//! While any stream is open the job goes on, and the others keep trying to join. While none is,
//! there is an [`Outage`], which ends the job if it lasts.
//!
//! Each stream has one replica as its home. While that takes no work, a stand-in uses another.

mod link;
mod window;

use std::{panic, pin::pin, time::Duration};

use curling_proto::{flat::RequestOut, v1};
use futures_util::{Stream, StreamExt, future::OptionFuture, future::join_all};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;

use self::link::{Call, Event, Link, Reporter};
use self::window::Window;
use crate::batching::{Batch, SolvedBatch};
use crate::channel::{Backoff, Channel, Outage, Setback};
use crate::{Client, Error, Options, Solution, ThrowLimit};

/// How long a finished job waits for its calls to end cleanly, which spares the server's log.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(250);

/// The first streams to open wait this long for the others, or they would take all of a short job.
const HEAD_START: Duration = Duration::from_millis(250);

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
    let mut job = Job {
        options: client.wire_options(options),
        window: Window::new(),
        links: links(&client, client.streams(options).get()),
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
    /// For each stream, the link to its home and then its stand-in.
    links: Vec<Link>,
    outage: Outage,
    calls_started: u64,
    events: UnboundedSender<(u64, Event)>,
}

/// Each stream needs a connection of its own, for a balancer of connections to spread. A channel has
/// one to each replica.
fn links(client: &Client, streams: usize) -> Vec<Link> {
    let directory = &client.channel.directory;
    let mut channel = client.channel.clone();
    let mut links = Vec::new();
    for stream in 0..streams {
        if stream > 0 && stream % directory.known().len() == 0 {
            channel = Channel::new(directory.clone());
        }
        links.extend([false, true].map(|is_stand_in| Link {
            channel: channel.clone(),
            stream,
            is_stand_in,
            call: None,
            backoff: Backoff::default(),
            pause: None,
        }));
    }
    links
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
            self.start_calls();
            let head_start = self.calls().filter_map(head_start).min();
            if head_start.is_none() {
                self.deal();
            }
            // A first try is waited for, however short `retry_for` is.
            let may_give_up = !self.has_hope();
            tokio::select! {
                biased;
                Some((call, event)) = events.recv() => self.handle(call, event)?,
                Ok(permit) = outbox.reserve(), if self.window.first_is_answered() => {
                    if let Some(batch) = self.window.pop() {
                        permit.send(batch);
                    }
                }
                Some(()) = OptionFuture::from(head_start.map(sleep_until)) => {}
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

    /// Whether any call is open, or has yet to fail.
    fn has_hope(&self) -> bool {
        self.calls().any(|call| call.opened_at.or(call.first_try_at).is_some())
    }

    fn start_calls(&mut self) {
        let mut start = |link: &mut Link| {
            if link.call.is_none() && self.window.has_unanswered() {
                self.calls_started += 1;
                link.start_call(Reporter { call: self.calls_started, events: self.events.clone() });
            }
        };
        for [home, stand_in] in self.links.as_chunks_mut().0 {
            start(home);
            match &home.call {
                Some(call) if call.takes_work() => {
                    stand_in.call.iter_mut().for_each(|call| call.batches = None)
                }
                Some(call) if head_start(call).is_none() && home.channel.directory.known().len() > 1 => {
                    start(stand_in)
                }
                _ => {}
            }
        }
    }

    fn deal(&mut self) {
        loop {
            let calls = self.links.iter_mut().filter_map(|link| link.call.as_mut());
            let calls = calls.filter(|call| call.takes_work() && call.has_room);
            let Some(call) = calls.min_by_key(|call| call.in_flight.len()) else { return };
            let Some((batch_id, items, limit)) = self.window.take_unsent() else { return };
            call.in_flight.push_back(batch_id);
            call.has_room = false;
            let max_throws = limit.map(ThrowLimit::get).or(self.options.max_throws);
            let options = Some(v1::SolveOptions { max_throws, ..self.options });
            let rest = v1::SolveBatchesRequest { batch_id, boards: Vec::new(), options };
            // If the call has ended, its last event is on the way.
            let _ = call.batches.as_ref().map(|batches| batches.send(RequestOut { rest, items }));
        }
    }

    fn handle(&mut self, number: u64, event: Event) -> Result<(), Error> {
        let mut calls =
            self.links.iter_mut().enumerate().filter_map(|(index, link)| Some((index, link.call.as_mut()?)));
        let Some((link, call)) = calls.find(|(_, call)| call.number == number) else { return Ok(()) };
        match event {
            Event::Opened => call.opened_at = Some(Instant::now()),
            Event::TookBatch => call.has_room = true,
            Event::Answered(response) => {
                let is_unexplained = |solution: Solution| solution.throw_values.is_none();
                if self.options.explain && response.items.clone().flatten().next().is_some_and(is_unexplained)
                {
                    return Err(Error::cannot_explain());
                }
                if let Err(failure) = self.window.answer(call.in_flight.pop_front(), response) {
                    return self.recover(link, failure);
                }
                call.has_answered = true;
                self.links[link].backoff = Backoff::default();
                self.outage.end();
            }
            Event::Moved => call.batches = None,
            Event::Ended(failure) => self.recover(link, failure)?,
        }
        Ok(())
    }

    fn recover(&mut self, link: usize, failure: Error) -> Result<(), Error> {
        let Some(call) = self.links[link].call.take() else { return Ok(()) };
        if call.batches.is_none() && call.in_flight.is_empty() {
            return Ok(());
        }
        self.links[link].pause = Some(self.links[link].backoff.pause_after(&failure));
        if !self.window.has_unanswered() {
            return Ok(());
        }
        let first = call.in_flight.front().copied();
        match (self.outage.judge(&failure, first.and(call.opened_at)), first) {
            (Ok(Setback::Break), Some(first)) if !call.has_answered => {
                self.window.note_break(first, &failure)?
            }
            // A replica that will never let this client in is no reason to leave the others.
            (Err(failure), _) if call.opened_at.is_some() || !self.has_hope() => return Err(failure),
            _ => {}
        }
        self.window.take_back(call.in_flight);
        Ok(())
    }

    async fn close(self) {
        let open_calls =
            self.links.into_iter().filter_map(|link| link.call).filter(|call| call.opened_at.is_some());
        // A call that takes longer is aborted.
        let _ = timeout(CLOSE_TIMEOUT, join_all(open_calls.map(|call| call.task))).await;
    }
}

/// The time until which a call that is opening for the first time is waited for, if that is to come.
fn head_start(call: &Call) -> Option<Instant> {
    let end = call.first_try_at.filter(|_| call.opened_at.is_none())? + HEAD_START;
    (Instant::now() < end).then_some(end)
}
