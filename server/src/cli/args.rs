//! The options, and the configuration that they make.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;
use clap::{CommandFactory, FromArgMatches, Parser};
use curling_support::startup::{ignore_empty_variable, positive_duration};
use tracing::level_filters::LevelFilter;

use super::{log, secrets::SecretFiles};
use crate::{Config, limits::MIN_MEMORY};

const EXAMPLES: &str = "\
Examples:
  curling-server
  curling-server --metrics-listen 127.0.0.1:9090 --log-format json
  curling-server --listen 0.0.0.0:50051 --tls-cert server.pem --tls-key server.key --token-file token";

/// Solves Curling 2.0 boards over gRPC and JSON (curling.v1.SolverService).
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to serve: HOST:PORT, PORT on loopback, :PORT on all addresses, or unix:PATH; port 0 picks a free one
    #[arg(long, env = "CURLINGD_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    pub(crate) listen: String,
    /// The cores for ordinary boards; as many again serve hard ones [default: all]
    #[arg(long, env = "CURLINGD_THREADS", value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// The default and longest processor time for a board or a level
    #[arg(long, env = "CURLINGD_TIME_LIMIT", value_name = "DURATION", default_value = "10s", value_parser = positive_duration)]
    time_limit: Duration,
    /// How long a shutdown waits for the batches already read
    #[arg(long, env = "CURLINGD_DRAIN", value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    drain: Duration,
    /// The most resident memory, such as 256MiB or 2GiB [default: 256MiB, and 128MiB for each thread, or the container's limit]
    #[arg(long, env = "CURLINGD_MAX_MEMORY", value_name = "SIZE", value_parser = memory)]
    max_memory: Option<usize>,
    /// The most SolveBatches streams open at once
    #[arg(long, env = "CURLINGD_MAX_STREAMS", value_name = "N", default_value_t = Config::default().max_streams)]
    max_streams: NonZeroUsize,
    /// How long a peer may take to answer a ping; raise it behind nginx
    #[arg(long, env = "CURLINGD_PING_TIMEOUT", value_name = "DURATION", default_value = "10s", value_parser = positive_duration)]
    ping_timeout: Duration,
    /// Ask callers to reconnect after about this long, so that they find new replicas [default: never]
    #[arg(long, env = "CURLINGD_MAX_CONNECTION_AGE", value_name = "DURATION", value_parser = positive_duration)]
    max_connection_age: Option<Duration>,
    /// Let in web pages from this origin, such as https://example.com, or * for all; may be repeated
    #[arg(long, env = "CURLINGD_CORS_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    cors_origin: Vec<String>,
    #[command(flatten)]
    pub(crate) secrets: SecretFiles,
    /// Serve Prometheus metrics at /metrics, and /healthz, on this address
    #[arg(long, env = "CURLINGD_METRICS_LISTEN", value_name = "ADDR")]
    pub(crate) metrics_listen: Option<String>,
    /// The form of the log on standard error
    #[arg(long, env = "CURLINGD_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(crate) log_format: log::Format,
    /// off, error, warn, info (also failed calls) or debug (every call)
    #[arg(long, env = "CURLINGD_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub(crate) log_level: LevelFilter,
}

fn memory(text: &str) -> Result<usize, String> {
    let bytes = text.parse().ok().and_then(|size: ByteSize| usize::try_from(size.as_u64()).ok());
    let help = || format!("write a size of at least {}MiB, such as 256MiB or 2GiB", MIN_MEMORY >> 20);
    bytes.filter(|&bytes| bytes >= MIN_MEMORY).ok_or_else(help)
}

fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_end_matches('/');
    let is_site =
        |(scheme, site): (&str, &str)| !scheme.is_empty() && !site.is_empty() && !site.contains(['/', '*']);
    if matches!(text, "*" | "null") || text.split_once("://").is_some_and(is_site) {
        Ok(text.to_owned())
    } else {
        Err("write a scheme and a host with no path, such as http://localhost:8000")
    }
}

impl Args {
    /// Like `parse`, but an empty variable counts as unset.
    pub(crate) fn read(arguments: Vec<OsString>) -> Self {
        let command = Self::command().mut_args(ignore_empty_variable);
        Self::from_arg_matches(&command.get_matches_from(arguments)).unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn config(&self) -> Config {
        let mut config = Config::default();
        config.threads = self.threads.and_then(NonZeroUsize::new).unwrap_or(config.threads);
        config.time_limit = self.time_limit;
        config.drain = self.drain;
        config.max_streams = self.max_streams;
        config.ping_timeout = Some(self.ping_timeout);
        config.max_connection_age = self.max_connection_age;
        config.cors_origins.clone_from(&self.cors_origin);
        config.max_memory = self.max_memory;
        config
    }
}
