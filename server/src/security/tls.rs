//! The server's end of TLS.

use std::{fmt, sync::Arc, time::Duration};

use curling_support::credentials::{self, CredentialError, provider};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::client::verify_server_cert_signed_by_trust_anchor;
use tokio_rustls::rustls::pki_types::{CertificateDer, UnixTime};
use tokio_rustls::rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use tokio_rustls::rustls::{self, CertificateError, RootCertStore, ServerConfig};

use super::error::SecurityError;

/// The server's certificate and, for mutual TLS, the authority that signs its clients'.
#[derive(Clone)]
pub struct Tls {
    pub(crate) acceptor: TlsAcceptor,
    pub(crate) expiry: Option<UnixTime>,
}

impl Tls {
    /// Reads PEM texts. With `client_ca`, every client must present a certificate signed by it.
    ///
    /// A certificate that clients will refuse, such as an expired one, draws a warning in the log.
    pub fn from_pem(chain: &[u8], key: &[u8], client_ca: Option<&[u8]>) -> Result<Self, SecurityError> {
        let unusable =
            |option, error: &dyn fmt::Display| CredentialError::new(option, &format!("is unusable: {error}"));
        let verifier = match client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(credentials::certificates("tls-client-ca", pem)?);
                WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider())
                    .build()
                    .map_err(|error| unusable("tls-client-ca", &error))?
            }
        };
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| unusable("tls-cert", &error))?
            .with_client_cert_verifier(verifier)
            .with_cert_resolver(credentials::identity(chain, key)?);
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let certificate = &credentials::certificates("tls-cert", chain)?[0];
        if let Some(fault) = fault(certificate, UnixTime::now()) {
            tracing::warn!("the TLS certificate {}", credentials::certificate_fault(&fault));
        }
        // rustls has no getter for a certificate's expiry, but its error for an expired one has the date. So we
        // check the certificate at the latest possible time.
        let expiry = match fault(certificate, UnixTime::since_unix_epoch(Duration::MAX)) {
            Some(CertificateError::ExpiredContext { not_after, .. }) => Some(not_after),
            _ => None,
        };
        Ok(Self { acceptor: Arc::new(config).into(), expiry })
    }
}

/// Why a client would refuse this certificate whoever signed it, such as that it has expired. rustls checks
/// those things before it looks for the signer, so an empty list of authorities will do.
fn fault(certificate: &CertificateDer, time: UnixTime) -> Option<CertificateError> {
    let parsed = ParsedCertificate::try_from(certificate).ok()?;
    let algorithms = provider().signature_verification_algorithms.all;
    match verify_server_cert_signed_by_trust_anchor(&parsed, &RootCertStore::empty(), &[], time, algorithms) {
        Err(rustls::Error::InvalidCertificate(fault)) if fault != CertificateError::UnknownIssuer => {
            Some(fault)
        }
        _ => None,
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tls").finish_non_exhaustive()
    }
}
