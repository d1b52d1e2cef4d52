//! Where a separate server is, and the credentials for it.

use std::{fmt, path::PathBuf};

use http::Uri;

use crate::tls::TlsOptions;

const DEFAULT_PORT: u16 = 50051;

/// A separate server, and the credentials for it. Its `Debug` form hides the secrets.
#[derive(Clone)]
#[must_use]
pub struct Remote {
    pub(crate) address: String,
    pub(crate) tls: Option<TlsOptions>,
    pub(crate) token: Option<String>,
}

impl Remote {
    /// Takes `host:port`, a URL with `http` or `https`, or `unix:PATH`. A bare `host` means port
    /// 50051. Without a scheme, TLS is used if a TLS option is set.
    pub fn new(address: impl Into<String>) -> Self {
        Self { address: address.into(), tls: None, token: None }
    }

    /// Trusts this authority (PEM) instead of the system's.
    pub fn tls_ca(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.tls.get_or_insert_default().authorities.push(pem.as_ref().to_vec());
        self
    }

    /// Presents this certificate chain and key (PEM), for mutual TLS.
    pub fn tls_identity(mut self, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Self {
        self.tls.get_or_insert_default().identity = Some((chain.as_ref().to_vec(), key.as_ref().to_vec()));
        self
    }

    /// Expects this name on the server's certificate, instead of the address's host.
    pub fn tls_server_name(mut self, name: impl Into<String>) -> Self {
        self.tls.get_or_insert_default().server_name = Some(name.into());
        self
    }

    /// Sends this bearer token, without the white space around it.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// The path of a Unix socket. `unix:50051` is a host and a port.
    pub(crate) fn socket_path(&self) -> Option<PathBuf> {
        let path = self.address.trim().strip_prefix("unix:").filter(|path| path.parse::<u16>().is_err())?;
        Some(path.strip_prefix("//").unwrap_or(path)).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    pub(crate) fn uri(&self) -> Option<Uri> {
        let address = if self.socket_path().is_some() { "localhost" } else { self.address.trim() };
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

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("address", &self.address)
            .field("has_tls_options", &self.tls.is_some())
            .field("has_token", &self.token.is_some())
            .finish()
    }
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
        for address in [
            "",
            ":7",
            "a b",
            "ftp://localhost",
            "localhost:99999",
            "localhost:7/path",
            "me@localhost:7",
            "unix:",
        ] {
            assert_eq!(url(Remote::new(address)), None, "{address}");
        }
    }
}
