//! Solving under one request's options: a board's way through the two lanes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use curling_core::{Board, Outcome, Solution, ThrowLimit, count_routes};
use curling_proto::{self as wire, MAX_ROUTE_COUNT, WireError, v1};
use tokio::sync::oneshot;
use tonic::Status;

use super::backlog::Backlog;
use crate::Solver;
use crate::metrics::{Metrics, Tally};
use crate::quota::{Activity, Busy};
use crate::scheduler::{Caller, Chunk, Turn};

/// The memory of a board in the slow lane's queue, beyond its cells.
const HARD_BOARD_BYTES: usize = 512;

/// What the server's configuration says about every job.
pub(super) struct Settings {
    pub(super) solver: Solver,
    pub(super) threads: usize,
    pub(super) time_limit: Duration,
    pub(super) metrics: Arc<Metrics>,
}

/// What a call lends to its RPC.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) caller: Caller,
    pub(crate) activity: Arc<Activity>,
}

/// Only the lanes hold on to a job, so its call counts as busy exactly while there is work.
pub(super) struct Job {
    pub(super) limit: ThrowLimit,
    time_limit: Duration,
    count_routes_up_to: u32,
    pub(super) settings: Arc<Settings>,
    pub(super) caller: Caller,
    pub(super) backlog: Arc<Backlog>,
    _busy: Busy,
}

/// What the fast lane made of a board.
pub(super) enum Answer {
    Now(Solution),
    Later(Pending),
}

/// A board in the slow lane.
pub(super) struct Pending(oneshot::Receiver<Option<Solution>>);

impl Pending {
    pub(super) async fn solution(self) -> Result<Solution, Status> {
        self.0.await.ok().flatten().ok_or_else(search_failed)
    }
}

/// The schema tells clients that a status which starts like this is not worth a retry.
pub(super) fn search_failed() -> Status {
    Status::internal("a search failed; this is a bug in the server")
}

impl Job {
    pub(super) fn new(
        settings: &Arc<Settings>,
        options: v1::SolveOptions,
        context: &Context,
        backlog: Arc<Backlog>,
    ) -> Result<Self, WireError> {
        if options.count_routes_up_to > MAX_ROUTE_COUNT {
            return Err(WireError::RouteCount(options.count_routes_up_to));
        }
        Ok(Self {
            limit: wire::throw_limit(options.max_throws)?,
            time_limit: wire::time_limit(options.time_limit, settings.time_limit)?,
            count_routes_up_to: options.count_routes_up_to,
            settings: settings.clone(),
            caller: context.caller.clone(),
            backlog,
            _busy: context.activity.busy(),
        })
    }

    pub(super) async fn solve_one(self, board: Board) -> Result<Solution, Status> {
        let (began, metrics, caller) = (Instant::now(), self.settings.metrics.clone(), self.caller.clone());
        let (job, (sender, answer)) = (Arc::new(self), oneshot::channel());
        let mut sender = Some(sender);
        caller.queue(vec![Chunk::new(1, move |turn| {
            if let Some((sender, answer)) = sender.take().zip(job.start(&board, turn)) {
                drop(sender.send(answer));
            }
            0
        })]);
        let solution = match answer.await.map_err(|_| search_failed())? {
            Answer::Now(solution) => solution,
            Answer::Later(pending) => pending.solution().await?,
        };
        let mut tally = Tally::default();
        tally.add(&solution.outcome);
        metrics.count_batch(tally, began.elapsed());
        Ok(solution)
    }

    /// Solves a board within the fast lane's budget, or sends it to the slow lane. Gives `None` if
    /// the search panics.
    #[inline]
    pub(super) fn start(self: &Arc<Self>, board: &Board, turn: &mut Turn) -> Option<Answer> {
        match turn.try_briefly(|stop| self.search(board, stop)) {
            Ok(solution) => solution.map(Answer::Now),
            Err(first_try) => first_try.map(|first_try| Answer::Later(self.finish_later(board, first_try))),
        }
    }

    #[cold]
    fn finish_later(self: &Arc<Self>, board: &Board, mut best: Solution) -> Pending {
        let (job, board) = (self.clone(), board.clone());
        let held = self.backlog.hold(board.cells().len() + HARD_BOARD_BYTES);
        Pending(self.caller.search(self.time_limit, move |stop| {
            let _held = &held;
            // A run that is stopped may not have come as far as an earlier one.
            let solution = job.search(&board, stop)?;
            if !matches!(solution.outcome, Outcome::Undecided { .. })
                || solution.lower_bound() > best.lower_bound()
            {
                best = solution;
            }
            Some(best.clone())
        }))
    }

    #[inline]
    fn search(&self, board: &Board, stop: &mut dyn FnMut() -> bool) -> Option<Solution> {
        let search = || {
            let mut solution = (self.settings.solver)(board, self.limit, stop);
            if self.count_routes_up_to > 0
                && let Some(Ok(throws)) = solution.throws().map(ThrowLimit::new)
            {
                solution.shortest_routes = count_routes(board, throws, self.count_routes_up_to, stop);
            }
            solution
        };
        let solution = catch_unwind(AssertUnwindSafe(search)).ok();
        if solution.is_none() {
            tracing::error!(?board, max_throws = self.limit.get(), "a search panicked");
        }
        solution
    }
}
