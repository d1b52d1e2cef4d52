//! One call, as the gate, the service and the workers all see it.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::quota::Tenant;

pub(crate) struct Call {
    pub(crate) tenant: Arc<Tenant>,
    ending: OnceLock<Status>,
    ended: CancellationToken,
}

impl Call {
    pub(crate) fn on(connection: Arc<Tenant>) -> Arc<Self> {
        Arc::new(Self {
            tenant: Tenant::new(Some(connection)),
            ending: OnceLock::new(),
            ended: CancellationToken::new(),
        })
    }

    /// Cuts the call short. The first reason given stands, and this is its code.
    pub(crate) fn end(&self, reason: Status) -> Code {
        let code = self.ending.get_or_init(|| reason).code();
        self.ended.cancel();
        code
    }

    /// Whether work for this call is wasted. Cheap enough for a search to ask.
    pub(crate) fn is_over(&self) -> bool {
        self.ending.get().is_some()
    }

    /// Waits until the call is cut short, and gives the reason.
    pub(crate) async fn ended(&self) -> Status {
        self.ended.cancelled().await;
        self.ending.wait().clone()
    }
}
