//! TLS and bearer tokens, which can be replaced while the server runs.

mod error;
mod tls;
mod token;

use std::sync::{Arc, Mutex};

use http::{HeaderMap, header::AUTHORIZATION};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;
use tonic::Status;

pub use self::{error::SecurityError, tls::Tls, token::Token};
use crate::metrics::{CallerCounters, Metrics};
use crate::{caller::Caller, sync::lock};

/// The certificate and the tokens that are in use now.
#[derive(Default)]
pub(crate) struct Credentials {
    tls: Mutex<Option<Tls>>,
    /// Without any, no token is needed.
    accounts: Mutex<Vec<Arc<Account>>>,
}

/// One token, as one server knows it.
pub(crate) struct Account {
    secret: String,
    pub(crate) name: Option<String>,
    /// This is `None` for a token without a name, and then each connection that uses it is a caller of its own.
    pub(crate) caller: Option<Caller>,
    pub(crate) counters: CallerCounters,
    /// This is cancelled when the token is removed, which ends its calls.
    pub(crate) revoked: CancellationToken,
}

impl Credentials {
    pub(crate) fn tls(&self) -> Option<Tls> {
        lock(&self.tls).clone()
    }

    pub(crate) fn set_tls(&self, tls: Tls) {
        *lock(&self.tls) = Some(tls);
    }

    pub(crate) fn has_named_tokens(&self) -> bool {
        lock(&self.accounts).iter().any(|account| account.name.is_some())
    }

    /// Gives the account of the token that a request presents, unless the server needs none.
    pub(crate) fn check(&self, headers: &HeaderMap) -> Result<Option<Arc<Account>>, Status> {
        let accounts = lock(&self.accounts);
        if accounts.is_empty() {
            return Ok(None);
        }
        let header = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
        let presented =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let find = |token: &str| {
            accounts.iter().find(|account| token.as_bytes().ct_eq(account.secret.as_bytes()).into())
        };
        let refusal = || Status::unauthenticated("this server needs a valid `authorization: Bearer TOKEN`");
        presented.and_then(find).cloned().map(Some).ok_or_else(refusal)
    }

    /// Replaces the tokens. The open calls of a token that is gone are ended, and the metrics of a name that is
    /// gone are removed.
    pub(crate) fn set_tokens(&self, tokens: &Token, metrics: &Metrics) {
        let mut accounts = lock(&self.accounts);
        let account = |(name, secret): &(Option<String>, String)| {
            let old = accounts.iter().find(|old| old.secret == *secret);
            Arc::new(Account {
                secret: secret.clone(),
                name: name.clone(),
                caller: name.as_deref().map(Caller::named),
                counters: name
                    .as_deref()
                    .map_or_else(|| metrics.unnamed.clone(), |name| metrics.add_caller(name)),
                revoked: old.map(|old| old.revoked.clone()).unwrap_or_default(),
            })
        };
        let new_accounts = tokens.0.iter().map(account).collect();
        for old in std::mem::replace(&mut *accounts, new_accounts) {
            if accounts.iter().all(|new| new.secret != old.secret) {
                old.revoked.cancel();
            }
            if let Some(name) = &old.name
                && accounts.iter().all(|new| new.name != old.name)
            {
                metrics.remove_caller(name);
            }
        }
    }
}
