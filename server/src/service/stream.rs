//! One `SolveBatches` stream: reads a bounded amount ahead, and answers in order.
//!
//! Hard boards are queued in the order of their batches, so none waits for a later batch's. After its first
//! tries, a batch holds only its solutions and its few hard boards. So while one hard board holds up the
//! responses, the stream can read many more batches, and find hard boards for the other cores.

use std::{pin::pin, sync::Arc};

use curling_proto::flat::{Flat, RequestIn, ResponseOut, STREAM_ITEMS};
use curling_proto::{Encoded, v1};
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream::FuturesOrdered};
use tonic::{Status, Streaming};

use super::batch::{Batch, TriedBatch};
use super::job::Job;
use crate::{open_call::Call, shutdown::shutting_down};

/// A stream reads ahead only while its unanswered batches hold less memory than this. The limit is higher while
/// there is only one of them, so that the next batch can be read while a large one is solved.
const MAX_BACKLOG: usize = 320 << 10;
const MAX_BACKLOG_OF_ONE_BATCH: usize = 1 << 20;

/// Gives the responses. Requests are read only while these are being taken.
pub(super) fn answer(
    requests: Streaming<Encoded>,
    call: Arc<Call>,
) -> impl Stream<Item = Result<ResponseOut, Status>> {
    async_stream::stream! {
        let mut requests = pin!(requests.and_then(|Encoded(request)| call.decode(request, Ok)));
        let mut trying = FuturesOrdered::new();
        let mut finishing = FuturesOrdered::new();
        let mut backlog = 0;
        let mut is_reading = true;
        let mut failure = None;
        while is_reading || !trying.is_empty() || !finishing.is_empty() {
            // Reading ahead only adds speed, so a server that is short of memory reads one batch at a time.
            let has_room = match trying.len() + finishing.len() {
                0 => true,
                1 => backlog < MAX_BACKLOG_OF_ONE_BATCH && !call.shared.limits.is_over_half_full(),
                _ => backlog < MAX_BACKLOG && !call.shared.limits.is_over_half_full(),
            };
            tokio::select! {
                biased;
                () = call.shared.shutdown.draining.cancelled(), if is_reading => {
                    is_reading = false;
                    failure = Some(shutting_down());
                }
                Some((size, response)) = finishing.next() => {
                    backlog -= size;
                    yield response;
                }
                Some((batch_id, old_size, tried)) = trying.next() => {
                    let size = Result::as_ref(&tried).map_or(0, TriedBatch::size);
                    backlog = backlog + size - old_size;
                    finishing.push_back(finish(batch_id, tried, call.reserve(backlog)).map(move |response| (size, response)));
                }
                request = requests.next(), if is_reading && has_room => {
                    match request.map(|request| admit(request?, backlog, &call)).transpose() {
                        Ok(Some((batch_id, batch))) => {
                            let size = batch.size();
                            backlog += size;
                            trying.push_back(batch.try_all().map(move |tried| (batch_id, size, tried)));
                        }
                        ending => {
                            is_reading = false;
                            failure = ending.err();
                        }
                    }
                }
            }
        }
        if let Some(status) = failure {
            yield Err(status);
        }
    }
}

fn admit(request: RequestIn, backlog: usize, call: &Arc<Call>) -> Result<(u64, Batch), Status> {
    let v1::SolveBatchesRequest { batch_id, boards: _, options } = request.rest;
    let job = Job::new(call, options)
        .map_err(|error| Status::invalid_argument(format!("batch {batch_id}: {error}")))?;
    let batch = Batch { job, boards: request.items, field: STREAM_ITEMS };
    call.reserve(backlog + batch.size())?;
    Ok((batch_id, batch))
}

/// Queues the batch's hard boards, and gives its response. `room` is the result of reserving memory for them.
fn finish(
    batch_id: u64,
    tried: Result<TriedBatch, Status>,
    room: Result<(), Status>,
) -> impl Future<Output = Result<ResponseOut, Status>> {
    let solutions = room.and(tried).map(TriedBatch::finish);
    let rest = v1::SolveBatchesResponse { batch_id, solutions: Vec::new() };
    async move { Ok(Flat { rest, items: solutions?.await? }) }
}
