//! Where a separate server is, and the credentials for it.

use std::fmt;

use curling_support::socket::unix_path;
use http::Uri;

use crate::channel::tls::TlsOptions;

const DEFAULT_PORT: u16 = 50051;

/// A separate server, and the credentials for it. Its `Debug` form hides the secrets.
#[derive(Clone)]
#[must_use]
pub struct Remote {
    pub(crate) address: String,
    pub(crate) tls: Option<TlsOptions>,
    pub(crate) token: Option<String>,
    /// If set, only this address of the name is used. `curling status` sets it to ask each replica.
    pub(crate) only_address: Option<std::net::SocketAddr>,
}

impl Remote {
    /// Takes `host:port`, a URL with `http` or `https`, or `unix:PATH`. A bare `host` means port
    /// 50051. Without a scheme, TLS is used if a TLS option is set.
    ///
    /// Commas separate several replicas, and a host name stands for all of its addresses. A `unix:` path
    /// is never split, so it must come last.
    pub fn new(address: impl Into<String>) -> Self {
        Self { address: address.into(), tls: None, token: None, only_address: None }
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

    /// One for each server in the address, with the same credentials.
    pub(crate) fn split(&self) -> Vec<Self> {
        let mut addresses = Vec::new();
        let mut rest = self.address.as_str();
        while let Some((first, others)) = rest.split_once(',').filter(|(first, _)| unix_path(first).is_none())
        {
            addresses.push(first);
            rest = others;
        }
        addresses
            .into_iter()
            .chain([rest])
            .map(|address| Self { address: address.trim().to_owned(), ..self.clone() })
            .collect()
    }

    /// The address as a URL. The error says what is wrong with it.
    pub(crate) fn uri(&self) -> Result<Uri, &'static str> {
        const FORMS: &str = "write host:port, a URL with http or https, or unix:PATH";
        let address = match unix_path(&self.address) {
            Some(path) if path.as_os_str().is_empty() => return Err(FORMS),
            Some(_) => "localhost",
            None => self.address.trim(),
        };
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let has_port = address.rsplit(']').next().is_some_and(|end| end.contains(':'));
        let url = match (address.contains("://"), has_port) {
            (true, _) => address.to_owned(),
            (false, true) => format!("{scheme}://{address}"),
            (false, false) => format!("{scheme}://{address}:{DEFAULT_PORT}"),
        };
        let uri: Uri = url.parse().or(Err(FORMS))?;
        match uri.host().zip(uri.authority()).ok_or(FORMS)? {
            ("", _) => Err("it has no host"),
            _ if !matches!(uri.scheme_str(), Some("http" | "https")) => {
                Err("its scheme must be http or https")
            }
            (_, authority) if authority.as_str().contains('@') => {
                Err("it cannot hold a user; send a token instead")
            }
            (host, authority) if authority != host && uri.port().is_none() => {
                Err("its port must be 0 to 65535")
            }
            _ if uri.path() != "/" => {
                Err("gRPC takes no path before its own; leave it out, and route by host or port")
            }
            _ => Ok(uri),
        }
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
    fn a_list_is_split_at_commas_but_a_path_is_not() {
        let split =
            |list| Remote::new(list).split().into_iter().map(|remote| remote.address).collect::<Vec<_>>();
        assert_eq!(split("unix:/a,b"), ["unix:/a,b"]);
        assert_eq!(split("unix:7, [::1]:8 ,unix:a,b:9"), ["unix:7", "[::1]:8", "unix:a,b:9"]);
    }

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
            assert_eq!(url(Remote::new(address)).as_deref(), Ok(expected));
        }
        assert_eq!(url(Remote::new("localhost:7").tls_ca("")).as_deref(), Ok("https://localhost:7/"));
        for (address, cause) in [
            ("", "no host"),
            (":7", "no host"),
            ("a b", "host:port"),
            ("unix:", "unix:PATH"),
            ("ftp://localhost", "scheme"),
            ("localhost:99999", "port"),
            ("localhost/prefix", "no path"),
            ("http://localhost/prefix", "no path"),
            ("me@localhost:7", "user"),
        ] {
            assert!(url(Remote::new(address)).unwrap_err().contains(cause), "{address}");
        }
    }
}
