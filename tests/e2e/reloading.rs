//! Tokens and certificates that change while the server runs.

use std::fs;
use std::os::unix::fs::symlink;

use curling_tests::grpc::{OpenStream, batch};
use curling_tests::process::{ServerProcess, Signal, find_metric};
use curling_tests::{eventually, grpc};
use tonic::Code;

use crate::common::credentials;
use crate::{Folder, THREE, assert_says, easy_board};

#[tokio::test]
async fn a_removed_tokens_calls_end_and_the_others_go_on() {
    let folder = Folder::with(&[("tokens", "red s3cret-1\nblue s3cret-2\n"), ("green", "green s3cret-3\n")]);
    let server = ServerProcess::from(&mut folder.command("curling-server", "--token-file tokens"));
    let solver = grpc::solver(&server.address).await;
    let open = async |header| OpenStream::open_with(&solver, Some(("authorization", header))).await;
    let mut red = open("Bearer s3cret-1").await.unwrap();
    let mut blue = open("Bearer s3cret-2").await.unwrap();

    fs::write(folder.0.path().join("tokens"), "blue s3cret-2\ngreen s3cret-3\n").unwrap();
    server.process.signal(Signal::HUP);
    assert_eq!(red.failure().await.code(), Code::Unauthenticated);
    assert_eq!(open("Bearer s3cret-1").await.err().unwrap().code(), Code::Unauthenticated);
    assert_eq!(
        folder.curling(&format!("solve --server {} --token-file green", server.address), THREE).code,
        0
    );
    assert_eq!(server.logged("call ended")["caller"], "red");
    for series in ["caller_calls_total", "caller_cpu_seconds_total"] {
        let is_shown = |name| {
            find_metric(&server.metrics_address, &format!(r#"curling_{series}{{caller="{name}"}}"#)).is_some()
        };
        assert_eq!(["red", "blue", "green"].map(is_shown), [false, true, true]);
    }

    fs::write(folder.0.path().join("tokens"), "\n").unwrap();
    assert_says(
        server.logged("kept the old tokens")["cause"].as_str().unwrap(),
        "--token-file tokens: the token is missing",
    );
    blue.send(batch(1, &[easy_board()]));
    assert_eq!(blue.throws().await, (1, vec![Some(2)]));
    open("Bearer s3cret-3").await.unwrap();
    assert!(!server.process.stderr().contains("s3cret"));
}

#[test]
fn a_mounted_secret_that_is_swapped_takes_effect_without_a_signal() {
    let folder = credentials();
    let path = |name: &str| folder.0.path().join(name);
    let mount = |version: &str, cert: &str, key: &str| {
        fs::create_dir(path(version)).unwrap();
        fs::copy(path(cert), path(version).join("cert")).unwrap();
        fs::copy(path(key), path(version).join("key")).unwrap();
        symlink(version, path("next")).unwrap();
        fs::rename(path("next"), path("data")).unwrap();
    };
    mount("1", "our-cert", "our-key");
    let server =
        ServerProcess::from(&mut folder.command("curling-server", "--tls-cert data/cert --tls-key data/key"));
    let is_trusted_by =
        |ca| folder.curling(&format!("status --server {} --tls-ca {ca}", server.address), "").code == 0;

    mount("2", "other-cert", "our-key");
    assert_says(
        server.logged("kept the old TLS files")["cause"].as_str().unwrap(),
        "does not belong to the certificate",
    );
    assert!(is_trusted_by("our-ca"));
    mount("3", "other-cert", "other-key");
    eventually("the new certificate", || is_trusted_by("other-ca").then_some(()));
    assert!(!is_trusted_by("our-ca"));
}

#[test]
fn a_hangup_is_logged_and_ends_nothing() {
    let server = ServerProcess::start("");
    server.process.signal(Signal::HUP);
    server.logged("SIGHUP: reading the tokens and certificates again");
    assert_eq!(curling_tests::process::curling(&format!("solve --server {}", server.address), THREE).code, 0);
}
