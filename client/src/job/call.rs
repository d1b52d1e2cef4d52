//! One `SolveBatches` call of a job, as a task that reports what becomes of it.

use std::{sync::Arc, time::Duration};

use curling_proto::flat::{RequestOut, ResponseIn, SharedBoards};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{sleep, timeout};

use crate::channel::{Channel, Connection, QUICK_TIMEOUT};
use crate::{Error, ErrorKind};

pub(super) enum Event {
    /// A server has accepted the call.
    Opened,
    /// The transport has taken the last batch, so flow control has room for another.
    TookBatch,
    Answered(ResponseIn),
    /// This is the last event. Any end is a failure if there is still work.
    Ended(Error),
}

/// Tells a job of one call's events. The job's window bounds this queue, and that of the batches.
#[derive(Clone)]
pub(super) struct Reporter {
    pub(super) call: u64,
    pub(super) events: UnboundedSender<(u64, Event)>,
}

impl Reporter {
    fn report(&self, event: Event) {
        // Whoever drops the events aborts this task as well.
        let _ = self.events.send((self.call, event));
    }
}

/// A call that follows a failure starts after a `pause`.
pub(super) async fn run(
    channel: Arc<Channel>,
    pause: Option<Duration>,
    batches: UnboundedReceiver<RequestOut>,
    reporter: Reporter,
) {
    if let Some(pause) = pause {
        sleep(pause).await;
    }
    let connection = match channel.connection().await {
        Ok(connection) => connection,
        Err(error) => return reporter.report(Event::Ended(error)),
    };
    reporter.report(Event::Ended(
        match call(&channel, &connection, pause.is_some(), batches, &reporter).await {
            Ok(()) => Error::new(ErrorKind::Unavailable, "the server ended the stream early"),
            Err(error) => {
                channel.report(&connection, &error);
                error
            }
        },
    ));
}

/// A retry opens with an empty batch, and counts as open once that is answered, so that real work
/// never waits on a replica that is frozen or full.
async fn call(
    channel: &Channel,
    connection: &Connection,
    is_retry: bool,
    mut batches: UnboundedReceiver<RequestOut>,
    reporter: &Reporter,
) -> Result<(), Error> {
    let probe = is_retry.then(|| RequestOut { rest: Default::default(), items: SharedBoards::default() });
    let taken = reporter.clone();
    let batches = stream::poll_fn(move |context| batches.poll_recv(context))
        .inspect(move |_| taken.report(Event::TookBatch));
    let open = async {
        let mut responses =
            connection.solver().solve_batches(stream::iter(probe).chain(batches)).await?.into_inner();
        let is_answered = !is_retry || responses.message().await?.is_some();
        Ok(is_answered.then_some(responses))
    };
    // A proxy answers pings for a frozen replica, so those would never notice one.
    let opened = timeout(QUICK_TIMEOUT, open).await.map_err(|_| channel.dialer.no_answer())?;
    let Some(mut responses) = opened.map_err(Error::from_status)? else { return Ok(()) };
    reporter.report(Event::Opened);
    while let Some(response) = responses.message().await.map_err(Error::from_status)? {
        reporter.report(Event::Answered(response));
    }
    Ok(())
}
