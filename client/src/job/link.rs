//! One of a job's ways to a server, and its present `SolveBatches` call, which is a task that reports
//! what becomes of it.

use std::collections::VecDeque;
use std::{sync::Arc, time::Duration};

use curling_proto::flat::{RequestOut, ResponseIn, SharedBoards};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::channel::{Backoff, Channel, Connection, QUICK_TIMEOUT, REFRESH_INTERVAL};
use crate::{Error, ErrorKind};

/// A link outlives its calls. It has none until the job has work.
pub(super) struct Link {
    pub(super) channel: Arc<Channel>,
    /// The number of the stream that it carries.
    pub(super) stream: usize,
    /// It goes to any replica but the stream's home, while that takes no work.
    pub(super) is_stand_in: bool,
    pub(super) call: Option<Call>,
    pub(super) backoff: Backoff,
    /// The pause before the next call, if the last one failed.
    pub(super) pause: Option<Duration>,
}

pub(super) struct Call {
    pub(super) number: u64,
    /// This is `None` once the call is to end after the batches that it has.
    pub(super) batches: Option<UnboundedSender<RequestOut>>,
    pub(super) in_flight: VecDeque<u64>,
    /// When it started, unless it follows a failure.
    pub(super) first_try_at: Option<Instant>,
    pub(super) opened_at: Option<Instant>,
    pub(super) has_room: bool,
    pub(super) has_answered: bool,
    pub(super) task: AbortOnDropHandle<()>,
}

pub(super) enum Event {
    /// A server has accepted the call.
    Opened,
    /// The transport has taken the last batch, so flow control has room for another.
    TookBatch,
    Answered(ResponseIn),
    /// A name's addresses have changed, and the stream's home is now another replica.
    Moved,
    /// This is the last event.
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

impl Call {
    pub(super) fn takes_work(&self) -> bool {
        self.opened_at.is_some() && self.batches.is_some()
    }
}

impl Link {
    pub(super) fn start_call(&mut self, reporter: Reporter) {
        let (batches, queue) = mpsc::unbounded_channel();
        let Self { stream, is_stand_in, .. } = *self;
        let channel = self.channel.clone();
        let pause = self.pause.take();
        let number = reporter.call;
        let task = async move {
            if let Some(pause) = pause {
                sleep(pause).await;
            }
            let home = channel.directory.home(stream);
            let connection = if is_stand_in {
                channel.connection(Some(home)).await
            } else {
                channel.connection_to(home).await
            };
            let connection = match connection {
                Ok(connection) => connection,
                Err(error) => return reporter.report(Event::Ended(error)),
            };
            let watch_home = async {
                while channel.directory.home(stream) == home {
                    sleep(REFRESH_INTERVAL / 5).await;
                }
                reporter.report(Event::Moved);
                std::future::pending().await
            };
            let ending = tokio::select! {
                ending = call(&connection, queue, &reporter) => ending,
                never = watch_home => never,
            };
            let ending = ending.inspect_err(|error| channel.report(&connection, error)).err();
            let early = || Error::new(ErrorKind::Unavailable, "the server ended the stream early");
            reporter.report(Event::Ended(ending.unwrap_or_else(early)));
        };
        self.call = Some(Call {
            number,
            batches: Some(batches),
            in_flight: VecDeque::new(),
            first_try_at: pause.is_none().then(Instant::now),
            opened_at: None,
            has_room: true,
            has_answered: false,
            task: AbortOnDropHandle::new(tokio::spawn(task)),
        });
    }
}

/// A call starts with an empty batch, and counts as open once that is answered, so that real work never
/// waits on a replica that is frozen or full.
async fn call(
    connection: &Connection,
    mut batches: UnboundedReceiver<RequestOut>,
    reporter: &Reporter,
) -> Result<(), Error> {
    let probe = RequestOut { rest: Default::default(), items: SharedBoards::default() };
    let taken = reporter.clone();
    let batches = stream::poll_fn(move |context| batches.poll_recv(context))
        .inspect(move |_| taken.report(Event::TookBatch));
    let open = async {
        let mut responses =
            connection.solver().solve_batches(stream::iter([probe]).chain(batches)).await?.into_inner();
        Ok(responses.message().await?.map(|_| responses))
    };
    // A proxy answers pings for a frozen replica, so those would never notice one.
    let opened = timeout(QUICK_TIMEOUT, open).await.map_err(|_| Error::no_answer(&connection.name))?;
    let Some(mut responses) = opened.map_err(Error::from_status)? else { return Ok(()) };
    reporter.report(Event::Opened);
    while let Some(response) = responses.message().await.map_err(Error::from_status)? {
        reporter.report(Event::Answered(response));
    }
    Ok(())
}
