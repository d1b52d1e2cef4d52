//! TLS, mutual TLS and the token, between the two binaries.

use std::process::Command;

use curling_tests::grpc;
use curling_tests::grpc::{OpenStream, single};
use curling_tests::process::{ServerProcess, binary, curling, run};
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;

use crate::common::{TOKEN, credentials};
use crate::{THREE, assert_says, easy_board};

#[test]
fn tls_and_mutual_tls_admit_only_the_right_certificates() {
    let folder = credentials();
    let start = |more| {
        ServerProcess::from(
            &mut folder.command("curling-server", &format!("--tls-cert our-cert --tls-key our-key{more}")),
        )
    };
    let (tls, mutual) = (start(""), start(" --tls-client-ca our-ca"));
    for (server, options, code) in [
        (&tls, " --tls-ca our-ca", 0),
        (&tls, " --tls-ca other-ca", 4),
        (&tls, "", 4),
        (&mutual, " --tls-ca our-ca --tls-cert our-cert --tls-key our-key", 0),
        (&mutual, " --tls-ca our-ca --tls-cert other-cert --tls-key other-key", 4),
        (&mutual, " --tls-ca our-ca", 4),
    ] {
        let ran = folder.curling(&format!("status --server {}{options}", server.address), "");
        assert_eq!(ran.code, code, "{options}: {ran:?}");
        if code == 0 {
            assert_eq!(
                folder.curling(&format!("solve --server https://{}{options}", server.address), THREE).stdout,
                "1\n2\n-1\n"
            );
        }
    }
    let downgraded = folder.curling(&format!("solve --server http://{} --tls-ca our-ca", tls.address), THREE);
    assert_eq!((downgraded.code, downgraded.stdout.as_str()), (2, ""));
}

#[tokio::test]
async fn the_token_guards_everything_but_health_and_is_never_logged() {
    let folder = credentials();
    let server =
        ServerProcess::from(&mut folder.command("curling-server", "--token-file token --log-level trace"));
    let channel = grpc::connect(&server.address).await;
    let solver = grpc::Solver::new(channel.clone());
    assert_eq!(grpc::health(&channel, "").await.unwrap(), ServingStatus::Serving);
    assert_eq!(grpc::solve(&solver, single(easy_board())).await.unwrap_err().code(), Code::Unauthenticated);
    let reflection =
        ServerReflectionClient::new(channel).server_reflection_info(futures_util::stream::empty()).await;
    assert_eq!(reflection.unwrap_err().code(), Code::Unauthenticated);
    for wrong in
        [TOKEN.to_owned(), format!("Basic {TOKEN}"), format!("Bearer {TOKEN}x"), "Bearer ".to_owned()]
    {
        let refusal = OpenStream::open_with(&solver, Some(("authorization", &wrong))).await.err().unwrap();
        assert_eq!(refusal.code(), Code::Unauthenticated);
    }

    for (command, token, code) in [
        ("solve", " --token-file token", 0),
        ("solve", " --token-file wrong-token", 4),
        ("solve", "", 4),
        ("status", "", 0),
        ("status", " --token-file wrong-token", 4),
    ] {
        let ran = folder.curling(&format!("{command} --server {}{token}", server.address), THREE);
        assert_eq!(ran.code, code, "{command}{token}: {ran:?}");
    }
    curling_tests::eventually("the log", || server.process.stderr().find("UNAUTHENTICATED"));
    assert!(!server.process.stderr().contains(TOKEN));
}

#[test]
fn unusable_credentials_keep_the_server_from_starting() {
    let folder = credentials();
    for (args, cause) in [
        ("--token-file empty", "one word"),
        ("--token-file missing", "cannot read missing"),
        ("--tls-cert token --tls-key our-key", "--tls-cert token: the TLS certificate is not a certificate"),
        ("--tls-cert our-cert --tls-key other-key", "--tls-key other-key: the TLS key does not belong"),
        ("--tls-cert our-key --tls-key our-cert", "is a private key, not a certificate"),
        (
            "--tls-cert our-cert --tls-key our-key --tls-client-ca empty",
            "--tls-client-ca empty: the client CA is empty",
        ),
    ] {
        let ran = run(&mut folder.command("curling-server", &format!("--listen 127.0.0.1:0 {args}")), "");
        assert_eq!(ran.code, 1);
        assert_says(&ran.stderr, cause);
    }
}

#[test]
fn listening_beyond_loopback_unguarded_draws_a_warning() {
    let folder = credentials();
    for (args, warns) in [
        ("--listen 0.0.0.0:0", true),
        ("--listen 0.0.0.0:0 --token-file token", false),
        ("--listen 127.0.0.1:0", false),
    ] {
        let server = ServerProcess::from(&mut folder.command("curling-server", args));
        assert_eq!(server.process.stderr().contains("anyone may call"), warns, "{args}");
    }
}

