//! The worker threads, in two lanes, because a running search cannot be pre-empted.
//!
//! Every board first gets a small budget in the fast lane, where callers take short turns. The few
//! that outlast it start again in the slow lane, where they can hold up only each other.

mod job;
mod turns;

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread, vec};

use curling_core::{Board, Outcome, Solution};
use curling_proto::{WireError, throw_limit, v1};
use tonic::Status;

use self::job::Job;
use self::turns::{Turns, Work};
use crate::{Config, Solver, call::Call, metrics::Metrics};

/// How often a search may ask whether to stop before it must leave the fast lane: under a
/// millisecond of work. A clock would send ordinary boards to the slow lane on a busy machine.
const FAST_BUDGET: u32 = 16;

/// After this long, a caller's turn in the fast lane ends with its present board.
const TURN: Duration = Duration::from_micros(250);

/// The most boards in one turn.
const CHUNK: usize = 64;

/// Stops the threads when dropped.
pub(crate) struct Lanes {
    workshop: Arc<Workshop>,
    threads: usize,
    time_limit: Duration,
}

struct Workshop {
    solver: Solver,
    fast: Turns<Chunk>,
    slow: Turns<HardBoard>,
    metrics: Arc<Metrics>,
}

/// Neighbouring boards of a job, the first of which has the number `index`.
struct Chunk {
    job: Arc<Job>,
    index: usize,
    boards: vec::IntoIter<v1::Board>,
}

/// A board, and what the fast lane made of it.
struct HardBoard {
    job: Arc<Job>,
    index: usize,
    board: Board,
    first_try: Solution,
    time_left: Duration,
}

impl Lanes {
    pub(crate) fn start(config: &Config, metrics: &Arc<Metrics>) -> io::Result<Self> {
        let workshop = Arc::new(Workshop {
            solver: config.solver.clone(),
            fast: Turns::new(metrics.queued_boards("fast")),
            slow: Turns::new(metrics.queued_boards("slow")),
            metrics: metrics.clone(),
        });
        let lanes = Self { workshop, threads: config.threads.get(), time_limit: config.time_limit };
        for _ in 0..lanes.threads {
            for (name, work) in
                [("fast lane", Workshop::run_fast_lane as fn(&_)), ("slow lane", Workshop::run_slow_lane)]
            {
                let workshop = lanes.workshop.clone();
                thread::Builder::new().name(name.to_owned()).spawn(move || work(&workshop))?;
            }
        }
        Ok(lanes)
    }

    pub(crate) fn caller(self: &Arc<Self>, call: Arc<Call>) -> Caller {
        Caller { lanes: self.clone(), call }
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        self.workshop.fast.close();
        self.workshop.slow.close();
    }
}

/// One call's way into the lanes. Dropping it withdraws the call's waiting boards.
pub(crate) struct Caller {
    lanes: Arc<Lanes>,
    call: Arc<Call>,
}

impl Caller {
    /// Queues `boards` at once. The future gives a solution for each, in order.
    pub(crate) fn submit(
        &self,
        boards: Vec<v1::Board>,
        options: Option<v1::SolveOptions>,
    ) -> Result<impl Future<Output = Result<Vec<v1::Solution>, Status>> + use<>, WireError> {
        let Lanes { workshop, threads, time_limit } = &*self.lanes;
        let options = options.unwrap_or_default();
        let (limit, time_limit) = (throw_limit(options.max_throws)?, options.time_limit_within(*time_limit)?);
        let (job, solutions) =
            Job::new(self.call.clone(), boards.len(), limit, time_limit, workshop.metrics.clone());

        // Even a small batch is spread over every thread.
        let (count, mut boards) = (boards.len(), boards.into_iter());
        let size = (count / (2 * threads)).clamp(1, CHUNK);
        let chunks = (0..count).step_by(size).map(|index| {
            let boards: Vec<_> = boards.by_ref().take(size).collect();
            Chunk { job: job.clone(), index, boards: boards.into_iter() }
        });
        workshop.fast.push(&self.call, chunks.collect());
        Ok(solutions)
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.lanes.workshop.fast.withdraw(&self.call);
        self.lanes.workshop.slow.withdraw(&self.call);
    }
}

impl Workshop {
    fn run_fast_lane(&self) {
        while let Some(chunk) = self.fast.next() {
            chunk.job.clone().guard(|| self.take_turn(chunk));
        }
    }

    fn run_slow_lane(&self) {
        while let Some(board) = self.slow.next() {
            board.job.clone().guard(|| self.finish(board));
        }
    }

    fn take_turn(&self, mut chunk: Chunk) {
        let (job, began) = (chunk.job.clone(), Instant::now());
        let mut solutions = Vec::with_capacity(chunk.boards.len());
        for board in chunk.boards.by_ref() {
            let index = chunk.index;
            chunk.index += 1;
            let mut clock = None;
            match Board::try_from(board) {
                Ok(board) => {
                    if let Some(solution) = self.try_briefly(&job, index, board, &mut clock) {
                        solutions.push((index, solution.into()));
                    }
                }
                Err(error) => solutions.push((index, error.into())),
            }
            // Reading the time after every quick board would be a cost of its own.
            if (clock.is_some() || chunk.index.is_multiple_of(8)) && began.elapsed() >= TURN {
                break;
            }
        }
        job.deliver(solutions);
        if chunk.boards.len() > 0 {
            self.fast.put_back(&job.call, chunk);
        }
    }

    /// Solves a board within the fast lane's budget, or sends it to the slow lane. The board's
    /// `clock` starts when its search first asks whether to stop, which most never do.
    fn try_briefly(
        &self,
        job: &Arc<Job>,
        index: usize,
        board: Board,
        clock: &mut Option<Instant>,
    ) -> Option<Solution> {
        let mut time_left = || job.time_limit.checked_sub(clock.get_or_insert_with(Instant::now).elapsed());
        let mut questions = 0;
        let first_try = (self.solver)(&board, job.limit, &mut || {
            questions += 1;
            time_left().is_none() || questions >= FAST_BUDGET || job.call.is_over()
        });
        if let Outcome::Undecided { .. } = first_try.outcome
            && let Some(time_left) = time_left()
        {
            self.slow
                .push(&job.call, vec![HardBoard { job: job.clone(), index, board, first_try, time_left }]);
            return None;
        }
        Some(first_try)
    }

    fn finish(&self, HardBoard { job, index, board, first_try, time_left }: HardBoard) {
        let began = Instant::now();
        let mut solution =
            (self.solver)(&board, job.limit, &mut || job.call.is_over() || began.elapsed() >= time_left);
        if let Outcome::Undecided { lower_bound } = &mut solution.outcome {
            *lower_bound = first_try.lower_bound().max(*lower_bound);
        }
        job.deliver(vec![(index, solution.into())]);
    }
}

impl Work for Chunk {
    fn boards(&self) -> usize {
        self.boards.len()
    }
}

impl Work for HardBoard {
    fn boards(&self) -> usize {
        1
    }
}
