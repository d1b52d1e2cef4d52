//! TLS and the bearer token.

use std::{fmt, sync::Arc};

use curling_proto::credentials::{self, AUTHORITY_AS_SERVER, VERSION_1};
use http::{HeaderMap, header::AUTHORIZATION};
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::client::verify_server_cert_signed_by_trust_anchor;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::{CertificateDer, UnixTime};
use tokio_rustls::rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use tokio_rustls::rustls::{self, CertificateError, RootCertStore, ServerConfig};

/// A certificate, key or token that cannot be used. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SecurityError {
    option: &'static str,
    message: String,
}

impl SecurityError {
    fn new(option: &'static str, subject: &str, fault: impl fmt::Display) -> Self {
        Self { option, message: format!("the {subject} {fault}") }
    }

    /// The binary's option for the file to mend.
    #[doc(hidden)]
    pub fn option(&self) -> &'static str {
        self.option
    }
}

/// The server's certificate and, for mutual TLS, the authority that signs its clients'.
#[derive(Clone)]
pub struct Tls(pub(crate) TlsAcceptor);

impl Tls {
    /// Reads PEM texts. With `client_ca`, every client must present a certificate signed by it.
    ///
    /// A certificate that clients will refuse, such as an expired one, draws a warning in the log.
    pub fn from_pem(chain: &[u8], key: &[u8], client_ca: Option<&[u8]>) -> Result<Self, SecurityError> {
        let bad_chain = |fault: &str| SecurityError::new("tls-cert", "TLS certificate", fault);
        let bad_key = |fault: &str| SecurityError::new("tls-key", "TLS key", fault);
        let bad_ca = |fault: &str| SecurityError::new("tls-client-ca", "client CA", fault);
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(ring::default_provider());
        let verifier = match client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(credentials::certificates(pem).map_err(bad_ca)?);
                WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                    .build()
                    .map_err(|error| bad_ca(&format!("is unusable: {error}")))?
            }
        };
        let chain = credentials::certificates(chain).map_err(bad_chain)?;
        let key = credentials::private_key(key).map_err(bad_key)?;
        if let Some(flaw) = flaw(&chain[0], &provider) {
            tracing::warn!("the TLS certificate {flaw}");
        }
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_client_cert_verifier(verifier).with_single_cert(chain, key))
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => bad_key("does not belong to the certificate"),
                _ if credentials::is_version_1(&error) => bad_chain(VERSION_1),
                rustls::Error::InvalidCertificate(_) => bad_chain(&format!("is unusable: {error}")),
                _ => bad_key(&format!("is unusable: {error}")),
            })?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }
}

/// What a client would hold against a certificate, whoever signed it. rustls checks that before it
/// looks for the signer, so no authority is needed to find out.
fn flaw(certificate: &CertificateDer, provider: &CryptoProvider) -> Option<String> {
    let (parsed, nobody) = (ParsedCertificate::try_from(certificate).ok()?, RootCertStore::empty());
    let algorithms = provider.signature_verification_algorithms.all;
    match verify_server_cert_signed_by_trust_anchor(&parsed, &nobody, &[], UnixTime::now(), algorithms)
        .err()?
    {
        rustls::Error::InvalidCertificate(
            CertificateError::Expired | CertificateError::ExpiredContext { .. },
        ) => Some("has expired, so clients will refuse it".to_owned()),
        rustls::Error::InvalidCertificate(CertificateError::NotValidYetContext { .. }) => {
            Some("is not valid yet, so clients will refuse it".to_owned())
        }
        error => credentials::is_authority(&error).then(|| AUTHORITY_AS_SERVER.to_owned()),
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tls").finish_non_exhaustive()
    }
}

/// A bearer token. Its `Debug` form hides it, so it cannot reach a log.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Token").finish_non_exhaustive()
    }
}

impl Token {
    /// Takes `text` without the white space around it.
    pub fn new(text: &str) -> Result<Self, SecurityError> {
        let token = credentials::token(text);
        let token =
            token.map_err(|fault| SecurityError { option: "token-file", message: fault.to_owned() })?;
        Ok(Self(token.into()))
    }

    pub(crate) fn is_presented_in(&self, headers: &HeaderMap) -> bool {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}
