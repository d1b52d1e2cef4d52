//! Bearer tokens, and their names.

use std::{fmt, sync::Arc};

use curling_proto::credentials;
use http::{HeaderMap, header::AUTHORIZATION};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use super::SecurityError;

/// The bearer tokens that a server accepts. Its `Debug` form hides them, so they cannot reach a log.
#[derive(Clone)]
pub struct Token(Arc<[TokenEntry]>);

#[derive(Clone)]
pub(crate) struct TokenEntry {
    secret: Arc<str>,
    pub(crate) name: Option<Arc<str>>,
    /// This is cancelled when the token is removed, which ends its calls.
    pub(crate) revoked: CancellationToken,
}

impl TokenEntry {
    fn new((name, secret): (Option<&str>, &str)) -> Self {
        Self { secret: secret.into(), name: name.map(Into::into), revoked: CancellationToken::new() }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Token").finish_non_exhaustive()
    }
}

impl Token {
    /// Takes `text` as one token, without the white space around it.
    pub fn new(text: &str) -> Result<Self, SecurityError> {
        Ok(Self([TokenEntry::new((None, credentials::token(text)?))].into()))
    }

    /// Takes one token a line, as `TOKEN` or `NAME TOKEN`. Tokens with the same name are one caller.
    pub fn from_lines(text: &str) -> Result<Self, SecurityError> {
        Ok(Self(credentials::token_lines(text)?.into_iter().map(TokenEntry::new).collect()))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|entry| entry.name.as_deref())
    }

    /// The token that a request presents, if it is one of these.
    pub(crate) fn find(&self, headers: &HeaderMap) -> Option<TokenEntry> {
        let (scheme, presented) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let matches = |entry: &&TokenEntry| presented.trim().as_bytes().ct_eq(entry.secret.as_bytes()).into();
        self.0.iter().find(matches).filter(|_| scheme.eq_ignore_ascii_case("bearer")).cloned()
    }

    /// These tokens in the place of `old` ones. Those that stay keep their calls, and the rest are revoked.
    pub(super) fn succeeding(&self, old: Option<&Self>) -> Self {
        let old = old.map_or(&[][..], |old| &old.0);
        let find = |list: &[TokenEntry], wanted: &TokenEntry| {
            list.iter().find(|entry| entry.secret == wanted.secret).map(|entry| entry.revoked.clone())
        };
        old.iter().filter(|entry| find(&self.0, entry).is_none()).for_each(|entry| entry.revoked.cancel());
        let carry_over =
            |entry| TokenEntry { revoked: find(old, entry).unwrap_or_default(), ..Clone::clone(entry) };
        Self(self.0.iter().map(carry_over).collect())
    }
}
