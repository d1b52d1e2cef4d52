//! One stream of a job. Its `SolveBatches` call is a task, which reports what becomes of it.

use std::collections::VecDeque;
use std::sync::Arc;

use curling_proto::flat::{RequestOut, ResponseIn, SharedBoards};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::channel::{Channel, Connection, QUICK_TIMEOUT};
use crate::{Error, ErrorKind};

pub(super) struct JobStream {
    pub(super) number: u64,
    pub(super) phase: Phase,
    /// A connection to its replica. It has none while it waits for any replica to come up.
    pub(super) replica: Option<Connection>,
    /// This is dropped to let the call end after the batches that it has.
    pub(super) batches: Option<UnboundedSender<RequestOut>>,
    pub(super) in_flight: VecDeque<u64>,
    pub(super) task: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Opening { is_retry: bool },
    Open { since: Instant, has_room: bool, has_answered: bool },
}

impl JobStream {
    pub(super) fn takes_batch(&self) -> bool {
        self.batches.is_some() && matches!(self.phase, Phase::Open { has_room: true, .. })
    }

    pub(super) fn send(&mut self, request: RequestOut) {
        if let (Phase::Open { has_room, .. }, Some(batches)) = (&mut self.phase, &self.batches) {
            *has_room = false;
            self.in_flight.push_back(request.rest.batch_id);
            // If the call has ended, its last event is on the way.
            let _ = batches.send(request);
        }
    }
}

pub(super) enum Event {
    Connected(Connection),
    /// A server has accepted the call.
    Opened,
    /// The transport has taken the last batch, so flow control has room for another.
    TookBatch,
    Answered(ResponseIn),
    /// This is the last event.
    Ended(Error),
}

/// Tells a job of one stream's events. The job's window bounds this queue, and that of the batches.
#[derive(Clone)]
pub(super) struct Reporter {
    pub(super) stream: u64,
    pub(super) events: UnboundedSender<(u64, Event)>,
}

impl Reporter {
    fn report(&self, event: Event) {
        // Whoever drops the events aborts this task as well.
        let _ = self.events.send((self.stream, event));
    }
}

/// Starts a call on the connection that `connect` gives.
pub(super) fn start(
    channel: Arc<Channel>,
    connect: impl Future<Output = Result<Connection, Error>> + Send + 'static,
    reporter: Reporter,
) -> (UnboundedSender<RequestOut>, AbortOnDropHandle<()>) {
    let (batches, queue) = mpsc::unbounded_channel();
    let task = tokio::spawn(async move {
        let error = match connect.await {
            Ok(connection) => channel.report(&connection, call(&connection, queue, &reporter).await),
            Err(error) => error,
        };
        reporter.report(Event::Ended(error));
    });
    (batches, AbortOnDropHandle::new(task))
}

/// A call starts with an empty batch, and counts as open once that is answered, so that real work never
/// waits on a replica that is frozen or full. This gives why it ended.
async fn call(
    connection: &Connection,
    mut batches: UnboundedReceiver<RequestOut>,
    reporter: &Reporter,
) -> Error {
    reporter.report(Event::Connected(connection.clone()));
    let probe = RequestOut { rest: Default::default(), items: SharedBoards::default() };
    let taken = reporter.clone();
    let batches = stream::poll_fn(move |context| batches.poll_recv(context))
        .inspect(move |_| taken.report(Event::TookBatch));
    let open = async {
        let mut responses =
            connection.solver().solve_batches(stream::iter([probe]).chain(batches)).await?.into_inner();
        Ok(responses.message().await?.map(|_| responses))
    };
    let early = Error::new(ErrorKind::Unavailable, "the server ended the stream early");
    // A proxy answers pings for a frozen replica, so those would never notice one.
    let mut responses = match timeout(QUICK_TIMEOUT, open).await {
        Ok(Ok(Some(responses))) => responses,
        Ok(Ok(None)) => return early,
        Ok(Err(status)) => return Error::from_status(status),
        Err(_) => return Error::no_answer(&connection.name),
    };
    reporter.report(Event::Opened);
    loop {
        match responses.message().await {
            Ok(Some(response)) => reporter.report(Event::Answered(response)),
            Ok(None) => return early,
            Err(status) => return Error::from_status(status),
        }
    }
}
