//! One batch. The workers read its boards straight from the message, and write their solutions in
//! wire form, so nothing is allocated for a board or handed between threads with it.

use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use curling_proto::flat::{BoardsIn, RequestIn, ResponseOut, SolutionsOut};
use tokio::sync::oneshot;
use tonic::Status;

use super::backlog::Held;
use super::job::{Answer, Job, Pending, search_failed};
use crate::scheduler::{Chunk, Turn};
use crate::{metrics::Tally, sync::lock};

/// The most boards in a chunk.
const CHUNK: usize = 256;

/// What a board's solution may come to, which is counted from the start.
const SOLUTION_BYTES: usize = 96;

/// The memory of a batch that has no boards.
const BATCH_BYTES: usize = 1024;

/// What the chunks of a batch share. When the last of them is done, the parts are sent on.
struct Batch {
    job: Arc<Job>,
    boards: BoardsIn,
    streamed: bool,
    parts: Mutex<Vec<Part>>,
    done: Option<oneshot::Sender<Vec<Part>>>,
    _held: Held,
}

impl Drop for Batch {
    fn drop(&mut self) {
        if let Some(done) = self.done.take() {
            drop(done.send(take(&mut lock(&self.parts))));
        }
    }
}

/// What one turn made of some neighbouring boards.
struct Part {
    boards: Range<usize>,
    solutions: SolutionsOut,
    /// The boards that went to the slow lane, each with its offset among the solutions.
    hard: Vec<(usize, Pending)>,
    tally: Tally,
    _held: Held,
}

/// Queues the boards at once. The future gives a solution for each, in order, and their share
/// of the backlog, since a response may have to wait for those before it.
pub(super) fn solve<const STREAMED: bool>(
    job: Job,
    RequestIn { batch_id, boards, .. }: RequestIn<STREAMED>,
) -> impl Future<Output = Result<(ResponseOut, Held), Status>> {
    let (began, count, settings) = (Instant::now(), boards.count(), job.settings.clone());
    let (held, _held) =
        (job.backlog.hold(BATCH_BYTES), job.backlog.hold(boards.size() + count * SOLUTION_BYTES));
    let (done, parts) = oneshot::channel();
    let batch = Batch {
        job: Arc::new(job),
        boards,
        streamed: STREAMED,
        parts: Mutex::default(),
        done: Some(done),
        _held,
    };
    let batch = Arc::new(batch);

    // Even a small batch is spread over every thread.
    let size = count.div_ceil(settings.threads).clamp(1, CHUNK);
    let chunks = (0..count).step_by(size).map(|first| {
        let (batch, mut left) = (batch.clone(), first..count.min(first + size));
        Chunk::new(left.len(), move |turn| batch.take_turn(&mut left, turn).map_or(0, |()| left.len()))
    });
    batch.job.caller.queue(chunks.collect());

    async move {
        let mut parts = parts.await.unwrap_or_default();
        if parts.iter().map(|part| part.boards.len()).sum::<usize>() != count {
            return Err(search_failed());
        }
        parts.sort_unstable_by_key(|part| part.boards.start);
        let (mut solutions, mut tally) = (SolutionsOut::new(STREAMED, count), Tally::default());
        for part in &mut parts {
            let mut copied = 0;
            for (offset, pending) in take(&mut part.hard) {
                let solution = pending.solution().await?;
                solutions.extend(&part.solutions, copied..offset);
                solutions.push(&solution);
                tally.add(&solution.outcome);
                copied = offset;
            }
            solutions.extend(&part.solutions, copied..part.solutions.size());
            tally.merge(part.tally);
        }
        settings.metrics.count_batch(tally, began.elapsed());
        let held = held.grown_by(solutions.shrink());
        Ok((ResponseOut { batch_id, solutions }, held))
    }
}

impl Batch {
    /// Works on the boards that are `left` until the turn is over. Gives `None` if a search panics.
    fn take_turn(&self, left: &mut Range<usize>, turn: &mut Turn) -> Option<()> {
        let first = left.start;
        let mut solutions = SolutionsOut::new(self.streamed, left.len());
        let (mut hard, mut tally, mut cells) = (Vec::new(), Tally::default(), Vec::new());
        for index in left.by_ref() {
            match self.boards.board(index, take(&mut cells)) {
                Ok(board) => {
                    match self.job.start(&board, turn)? {
                        Answer::Now(solution) => {
                            solutions.push(&solution);
                            tally.add(&solution.outcome);
                        }
                        Answer::Later(pending) => hard.push((solutions.size(), pending)),
                    }
                    cells = board.into_cells();
                }
                Err(error) => {
                    solutions.push_invalid(error);
                    tally.add_invalid();
                }
            }
            if turn.is_over() {
                break;
            }
        }
        let _held = self.job.backlog.hold(size_of::<Part>() + solutions.shrink());
        lock(&self.parts).push(Part { boards: first..left.start, solutions, hard, tally, _held });
        Some(())
    }
}
