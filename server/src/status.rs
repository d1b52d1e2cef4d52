//! The status codes that the server gives, as each protocol spells them.

use http::StatusCode;
use tonic::{Code, Status};

/// Each code, its name in gRPC, and its HTTP status in Connect. A code that is not listed is treated as the
/// first.
pub(crate) const STATUSES: [(Code, &str, StatusCode); 13] = [
    (Code::Unknown, "UNKNOWN", StatusCode::INTERNAL_SERVER_ERROR),
    (Code::Ok, "OK", StatusCode::OK),
    // Only logs and metrics see this one, since its caller is gone.
    (Code::Cancelled, "CANCELLED", StatusCode::BAD_REQUEST),
    (Code::InvalidArgument, "INVALID_ARGUMENT", StatusCode::BAD_REQUEST),
    (Code::DeadlineExceeded, "DEADLINE_EXCEEDED", StatusCode::GATEWAY_TIMEOUT),
    (Code::NotFound, "NOT_FOUND", StatusCode::NOT_FOUND),
    (Code::PermissionDenied, "PERMISSION_DENIED", StatusCode::FORBIDDEN),
    (Code::ResourceExhausted, "RESOURCE_EXHAUSTED", StatusCode::TOO_MANY_REQUESTS),
    (Code::OutOfRange, "OUT_OF_RANGE", StatusCode::BAD_REQUEST),
    (Code::Unimplemented, "UNIMPLEMENTED", StatusCode::NOT_IMPLEMENTED),
    (Code::Internal, "INTERNAL", StatusCode::INTERNAL_SERVER_ERROR),
    (Code::Unavailable, "UNAVAILABLE", StatusCode::SERVICE_UNAVAILABLE),
    (Code::Unauthenticated, "UNAUTHENTICATED", StatusCode::UNAUTHORIZED),
];

/// The name in gRPC. In lower case, it is the name in Connect.
pub(crate) fn code_name(code: Code) -> &'static str {
    describe(code).1
}

pub(crate) fn http_status(code: Code) -> StatusCode {
    describe(code).2
}

fn describe(code: Code) -> (Code, &'static str, StatusCode) {
    STATUSES[index_of(code)]
}

pub(crate) fn index_of(code: Code) -> usize {
    STATUSES.iter().position(|status| status.0 == code).unwrap_or(0)
}

pub(crate) fn late() -> Status {
    Status::deadline_exceeded("the call's deadline passed")
}

pub(crate) fn gone() -> Status {
    Status::cancelled("the caller cancelled, or its connection closed")
}
