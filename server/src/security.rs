//! TLS and the bearer token.

use std::sync::Arc;

use http::{HeaderMap, header::AUTHORIZATION};
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto::ring, server::WebPkiClientVerifier};

/// A certificate, key or token that cannot be used. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SecurityError(String);

/// The server's certificate and, for mutual TLS, the authority that signs its clients'.
#[derive(Clone)]
pub struct Tls(pub(crate) TlsAcceptor);

impl Tls {
    /// Reads PEM texts. With `client_ca`, every client must present a certificate signed by it.
    pub fn from_pem(chain: &[u8], key: &[u8], client_ca: Option<&[u8]>) -> Result<Self, SecurityError> {
        let unusable =
            |what: &str, error: &dyn std::error::Error| SecurityError(format!("unusable {what}: {error}"));
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(ring::default_provider());
        let verifier = match client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(pem, "client CA")?);
                WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                    .build()
                    .map_err(|error| unusable("client CA", &error))?
            }
        };
        let chain = certificates(chain, "TLS certificate")?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| SecurityError("the TLS key is not a private key in PEM".into()))?;
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_client_cert_verifier(verifier).with_single_cert(chain, key))
            .map_err(|error| unusable("TLS certificate or key", &error))?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, SecurityError> {
    let certificates: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem).map(Result::ok).collect();
    certificates
        .filter(|all| !all.is_empty())
        .ok_or_else(|| SecurityError(format!("the {what} is not a certificate in PEM")))
}

/// A bearer token. It has no `Debug` or `Display`, so it cannot reach a log.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// Takes `text` without the white space around it.
    pub fn new(text: &str) -> Result<Self, SecurityError> {
        let token = text.trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SecurityError("a token must be one word of printable ASCII".into()));
        }
        Ok(Self(token.into()))
    }

    pub(crate) fn is_presented_in(&self, headers: &HeaderMap) -> bool {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}
