//! TLS and bearer tokens, which can be replaced while the server runs.

mod tls;
mod token;

use std::sync::Mutex;

use curling_proto::credentials::CredentialError;

pub(crate) use self::token::TokenEntry;
pub use self::{tls::Tls, token::Token};
use crate::{Config, sync::lock};

/// A certificate, key or token that cannot be used. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SecurityError(
    #[doc(hidden)]
    #[from]
    pub CredentialError,
);

/// The values that are in force now.
pub(crate) struct Credentials {
    tls: Mutex<Option<Tls>>,
    tokens: Mutex<Option<Token>>,
}

impl Credentials {
    pub(crate) fn new(config: &Config) -> Self {
        // A server has entries of its own, so that it can revoke them without touching another's.
        let tokens = config.token.as_ref().map(|tokens| tokens.succeeding(None));
        Self { tls: Mutex::new(config.tls.clone()), tokens: Mutex::new(tokens) }
    }

    pub(crate) fn tls(&self) -> Option<Tls> {
        lock(&self.tls).clone()
    }

    pub(crate) fn tokens(&self) -> Option<Token> {
        lock(&self.tokens).clone()
    }

    pub(crate) fn set_tls(&self, tls: Tls) {
        *lock(&self.tls) = Some(tls);
    }

    pub(crate) fn set_tokens(&self, new: &Token) {
        let mut tokens = lock(&self.tokens);
        *tokens = Some(new.succeeding(tokens.as_ref()));
    }
}
