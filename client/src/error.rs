//! Why a call failed, in terms that do not depend on tonic.

use std::time::{Duration, SystemTime};
use std::{fmt, sync::Arc};

use curling_proto::{SEARCH_FAILED, WireError};
use curling_support::credentials::CredentialError;
use http::{HeaderMap, header::RETRY_AFTER};
use tonic::{Code, Status};

use crate::channel::QUICK_TIMEOUT;

/// A header that we add to each gRPC status that a server or proxy has really sent. tonic makes up statuses of
/// its own for a broken stream, and those must be told apart.
pub(crate) const SENT_BY_PEER: &str = "curling-sent-by-peer";

/// A failure to get answers. Its message is meant for people.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<&'static str>,
    is_overload: bool,
    was_never_sent: bool,
    pushback: Pushback,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What the other end said about another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pushback {
    Wait(Duration),
    DoNotRetry,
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

// A boxed source is not unwind safe by itself. But it is only ever read, so a panic cannot leave it half
// changed.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl Error {
    /// What can be done about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The command-line option that would fix it, such as `tls-ca`.
    pub fn hint(&self) -> Option<&'static str> {
        self.hint
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            is_overload: false,
            was_never_sent: false,
            pushback: Pushback::Wait(Duration::ZERO),
            source: None,
        }
    }

    pub(crate) fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    pub(crate) fn with_hint(self, option: &'static str) -> Self {
        Self { hint: Some(option), ..self }
    }

    pub(crate) fn with_message(self, message: String) -> Self {
        Self { message, ..self }
    }

    pub(crate) fn never_sent(self, was_never_sent: bool) -> Self {
        Self { was_never_sent, ..self }
    }

    /// Whether the other end works, but has too much to do.
    pub(crate) fn is_overload(&self) -> bool {
        self.is_overload
    }

    /// Whether the connection was draining or closed already, so that no server has seen the call.
    pub(crate) fn was_never_sent(&self) -> bool {
        self.was_never_sent
    }

    pub(crate) fn is_retryable(&self) -> bool {
        self.kind == ErrorKind::Unavailable && self.pushback != Pushback::DoNotRetry
    }

    pub(crate) fn least_pause(&self) -> Duration {
        if let Pushback::Wait(pause) = self.pushback { pause } else { Duration::ZERO }
    }

    /// Reads what the headers say about a retry. gRPC's has milliseconds, and any other value there forbids a
    /// retry. HTTP's `Retry-After` has seconds or a date.
    pub(crate) fn with_pushback(self, headers: &HeaderMap) -> Self {
        let text = |name: &str| Some(headers.get(name)?.to_str().unwrap_or_default().trim());
        let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
        let pushback = match (text("grpc-retry-pushback-ms"), text(RETRY_AFTER.as_str())) {
            (Some(millis), _) => {
                millis.parse().map(Duration::from_millis).map_or(Pushback::DoNotRetry, Pushback::Wait)
            }
            (None, Some(time)) => Pushback::Wait(
                time.parse().ok().map(Duration::from_secs).or_else(|| until(time)).unwrap_or_default(),
            ),
            (None, None) => return self,
        };
        Self { pushback, ..self }
    }

    pub(crate) fn no_answer(server: &str) -> Self {
        Self::new(
            ErrorKind::Unavailable,
            format!("cannot reach {server}: no answer within {QUICK_TIMEOUT:?}"),
        )
    }

    pub(crate) fn from_credentials(fault: CredentialError) -> Self {
        Self::new(ErrorKind::Settings, fault.to_string()).with_hint(fault.option)
    }

    pub(crate) fn against_schema(fault: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, format!("the server answered against the schema: {fault}"))
    }

    pub(crate) fn from_wire(fault: WireError) -> Self {
        Self::against_schema(&fault).caused_by(fault)
    }

    /// Makes the error for a call that got no response.
    ///
    /// No server has seen the call if hyper cancelled it before sending, or if the server turned it away with
    /// GOAWAY or REFUSED_STREAM. Guarded by the test
    /// `a_call_that_meets_a_draining_connection_goes_elsewhere_without_a_retry`.
    pub(crate) fn from_hyper(error: hyper::Error) -> Self {
        let http2 = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<h2::Error>());
        let is_turned_away = http2.is_some_and(|error| {
            error.is_go_away() && error.is_remote() || error.reason() == Some(h2::Reason::REFUSED_STREAM)
        });
        let was_never_sent = error.is_canceled() || is_turned_away;
        let message = format!("the connection to the server failed: {}", root_cause(&error));
        Self::new(ErrorKind::Unavailable, message).never_sent(was_never_sent).caused_by(error)
    }

    /// Decides what a status means, by the table in `solver.proto`.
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
                error(ErrorKind::Unauthenticated).with_hint("token-file")
            }
            Code::NotFound => Self::new(ErrorKind::NotFound, status.message()),
            Code::Unimplemented => Self::new(
                ErrorKind::Refused,
                "the server answered Unimplemented: it lacks this call; check the address, or upgrade the server",
            ),
            Code::Internal if status.message().starts_with(SEARCH_FAILED) => error(ErrorKind::Refused),
            Code::ResourceExhausted => Self { is_overload: true, ..error(ErrorKind::Unavailable) },
            // Proxies report a broken connection in any of these ways.
            Code::Unavailable
            | Code::DeadlineExceeded
            | Code::Cancelled
            | Code::Aborted
            | Code::Unknown
            | Code::Internal => error(ErrorKind::Unavailable),
            _ => error(ErrorKind::Refused),
        };
        error.with_pushback(status.metadata().as_ref()).caused_by(status)
    }

    /// Makes the error for a response that is not gRPC. It usually comes from a proxy or another kind of
    /// server, and then we guess the cause from the status. If our own server refused the request, it has given
    /// an `explanation`.
    pub(crate) fn from_http(status: http::StatusCode, explanation: Option<String>) -> Self {
        let error = |kind, guess| {
            Self::new(
                kind,
                format!(
                    "the answer was HTTP {status}, not gRPC: {}",
                    explanation.as_deref().unwrap_or(guess)
                ),
            )
        };
        match status.as_u16() {
            401 | 403 => {
                error(ErrorKind::Unauthenticated, "a proxy wants other credentials").with_hint("token-file")
            }
            429 => Self {
                is_overload: true,
                ..error(ErrorKind::Unavailable, "a proxy is limiting the rate of calls")
            },
            408 | 504 => error(ErrorKind::Unavailable, "a proxy's timeout ran out"),
            500 => error(ErrorKind::Unavailable, "a proxy failed"),
            502 | 503 => error(ErrorKind::Unavailable, "a proxy has no working replica"),
            413 => {
                error(ErrorKind::Refused, "a proxy limits the size of a request, and a stream is one request")
            }
            _ => error(ErrorKind::Refused, "check the address, and the proxy's routes").with_hint("server"),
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
