//! One batch. The workers read its boards straight from the message, and write their solutions in
//! wire form, so nothing is allocated for a board or handed between threads with it.

use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use curling_core::Board;
use curling_proto::flat::{BoardsIn, SolutionsOut, UNARY_ITEMS};
use curling_proto::v1;
use tokio::sync::oneshot;
use tonic::Status;

use super::job::{FirstTry, Job, Pending};
use crate::scheduler::{Chunk, Turn};
use crate::{context::search_failed, limits::Reservation, metrics::Tally, sync::lock};

const MAX_CHUNK_BOARDS: usize = 256;

/// A board's solution may come to this size, which is reserved from the start.
const SOLUTION_BYTES: usize = 104;

/// In JSON, a solution may come to this size, and each throw of its route adds to it.
const JSON_SOLUTION_BYTES: usize = 200;
const JSON_THROW_BYTES: usize = 18;

/// The memory of a batch that has no boards.
const BATCH_BYTES: usize = 1024;

/// What the chunks of a batch share. When the last of them is done, their results are sent on.
struct Batch {
    job: Arc<Job>,
    boards: BoardsIn,
    /// The number of the response's field for solutions.
    field: u32,
    results: Mutex<Vec<TurnResult>>,
    done: Option<oneshot::Sender<Vec<TurnResult>>>,
    /// Each turn takes from this what its solutions need, and the rest goes with the boards.
    memory: Mutex<Reservation>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        if let Some(done) = self.done.take() {
            // It fails only if the call has ended.
            let _ = done.send(take(&mut lock(&self.results)));
        }
    }
}

/// What one turn made of some neighbouring boards.
struct TurnResult {
    boards: Range<usize>,
    solutions: SolutionsOut,
    /// The boards that went to the slow lane, each with its offset among the solutions.
    hard: Vec<(usize, Pending)>,
    tally: Tally,
    memory: Reservation,
}

/// Solves a board as a batch of one.
pub(super) async fn solve_one(job: Job, board: Board) -> Result<v1::Solution, Status> {
    solve(job, board.into(), UNARY_ITEMS)?.await?.0.first().ok_or_else(search_failed)
}

/// Queues the boards at once. The future gives a solution for each, in order, and their share
/// of the backlog, since a response may have to wait for those before it.
pub(super) fn solve(
    job: Job,
    boards: BoardsIn,
    field: u32,
) -> Result<impl Future<Output = Result<(SolutionsOut, Vec<Reservation>), Status>>, Status> {
    let began = Instant::now();
    let count = boards.count();
    let settings = job.settings.clone();
    // All the room is claimed now, so that a batch is never solved and then refused.
    let bytes = BATCH_BYTES + boards.size() + count * SOLUTION_BYTES;
    let json_bytes = count * (JSON_SOLUTION_BYTES + JSON_THROW_BYTES * job.question.limit.get() as usize);
    job.context.memory.allow_message(if job.context.is_json { bytes.max(json_bytes) } else { bytes })?;
    let mut memory = job.context.memory.reserve(bytes);
    let own_memory = memory.split_off(BATCH_BYTES);
    let (done, results) = oneshot::channel();
    let batch = Arc::new(Batch {
        job: Arc::new(job),
        boards,
        field,
        results: Mutex::default(),
        done: Some(done),
        memory: Mutex::new(memory),
    });

    // Even a small batch is spread over every thread.
    let size = count.div_ceil(settings.threads).clamp(1, MAX_CHUNK_BOARDS);
    let chunks = (0..count).step_by(size).map(|first| {
        let batch = batch.clone();
        let mut left = first..count.min(first + size);
        Chunk::new(left.len(), move |turn| batch.take_turn(&mut left, turn).map_or(0, |()| left.len()))
    });
    batch.job.context.queue.push(chunks.collect());

    Ok(async move {
        let mut results = results.await.unwrap_or_default();
        if results.iter().map(|result| result.boards.len()).sum::<usize>() != count {
            return Err(search_failed());
        }
        results.sort_unstable_by_key(|result| result.boards.start);
        let mut solutions = SolutionsOut::new(field, count);
        for result in &mut results {
            let mut copied = 0;
            for (offset, pending) in take(&mut result.hard) {
                let solution = pending.await.ok().flatten().ok_or_else(search_failed)?;
                solutions.extend(&result.solutions, copied..offset);
                solutions.push(&solution);
                result.tally.searched[solution.outcome.index()] += 1;
                copied = offset;
            }
            solutions.extend(&result.solutions, copied..result.solutions.size());
        }
        settings.metrics.count_batch(results.iter().map(|result| &result.tally), began.elapsed());
        Ok((solutions, results.into_iter().map(|result| result.memory).chain([own_memory]).collect()))
    })
}

impl Batch {
    /// Works on the boards that are `left` until the turn is over. Gives `None` if a search panics.
    fn take_turn(&self, left: &mut Range<usize>, turn: &mut Turn) -> Option<()> {
        let first = left.start;
        let mut solutions = SolutionsOut::new(self.field, left.len());
        let mut hard = Vec::new();
        let mut tally = Tally::default();
        let mut cells = Vec::new();
        for index in left.by_ref() {
            match self.boards.board(index, take(&mut cells)) {
                Ok(board) => {
                    match self.job.start(&board, turn)? {
                        FirstTry::Decided(solution) => {
                            solutions.push(&solution);
                            tally.searched[solution.outcome.index()] += 1;
                        }
                        FirstTry::Hard(pending) => hard.push((solutions.size(), pending)),
                    }
                    cells = board.into_cells();
                }
                Err(error) => {
                    solutions.push_invalid(error);
                    tally.invalid += 1;
                }
            }
            if turn.is_over() {
                break;
            }
        }
        let bytes = size_of::<TurnResult>() + solutions.shrink() + hard.len() * SOLUTION_BYTES;
        let memory = lock(&self.memory).split_off(bytes);
        lock(&self.results).push(TurnResult { boards: first..left.start, solutions, hard, tally, memory });
        Some(())
    }
}
