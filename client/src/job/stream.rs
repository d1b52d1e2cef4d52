//! One `SolveBatches` stream of a job. It runs as a task, and tells the job what happens through [`Event`]s.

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
    /// The queue of batches to send. Dropping it lets the stream end once it has answered the batches that it
    /// has.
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
    /// Starts a call on the connection that `connect` gives, which is to `replica` if that is known already.
    pub(super) fn start(
        channel: Arc<Channel>,
        connect: impl Future<Output = Result<Connection, Error>> + Send + 'static,
        reporter: Reporter,
        replica: Option<Connection>,
        is_retry: bool,
    ) -> Self {
        let (batches, queue) = mpsc::unbounded_channel();
        let number = reporter.stream;
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let error = match connect.await {
                Ok(connection) => channel.report(&connection, call(&connection, queue, &reporter).await),
                Err(error) => error,
            };
            reporter.report(Event::Ended(error));
        }));
        let phase = Phase::Opening { is_retry };
        Self { number, phase, replica, batches: Some(batches), in_flight: VecDeque::new(), task }
    }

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

/// Sends one stream's events to its job. This queue and that of the batches need no bound of their own, because
/// the job's window limits the batches under way.
#[derive(Clone)]
pub(super) struct Reporter {
    pub(super) stream: u64,
    pub(super) events: UnboundedSender<(u64, Event)>,
}

impl Reporter {
    fn report(&self, event: Event) {
        // Sending fails only if the job has ended, and then this task is being aborted.
        let _ = self.events.send((self.stream, event));
    }
}

/// Runs the call, and gives the reason why it ended. It starts with an empty batch, and counts as open only
/// once that is answered. So real batches are never sent to a replica that is frozen or full.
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
    // This needs a timeout of its own. HTTP/2 pings would not find a frozen replica behind a proxy, because the
    // proxy answers them.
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
