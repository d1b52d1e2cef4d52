//! What every call passes through: the token, the limits, its deadline and its record.

mod deadline;
mod intake;
mod method;
mod record;
mod reset;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body, service::Routes};
use tower::ServiceExt;

pub(crate) use self::reset::ResettableTasks;
use self::{intake::Intake, method::Kind, method::Method, record::Record};
use crate::quota::{Quota, Tenant};
use crate::{Config, Shutdown, Token, call::Call, metrics::Metrics};

pub(crate) const MAX_UNARY_CALLS: usize = 512;

/// Health calls have this many places, and so has reflection.
pub(crate) const MAX_OTHER_CALLS: usize = 128;

/// How long a call that was cut short may take to accept its status before its stream is reset.
const LINGER: Duration = Duration::from_millis(500);

/// Responses leave in pieces, so that a call keeps its place until nearly all has been taken.
const PIECE: usize = 16 << 10;

pub(crate) struct Gate {
    routes: Routes,
    token: Option<Token>,
    /// Each kind of call has its own places, so that none can crowd out another.
    streams: Arc<Quota>,
    unary_calls: Arc<Quota>,
    health_calls: Arc<Quota>,
    reflection_calls: Arc<Quota>,
    large_messages: Arc<Quota>,
    metrics: Arc<Metrics>,
    shutdown: Shutdown,
}

impl Gate {
    pub(crate) fn new(config: &Config, routes: Routes, metrics: Arc<Metrics>, shutdown: Shutdown) -> Self {
        let places = |count: usize, what| Quota::new(count, format!("{count} open {what}"));
        Self {
            routes,
            token: config.token.clone(),
            streams: places(config.max_streams.get(), "streams"),
            unary_calls: places(MAX_UNARY_CALLS, "unary calls"),
            health_calls: places(MAX_OTHER_CALLS, "health calls"),
            reflection_calls: places(MAX_OTHER_CALLS, "reflection calls"),
            large_messages: intake::large_messages(),
            metrics,
            shutdown,
        }
    }

    pub(crate) async fn handle(
        self: Arc<Self>,
        request: Request<Incoming>,
        connection: Arc<Tenant>,
    ) -> Response<Body> {
        let (call, method) = (Call::on(connection), Method::of(request.uri().path()));
        let mut record = Record::new(call.clone(), method, self.metrics.clone());
        let response = match self.admit(request, &mut record) {
            Ok(request) => tokio::select! {
                biased;
                Ok(response) = self.routes.clone().oneshot(request) => response,
                reason = call.ended() => reason.into_http(),
            },
            Err(refusal) => refusal.into_http(),
        };
        record.note_status(response.headers());
        response.map(|body| if body.is_end_stream() { body } else { deliver(body, record) })
    }

    fn admit(&self, request: Request<Incoming>, record: &mut Record) -> Result<Request<Body>, Status> {
        let (call, kind) = (record.call.clone(), record.method.kind);
        if kind != Kind::Health {
            if self.token.as_ref().is_some_and(|token| !token.is_presented_in(request.headers())) {
                return Err(Status::unauthenticated(
                    "this server needs a valid `authorization: Bearer TOKEN`",
                ));
            }
            if self.shutdown.draining.is_cancelled() {
                return Err(shutting_down());
            }
            // Only a caller with the token keeps its connection from counting as idle.
            drop(call.tenant.busy());
        }
        let quota = match kind {
            Kind::Stream => &self.streams,
            Kind::Unary => &self.unary_calls,
            Kind::Health => &self.health_calls,
            Kind::Reflection => &self.reflection_calls,
        };
        let evicted = CancellationToken::new();
        let place = quota.claim(1, &call.tenant, &evicted).ok_or_else(|| at_limit(quota))?;
        let awaited = matches!(kind, Kind::Stream | Kind::Unary);
        record.admit(place, awaited.then(|| self.shutdown.solver_calls.token()));

        let timeout = deadline::timeout(request.headers());
        tokio::spawn(watch(
            call.clone(),
            timeout,
            evicted.clone(),
            self.shutdown.closing.clone(),
            reset::handle(),
        ));
        let mut intake =
            Intake::new(awaited.then(|| self.large_messages.clone()), call.tenant.clone(), evicted);
        let mut request = request.map(|body| {
            let frames = futures_util::StreamExt::map(body.into_data_stream(), move |data| {
                intake.inspect(data.map_err(|error| Status::from_error(error.into()))?).map(Frame::data)
            });
            Body::new(StreamBody::new(frames))
        });
        request.extensions_mut().insert(call);
        Ok(request)
    }
}

pub(crate) fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down; resend what has no answer")
}

fn at_limit(quota: &Quota) -> Status {
    Status::resource_exhausted(format!("the server is at its limit of {}; retry after a pause", quota.name))
}

/// Cuts a call short when its time comes. This is a task of its own, because nothing polls the
/// response of a caller that does not read.
async fn watch(
    call: Arc<Call>,
    timeout: Option<Duration>,
    evicted: CancellationToken,
    closing: CancellationToken,
    reset: CancellationToken,
) {
    call.end(tokio::select! {
        _ = call.ended() => return,
        () = sleep(timeout.unwrap_or_default()), if timeout.is_some() => {
            Status::deadline_exceeded("the call's deadline passed")
        }
        () = evicted.cancelled() => {
            Status::resource_exhausted("the server is full, and this idle call gave way; retry after a pause")
        }
        () = closing.cancelled() => shutting_down(),
    });
    sleep(LINGER).await;
    reset.cancel();
}

/// Passes a response on until it ends or the call is cut short. hyper drops it when the caller
/// cancels or vanishes, and dropping the record ends the call.
fn deliver(mut body: Body, mut record: Record) -> Body {
    let frames = async_stream::try_stream! {
        let trailers = loop {
            let frame = tokio::select! {
                biased;
                frame = body.frame() => frame.unwrap_or_else(|| Err(Status::internal("a response ended without a status"))),
                reason = record.call.ended() => Err(reason),
            };
            match frame.map(Frame::into_data) {
                Ok(Ok(data)) if data.len() <= PIECE => yield Frame::data(data),
                Ok(Ok(data)) => {
                    // Copies, since a slice left in hyper's buffer would keep all of `data` alive.
                    for piece in data.chunks(PIECE) {
                        yield Frame::data(Bytes::copy_from_slice(piece));
                    }
                }
                Ok(Err(trailers)) => break trailers.into_trailers().unwrap_or_default(),
                Err(reason) => {
                    let mut trailers = http::HeaderMap::new();
                    reason.add_header(&mut trailers)?;
                    break trailers;
                }
            }
        };
        record.note_status(&trailers);
        yield Frame::trailers(trailers);
    };
    Body::new(StreamBody::new(futures_util::TryStreamExt::map_err(frames, |status: Status| status)))
}
