//! A call that has been admitted, and the ways in which it can be cut short.

use std::sync::Arc;

use futures_util::future::OptionFuture;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::Status;

use super::record::{Record, gone, late};
use crate::{context::Context, limits::evicted, peer::Peer, security::Account, shutdown::shutting_down};

/// When this is dropped, the call's searches stop and its claim is given back.
pub(super) struct OpenCall {
    pub(super) endings: Endings,
    _keeps_drain_waiting: Option<TaskTrackerToken>,
}

impl OpenCall {
    pub(super) fn new(context: Arc<Context>, record: &Record) -> Self {
        let _keeps_drain_waiting =
            record.method.is_solver().then(|| record.shared.shutdown.solver_calls.token());
        let endings = Endings {
            context,
            deadline: record.timeout.map(|timeout| record.began + timeout),
            account: record.account.clone(),
            http1_peer: (!record.is_http2).then(|| record.peer.clone()),
        };
        Self { endings, _keeps_drain_waiting }
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        let context = &self.endings.context;
        context.shared.scheduler.withdraw(&context.call);
        context.claim.release();
    }
}

#[derive(Clone)]
pub(super) struct Endings {
    pub(super) context: Arc<Context>,
    deadline: Option<Instant>,
    account: Option<Arc<Account>>,
    http1_peer: Option<Arc<Peer>>,
}

impl Endings {
    /// Waits until the call must be cut short, and says why.
    pub(super) async fn wait(&self) -> Status {
        tokio::select! {
            biased;
            () = self.context.shared.shutdown.closing.cancelled() => shutting_down(),
            () = self.context.claim.holder.evicted.cancelled() => evicted(),
            Some(()) = OptionFuture::from(self.deadline.map(sleep_until)) => late(),
            Some(()) = OptionFuture::from(self.account.as_ref().map(|account| account.revoked.cancelled())) => {
                Status::unauthenticated("this call's token has been removed")
            }
            Some(()) = OptionFuture::from(self.http1_peer.as_deref().map(Peer::wait_for_hangup)) => gone(),
        }
    }
}
