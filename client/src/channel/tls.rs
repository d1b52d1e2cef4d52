//! TLS, and what its failures mean for whoever must fix them.

use std::{io, sync::Arc};

use curling_support::credentials::{self, CredentialError};
use curling_support::socket::Socket;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, AlertDescription as Alert, CertificateError, ClientConfig, RootCertStore};
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::{Error, ErrorKind};

#[derive(Clone, Default)]
pub(crate) struct TlsOptions {
    pub(crate) authorities: Vec<Vec<u8>>,
    pub(crate) identity: Option<(Vec<u8>, Vec<u8>)>,
    pub(crate) server_name: Option<String>,
}

pub(super) struct Tls {
    connector: TlsConnector,
    name: ServerName<'static>,
}

impl Tls {
    pub(super) fn new(options: TlsOptions, host: &str) -> Result<Self, Error> {
        let bad = |message: String| Error::new(ErrorKind::Settings, message);
        let name = options.server_name.unwrap_or(host.to_owned());
        let name = ServerName::try_from(name.clone()).map_err(|_| {
            bad(format!("the TLS server name {name:?} is no host name or IP address"))
                .with_hint("tls-server-name")
        })?;
        let builder = ClientConfig::builder_with_provider(credentials::provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| bad(error.to_string()))?
            .with_root_certificates(roots(&options.authorities).map_err(Error::from_credentials)?);
        let mut config = match options.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => builder.with_client_cert_resolver(
                credentials::identity(&chain, &key).map_err(Error::from_credentials)?,
            ),
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { connector: Arc::new(config).into(), name })
    }

    pub(super) async fn connect<S: Socket>(&self, socket: S) -> io::Result<TlsStream<S>> {
        let stream = self.connector.connect(self.name.clone(), socket).await?;
        match stream.get_ref().1.alpn_protocol() {
            Some(_) => Ok(stream),
            None => Err(io::Error::other(rustls::Error::NoApplicationProtocol)),
        }
    }
}

fn roots(authorities: &[Vec<u8>]) -> Result<RootCertStore, CredentialError> {
    let mut roots = RootCertStore::empty();
    let mut fault = "holds no usable certificate";
    for pem in authorities {
        roots.add_parsable_certificates(credentials::certificates("tls-ca", pem)?);
    }
    if authorities.is_empty() {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        fault = "is not named, and the system has none; name one, or install ca-certificates";
    }
    if roots.is_empty() { Err(CredentialError::new("tls-ca", fault)) } else { Ok(roots) }
}

/// Explains a failure of TLS that a retry would not cure. Any other error gives `None`.
pub(super) fn explain(error: &io::Error) -> Option<Error> {
    let error = error.get_ref()?.downcast_ref::<rustls::Error>()?;
    let refused = |message: &str| Error::new(ErrorKind::Refused, message);
    let unwelcome = |message: &str| Error::new(ErrorKind::Unauthenticated, message).with_hint("tls-cert");
    let explained = match error {
        rustls::Error::InvalidMessage(_) => {
            refused("this port does not speak TLS; write http:// and leave out the TLS options")
                .with_hint("server")
        }
        rustls::Error::NoApplicationProtocol | rustls::Error::AlertReceived(Alert::NoApplicationProtocol) => {
            refused("this port speaks TLS, but not gRPC").with_hint("server")
        }
        rustls::Error::AlertReceived(Alert::CertificateRequired) => {
            unwelcome("the server wants a client certificate")
        }
        rustls::Error::AlertReceived(Alert::InternalError | Alert::UserCanceled) => return None,
        rustls::Error::AlertReceived(alert) => {
            unwelcome(&format!("the server refused this client's certificate, or its TLS ({alert:?})"))
        }
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => refused("the server's certificate is signed by an unknown authority").with_hint("tls-ca"),
        rustls::Error::InvalidCertificate(fault @ CertificateError::NotValidForNameContext { .. }) => {
            refused(&format!("the server's {fault}")).with_hint("tls-server-name")
        }
        rustls::Error::InvalidCertificate(fault) => refused(&format!(
            "the server's certificate (its --tls-cert) {}",
            credentials::certificate_fault(fault)
        )),
        _ => return None,
    };
    Some(explained.caused_by(error.clone()))
}
