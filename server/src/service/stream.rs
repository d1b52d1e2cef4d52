//! One `SolveBatches` stream: reads a bounded amount ahead, and answers in order.

use std::sync::Arc;

use curling_proto::flat::{RequestIn, ResponseOut};
use futures_util::{Stream, StreamExt, stream::FuturesOrdered};
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};

use super::backlog::{Backlog, Held};
use super::batch;
use super::job::{Context, Job, Settings};
use crate::shutdown::shutting_down;

/// A stream reads on while its backlog is smaller than this: with no batch owed, with one, and with more.
const READ_AHEAD: [usize; 3] = [usize::MAX, 1 << 20, 320 << 10];

/// The responses. Requests are read only while these are being taken.
pub(super) fn answer(
    mut requests: Streaming<RequestIn<true>>,
    settings: Arc<Settings>,
    context: Context,
    draining: CancellationToken,
) -> impl Stream<Item = Result<ResponseOut, Status>> {
    async_stream::stream! {
        let (backlog, mut owed) = (Arc::<Backlog>::default(), FuturesOrdered::new());
        let submit = |request: RequestIn<true>| {
            let job = Job::new(&settings, request.options, &context, backlog.clone())
                .map_err(|error| Status::invalid_argument(format!("batch {}: {error}", request.batch_id)))?;
            Ok(batch::solve(job, request))
        };
        let ending = loop {
            let room = READ_AHEAD[owed.len().min(2)];
            let next_request = async {
                backlog.is_below(room).await;
                requests.next().await
            };
            tokio::select! {
                biased;
                () = draining.cancelled() => break Some(shutting_down()),
                Some(response) = owed.next() => yield leave_backlog(response),
                request = next_request => match request.map(|request| request.and_then(submit)) {
                    Some(Ok(response)) => owed.push_back(response),
                    Some(Err(refusal)) => break Some(refusal),
                    None => break None,
                },
            }
        };
        while let Some(response) = owed.next().await {
            yield leave_backlog(response);
        }
        if let Some(status) = ending {
            yield Err(status);
        }
    }
}

fn leave_backlog(answered: Result<(ResponseOut, Held), Status>) -> Result<ResponseOut, Status> {
    answered.map(|(response, _held)| response)
}
