//! Health checks and probes work for every connection, without a token.

use std::time::Duration;

use curling_tests::grpc::{OpenStream, batch};
use curling_tests::local::LocalServer;
use curling_tests::process::{ServerProcess, Signal};
use curling_tests::{eventually, grpc, hard_board, http, skip};
use futures_util::future::join_all;
use futures_util::stream;
use http_body_util::BodyExt;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::common::{fetch, grpc_refusal, over_http2, server_and_stub};
use crate::{Folder, assert_says, blocking};

#[tokio::test]
async fn health_and_both_versions_of_reflection_are_served() {
    let (server, _) = server_and_stub().await;
    let channel = grpc::connect(&server.address).await;
    for service in ["", "curling.v1.SolverService"] {
        assert_eq!(grpc::health(&channel, service).await.unwrap(), ServingStatus::Serving);
    }
    macro_rules! describe {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::{
                server_reflection_client::*, server_reflection_request::*, *,
            };
            let symbol = MessageRequest::FileContainingSymbol("curling.v1.SolverService".to_owned());
            let request = ServerReflectionRequest { host: String::new(), message_request: Some(symbol) };
            let call = ServerReflectionClient::new(channel.clone())
                .server_reflection_info(stream::iter([request]))
                .await;
            format!("{:?}", call.unwrap().into_inner().message().await.unwrap().unwrap().message_response)
        }};
    }
    assert_says(&describe!(v1), "FileDescriptorResponse");
    assert_says(&describe!(v1alpha), "FileDescriptorResponse");
}

#[tokio::test]
async fn health_calls_have_limits_on_their_number_and_their_size() {
    let server = LocalServer::start(|_| {}).await;
    let channel = grpc::connect(&server.address).await;
    assert_eq!(grpc::health(&channel, &"x".repeat(16_000)).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(grpc::health(&channel, &"x".repeat(17_000)).await.unwrap_err().code(), Code::OutOfRange);

    // The connection's own watcher, 128 more, and one too many. It is refused, or evicts an idle one.
    let opened = join_all((0..130).map(|_| grpc::watch(&channel, ""))).await;
    let refused = r#"curling_calls_total{method="health",status="RESOURCE_EXHAUSTED"}"#;
    server.until_metric(refused, 1.0).await;
    assert_eq!(grpc::health(&channel, "").await.unwrap(), ServingStatus::Serving);

    let unfinished = http::head("/grpc.health.v1.Health/Check", http::JSON, 2);
    let checks = join_all((0..129).map(|_| http::send(&server.address, unfinished.as_bytes()))).await;
    server.until_metric(refused, 2.0).await;
    drop((opened, checks));
}

#[tokio::test]
async fn probes_need_no_token_leave_no_log_and_see_the_drain() {
    let folder = Folder::with(&[("token", "secret")]);
    let server = ServerProcess::from(
        &mut folder.command("curling-server", "--token-file token --drain 1h --time-limit 1h"),
    );
    for (address, method) in
        [(&server.address, "GET"), (&server.address, "HEAD"), (&server.metrics_address, "GET")]
    {
        let reply = fetch(address, method, "/healthz").await;
        assert_eq!((reply.status, reply.body.is_empty()), (200, method == "HEAD"));
    }
    let head = hyper::Request::head("http://test/healthz").body(Default::default()).unwrap();
    assert_eq!(over_http2(&server.address, head).await.collect().await.unwrap().to_bytes(), "");
    assert_eq!(
        grpc_refusal(&server.address, "/AWS.ALB/healthcheck", "5S", b"").await.code(),
        Code::Unimplemented
    );

    let solver = grpc::solver(&server.address).await;
    let stream = OpenStream::open_with(&solver, Some(("authorization", "Bearer secret"))).await.unwrap();
    let mut request = batch(1, &[hard_board()]);
    request.options.get_or_insert_default().max_throws = Some(64);
    stream.send(request);
    let reserved = r#"curling_memory_reserved_bytes{part="searches"}"#;
    blocking(move || {
        eventually("a search", || (server.metric(reserved) > 0.0).then_some(()));
        server.process.signal(Signal::TERM);
        server.logged("draining");
        assert_eq!(
            tokio::runtime::Handle::current()
                .block_on(fetch(&server.metrics_address, "GET", "/healthz"))
                .status,
            503
        );
        assert!(!server.process.stderr().contains("call ended"));
    })
    .await;
}

#[tokio::test]
async fn every_connection_may_hold_a_health_watcher() {
    let server = LocalServer::start(|config| config.peer_timeout = Duration::MAX).await;
    let mut watchers = Vec::new();
    for number in 0..200 {
        let watcher =
            watchers.push_mut(grpc::watch(&grpc::connect(&server.address).await, "").await.unwrap());
        assert_eq!(grpc::next_health(watcher).await.unwrap(), ServingStatus::Serving);
        if number == 150 {
            // From here on, the earlier ones have been idle for long enough to be evicted.
            skip(Duration::from_secs(3)).await;
        }
    }
    assert_eq!(
        grpc::health(&grpc::connect(&server.address).await, "").await.unwrap(),
        ServingStatus::Serving
    );
    server.shut_down();
    for watcher in &mut watchers {
        assert_eq!(grpc::next_health(watcher).await.unwrap(), ServingStatus::NotServing);
    }
}

#[tokio::test]
async fn a_watch_on_an_unknown_service_says_so_and_stays_open() {
    let server = LocalServer::start(|_| {}).await;
    let channel = grpc::connect(&server.address).await;
    let mut watcher = grpc::watch(&channel, "no.Such").await.unwrap();
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap(), ServingStatus::ServiceUnknown);
    assert_eq!(grpc::health(&channel, "no.Such").await.unwrap_err().code(), Code::NotFound);
    server.shut_down();
    assert_eq!(grpc::next_health(&mut watcher).await.unwrap_err().code(), Code::Unavailable);
}
