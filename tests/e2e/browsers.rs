//! The page is served to anyone, and only the pages that are allowed may call.

use curling_server::Token;
use curling_tests::http;
use curling_tests::http::{JSON, post};
use curling_tests::local::LocalServer;
use curling_tests::process::ServerProcess;

use crate::common::{fetch, solve_request};
use crate::{assert_says, easy_board};

#[tokio::test]
async fn the_page_needs_no_token_and_comes_with_a_strict_policy() {
    let server = LocalServer::start(|config| config.token = Token::new("secret").ok()).await;
    let page = fetch(&server.address, "GET", "/?from=somewhere").await;
    assert_says(&page.headers, "content-security-policy: default-src 'none';");
    assert_says(&String::from_utf8(page.body).unwrap(), "<title>Curling</title>");
    assert_says(&fetch(&server.address, "HEAD", "/main.js").await.headers, "content-type: text/javascript");
    for (method, path) in [("GET", "/mod.rs"), ("GET", "/../lib.rs"), ("POST", "/")] {
        assert_eq!(fetch(&server.address, method, path).await.status, 404);
    }
}

#[tokio::test]
async fn a_page_is_let_in_if_it_is_the_servers_own_or_its_origin_is_named() {
    let named = ["https://Game.example:443/", "http://bücher.example", "capacitor://localhost"];
    let server = LocalServer::start(|config| config.cors_origins = named.map(Into::into).into()).await;
    for (origin, host, site, status) in [
        ("https://game.example", "api.example", "cross-site", 200),
        ("http://xn--bcher-kva.example", "api.example", "", 200),
        ("capacitor://localhost", "api.example", "", 200),
        ("https://game.example:444", "api.example", "cross-site", 403),
        ("https://shared.example", "backend:50051", "same-origin", 200),
        ("https://other.shared.example", "backend:50051", "same-site", 403),
        ("http://192.0.2.1:50051", "192.0.2.1:50051", "", 200),
        ("http://localhost:50051", "localhost:50051", "", 200),
        ("http://localhost:8000", "localhost:50051", "", 403),
        ("http://[::1]", "[::1]:80", "", 200),
        ("http://192.0.2.1:8000", "192.0.2.1:50051", "", 403),
        ("http://rebound.example:50051", "rebound.example:50051", "", 403),
    ] {
        let head =
            http::head("GetLimits", &format!("{JSON}Origin: {origin}\r\nSec-Fetch-Site: {site}\r\n"), 0);
        let reply = http::reply(
            http::send(&server.address, head.replace("Host: test", &format!("Host: {host}")).as_bytes())
                .await,
        )
        .await;
        assert_eq!(reply.status, status, "{origin}");
        assert_eq!(
            reply.json()["message"].as_str().is_some_and(|message| message.contains(origin)),
            status == 403
        );
    }
    let asking = "Origin: https://game.example\r\nAccess-Control-Request-Headers: baggage,traceparent\r\n";
    let preflight = http::head("Solve", asking, 0).replace("POST", "OPTIONS");
    let permission = http::reply(http::send(&server.address, preflight.as_bytes()).await).await;
    assert_says(&permission.headers, "access-control-allow-headers: baggage,traceparent");
}

#[tokio::test]
async fn browsers_are_let_in_only_from_the_origins_named() {
    let server =
        ServerProcess::start("--cors-origin https://game.example/ --cors-origin http://localhost:8000");
    for (origin, is_allowed) in
        [("https://game.example", true), ("https://game.example.evil.example", false), ("null", false)]
    {
        let (from, permission) =
            (format!("Origin: {origin}\r\n"), format!("access-control-allow-origin: {origin}\r"));
        let preflight = http::head("Solve", &from, 0).replace("POST", "OPTIONS");
        let preflight = http::reply(http::send(&server.address, preflight.as_bytes()).await).await;
        let call =
            post(&server.address, "Solve", &format!("{JSON}{from}"), solve_request(&easy_board())).await;
        assert_eq!([preflight.status, call.status], if is_allowed { [204, 200] } else { [403, 403] });
        assert_eq!(
            [&preflight, &call].map(|reply| (reply.headers.clone() + "\r").contains(&permission)),
            [is_allowed; 2]
        );
    }
}
