//! A call's life, from its arrival to its end. Every way in comes through [`answer`].
//!
//! ```text
//! arrived ──► serving ──► delivering ──► ended
//!    │           │            │            ▲
//!    │           └──► cut short ──► reset ─┤
//!    └──► refused ─────────────────────────┘
//! ```
//!
//! - **Arrived.** A request in no known protocol, or one that is not admitted, is *refused*. It
//!   gets its status at once, and holds no more than that until it is written.
//! - **Serving.** The call counts against the limits, and its searches run.
//! - **Delivering.** The response is on its way. The call keeps its permit until the caller has taken
//!   it, so unread responses count against the limits.
//! - **Cut short.** The deadline passed, the call was evicted, its token was removed, or the server is
//!   closing. Its searches stop, and the caller has a moment to take the status. Otherwise its stream
//!   is *reset*.
//! - **Ended.** A caller that cancels or vanishes leads here from any state. The call gives back
//!   what it held, and leaves one log line and its metrics.

mod connect;
mod delivery;
mod grpc;
mod gzip;
mod json;
mod protocol;
mod record;
mod timeout;

use std::sync::Arc;

use curling_proto::Rpc;
use http::header::{ALLOW, CONNECTION};
use http::{HeaderValue, Request, Response, StatusCode, request::Parts};
use hyper::body::Body as _;
use tonic::{Status, body::Body};

pub(crate) use self::delivery::KeepsCallOpen;
pub(crate) use self::protocol::has_large_headers;
pub(crate) use self::record::{REQUEST_ID, header_text};
use self::{connect::Encoding, delivery::deliver, protocol::Protocol, record::Record};
use crate::limits::{Kind, Permit};
use crate::peer::{Peer, this_stream};
use crate::{method::Method, open_call::Call, scheduler::WorkGroup, shared::Shared};

/// Answers a request. `forbidden_origin` is the origin of the web page that sent it, if that page may not call.
pub(crate) async fn answer(
    shared: Arc<Shared>,
    peer: Arc<Peer>,
    request: Request<Body>,
    forbidden_origin: Option<String>,
) -> Response<Body> {
    let mut record = Record::new(shared, peer, &request);
    let request_id = record.request_id.as_deref().and_then(|id| HeaderValue::from_str(id).ok());
    let is_http2 = record.is_http2;
    let (head, mut body) = request.into_parts();
    let mut response = match Protocol::of(&head, record.method, forbidden_origin) {
        Ok(protocol) => {
            let mut response = match serve(&mut record, protocol, head, &mut body).await {
                Ok((response, call)) => deliver(response, protocol, record, call),
                Err(status) => protocol.failure(record.end(status)),
            };
            if protocol == Protocol::Grpc {
                response
                    .headers_mut()
                    .insert(grpc::ACCEPT_ENCODING, HeaderValue::from_static("gzip,identity"));
            }
            response
        }
        Err((http_status, refusal)) => {
            // A Connect client that tries to stream ignores the body of an error, but it shows the headers. So
            // the cause goes in a header too.
            let cause = HeaderValue::from_str(refusal.message()).ok();
            let mut response = connect::failure(http_status, record.end(refusal));
            response.headers_mut().extend(cause.map(|cause| (Status::GRPC_MESSAGE, cause)));
            response
        }
    };
    if response.status() == StatusCode::METHOD_NOT_ALLOWED {
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
    }
    // A refusal is sent before the request's body has been read. Over HTTP/1.1, hyper then closes the
    // connection without saying so, and the caller's pool would lose its next call on it. So we say so. Guarded
    // by the test `a_refusal_that_ends_the_connection_says_so`.
    if !is_http2 && !body.is_end_stream() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response.headers_mut().extend(request_id.map(|id| (REQUEST_ID, id)));
    response
}

/// The steps that every call takes, up to the start of its response.
async fn serve(
    record: &mut Record,
    protocol: Protocol,
    head: Parts,
    body: &mut Body,
) -> Result<(Response<Body>, Arc<Call>), Status> {
    // Health checks need no token. Nor does an unknown method, because AWS's load balancer checks health by
    // calling one, and expects `UNIMPLEMENTED`.
    if !record.method.is_health() && record.method != Method::Unknown {
        record.account = record.shared.credentials.check(&head.headers)?;
    }
    record.timeout = protocol.timeout(&head.headers)?;
    let permit = admit(record)?;
    let call = Arc::new(Call {
        shared: record.shared.clone(),
        method: record.method,
        work: WorkGroup::new(&permit, record.counters().cpu_seconds.clone()),
        permit,
        is_json: protocol == Protocol::Connect(Encoding::Json),
        deadline: record.timeout.map(|timeout| record.began + timeout),
        account: record.account.clone(),
        http1_peer: (!record.is_http2).then(|| record.peer.clone()),
    });
    record.call = Some(call.clone());
    record.drain_guard = record.method.is_solver().then(|| record.shared.shutdown.solver_calls.token());
    if matches!(record.method, Method::Solver(Rpc::Solve | Rpc::Hint | Rpc::CheckRoute)) {
        record.shared.scheduler.short.expect_small_calls();
    }
    let translate = async {
        match protocol {
            Protocol::Grpc => grpc::serve(Request::from_parts(head, std::mem::take(body)), &call).await,
            Protocol::Connect(encoding) => connect::serve(encoding, head, body, &call).await,
        }
    };
    // Watching for an interruption takes timers and allocations. Most small calls finish on their first poll,
    // so the response is polled first, and they never pay for that.
    let response = tokio::select! {
        biased;
        response = translate => response?,
        reason = async { Box::pin(call.interruption()).await } => return Err(reason),
    };
    Ok((response, call))
}

/// Gets the call a permit, or refuses it because the server is full.
fn admit(record: &Record) -> Result<Arc<Permit>, Status> {
    let limits = &record.shared.limits;
    let connection = &record.peer.permit;
    let kind = match record.method {
        Method::Solver(Rpc::SolveBatches) => Kind::Stream,
        Method::Solver(Rpc::SolveBatch | Rpc::Solve | Rpc::Hint | Rpc::Generate) => Kind::SearchingCall,
        Method::Solver(Rpc::CheckRoute | Rpc::ReadBoards | Rpc::GetLimits) => Kind::QuickCall,
        Method::HealthCheck => Kind::HealthCheck,
        Method::HealthWatch if limits.has_open(Kind::FirstWatcher, connection.caller) => Kind::ExtraWatcher,
        Method::HealthWatch => Kind::FirstWatcher,
        Method::Reflection | Method::ReflectionAlpha => Kind::Reflection,
        Method::Unknown => return Err(Status::unimplemented("this server has no such method")),
    };
    let caller = record.account.as_ref().and_then(|account| account.caller).unwrap_or(connection.caller);
    // Over HTTP/1.1, the only way to end a call by force is to close its connection.
    let close = if record.is_http2 { this_stream() } else { record.peer.close.clone() };
    let permit = Permit::new(kind, caller, close, Some(connection.clone()));
    limits.admit(&permit, record.shared.credentials.has_named_tokens())?;
    // An admitted call shows that its connection is in use. Health checks do not count, since anyone can send
    // them without a token, and could then keep a connection from ever being evicted.
    if !record.method.is_health() {
        connection.touch();
    }
    Ok(permit)
}
