//! What every connection and call of one server uses.

use std::{io, sync::Arc};

use crate::limits::{Budget, Limits};
use crate::{
    config::Config, metrics::Metrics, scheduler::Scheduler, security::Credentials, shutdown::Shutdown,
};

pub(crate) struct Shared {
    /// `tls` and `token` are `None` here. They can change while the server runs, so `credentials` has them.
    pub(crate) config: Config,
    pub(crate) credentials: Credentials,
    pub(crate) limits: Limits,
    pub(crate) metrics: Metrics,
    pub(crate) scheduler: Scheduler,
    pub(crate) shutdown: Shutdown,
}

impl Shared {
    /// Starts the worker threads.
    pub(crate) fn start(mut config: Config) -> io::Result<Arc<Self>> {
        let budget = Budget::new(config.max_memory, config.threads.get());
        let metrics = Metrics::new(config.dropped_log_lines.clone(), budget.total);
        let credentials = Credentials::default();
        if let Some(tls) = config.tls.take() {
            credentials.set_tls(tls);
        }
        if let Some(tokens) = config.token.take() {
            credentials.set_tokens(&tokens, &metrics);
        }
        Ok(Arc::new(Self {
            credentials,
            limits: Limits::new(budget, config.max_streams.get()),
            scheduler: Scheduler::start(config.threads.get(), budget, &metrics)?,
            metrics,
            shutdown: Shutdown::default(),
            config,
        }))
    }
}
