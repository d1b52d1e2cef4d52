//! The options that choose a server.

use std::fs;
use std::path::{Path, PathBuf};

use curling_client::{Client, Remote};

use crate::exit::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub(crate) struct Connection {
    /// A curling-server, as host:port or a URL
    #[arg(long, env = "CURLING_SERVER", value_name = "URL")]
    server: Option<String>,
    /// Use TLS, and trust this authority (PEM) instead of the system's
    #[arg(long, env = "CURLING_TLS_CA", value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
    /// Use mutual TLS with this certificate chain (PEM)
    #[arg(long, env = "CURLING_TLS_CERT", value_name = "FILE", requires_all = ["server", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, env = "CURLING_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Send the bearer token in this file
    #[arg(long, env = "CURLING_TOKEN_FILE", value_name = "FILE", requires = "server")]
    pub(crate) token_file: Option<PathBuf>,
}

impl Connection {
    /// Connects to the server named, or starts the embedded one.
    pub(crate) async fn open(&self) -> Result<Client, Failure> {
        let Some(address) = &self.server else { return Ok(Client::embedded().await?) };
        let mut remote = Remote::new(address);
        if let Some(ca) = &self.tls_ca {
            remote = remote.tls_ca(read(ca)?);
        }
        if let (Some(chain), Some(key)) = (&self.tls_cert, &self.tls_key) {
            remote = remote.tls_identity(read(chain)?, read(key)?);
        }
        if let Some(token) = &self.token_file {
            remote = remote.token(String::from_utf8_lossy(&read(token)?));
        }
        Ok(Client::connect(remote).await?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::bad_input(format!("cannot read {}: {error}", path.display())))
}
