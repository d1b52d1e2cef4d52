//! Cuts a stream of boards into batches, deals them to the streams in turn, and collects the
//! answers in the same turn, which keeps their order.

use std::pin::pin;

use curling_core::{Board, Solution};
use curling_proto::v1;
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use tokio::{sync::mpsc, task::JoinSet};

use crate::{Client, Error, Options, resend::Sender};

const BATCH_BOARDS: usize = 512;
const BATCH_BYTES: usize = 128 << 10;

/// With many streams, batches are smaller, since each stream's buffers grow to hold a few.
const ROUND_BYTES: usize = 512 << 10;

/// Batches double from this size each round, so that a short job too reaches every stream.
const FIRST_BATCH_BOARDS: usize = 8;

pub(crate) fn solve(
    client: Client,
    boards: impl Stream<Item = Board> + Send + 'static,
    options: Options,
) -> impl Stream<Item = Result<Solution, Error>> {
    let batches = async_stream::stream! {
        // Dropping the set aborts the tasks, and with them the calls.
        let mut tasks = JoinSet::new();
        let (mut inboxes, mut outboxes) = (Vec::new(), Vec::new());
        let mut channel = Some(client.channel);
        for _ in 0..options.streams.get() {
            let ((inbox, batches), (answers, outbox)) = (mpsc::channel(1), mpsc::channel(2));
            tasks.spawn(Sender::new(client.dialer.clone(), options, batches, answers).run(channel.take()));
            inboxes.push(inbox);
            outboxes.push(outbox);
        }
        tasks.spawn(deal(boards, inboxes));

        let mut turn = 0;
        while let Some(solutions) = outboxes[turn].recv().await {
            let failed = solutions.is_err();
            yield solutions.map(|solutions| stream::iter(solutions).map(Ok));
            if failed {
                return;
            }
            turn = (turn + 1) % outboxes.len();
        }
        // A panic in the caller's stream must not pass for its end.
        while let Some(ended) = tasks.join_next().await {
            if let Some(panic) = ended.err().and_then(|error| error.try_into_panic().ok()) {
                std::panic::resume_unwind(panic);
            }
        }
    };
    batches.try_flatten()
}

async fn deal(boards: impl Stream<Item = Board>, inboxes: Vec<mpsc::Sender<Vec<v1::Board>>>) {
    let mut boards = pin!(boards.fuse());
    let most_bytes = BATCH_BYTES.min(ROUND_BYTES / inboxes.len());
    let mut most = FIRST_BATCH_BOARDS;
    loop {
        for inbox in &inboxes {
            let Ok(slot) = inbox.reserve().await else { return };
            let Some(first) = boards.next().await else { return };
            let (mut bytes, mut batch) = (first.cells().len(), vec![first.into()]);
            while batch.len() < most
                && bytes < most_bytes
                && let Some(Some(board)) = boards.next().now_or_never()
            {
                bytes += board.cells().len();
                batch.push(board.into());
            }
            slot.send(batch);
        }
        most = BATCH_BOARDS.min(2 * most);
    }
}
