//! The small HTTP server that shows the metrics, and the health for probes that cannot do TLS.

use std::collections::VecDeque;
use std::{fmt, sync::Arc, time::Duration};

use http::{HeaderValue, Request, Response, StatusCode, header::ACCEPT, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::{prometheus_text, text};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::listener::ACCEPT_PAUSE;
use crate::{limits::Kind, shared::Shared, site::healthz};

/// Beyond this many connections the oldest is closed, so idle ones never keep a scrape waiting.
const MAX_CONNECTIONS: usize = 32;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) async fn serve(shared: &Arc<Shared>, listener: TcpListener) {
    let mut open = VecDeque::<AbortOnDropHandle<()>>::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        open.retain(|task| !task.is_finished());
        if open.len() == MAX_CONNECTIONS {
            open.pop_front();
        }
        open.push_back(AbortOnDropHandle::new(tokio::spawn(answer(shared.clone(), socket))));
    }
}

async fn answer(shared: Arc<Shared>, socket: TcpStream) {
    let service = service_fn(|request| std::future::ready(page(&shared, &request)));
    let mut http = http1::Builder::new();
    let scrape =
        http.keep_alive(false).max_buf_size(16 << 10).serve_connection(TokioIo::new(socket), service);
    if !matches!(timeout(SCRAPE_TIMEOUT, scrape).await, Ok(Ok(()))) {
        tracing::debug!("a metrics scrape broke off");
    }
}

fn page(shared: &Shared, request: &Request<Incoming>) -> Result<Response<String>, fmt::Error> {
    match request.uri().path() {
        "/healthz" => return Ok(healthz(&shared.shutdown)),
        "/metrics" => {}
        _ => {
            let mut response = Response::new("The metrics are at /metrics.\n".to_owned());
            *response.status_mut() = StatusCode::NOT_FOUND;
            return Ok(response);
        }
    }
    let metrics = &shared.metrics;
    metrics.memory_reserved("calls").set(shared.limits.memory_used() as i64);
    metrics.open_connections.set(shared.limits.open(Kind::Connection) as i64);
    metrics.open_streams.set(shared.limits.open(Kind::Stream) as i64);
    metrics.open_calls.set(shared.limits.open_calls() as i64);
    if let Some(expiry) = shared.credentials.tls().and_then(|tls| tls.expiry) {
        metrics.certificate_expiry.get_or_create(&[]).set(expiry.as_secs() as i64);
    }

    let accepted = request.headers().get(ACCEPT).and_then(|list| list.to_str().ok());
    let mut body = String::new();
    let format = if accepted.is_some_and(|list| list.contains("application/openmetrics-text")) {
        text::encode(&mut body, &metrics.registry)?;
        "application/openmetrics-text; version=1.0.0; charset=utf-8"
    } else {
        prometheus_text::encode(&mut body, &metrics.registry)?;
        "text/plain; version=0.0.4; charset=utf-8"
    };
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(format));
    Ok(response)
}
