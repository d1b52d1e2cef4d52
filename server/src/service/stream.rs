//! One `SolveBatches` stream: reads a bounded amount ahead, and answers in order.

use std::{pin::pin, sync::Arc};

use curling_proto::flat::{Flat, RequestIn, ResponseOut, STREAM_ITEMS};
use curling_proto::{Encoded, v1};
use futures_util::{Stream, StreamExt, TryFutureExt, TryStreamExt, stream::FuturesOrdered};
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};

use super::batch;
use super::job::{Job, Settings};
use crate::{context::Context, limits::Reservation, shutdown::shutting_down};

/// A stream reads another batch only while its backlog is below this. The index is the number of
/// batches in flight, so a stream with none always reads, and one with a large batch reads a second.
const MAX_BACKLOG: [usize; 3] = [usize::MAX, 1 << 20, 320 << 10];

/// Gives the responses. Requests are read only while these are being taken.
pub(super) fn answer(
    requests: Streaming<Encoded<RequestIn>>,
    settings: Arc<Settings>,
    context: Context,
    draining: CancellationToken,
) -> impl Stream<Item = Result<ResponseOut, Status>> {
    async_stream::stream! {
        let mut requests = pin!(requests.and_then(|request| context.decode(request, Ok)));
        let mut in_flight = FuturesOrdered::new();
        let submit = |Flat { rest, items }: RequestIn| {
            let v1::SolveBatchesRequest { batch_id, boards: _, options } = rest;
            let job = Job::new(&settings, options, &context)
                .map_err(|error| Status::invalid_argument(format!("batch {batch_id}: {error}")))?;
            let rest = v1::SolveBatchesResponse { batch_id, solutions: Vec::new() };
            Ok(batch::solve(job, items, STREAM_ITEMS)?.map_ok(|(items, memory)| (Flat { rest, items }, memory)))
        };
        let ending = loop {
            let max_backlog = MAX_BACKLOG[in_flight.len().min(2)];
            let next_request = async {
                context.memory.wait_until_below(max_backlog).await;
                requests.next().await
            };
            tokio::select! {
                biased;
                () = draining.cancelled() => break Some(shutting_down()),
                Some(answered) = in_flight.next() => yield leave_backlog(answered),
                request = next_request => match request.map(|request| request.and_then(submit)) {
                    Some(Ok(response)) => in_flight.push_back(response),
                    Some(Err(refusal)) => break Some(refusal),
                    None => break None,
                },
            }
        };
        while let Some(answered) = in_flight.next().await {
            yield leave_backlog(answered);
        }
        if let Some(status) = ending {
            yield Err(status);
        }
    }
}

fn leave_backlog(answered: Result<(ResponseOut, Vec<Reservation>), Status>) -> Result<ResponseOut, Status> {
    answered.map(|(response, _memory)| response)
}
