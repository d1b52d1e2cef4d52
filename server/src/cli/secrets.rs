//! The files of tokens, certificates and keys, which are read at the start and again when they change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Config, SecurityError, Server, Tls, Token};
use curling_support::startup::read_file;
use tokio::time::sleep;

use crate::cli::signals::Hangups;

/// The files are read this often, and their contents compared. Unlike a file watcher, that notices every way of
/// replacing a file, such as Kubernetes' swap of a symbolic link.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, clap::Args)]
pub(crate) struct SecretFiles {
    /// Serve TLS with this certificate chain (PEM)
    #[arg(long, env = "CURLINGD_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, env = "CURLINGD_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require client certificates signed by this authority (PEM)
    #[arg(long, env = "CURLINGD_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
    /// Require a bearer token from this file, which has one a line, as TOKEN or NAME TOKEN
    #[arg(long, env = "CURLINGD_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

/// What a file held, or why it could not be read. It is `None` if its option is not given.
type Content = Option<Result<Vec<u8>, String>>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Contents {
    /// The certificate, the key and the client CA, which are only of use together.
    tls: [Content; 3],
    tokens: Content,
}

impl SecretFiles {
    /// Reads the files into `config`, and gives what they held.
    pub(crate) fn load(&self, config: &mut Config) -> Result<Contents, String> {
        let contents = self.read(&Contents::default());
        config.tls = self.tls(&contents)?;
        config.token = self.tokens(&contents)?;
        Ok(contents)
    }

    /// Keeps the server up to date with the files. A change takes effect only when two reads in a row agree.
    /// Otherwise a token file that is half written would end the calls of the tokens that it still lacks.
    pub(crate) async fn watch(&self, server: &Server, mut in_force: Contents, mut hangups: Hangups) {
        let has_files = in_force != Contents::default();
        let mut last_seen = in_force.clone();
        loop {
            let is_asked = tokio::select! {
                () = hangups.next() => true,
                () = sleep(POLL_INTERVAL), if has_files => false,
            };
            if is_asked {
                tracing::info!("SIGHUP: reading the tokens and certificates again");
            }
            let contents = self.read(&last_seen);
            if is_asked || contents == last_seen {
                if is_asked || contents.tls != in_force.tls {
                    apply("TLS files", self.tls(&contents), |tls| server.set_tls(tls));
                }
                if is_asked || contents.tokens != in_force.tokens {
                    apply("tokens", self.tokens(&contents), |tokens| server.set_token(&tokens));
                }
                in_force.clone_from(&contents);
            }
            last_seen = contents;
        }
    }

    /// Reads all the files. One that is a pipe can be read only once, so for that we keep what it held
    /// `before`.
    fn read(&self, before: &Contents) -> Contents {
        let read = |path: &Option<PathBuf>, before: &Content| match path.as_deref()? {
            path if before.is_some() && is_special(path) => before.clone(),
            path => Some(read_file(path)),
        };
        let paths = [&self.tls_cert, &self.tls_key, &self.tls_client_ca];
        let tls = std::array::from_fn(|index| read(paths[index], &before.tls[index]));
        Contents { tls, tokens: read(&self.token_file, &before.tokens) }
    }

    fn tls(&self, contents: &Contents) -> Result<Option<Tls>, String> {
        let [Some(chain), Some(key), client_ca] = contents.tls.clone() else { return Ok(None) };
        let tls = Tls::from_pem(&chain?, &key?, client_ca.transpose()?.as_deref());
        tls.map(Some).map_err(|error| self.blame(&error))
    }

    fn tokens(&self, contents: &Contents) -> Result<Option<Token>, String> {
        let Some(text) = contents.tokens.clone() else { return Ok(None) };
        Token::from_lines(&String::from_utf8_lossy(&text?)).map(Some).map_err(|error| self.blame(&error))
    }

    fn blame(&self, error: &SecurityError) -> String {
        let file = match error.0.option {
            "tls-cert" => &self.tls_cert,
            "tls-key" => &self.tls_key,
            "tls-client-ca" => &self.tls_client_ca,
            _ => &self.token_file,
        };
        format!("--{} {}: {error}", error.0.option, file.clone().unwrap_or_default().display())
    }

    /// What to warn of if the server listens beyond loopback with these options.
    pub(crate) fn exposure(&self) -> Option<&'static str> {
        if self.token_file.is_none() && self.tls_client_ca.is_none() {
            Some("with neither --token-file nor --tls-client-ca: anyone may call")
        } else {
            self.tls_cert.is_none().then_some("without TLS: the token travels in the clear")
        }
    }
}

fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file())
}

fn apply<T>(what: &str, parsed: Result<Option<T>, String>, set: impl FnOnce(T)) {
    match parsed {
        Ok(Some(value)) => {
            set(value);
            tracing::info!("reloaded the {what}");
        }
        Ok(None) => {}
        Err(cause) => tracing::warn!(cause, "kept the old {what}"),
    }
}