#[test]
fn each_tls_mistake_ends_the_run_without_a_retry_and_names_what_to_mend() {
    let folder = credentials();
    let start = |args: &str| ServerProcess::from(&mut folder.command("curling-server", args));
    let (plain, tls) = (ServerProcess::start(""), start("--tls-cert our-cert --tls-key our-key"));
    let mutual = start("--tls-cert our-cert --tls-key our-key --tls-client-ca our-ca");
    let (expired, authority) =
        (start("--tls-cert our-expired --tls-key our-key"), start("--tls-cert our-ca --tls-key our-ca-key"));
    assert_says(&expired.process.stderr(), "the TLS certificate has expired");
    assert_says(&authority.process.stderr(), "CA:FALSE");
    assert!(!tls.process.stderr().contains("WARN"));

    for (address, options, code, words) in [
        (&tls.address, "", 4, "this port speaks TLS; write https://"),
        (&plain.address, " --tls-ca our-ca", 4, "does not speak TLS"),
        (&plain.metrics_address, "", 4, "gRPC"),
        (&mutual.address, " --tls-ca our-ca", 4, "wants a client certificate (see --tls-cert)"),
        (
            &mutual.address,
            " --tls-ca our-ca --tls-cert other-cert --tls-key other-key",
            4,
            "(see --tls-cert other-cert)",
        ),
        (&tls.address, " --tls-ca other-ca", 4, "unknown authority (see --tls-ca other-ca)"),
        (&tls.address, " --tls-ca our-ca --tls-server-name rink", 4, "(see --tls-server-name)"),
        (&expired.address, " --tls-ca our-ca", 4, "expired"),
        (&authority.address, " --tls-ca our-ca", 4, "(its --tls-cert) is an authority's"),
        (&tls.address, " --tls-ca empty", 2, "is empty (see --tls-ca empty)"),
        (&tls.address, " --tls-ca our-key", 2, "is a private key, not a certificate (see --tls-ca our-key)"),
        (
            &tls.address,
            " --tls-ca our-ca --tls-cert our-cert --tls-key other-key",
            2,
            "(see --tls-key other-key)",
        ),
        (&format!("https://{}", tls.address), "", 2, "install ca-certificates"),
    ] {
        let mut command =
            folder.command("curling", &format!("solve --retry-for 1h --server {address}{options}"));
        let ran = run(command.env("SSL_CERT_FILE", "empty").env_remove("SSL_CERT_DIR"), THREE);
        assert_eq!(ran.code, code, "{options}: {ran:?}");
        assert_says(&ran.stderr, words);
    }
}

#[test]
fn a_byte_order_mark_is_harmless_and_the_servers_name_can_be_given() {
    let folder = credentials();
    for name in ["our-ca", "our-cert", "our-key", "token"] {
        std::fs::write(folder.0.path().join(name), format!("\u{feff}{}", folder.read(name))).unwrap();
    }
    let both = "--tls-cert our-cert --tls-key our-key --token-file token";
    let server =
        ServerProcess::from(&mut folder.command("curling-server", &format!("{both} --tls-client-ca our-ca")));
    let by_name = server.address.replace("127.0.0.1", "localhost");
    let solve =
        |more| folder.curling(&format!("solve {both} --tls-ca our-ca --server {by_name}{more}"), THREE).code;
    assert_eq!([solve(""), solve(" --tls-server-name 127.0.0.1")], [4, 0]);
}

#[tokio::test]
async fn debug_forms_hide_the_secrets() {
    let folder = credentials();
    let (chain, key) = (folder.read("our-cert"), folder.read("our-key"));
    let mut config = curling_server::Config::default();
    config.token = curling_server::Token::new(TOKEN).ok();
    config.tls = curling_server::Tls::from_pem(chain.as_bytes(), key.as_bytes(), None).ok();
    let server = ServerProcess::start("");
    let remote = curling_client::Remote::new(&server.address).token(TOKEN);
    let client = curling_client::Client::connect(remote.clone()).await.unwrap();
    let (remote, served) = (remote.tls_identity(chain, &key), curling_server::Server::new(config.clone()));
    let shown = format!("{config:?} {served:?} {remote:?} {client:?}");
    assert!(shown.len() < 600 && !shown.contains(TOKEN) && shown.contains(&server.address), "{shown}");
}

#[test]
#[ignore = "needs openssl"]
fn what_openssl_makes_by_default_is_explained() {
    let folder = credentials();
    for args in [
        "pkey -in our-key -aes128 -passout pass:word -out locked-key",
        "req -new -key our-key -subj /CN=old -out request",
        "x509 -req -in request -key our-key -out old-cert",
    ] {
        assert_eq!(run(Command::new("openssl").current_dir(&folder.0).args(args.split(' ')), "").code, 0);
    }
    for (files, cause) in [
        ("--tls-cert our-cert --tls-key locked-key", "is encrypted"),
        ("--tls-cert old-cert --tls-key our-key", "X.509 version 1"),
    ] {
        assert_says(
            &run(&mut folder.command("curling-server", &format!("--listen 127.0.0.1:0 {files}")), "").stderr,
            cause,
        );
        assert_says(
            &folder.curling(&format!("status --server 127.0.0.1:1 --tls-ca our-ca {files}"), "").stderr,
            cause,
        );
    }
}

#[test]
fn an_empty_variable_is_unset_and_exported_credentials_leave_a_local_solve_alone() {
    for (name, value) in
        [("SERVER", ""), ("RETRY_FOR", ""), ("TOKEN_FILE", "missing"), ("TLS_CA", "x"), ("TLS_CERT", "x")]
    {
        let ran = run(binary("curling").arg("solve").env(format!("CURLING_{name}"), value), THREE);
        assert_eq!((ran.code, ran.stdout.as_str()), (0, "1\n2\n-1\n"), "{name}: {ran:?}");
    }
    let typed = curling("solve --token-file token", THREE);
    assert_eq!((typed.code, typed.stderr.as_str()), (2, "curling: --token-file needs --server\n"));

    let empty = ["THREADS", "TOKEN_FILE", "TLS_CERT", "DRAIN"].map(|name| (format!("CURLINGD_{name}"), ""));
    let server = curling_tests::process::ServerProcess::from(binary("curling-server").envs(empty));
    assert_eq!(curling(&format!("solve --server {}", server.address), THREE).code, 0);
}
