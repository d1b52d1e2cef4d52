//! TLS, and what its failures mean for whoever must mend them.

use std::{io, sync::Arc};

use curling_proto::credentials::{self, AUTHORITY_AS_SERVER, VERSION_1};
use tokio::io::{AsyncRead, AsyncWrite};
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

pub(crate) struct Tls {
    connector: TlsConnector,
    name: ServerName<'static>,
}

fn unusable(option: &'static str, subject: &str, fault: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("the {subject} {fault}")).mended_by(option)
}

impl Tls {
    pub(crate) fn new(options: TlsOptions, host: &str) -> Result<Self, Error> {
        let name = options.server_name.unwrap_or(host.to_owned());
        let name = ServerName::try_from(name.clone()).map_err(|_| {
            unusable("tls-server-name", "TLS server name", &format!("{name:?} is no host name or IP address"))
        })?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| Error::new(ErrorKind::Settings, error.to_string()))?;
        let builder = builder.with_root_certificates(roots(&options.authorities)?);
        let mut config = match options.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                let bad_chain = |fault: &str| unusable("tls-cert", "client certificate", fault);
                let bad_key = |fault: &str| unusable("tls-key", "client's key", fault);
                let chain = credentials::certificates(&chain).map_err(bad_chain)?;
                let key = credentials::private_key(&key).map_err(bad_key)?;
                builder.with_client_auth_cert(chain, key).map_err(|error| match error {
                    rustls::Error::InconsistentKeys(_) => bad_key("does not belong to the certificate"),
                    _ if credentials::is_version_1(&error) => bad_chain(VERSION_1),
                    rustls::Error::InvalidCertificate(_) => bad_chain(&format!("is unusable: {error}")),
                    _ => bad_key(&format!("is unusable: {error}")),
                })?
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { connector: Arc::new(config).into(), name })
    }

    pub(crate) async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        socket: S,
    ) -> io::Result<TlsStream<S>> {
        let stream = self.connector.connect(self.name.clone(), socket).await?;
        match stream.get_ref().1.alpn_protocol() {
            Some(_) => Ok(stream),
            None => Err(io::Error::other(rustls::Error::NoApplicationProtocol)),
        }
    }
}

fn roots(authorities: &[Vec<u8>]) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    for pem in authorities {
        let certificates =
            credentials::certificates(pem).map_err(|fault| unusable("tls-ca", "TLS authority", fault))?;
        roots.add_parsable_certificates(certificates);
    }
    if authorities.is_empty() {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    match (roots.is_empty(), authorities) {
        (false, _) => Ok(roots),
        (true, []) => Err(unusable(
            "tls-ca",
            "system",
            "has no root certificates; install ca-certificates, or name an authority",
        )),
        (true, _) => Err(unusable("tls-ca", "TLS authority", "holds no usable certificate")),
    }
}

/// Explains a failure of TLS that another try would not cure.
pub(crate) fn explain(error: &io::Error) -> Option<Error> {
    let error = error.get_ref()?.downcast_ref::<rustls::Error>()?;
    let refused = |message: &str| Error::new(ErrorKind::Refused, message);
    let certificate = |fault: &str| refused(&format!("the server's certificate (its --tls-cert) {fault}"));
    let unwelcome = |message: &str| Error::new(ErrorKind::Unauthenticated, message).mended_by("tls-cert");
    let explained = match error {
        rustls::Error::InvalidMessage(_) => {
            refused("this port does not speak TLS; write http:// and leave out the TLS options")
                .mended_by("server")
        }
        rustls::Error::NoApplicationProtocol | rustls::Error::AlertReceived(Alert::NoApplicationProtocol) => {
            refused("this port speaks TLS, but not gRPC").mended_by("server")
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
        ) => refused("the server's certificate is signed by an unknown authority").mended_by("tls-ca"),
        rustls::Error::InvalidCertificate(fault @ CertificateError::NotValidForNameContext { .. }) => {
            refused(&format!("the server's {fault}")).mended_by("tls-server-name")
        }
        _ if credentials::is_authority(error) => certificate(AUTHORITY_AS_SERVER),
        _ if credentials::is_version_1(error) => certificate(VERSION_1),
        rustls::Error::InvalidCertificate(fault) => certificate(&format!("is unusable: {fault}")),
        _ => return None,
    };
    Some(explained.caused_by(error.clone()))
}
