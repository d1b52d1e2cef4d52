//! One batch in the lanes: gathers its solutions from the workers, and hands them over whole.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use curling_core::ThrowLimit;
use curling_proto::v1;
use tokio::sync::oneshot;
use tonic::Status;

use crate::{call::Call, lock, metrics::Metrics, quota::Busy};

type Answer = Result<Vec<v1::Solution>, Status>;

pub(super) struct Job {
    pub(super) call: Arc<Call>,
    pub(super) limit: ThrowLimit,
    pub(super) time_limit: Duration,
    /// `None` once the job is answered or has failed.
    open: Mutex<Option<Open>>,
    began: Instant,
    metrics: Arc<Metrics>,
    _busy: Busy,
}

struct Open {
    solutions: Vec<v1::Solution>,
    missing: usize,
    answer: oneshot::Sender<Answer>,
}

impl Job {
    pub(super) fn new(
        call: Arc<Call>,
        boards: usize,
        limit: ThrowLimit,
        time_limit: Duration,
        metrics: Arc<Metrics>,
    ) -> (Arc<Self>, impl Future<Output = Answer> + use<>) {
        let (answer, answered) = oneshot::channel();
        let open = Mutex::new(Some(Open {
            solutions: vec![v1::Solution::default(); boards],
            missing: boards,
            answer,
        }));
        let job = Self {
            call: call.clone(),
            limit,
            time_limit,
            open,
            began: Instant::now(),
            metrics,
            _busy: call.tenant.busy(),
        };
        if boards == 0 {
            job.deliver(Vec::new());
        }
        let answer = async move {
            match answered.await {
                Ok(answer) => answer,
                // The workers drop a job only when its call is over.
                Err(_) => Err(call.ended().await),
            }
        };
        (Arc::new(job), answer)
    }

    /// Takes solutions with their places in the batch.
    pub(super) fn deliver(&self, solutions: Vec<(usize, v1::Solution)>) {
        // A search stopped by the call's end must not pass for one that ran out of time.
        if self.call.is_over() {
            return;
        }
        let complete = lock(&self.open).take_if(|open| {
            open.missing -= solutions.len();
            for (index, solution) in solutions {
                open.solutions[index] = solution;
            }
            open.missing == 0
        });
        if let Some(Open { solutions, answer, .. }) = complete {
            self.metrics.count_batch(&solutions, self.began.elapsed());
            drop(answer.send(Ok(solutions)));
        }
    }

    /// Runs `work`, and fails this job alone if it panics.
    pub(super) fn guard(&self, work: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            tracing::error!("a search panicked");
            if let Some(open) = lock(&self.open).take() {
                drop(open.answer.send(Err(Status::internal("a search failed; this is a bug in the server"))));
            }
        }
    }
}
