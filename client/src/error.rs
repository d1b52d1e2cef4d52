//! Why a call failed, in terms that do not depend on tonic.

use tonic::{Code, Status};

/// A failure to get answers. Its message is meant for people.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What can be done about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The address, a certificate or the token is not well formed.
    Settings,
    /// The server could not be reached, broke off or is full. A later try may work.
    Unavailable,
    /// The server wants a token, or another one.
    Unauthenticated,
    /// The server refused the request, or answered against the schema.
    Refused,
}

impl Error {
    /// What can be done about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn from_status(status: &Status) -> Self {
        let kind = match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => ErrorKind::Unauthenticated,
            Code::InvalidArgument | Code::OutOfRange | Code::Unimplemented => ErrorKind::Refused,
            // Proxies and broken connections show as UNKNOWN, INTERNAL and CANCELLED too.
            _ => ErrorKind::Unavailable,
        };
        let message = match std::error::Error::source(status) {
            Some(broken) => format!("the connection to the server failed: {}", root_cause(broken)),
            None => format!("the server answered {:?}: {}", status.code(), status.message()),
        };
        Self::new(kind, message)
    }
}

/// The innermost error, since tonic's own say no more than "transport error".
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
