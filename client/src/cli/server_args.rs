//! The options that choose a server.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::channel::Dialer;
use crate::{Client, Error, ErrorKind, Options, Remote};
use clap::{ArgMatches, parser::ValueSource};
use curling_reader::printable;
use curling_support::credentials::token_lines;

use crate::cli::exit::{Failure, say};

/// The options that mean nothing without `--server`.
const CREDENTIALS: [&str; 5] = ["tls_ca", "tls_cert", "tls_key", "tls_server_name", "token_file"];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connection")]
pub(crate) struct ServerArgs {
    /// A curling-server, as host:port, a URL or unix:PATH; or several replicas, with commas between them
    #[arg(long, env = "CURLING_SERVER", value_name = "URL")]
    server: Option<String>,
    /// Use TLS, and trust this authority (PEM) instead of the system's
    #[arg(long, env = "CURLING_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Use mutual TLS with this certificate chain (PEM)
    #[arg(long, env = "CURLING_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, env = "CURLING_TLS_KEY", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Use TLS, and expect this name on the server's certificate
    #[arg(long, env = "CURLING_TLS_SERVER_NAME", value_name = "NAME")]
    tls_server_name: Option<String>,
    /// Send the bearer token in this file
    #[arg(long, env = "CURLING_TOKEN_FILE", value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
    /// How long to keep trying after the server is lost
    #[arg(long, env = "CURLING_RETRY_FOR", value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    retry_for: Duration,
    #[arg(skip)]
    only_address: Option<SocketAddr>,
}

impl ServerArgs {
    /// Refuses a credential on the command line if there is no `--server`. One from a variable is ignored
    /// instead, so that an exported token does not break local runs.
    pub(crate) fn check(matches: &ArgMatches) -> Result<(), Failure> {
        let is_set = |id| matches.try_contains_id(id).unwrap_or(false);
        let is_typed = |id| is_set(id) && matches.value_source(id) == Some(ValueSource::CommandLine);
        match CREDENTIALS.into_iter().find(|id| is_typed(id)).filter(|_| !is_set("server")) {
            Some(id) => Err(Failure::bad_input(format!("--{} needs --server", id.replace('_', "-")))),
            None => Ok(()),
        }
    }

    pub(crate) fn options(&self) -> Options {
        Options::default().with_retry_for(self.retry_for)
    }

    /// The same options for each server of the list, with its address.
    pub(crate) fn each_server(&self) -> Vec<(String, Self)> {
        let servers = self.server.iter().flat_map(|list| Remote::new(list).split());
        servers
            .map(|remote| (remote.address.clone(), Self { server: Some(remote.address), ..self.clone() }))
            .collect()
    }

    /// For one server: the same options for each address of its name, if that has several.
    pub(crate) async fn each_address(&self) -> Vec<(Option<SocketAddr>, Self)> {
        let dialer = self.server.as_ref().and_then(|server| Dialer::remote(Remote::new(server)).ok());
        let addresses = match dialer {
            Some(dialer) => dialer.look_up().await.unwrap_or_default(),
            None => Vec::new(),
        };
        // If the look-up failed, we connect by name all the same, which fails with a proper message.
        let addresses = if addresses.is_empty() { vec![None] } else { addresses };
        addresses
            .into_iter()
            .map(|only_address| (only_address, Self { only_address, ..self.clone() }))
            .collect()
    }

    /// Connects to the server named, or starts the embedded one.
    pub(crate) async fn open(&self) -> Result<Client, Failure> {
        let Some(address) = &self.server else {
            return Client::embedded().await.map_err(|error| self.failure(&error));
        };
        let mut remote = Remote { only_address: self.only_address, ..Remote::new(address) };
        if let Some(ca) = &self.tls_ca {
            remote = remote.tls_ca(read(ca)?);
        }
        match (&self.tls_cert, &self.tls_key) {
            (Some(chain), Some(key)) => remote = remote.tls_identity(read(chain)?, read(key)?),
            (None, None) => {}
            _ => return Err(Failure::bad_input("--tls-cert and --tls-key must be given together")),
        }
        if let Some(name) = &self.tls_server_name {
            remote = remote.tls_server_name(name);
        }
        if let Some(token) = &self.token_file {
            // Users often copy a whole line of the server's token file, so `NAME TOKEN` is accepted too.
            let text = String::from_utf8_lossy(&read(token)?).into_owned();
            remote = match token_lines(&text).as_deref() {
                Ok(&[(_name, secret)]) => remote.token(secret),
                _ => remote.token(&text),
            };
        }
        let client = Client::connect(remote).await.map_err(|error| self.failure(&error))?;
        let retry_for = humantime::format_duration(self.retry_for);
        Ok(client.on_retry(move |cause| {
            let message = printable(&cause.to_string());
            if cause.is_retryable() {
                say(format_args!("curling: {message}; retrying for up to {retry_for}"));
            } else {
                say(format_args!("curling: {message}; going on with the other servers"));
            }
        }))
    }

    pub(crate) fn failure(&self, error: &Error) -> Failure {
        match error.kind() {
            ErrorKind::Settings => Failure::bad_input(self.explain(error)),
            _ => Failure::server(self.explain(error)),
        }
    }

    /// The error, with the option to change and the file that it names.
    pub(crate) fn explain(&self, error: &Error) -> String {
        let file = match error.hint() {
            None => return error.to_string(),
            Some("tls-ca") => &self.tls_ca,
            Some("tls-cert") => &self.tls_cert,
            Some("tls-key") => &self.tls_key,
            Some("token-file") => &self.token_file,
            Some(_) => &None,
        };
        let file = file.as_ref().map(|file| format!(" {}", file.display())).unwrap_or_default();
        format!("{error} (see --{}{file})", error.hint().unwrap_or_default())
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    curling_support::startup::read_file(path).map_err(Failure::bad_input)
}
