//! What can be wrong with a credential.

use curling_support::credentials::CredentialError;

/// A certificate, key or token that cannot be used. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SecurityError(#[from] pub(crate) CredentialError);
