//! Solves one batch. The workers read its boards straight from the request, and write their solutions straight
//! in wire form. So an ordinary board needs no allocation.
//!
//! First every board gets a try as short work. Then the message is dropped, and the few boards that
//! are left become long searches.

use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use curling_core::{Board, Subject};
use curling_proto::flat::{BoardsIn, SolutionsOut};
use tokio::sync::oneshot;
use tonic::Status;

use super::job::Job;
use crate::open_call::{Stop, search_failed};
use crate::scheduler::{Allowance, Task, TimeSlice};
use crate::{metrics::BoardCounts, sync::lock};

const MAX_CHUNK_BOARDS: usize = 256;

/// The memory to reserve: for a batch itself, for each solution, and for each hard board besides its cells.
const BATCH_BYTES: usize = 1024;
const SOLUTION_BYTES: usize = 104;
const HARD_BOARD_BYTES: usize = 512;

/// In JSON, a solution may come to this size, and each throw of its route adds to it.
const JSON_SOLUTION_BYTES: usize = 200;
const JSON_THROW_BYTES: usize = 18;

/// What its throw values add to a solution, on the wire and in JSON.
const VALUES_BYTES: usize = 40;
const JSON_VALUES_BYTES: usize = 400;

pub(super) struct Batch {
    pub(super) job: Job,
    pub(super) boards: BoardsIn,
    /// The number of the response's field for solutions.
    pub(super) field: u32,
}

/// The results of one time slice, for some consecutive boards.
struct Part {
    boards: Range<usize>,
    solutions: SolutionsOut,
    /// The boards that outlasted their first try, each with the byte offset in `solutions` at which its
    /// solution belongs.
    hard: Vec<(usize, Board)>,
    counts: BoardCounts,
}

/// A batch whose boards have all had their first try.
pub(super) struct TriedBatch {
    job: Job,
    field: u32,
    parts: Vec<Part>,
}

impl Batch {
    /// The most memory that the batch and its response can take. It is reserved before any board is solved, so
    /// that no work is wasted on a batch that is then refused.
    pub(super) fn size(&self) -> usize {
        let count = self.boards.count();
        let mut solution = SOLUTION_BYTES;
        let limit = Subject::SolveCall.limit(self.job.question.limit);
        let mut json_solution = JSON_SOLUTION_BYTES + JSON_THROW_BYTES * limit.get() as usize;
        if self.job.question.explain {
            solution += VALUES_BYTES;
            json_solution += JSON_VALUES_BYTES;
        }
        let as_json = if self.job.call.is_json { count * json_solution } else { 0 };
        as_json.max(BATCH_BYTES + self.boards.size() + count * solution)
    }

    /// Gives every board its first try. The work is queued by this call, and not when the future is first
    /// polled.
    pub(super) fn try_all(self) -> impl Future<Output = Result<TriedBatch, Status>> {
        let count = self.boards.count();
        let mut tried = TriedBatch { job: self.job.clone(), field: self.field, parts: Vec::new() };
        let call = &tried.job.call;
        // Even a small batch is spread over every thread.
        let size = count.div_ceil(call.shared.config.threads.get()).clamp(1, MAX_CHUNK_BOARDS);
        let parts = Arc::new(Mutex::new(Vec::new()));
        // Nothing is ever sent. The chunks share the sender, so the receiver wakes when the last of them is
        // dropped.
        let (sender, is_done) = oneshot::channel::<()>();
        let batch = Arc::new((self, call.permit.busy(), sender));
        let chunks = (0..count).step_by(size).map(|first| {
            let batch = batch.clone();
            let parts = parts.clone();
            let mut left = first..count.min(first + size);
            Task::new(left.len(), move |slice| {
                let Ok(part) = batch.0.run_slice(&mut left, slice) else { return 0 };
                lock(&parts).push(part);
                left.len()
            })
        });
        call.shared.scheduler.short.push(&call.work, chunks.collect());
        async move {
            let _ = is_done.await;
            tried.parts = take(&mut lock(&parts));
            if tried.parts.iter().map(|part| part.boards.len()).sum::<usize>() != count {
                return Err(search_failed());
            }
            tried.parts.sort_unstable_by_key(|part| part.boards.start);
            Ok(tried)
        }
    }

    /// Works on the boards that are `left` until the slice is over.
    fn run_slice(&self, left: &mut Range<usize>, slice: &mut TimeSlice) -> Result<Part, Status> {
        let first = left.start;
        let mut solutions = SolutionsOut::new(self.field, left.len());
        let mut hard = Vec::new();
        let mut counts = BoardCounts::default();
        let mut cells = Vec::new();
        for index in left.by_ref() {
            match self.boards.board(index, take(&mut cells)) {
                Ok(board) => match slice.try_briefly(|stop| self.job.answer(&board, stop)).transpose()? {
                    Some(solution) => {
                        solutions.push(&solution);
                        counts.add(&solution);
                        cells = board.into_cells();
                    }
                    None => hard.push((solutions.size(), board)),
                },
                Err(error) => {
                    solutions.push_invalid(error);
                    counts.invalid += 1;
                }
            }
            if slice.is_over() {
                break;
            }
        }
        solutions.shrink();
        Ok(Part { boards: first..left.start, solutions, hard, counts })
    }
}

impl TriedBatch {
    /// The memory that it holds from now on.
    pub(super) fn size(&self) -> usize {
        let hard = self.parts.iter().flat_map(|part| &part.hard);
        let hard_bytes: usize = hard.map(|(_, board)| board.cells().len() + HARD_BOARD_BYTES).sum();
        let part_bytes = |part: &Part| size_of::<Part>() + 2 * part.solutions.size();
        BATCH_BYTES + hard_bytes + self.parts.iter().map(part_bytes).sum::<usize>()
    }

    /// Gives a solution for each board. The hard boards are queued in order by this call, and not when the
    /// future is first polled.
    pub(super) fn finish(mut self) -> impl Future<Output = Result<SolutionsOut, Status>> {
        let search = |(offset, board): (usize, Board)| {
            let job = self.job.clone();
            let time_limit = job.time_limit;
            let search = move |stop: Stop| job.answer(&board, stop);
            (offset, self.job.call.search_slowly(Allowance::Small, time_limit, search))
        };
        let searches: Vec<Vec<_>> = self
            .parts
            .iter_mut()
            .map(|part| take(&mut part.hard).into_iter().map(search).collect())
            .collect();
        async move {
            let mut solutions =
                SolutionsOut::new(self.field, self.parts.last().map_or(0, |part| part.boards.end));
            let mut counts = BoardCounts::default();
            for (part, searches) in self.parts.iter().zip(searches) {
                let mut copied = 0;
                for (offset, search) in searches {
                    let solution = search.await?;
                    solutions.extend(&part.solutions, copied..offset);
                    solutions.push(&solution);
                    counts.add(&solution);
                    copied = offset;
                }
                solutions.extend(&part.solutions, copied..part.solutions.size());
                counts.merge(part.counts);
            }
            self.job.report(counts);
            Ok(solutions)
        }
    }
}
