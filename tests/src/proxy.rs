//! An HTTP/2 server that stands in for a proxy, and answers every request as it is told.

use std::convert::Infallible;

use hyper::Response;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{net::TcpListener, sync::watch, task::JoinSet};

pub struct FakeProxy {
    pub address: String,
    requests: watch::Receiver<usize>,
    _tasks: JoinSet<()>,
}

impl FakeProxy {
    pub async fn start<F>(answer: impl Fn() -> F + Clone + Send + 'static) -> Self
    where
        F: Future<Output = Response<String>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (count, requests) = watch::channel(0);
        let service = hyper::service::service_fn(move |_| {
            count.send_modify(|count| *count += 1);
            let response = answer();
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

pub fn web_page(status: u16) -> Response<String> {
    Response::builder()
        .status(status)
        .header("content-type", "text/html")
        .body("<html>No.</html>".into())
        .unwrap()
}
