//! One `SolveBatches` stream: reads a bounded amount ahead, and answers in order.

use curling_proto::v1::{SolveBatchesRequest, SolveBatchesResponse};
use futures_util::{FutureExt, Stream, StreamExt, stream::FuturesOrdered};
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};

use crate::{gate::shutting_down, lanes::Caller};

/// A stream reads on while its unanswered batches weigh less than this, or are fewer than two.
const READ_AHEAD: usize = 512 << 10;

/// Roughly the memory that a batch takes, first as boards and then as solutions.
fn weight(request: &SolveBatchesRequest) -> usize {
    1024 + request.boards.iter().map(|board| 256 + board.cells.len()).sum::<usize>()
}

/// The responses. Requests are read only while these are being taken.
pub(crate) fn answer(
    mut requests: Streaming<SolveBatchesRequest>,
    caller: Caller,
    draining: CancellationToken,
) -> impl Stream<Item = Result<SolveBatchesResponse, Status>> {
    async_stream::stream! {
        let mut owed = FuturesOrdered::new();
        let mut owed_weight = 0;
        let ending = loop {
            let has_room = owed_weight < READ_AHEAD || owed.len() < 2;
            tokio::select! {
                biased;
                () = draining.cancelled() => break Some(shutting_down()),
                Some((weight, response)) = owed.next() => {
                    owed_weight -= weight;
                    yield response;
                }
                request = requests.next(), if has_room => {
                    match request.map(|request| submit(&caller, request?)) {
                        Some(Ok((weight, response))) => {
                            owed_weight += weight;
                            owed.push_back(response.map(move |response| (weight, response)));
                        }
                        Some(Err(refusal)) => break Some(refusal),
                        None => break None,
                    }
                }
            }
        };
        while let Some((_, response)) = owed.next().await {
            yield response;
        }
        if let Some(status) = ending {
            yield Err(status);
        }
    }
}

fn submit(
    caller: &Caller,
    request: SolveBatchesRequest,
) -> Result<(usize, impl Future<Output = Result<SolveBatchesResponse, Status>> + use<>), Status> {
    let (weight, batch_id) = (weight(&request), request.batch_id);
    let solutions = caller
        .submit(request.boards, request.options)
        .map_err(|error| Status::invalid_argument(format!("batch {batch_id}: {error}")))?;
    Ok((weight, async move { Ok(SolveBatchesResponse { batch_id, solutions: solutions.await? }) }))
}
