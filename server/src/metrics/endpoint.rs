//! The small HTTP server that shows the metrics.

use std::collections::VecDeque;
use std::{sync::Arc, time::Duration};

use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text::encode;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::{Shared, transport::ACCEPT_PAUSE};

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

fn page(shared: &Shared, request: &Request<Incoming>) -> http::Result<Response<String>> {
    let mut text = String::new();
    if request.uri().path() == "/metrics" && encode(&mut text, &shared.metrics.registry).is_ok() {
        let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        Response::builder().header(CONTENT_TYPE, format).body(text)
    } else {
        Response::builder().status(StatusCode::NOT_FOUND).body("The metrics are at /metrics.\n".into())
    }
}
