//! Bearer tokens, and their names.

use std::{fmt, sync::Arc};

use curling_support::credentials;

use super::error::SecurityError;

/// The bearer tokens that a server accepts. Its `Debug` form hides them, so they cannot reach a log.
#[derive(Clone)]
pub struct Token(pub(super) Arc<[(Option<String>, String)]>);

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Token").finish_non_exhaustive()
    }
}

impl Token {
    /// Takes `text` as one token, without the white space around it.
    pub fn new(text: &str) -> Result<Self, SecurityError> {
        Ok(Self([(None, credentials::token(text)?.to_owned())].into()))
    }

    /// Takes one token a line, as `TOKEN` or `NAME TOKEN`. Tokens with the same name are one caller.
    pub fn from_lines(text: &str) -> Result<Self, SecurityError> {
        let owned = |(name, secret): (Option<&str>, &str)| (name.map(str::to_owned), secret.to_owned());
        Ok(Self(credentials::token_lines(text)?.into_iter().map(owned).collect()))
    }
}
