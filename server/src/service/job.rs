//! The options of one request, and the searches that are run under them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{fmt::Debug, sync::Arc};

use curling_core::{Board, Direction, Hint, Question, Solution, ThrowLimit};
use curling_proto::{self as wire, MAX_ROUTE_COUNT, WireError, v1};
use tonic::Status;

use crate::metrics::BoardCounts;
use crate::open_call::{Call, Stop, search_failed};
use crate::scheduler::Allowance;

#[derive(Clone)]
pub(super) struct Job {
    pub(super) question: Question,
    pub(super) time_limit: Duration,
    pub(super) call: Arc<Call>,
    began: Instant,
}

impl Job {
    pub(super) fn new(call: &Arc<Call>, options: Option<v1::SolveOptions>) -> Result<Self, WireError> {
        let v1::SolveOptions { max_throws, time_limit, count_routes_up_to, rate, explain } =
            options.unwrap_or_default();
        if count_routes_up_to > MAX_ROUTE_COUNT {
            return Err(WireError::RouteCount(count_routes_up_to));
        }
        Ok(Self {
            question: Question {
                limit: wire::throw_limit(max_throws)?,
                count_routes_up_to,
                rate,
                explain,
                stops: false,
                review: false,
            },
            time_limit: wire::time_limit(time_limit, call.shared.config.time_limit)?,
            call: call.clone(),
            began: Instant::now(),
        })
    }

    #[inline]
    pub(super) fn answer(&self, board: &Board, stop: Stop) -> Result<Solution, Status> {
        let solver = &*self.call.shared.config.solver;
        guarded(board, self.question.limit, || curling_core::answer(board, self.question, solver, stop))
    }

    pub(super) async fn solve(self, board: Board) -> Result<Solution, Status> {
        // Only a board that comes alone gets its stops, which would be too many for a batch.
        let question = Question { stops: self.question.explain, ..self.question };
        let solver = self.call.shared.config.solver.clone();
        let search = move |stop: Stop| {
            guarded(&board, question.limit, || curling_core::answer(&board, question, &*solver, stop))
        };
        let solution = self.call.search(Allowance::Small, self.time_limit, search).await?;
        self.report_one(Some(&solution));
        Ok(solution)
    }

    pub(super) async fn hint(
        self,
        board: Board,
        played: Vec<Direction>,
        review: bool,
    ) -> Result<Hint, Status> {
        let question = Question { review, ..self.question };
        let solver = self.call.shared.config.solver.clone();
        let search = move |stop: Stop| {
            guarded(&board, question.limit, || curling_core::hint(&board, &played, question, &*solver, stop))
        };
        let hint = self.call.search(Allowance::Small, self.time_limit, search).await?;
        self.report_one(hint.solution.as_ref());
        Ok(hint)
    }

    fn report_one(&self, solution: Option<&Solution>) {
        if let Some(solution) = solution {
            let mut boards = BoardCounts::default();
            boards.add(solution);
            self.report(boards);
        }
    }

    /// Adds the job, which has ended, to the metrics.
    pub(super) fn report(&self, boards: BoardCounts) {
        self.call.shared.metrics.count_batch(boards, self.began.elapsed());
    }
}

/// Runs a search so that a panic fails only its own call. The board and its limit are logged, to reproduce the
/// bug.
#[inline]
pub(super) fn guarded<T>(
    board: &dyn Debug,
    limit: Option<ThrowLimit>,
    search: impl FnOnce() -> T,
) -> Result<T, Status> {
    catch_unwind(AssertUnwindSafe(search)).map_err(|_| {
        tracing::error!(?board, max_throws = limit.map(ThrowLimit::get), "a search panicked");
        search_failed()
    })
}
