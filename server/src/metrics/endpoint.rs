//! The small HTTP server that shows the metrics.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text::encode;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::Metrics;
use crate::transport::ACCEPT_PAUSE;

const MAX_SCRAPES: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) async fn serve(metrics: &Metrics, listener: TcpListener) {
    let scrapes = stream::repeat(()).then(|()| listener.accept());
    let scrapes = scrapes.for_each_concurrent(MAX_SCRAPES, async |accepted| {
        let Ok((socket, _)) = accepted else { return sleep(ACCEPT_PAUSE).await };
        let service = service_fn(|request| std::future::ready(page(metrics, &request)));
        let scrape = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        if !matches!(timeout(SCRAPE_TIMEOUT, scrape).await, Ok(Ok(()))) {
            tracing::debug!("a metrics scrape broke off");
        }
    });
    scrapes.await;
}

fn page(metrics: &Metrics, request: &Request<Incoming>) -> http::Result<Response<String>> {
    let mut text = String::new();
    if request.uri().path() == "/metrics" && encode(&mut text, &metrics.registry).is_ok() {
        let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        Response::builder().header(CONTENT_TYPE, format).body(text)
    } else {
        Response::builder().status(StatusCode::NOT_FOUND).body("The metrics are at /metrics.\n".into())
    }
}
