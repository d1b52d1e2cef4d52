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
//!   gets its status at once, and holds nothing.
//! - **Serving.** The call holds its claim on the limits, and its searches run.
//! - **Delivering.** The response is on its way. The call keeps its claim until the caller has taken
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
mod json_batch;
mod open;
mod protocol;
mod record;
mod timeout;

use std::sync::Arc;

use curling_proto::Rpc;
use http::header::{ALLOW, CONNECTION};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, request::Parts};
use hyper::body::Body as _;
use tonic::{Status, body::Body};

pub(crate) use self::record::{REQUEST_ID, header_text};
use self::{connect::Encoding, delivery::deliver, open::OpenCall, protocol::Protocol, record::Record};
use crate::limits::{Claim, Holder, Place};
use crate::peer::{Peer, this_stream};
use crate::security::Account;
use crate::{context::Context, method::Method, scheduler::CallState, shared::Shared};

/// Answers a request. `forbidden_origin` names its web page, if that may not call.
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
        Err((http_status, refusal)) => connect::failure(http_status, record.end(refusal)),
    };
    if response.status() == StatusCode::METHOD_NOT_ALLOWED {
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
    }
    // hyper closes a connection whose request was answered before its body was read, as a refusal is.
    // It does so without a word, and then the caller's pool would send the next call into the void.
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
) -> Result<(Response<Body>, OpenCall), Status> {
    let account = authenticate(&record.shared, record.method, &head.headers)?;
    record.account.clone_from(&account);
    record.timeout = protocol.timeout(&head.headers)?;
    let claim = admit(record, account.as_deref())?;
    let context = Arc::new(Context {
        shared: record.shared.clone(),
        method: record.method,
        call: CallState::new(claim.holder.caller, record.counters().cpu_seconds.clone()),
        claim,
        is_json: protocol == Protocol::Connect(Encoding::Json),
    });
    if matches!(record.method, Method::Solver(Rpc::Solve | Rpc::Hint | Rpc::CheckRoute)) {
        record.shared.scheduler.fast.expect_small_calls();
    }
    let call = OpenCall::new(context.clone(), record);
    let translate = async {
        match protocol {
            Protocol::Grpc => grpc::serve(Request::from_parts(head, std::mem::take(body)), &context).await,
            Protocol::Connect(encoding) => connect::serve(encoding, head, body, &context).await,
        }
    };
    // A small call is over at its first poll, and so never pays for watching the ways that it could end.
    let response = tokio::select! {
        biased;
        response = translate => response?,
        reason = async { Box::pin(call.endings.wait()).await } => return Err(reason),
    };
    Ok((response, call))
}

/// Gives the account of the token that a request presents, if it needs one.
fn authenticate(
    shared: &Shared,
    method: Method,
    headers: &HeaderMap,
) -> Result<Option<Arc<Account>>, Status> {
    // AWS's balancer checks health by calling an unknown method, and expects to be told just that.
    if method.is_health() || method == Method::Unknown { Ok(None) } else { shared.credentials.check(headers) }
}

/// Finds the call room within the limits.
fn admit(record: &Record, account: Option<&Account>) -> Result<Claim, Status> {
    let limits = &record.shared.limits;
    let connection = &record.peer.holder;
    let place = match record.method {
        Method::Solver(Rpc::SolveBatches) => Place::Stream,
        Method::Solver(Rpc::SolveBatch | Rpc::Solve | Rpc::Hint | Rpc::Generate) => Place::SearchingCall,
        Method::Solver(Rpc::CheckRoute | Rpc::ReadBoards | Rpc::GetLimits) => Place::QuickCall,
        Method::HealthCheck => Place::HealthCheck,
        Method::HealthWatch if limits.is_held(Place::FirstWatcher, connection.caller) => Place::ExtraWatcher,
        Method::HealthWatch => Place::FirstWatcher,
        Method::Reflection | Method::ReflectionAlpha => Place::Reflection,
        Method::Unknown => return Err(Status::unimplemented("this server has no such method")),
    };
    let caller = account.and_then(|account| account.caller).unwrap_or(connection.caller);
    // Either token leaves a moment to deliver a status, and then ends the stream by force.
    let evicted = if record.is_http2 { this_stream() } else { record.peer.close.clone() };
    let claim = limits.admit(place, Holder::new(caller, evicted, Some(connection.clone())))?;
    // Only a caller that has a token and gets in keeps its connection from counting as idle.
    if !record.method.is_health() {
        connection.touch();
    }
    Ok(claim)
}
