//! Where the server is, and how to open a connection to it.

use std::time::Duration;

use http::Uri;
use tokio::time::timeout;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Request, Response, Status};

use crate::error::{Error, ErrorKind, root_cause};

const DEFAULT_PORT: u16 = 50051;

/// For connecting, TLS included, and for calls that search nothing.
const PROMPT: Duration = Duration::from_secs(5);

/// A silent server is pinged after this long, and has as long again to answer.
const PING: Duration = Duration::from_secs(10);

/// A separate server, and the credentials for it.
#[derive(Clone)]
#[must_use]
pub struct Remote {
    address: String,
    tls: Option<ClientTlsConfig>,
    has_ca: bool,
    token: Option<String>,
}

impl Remote {
    /// Takes `host:port`, or a URL with `http` or `https`. A bare `host` means port 50051.
    /// Without a scheme, TLS is used if a TLS option is set.
    pub fn new(address: impl Into<String>) -> Self {
        Self { address: address.into(), tls: None, has_ca: false, token: None }
    }

    /// Trusts this authority (PEM) instead of the system's.
    pub fn tls_ca(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.tls = Some(self.tls.unwrap_or_default().ca_certificate(Certificate::from_pem(pem)));
        self.has_ca = true;
        self
    }

    /// Presents this certificate chain and key (PEM), for mutual TLS.
    pub fn tls_identity(mut self, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Self {
        self.tls = Some(self.tls.unwrap_or_default().identity(Identity::from_pem(chain, key)));
        self
    }

    /// Sends this bearer token, without the white space around it.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    fn uri(&self) -> Option<Uri> {
        let address = self.address.trim();
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let has_port = address.rsplit(']').next()?.contains(':');
        let url = match (address.contains("://"), has_port) {
            (true, _) => address.to_owned(),
            (false, true) => format!("{scheme}://{address}"),
            (false, false) => format!("{scheme}://{address}:{DEFAULT_PORT}"),
        };
        let uri: Uri = url.parse().ok()?;
        let (host, authority) = (uri.host()?, uri.authority()?.as_str());
        let is_plain =
            !host.is_empty() && authority.starts_with(host) && (authority == host || uri.port().is_some());
        (matches!(uri.scheme_str()?, "http" | "https") && is_plain && uri.path() == "/").then_some(uri)
    }
}

#[derive(Clone)]
pub(crate) struct Dialer {
    endpoint: Endpoint,
    authorization: Option<AsciiMetadataValue>,
    /// The time limit to send when the caller names none.
    pub(crate) default_time_limit: Option<Duration>,
    #[cfg(feature = "embedded")]
    server: Option<std::sync::Arc<curling_server::Server>>,
}

impl Dialer {
    fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            authorization: None,
            default_time_limit: None,
            #[cfg(feature = "embedded")]
            server: None,
        }
    }

    pub(crate) fn remote(remote: Remote) -> Result<Self, Error> {
        let bad = |message: String| Error::new(ErrorKind::Settings, message);
        let uri = remote.uri().ok_or_else(|| {
            bad(format!(
                "{:?} is not a server address; write host:port, or a URL with http or https",
                remote.address
            ))
        })?;
        let mut endpoint =
            Endpoint::from(uri.clone()).http2_keep_alive_interval(PING).keep_alive_timeout(PING);
        if uri.scheme_str() == Some("https") {
            let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
            let tls = remote.tls.unwrap_or_default().domain_name(host);
            endpoint = endpoint
                .tls_config(if remote.has_ca { tls } else { tls.with_native_roots() })
                .map_err(|error| bad(format!("unusable TLS certificate or key: {}", root_cause(&error))))?;
        } else if remote.tls.is_some() {
            return Err(bad(format!("{uri} is not encrypted; write https:// to use the TLS options")));
        }
        let authorization = remote.token.map(|token| {
            bearer(token.trim()).ok_or_else(|| bad("a token must be one word of printable ASCII".to_owned()))
        });
        Ok(Self { authorization: authorization.transpose()?, ..Self::new(endpoint) })
    }

    #[cfg(feature = "embedded")]
    pub(crate) fn embedded() -> Result<Self, Error> {
        let mut config = curling_server::Config::default();
        let default_time_limit = Some(std::mem::replace(&mut config.time_limit, Duration::MAX));
        // Both ends live and die together, and may be suspended together for any time.
        config.peer_timeout = Duration::from_hours(24 * 365);
        let server = curling_server::Server::new(config).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot start the embedded server: {error}"))
        })?;
        Ok(Self {
            server: Some(server.into()),
            default_time_limit,
            ..Self::new(Endpoint::from_static("http://embedded"))
        })
    }

    /// Opens a new connection, which a balancer may send to another replica than the last.
    pub(crate) async fn dial(&self) -> Result<Channel, Error> {
        let cause = match timeout(PROMPT, self.connect()).await {
            Ok(Ok(channel)) => return Ok(channel),
            Ok(Err(error)) => root_cause(&error),
            Err(_) => format!("no answer within {PROMPT:?}"),
        };
        Err(self.unreachable(&cause))
    }

    async fn connect(&self) -> Result<Channel, tonic::transport::Error> {
        #[cfg(feature = "embedded")]
        if let Some(server) = self.server.clone() {
            let connect = move |_| {
                std::future::ready(std::io::Result::Ok(hyper_util::rt::TokioIo::new(server.connect())))
            };
            return self.endpoint.connect_with_connector(tower::service_fn(connect)).await;
        }
        self.endpoint.connect().await
    }

    pub(crate) fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        request
    }

    pub(crate) async fn promptly<T>(
        &self,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T, Error> {
        let response = timeout(PROMPT, call)
            .await
            .map_err(|_| self.unreachable(&format!("no answer within {PROMPT:?}")))?;
        response.map(Response::into_inner).map_err(|status| Error::from_status(&status))
    }

    fn unreachable(&self, cause: &str) -> Error {
        let address = self.endpoint.uri().to_string();
        Error::new(ErrorKind::Unavailable, format!("cannot reach {}: {cause}", address.trim_end_matches('/')))
    }
}

fn bearer(token: &str) -> Option<AsciiMetadataValue> {
    let is_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    let mut value = AsciiMetadataValue::try_from(format!("Bearer {token}")).ok().filter(|_| is_word)?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_a_host_with_a_port_or_a_url() {
        let url = |remote: Remote| remote.uri().map(|uri| uri.to_string());
        for (address, expected) in [
            ("localhost:7", "http://localhost:7/"),
            ("localhost", "http://localhost:50051/"),
            ("[::1]", "http://[::1]:50051/"),
            ("[::1]:7", "http://[::1]:7/"),
            ("https://localhost/", "https://localhost/"),
        ] {
            assert_eq!(url(Remote::new(address)).as_deref(), Some(expected));
        }
        assert_eq!(url(Remote::new("localhost:7").tls_ca("")).as_deref(), Some("https://localhost:7/"));
        for address in
            ["", ":7", "a b", "ftp://localhost", "localhost:99999", "localhost:7/path", "me@localhost:7"]
        {
            assert_eq!(url(Remote::new(address)), None, "{address}");
        }
    }
}
