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
fn credentials() -> Folder {
    let folder = Folder::with(&[("token", &format!("{TOKEN}\n")), ("wrong-token", "guess"), ("empty", "\n")]);
    for owner in ["our", "other"] {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, owner);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        for (name, pem) in
            [("ca", authority.pem()), ("cert", certificate.pem()), ("key", key.serialize_pem())]
        {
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
    assert_says(&server.process.stderr(), "UNAUTHENTICATED");
    assert!(!server.process.stderr().contains(TOKEN));
}

#[test]
fn unusable_credentials_keep_the_server_from_starting() {
    let folder = credentials();
    for (args, cause) in [
        ("--token-file empty", "one word"),
        ("--token-file missing", "cannot read missing"),
        ("--tls-cert token --tls-key our-key", "not a certificate"),
        ("--tls-cert our-cert --tls-key other-key", "unusable TLS certificate or key"),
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
