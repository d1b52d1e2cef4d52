//! One `SolveBatches` stream that outlives its connections: after a break, it opens another and
//! sends the unanswered batches again.

use std::collections::VecDeque;
use std::{pin::pin, sync::Arc, time::Duration};

use curling_core::Solution;
use curling_proto::{SharedBatchCodec, v1};
use futures_util::{StreamExt, TryFutureExt, stream};
use http::uri::PathAndQuery;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use tonic::{client::Grpc, transport::Channel};

use crate::{Error, ErrorKind, Options, dial::Dialer};

/// The pause before a new try doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(25), Duration::from_secs(2)];

/// No new try starts once failures have gone on for this long without an answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// The most batches unanswered at once.
const WINDOW: usize = 6;

pub(crate) struct Sender {
    dialer: Dialer,
    options: v1::SolveOptions,
    batches: mpsc::Receiver<Vec<v1::Board>>,
    answers: mpsc::Sender<Result<Vec<Solution>, Error>>,
    unanswered: VecDeque<Arc<v1::SolveBatchesRequest>>,
    next_id: u64,
    /// When the failures since the last answer began, and the next pause.
    trouble: Option<(Instant, Duration)>,
}

impl Sender {
    pub(crate) fn new(
        dialer: Dialer,
        options: Options,
        batches: mpsc::Receiver<Vec<v1::Board>>,
        answers: mpsc::Sender<Result<Vec<Solution>, Error>>,
    ) -> Self {
        let options = v1::SolveOptions {
            max_throws: Some(options.max_throws.get()),
            time_limit: options.time_limit.or(dialer.default_time_limit).map(curling_proto::duration),
        };
        Self { dialer, options, batches, answers, unanswered: VecDeque::new(), next_id: 0, trouble: None }
    }

    /// Runs until the batches end or the server is given up. The first call uses `channel`, if any.
    pub(crate) async fn run(mut self, mut channel: Option<Channel>) {
        loop {
            if self.unanswered.is_empty() {
                let Some(boards) = self.batches.recv().await else { return };
                self.add(boards);
            }
            let Err(error) = self.call(channel.take()).await else { return };
            if self.unanswered.is_empty() {
                continue;
            }
            let (began, pause) = self.trouble.unwrap_or((Instant::now(), PAUSES[0]));
            if error.kind() != ErrorKind::Unavailable || began.elapsed() + pause > PATIENCE {
                return drop(self.answers.send(Err(error)).await);
            }
            self.trouble = Some((began, PAUSES[1].min(2 * pause)));
            sleep(pause).await;
        }
    }

    async fn call(&mut self, channel: Option<Channel>) -> Result<(), Error> {
        let channel = match channel {
            Some(channel) => channel,
            None => self.dialer.dial().await?,
        };
        // The window bounds this queue.
        let (requests, mut queue) = mpsc::unbounded_channel();
        let outgoing = stream::iter(self.unanswered.clone())
            .chain(stream::poll_fn(move |context| queue.poll_recv(context)));
        let mut grpc = Grpc::new(channel);
        grpc.ready().await.map_err(|error| Error::from_status(&tonic::Status::from_error(error.into())))?;
        let path = PathAndQuery::from_static("/curling.v1.SolverService/SolveBatches");
        let call = grpc.streaming(self.dialer.request(outgoing), path, SharedBatchCodec::default());
        let mut responses = pin!(call.map_ok(tonic::Response::into_inner).try_flatten_stream());
        let mut requests = Some(requests);
        loop {
            tokio::select! {
                batch = self.batches.recv(), if requests.is_some() && self.unanswered.len() < WINDOW => {
                    match batch.zip(requests.as_ref()) {
                        // If the call is broken, the responses say why.
                        Some((boards, requests)) => drop(requests.send(self.add(boards))),
                        None => requests = None,
                    }
                }
                response = responses.next() => match response {
                    Some(Ok(response)) => self.pass_on(response).await?,
                    Some(Err(status)) => return Err(Error::from_status(&status)),
                    None if requests.is_none() && self.unanswered.is_empty() => return Ok(()),
                    None => return Err(Error::new(ErrorKind::Unavailable, "the server ended the stream early")),
                },
            }
        }
    }

    fn add(&mut self, boards: Vec<v1::Board>) -> Arc<v1::SolveBatchesRequest> {
        self.next_id += 1;
        let request = v1::SolveBatchesRequest { batch_id: self.next_id, boards, options: Some(self.options) };
        self.unanswered.push_back_mut(request.into()).clone()
    }

    async fn pass_on(&mut self, response: v1::SolveBatchesResponse) -> Result<(), Error> {
        let wrong = |what: String| {
            Error::new(ErrorKind::Refused, format!("the server answered against the schema: {what}"))
        };
        let (id, count) = (response.batch_id, response.solutions.len());
        let solutions: Result<_, _> = response.solutions.into_iter().map(Solution::try_from).collect();
        let solutions = solutions.map_err(|error| wrong(error.to_string()))?;
        self.unanswered
            .pop_front_if(|request| (request.batch_id, request.boards.len()) == (id, count))
            .ok_or_else(|| wrong(format!("batch {id} with {count} solutions was not due")))?;
        self.trouble = None;
        // Whoever drops the answers aborts this task as well.
        drop(self.answers.send(Ok(solutions)).await);
        Ok(())
    }
}
