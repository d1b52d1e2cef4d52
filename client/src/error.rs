//! Why a call failed, in terms that do not depend on tonic.

use std::{fmt, sync::Arc};

use curling_proto::WireError;
use tonic::{Code, Status};

/// Marks a status that the other end sent, as against one that tonic made up for a broken stream.
pub(crate) const SENT_BY_PEER: &str = "curling-sent-by-peer";

/// A failure to get answers. Its message is meant for people.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    option: Option<&'static str>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What can be done about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The address, a certificate or the token is not well formed.
    Settings,
    /// The server could not be reached, broke off or is full. A later try may work.
    Unavailable,
    /// The server wants a token or a client certificate, or another one.
    Unauthenticated,
    /// The same try would fail again: the server refused the request, failed at it, answered
    /// against the schema, or is not one that this client can talk to or trust.
    Refused,
    /// No level was found within the time limit.
    NotFound,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

// The source is only ever read, so a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl Error {
    /// What can be done about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The command line's option that would mend it.
    #[doc(hidden)]
    pub fn option(&self) -> Option<&'static str> {
        self.option
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), option: None, source: None }
    }

    pub(crate) fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    pub(crate) fn mended_by(self, option: &'static str) -> Self {
        Self { option: Some(option), ..self }
    }

    pub(crate) fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    pub(crate) fn against_schema(fault: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, format!("the server answered against the schema: {fault}"))
    }

    pub(crate) fn from_wire(fault: WireError) -> Self {
        Self::against_schema(&fault).caused_by(fault)
    }

    pub(crate) fn from_status(status: Status) -> Self {
        let source = std::error::Error::source(&status);
        if let Some(ours) = source.and_then(|source| source.downcast_ref::<Self>()) {
            return ours.clone();
        }
        if !status.metadata().contains_key(SENT_BY_PEER) {
            let error = match (status.code(), source) {
                (Code::InvalidArgument | Code::OutOfRange, _) => Self::against_schema(status.message()),
                (_, source) => {
                    let cause = source.map_or(status.message().to_owned(), root_cause);
                    Self::new(ErrorKind::Unavailable, format!("the connection to the server failed: {cause}"))
                }
            };
            return error.caused_by(status);
        }
        let error =
            |kind| Self::new(kind, format!("the server answered {:?}: {}", status.code(), status.message()));
        let error = match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => {
                error(ErrorKind::Unauthenticated).mended_by("token-file")
            }
            Code::NotFound => Self::new(ErrorKind::NotFound, status.message()),
            Code::Unimplemented => error(ErrorKind::Refused).reworded(|text| {
                format!(
                    "{} (it lacks this call, so it is older, or not curling)",
                    text.trim_end_matches([':', ' '])
                )
            }),
            // Proxies report a broken connection in any of these ways.
            Code::Unavailable
            | Code::ResourceExhausted
            | Code::DeadlineExceeded
            | Code::Cancelled
            | Code::Aborted
            | Code::Unknown => error(ErrorKind::Unavailable),
            _ => error(ErrorKind::Refused),
        };
        error.caused_by(status)
    }

    /// For a response that is not gRPC, which comes from a proxy or from another kind of server.
    pub(crate) fn from_http(status: http::StatusCode) -> Self {
        let error =
            |kind, remedy| Self::new(kind, format!("the answer was HTTP {status}, not gRPC: {remedy}"));
        match status.as_u16() {
            401 | 403 => {
                error(ErrorKind::Unauthenticated, "a proxy wants other credentials").mended_by("token-file")
            }
            408 | 429 | 500 | 502..=504 => error(ErrorKind::Unavailable, "a proxy has no working replica"),
            _ => error(ErrorKind::Refused, "check the address, and the proxy's routes").mended_by("server"),
        }
    }
}

/// The innermost error, since the outer ones say no more than "connection error".
fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
