//! One `SolveBatches` call of a job, as a task that reports what becomes of it.

use std::{sync::Arc, time::Duration};

use curling_proto::Codec;
use curling_proto::flat::{BoardsOut, RequestOut, ResponseIn};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{sleep, timeout};

use crate::dial::{Dialer, PROMPT};
use crate::{Error, connection::Connection};

pub(super) enum Event {
    /// A server has accepted the call.
    Opened,
    /// The transport has taken the last batch, so flow control has room for another.
    TookBatch,
    Answered(ResponseIn),
    /// The last event.
    Ended(Result<(), Error>),
}

pub(super) enum Start {
    /// At once, and on this connection if there is one.
    Now(Option<Connection>),
    /// After a failure. The call opens with an empty batch, and counts as open once that is
    /// answered, so that real work never waits on a replica that is frozen or full.
    After(Duration),
}

/// Tells a job of one stream's events. The job's window bounds this queue, and that of the batches.
#[derive(Clone)]
pub(super) struct Reporter {
    pub(super) stream: usize,
    pub(super) call: u64,
    pub(super) events: UnboundedSender<(usize, u64, Event)>,
}

impl Reporter {
    fn report(&self, event: Event) {
        // Whoever drops the events aborts this task as well.
        drop(self.events.send((self.stream, self.call, event)));
    }
}

pub(super) async fn run(
    dialer: Arc<Dialer>,
    start: Start,
    batches: UnboundedReceiver<RequestOut>,
    reporter: Reporter,
) {
    let ended = call(&dialer, start, batches, &reporter).await;
    reporter.report(Event::Ended(ended));
}

async fn call(
    dialer: &Dialer,
    start: Start,
    mut batches: UnboundedReceiver<RequestOut>,
    reporter: &Reporter,
) -> Result<(), Error> {
    let is_retry = matches!(start, Start::After(_));
    let connection = match start {
        Start::Now(Some(connection)) => connection,
        Start::Now(None) => dialer.dial().await?,
        Start::After(pause) => {
            sleep(pause).await;
            dialer.dial().await?
        }
    };
    let probe = is_retry.then(|| BoardsOut::default().into_request(0, Default::default()));
    let taken = reporter.clone();
    let batches = stream::poll_fn(move |context| batches.poll_recv(context))
        .inspect(move |_| taken.report(Event::TookBatch));
    let (mut grpc, path) = connection.method("/curling.v1.SolverService/SolveBatches");
    let open = async {
        let requests = tonic::Request::new(stream::iter(probe).chain(batches).boxed());
        let mut responses =
            grpc.streaming(requests, path, Codec::<RequestOut, ResponseIn>::default()).await?.into_inner();
        let is_answered = !is_retry || responses.message().await?.is_some();
        Ok(is_answered.then_some(responses))
    };
    // A proxy answers pings for a frozen replica, so those would never notice one.
    let opened = timeout(PROMPT, open).await.map_err(|_| dialer.no_answer())?;
    let Some(mut responses) = opened.map_err(Error::from_status)? else { return Ok(()) };
    reporter.report(Event::Opened);
    while let Some(response) = responses.message().await.map_err(Error::from_status)? {
        reporter.report(Event::Answered(response));
    }
    Ok(())
}
