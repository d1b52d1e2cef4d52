//! TLS, mutual TLS and the token, between the two binaries.

use curling_tests::grpc::{self, OpenStream, single};
use curling_tests::process::{ServerProcess, run};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;

use crate::{Folder, THREE, assert_says, easy_board};

const TOKEN: &str = "s3cret-of-the-rink";

/// Tokens, and two authorities that have each signed a certificate for loopback.
pub(crate) fn credentials() -> Folder {
    let folder = Folder::with(&[("token", &format!("{TOKEN}\n")), ("wrong-token", "guess"), ("empty", "\n")]);
    for owner in ["our", "other"] {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, owner);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        let mut expired = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        expired.not_after = rcgen::date_time_ymd(2006, 6, 30);
        for (name, pem) in [
            ("ca", authority.pem()),
            ("ca-key", authority.key().serialize_pem()),
            ("cert", certificate.pem()),
            ("expired", expired.signed_by(&key, &authority).unwrap().pem()),
            ("key", key.serialize_pem()),
        ] {
            std::fs::write(folder.0.path().join(format!("{owner}-{name}")), pem).unwrap();
        }
    }
    folder
}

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

/// For a connection that never gets as far as a certificate.
pub(crate) fn trusting_anything(address: &str) -> curling_client::Remote {
    curling_client::Remote::new(address).tls_ca(credentials().read("our-ca"))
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
