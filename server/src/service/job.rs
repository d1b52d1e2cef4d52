//! Solving under one request's options: a board's way through the two lanes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use curling_core::game::{self, Hint, Question};
use curling_core::{Board, Direction, Outcome, Solution};
use curling_proto::{self as wire, MAX_ROUTE_COUNT, WireError, v1};
use tokio::sync::oneshot;
use tonic::Status;

use crate::Solver;
use crate::context::{Context, search_failed};
use crate::metrics::{Metrics, Tally};
use crate::{limits::Busy, scheduler::Turn};

/// The memory of a board in the slow lane's queue, beyond its cells.
const HARD_BOARD_BYTES: usize = 512;

/// What the server's configuration says about every job.
pub(super) struct Settings {
    pub(super) solver: Solver,
    pub(super) threads: usize,
    pub(super) time_limit: Duration,
    pub(super) metrics: Arc<Metrics>,
}

/// Only the lanes hold on to a job, so its call counts as busy exactly while there is work.
pub(super) struct Job {
    pub(super) question: Question,
    time_limit: Duration,
    pub(super) settings: Arc<Settings>,
    pub(super) context: Context,
    _busy: Busy,
}

/// What the fast lane made of a board.
pub(super) enum FirstTry {
    Decided(Solution),
    Hard(Pending),
}

/// The solution of a board in the slow lane. It is `None` if the search panics.
pub(super) type Pending = oneshot::Receiver<Option<Solution>>;

impl Job {
    pub(super) fn new(
        settings: &Arc<Settings>,
        options: Option<v1::SolveOptions>,
        context: &Context,
    ) -> Result<Self, WireError> {
        let v1::SolveOptions { max_throws, time_limit, count_routes_up_to, rate } =
            options.unwrap_or_default();
        if count_routes_up_to > MAX_ROUTE_COUNT {
            return Err(WireError::RouteCount(count_routes_up_to));
        }
        Ok(Self {
            question: Question { limit: wire::throw_limit(max_throws)?, count_routes_up_to, rate },
            time_limit: wire::time_limit(time_limit, settings.time_limit)?,
            settings: settings.clone(),
            context: context.clone(),
            _busy: context.activity.busy(),
        })
    }

    /// Solves a board within the fast lane's budget, or sends it to the slow lane. Gives `None` if
    /// the search panics.
    #[inline]
    pub(super) fn start(self: &Arc<Self>, board: &Board, turn: &mut Turn) -> Option<FirstTry> {
        match turn.try_briefly(|stop| self.search(board, stop)) {
            Ok(solution) => solution.map(FirstTry::Decided),
            Err(first_try) => first_try.map(|first_try| FirstTry::Hard(self.finish_later(board, first_try))),
        }
    }

    /// Gives a hint within the fast lane's budget, or else in the slow lane.
    pub(super) async fn hint(self, board: Board, played: Vec<Direction>) -> Result<Hint, Status> {
        let Self { question, time_limit, settings, context, _busy } = self;
        let began = Instant::now();
        let solver = settings.solver.clone();
        let work = move |stop: &mut dyn FnMut() -> bool| {
            let hint = || game::hint(&board, &played, question, &*solver, stop);
            catch_unwind(AssertUnwindSafe(hint)).map_err(|_| search_failed())
        };
        let hint = match Turn::new().try_briefly(&work) {
            Ok(hint) => hint?,
            Err(_) => context.run(false, time_limit, work).await?,
        };
        let mut tally = Tally::default();
        hint.solution.iter().for_each(|solution| tally.searched[solution.outcome.index()] += 1);
        settings.metrics.count_batch([&tally].into_iter(), began.elapsed());
        Ok(hint)
    }

    #[cold]
    fn finish_later(self: &Arc<Self>, board: &Board, mut best: Solution) -> Pending {
        let job = self.clone();
        let board = board.clone();
        let memory = self.context.memory.reserve(board.cells().len() + HARD_BOARD_BYTES);
        self.context.queue.search(self.time_limit, move |stop| {
            let _memory = &memory;
            // A run that is stopped may not have come as far as an earlier one.
            let solution = job.search(&board, stop)?;
            if !matches!(solution.outcome, Outcome::Undecided { .. })
                || solution.lower_bound() > best.lower_bound()
            {
                best = solution;
            }
            Some(best.clone())
        })
    }

    #[inline]
    fn search(&self, board: &Board, stop: &mut dyn FnMut() -> bool) -> Option<Solution> {
        let search = || game::answer(board, self.question, &*self.settings.solver, stop);
        let solution = catch_unwind(AssertUnwindSafe(search)).ok();
        if solution.is_none() {
            tracing::error!(?board, max_throws = self.question.limit.get(), "a search panicked");
        }
        solution
    }
}
