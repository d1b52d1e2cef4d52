//! An HTTP/2 server that stands in for a proxy, and answers every request as it is told.

use std::{convert::Infallible, future::ready};

use http_body_util::{BodyExt, Full};
use hyper::server::conn::http2;
use hyper::{Response, body::Bytes};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{net::TcpListener, sync::watch, task::JoinSet};
use tonic::{Status, body::Body};

pub struct FakeProxy {
    pub address: String,
    requests: watch::Receiver<usize>,
    _tasks: JoinSet<()>,
}

impl FakeProxy {
    pub async fn start<F, B>(answer: impl Fn() -> F + Clone + Send + 'static) -> Self
    where
        F: Future<Output = Response<B>> + Send + 'static,
        B: hyper::body::Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        Self::by_path(move |_| answer()).await
    }

    pub async fn by_path<F, B>(answer: impl Fn(&str) -> F + Clone + Send + 'static) -> Self
    where
        F: Future<Output = Response<B>> + Send + 'static,
        B: hyper::body::Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (count, requests) = watch::channel(0);
        let service = hyper::service::service_fn(move |request: hyper::Request<_>| {
            count.send_modify(|count| *count += 1);
            let response = answer(request.uri().path());
            async { Ok::<_, Infallible>(response.await) }
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(
                    http2::Builder::new(TokioExecutor::new())
                        .serve_connection(TokioIo::new(socket), service.clone()),
                );
            }
        });
        Self { address, requests, _tasks: tasks }
    }

    pub fn requests(&self) -> usize {
        *self.requests.borrow()
    }
}

/// A response that has begun well, and ends with `status` after its `data`.
pub fn grpc_response(data: Bytes, status: Status) -> Response<Body> {
    let trailers = status.into_http::<()>().into_parts().0.headers;
    let body = Body::new(Full::new(data).with_trailers(ready(Some(Ok(trailers)))));
    Response::builder().header("content-type", "application/grpc").body(body).unwrap()
}

pub fn web_page(status: u16) -> Response<String> {
    Response::builder()
        .status(status)
        .header("content-type", "text/html")
        .body("<html>No.</html>".into())
        .unwrap()
}
