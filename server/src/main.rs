//! The `curling-server` binary.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, process::ExitCode, time::Duration};

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use curling_server::{Config, Server, Tls, Token};
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Boards are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  curling-server
  curling-server --metrics-listen 127.0.0.1:9090 --log-format json
  curling-server --listen 0.0.0.0:50051 --tls-cert server.pem --tls-key server.key --token-file token";

/// Solves Curling 2.0 boards over gRPC (curling.v1.SolverService).
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Args {
    /// The address to serve gRPC on; port 0 picks a free one
    #[arg(long, env = "CURLINGD_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,
    /// Threads for ordinary boards; as many again serve hard ones [default: one for each core]
    #[arg(long, env = "CURLINGD_THREADS", value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// The default and longest search time for a board
    #[arg(long, env = "CURLINGD_TIME_LIMIT", value_name = "DURATION", default_value = "10s", value_parser = positive)]
    time_limit: Duration,
    /// How long a shutdown waits for the batches already read
    #[arg(long, env = "CURLINGD_DRAIN", value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    drain: Duration,
    /// The most SolveBatches streams open at once
    #[arg(long, env = "CURLINGD_MAX_STREAMS", value_name = "N", default_value_t = Config::default().max_streams)]
    max_streams: NonZeroUsize,
    /// Serve TLS with this certificate chain (PEM)
    #[arg(long, env = "CURLINGD_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, env = "CURLINGD_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require client certificates signed by this authority (PEM)
    #[arg(long, env = "CURLINGD_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
    /// Require the bearer token in this file on everything but health
    #[arg(long, env = "CURLINGD_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "CURLINGD_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// The form of the log on standard error
    #[arg(long, env = "CURLINGD_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// off, error, warn, info (also failed calls) or debug (every call)
    #[arg(long, env = "CURLINGD_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn positive(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be above zero".to_owned()) } else { Ok(duration) }
}

#[tokio::main]
async fn main() -> ExitCode {
    let args = Args::parse();
    start_logging(args.log_format, args.log_level);
    match serve(&args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn start_logging(format: LogFormat, level: LevelFilter) {
    let layer = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    let colour =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let layer = match format {
        LogFormat::Text => layer.with_ansi(colour).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    // Only this crate logs: at their finest levels, the HTTP crates could show headers.
    tracing_subscriber::registry()
        .with(layer)
        .with(Targets::new().with_target("curling_server", level))
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!(cause = panic.to_string(), "panic")));
}

async fn serve(args: &Args) -> Result<(), Box<dyn std::error::Error>> {
    let server = Server::new(config(args)?)?;
    let shutdown = shutdown_signal()?;
    let metrics = match &args.metrics_listen {
        Some(address) => Some(bind(address).await?),
        None => None,
    };
    let (listener, address) = bind(&args.listen).await?;
    if !address.ip().to_canonical().is_loopback() {
        if args.token_file.is_none() && args.tls_client_ca.is_none() {
            tracing::warn!(
                "listening beyond loopback with neither --token-file nor --tls-client-ca: anyone may call"
            );
        } else if args.tls_cert.is_none() {
            tracing::warn!("listening beyond loopback without TLS: the token travels in the clear");
        }
    }
    let metrics_address = metrics.as_ref().map(|(_, address)| tracing::field::display(*address));
    tracing::info!(%address, metrics = metrics_address, version = env!("CARGO_PKG_VERSION"), "listening");
    let metrics = async {
        match metrics {
            Some((listener, _)) => server.serve_metrics(listener).await,
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        () = server.run(listener, shutdown) => {}
        () = metrics => {}
    }
    Ok(())
}

fn config(args: &Args) -> Result<Config, Box<dyn std::error::Error>> {
    let mut config = Config::default();
    config.threads = args.threads.and_then(NonZeroUsize::new).unwrap_or(config.threads);
    config.time_limit = args.time_limit;
    config.drain = args.drain;
    config.max_streams = args.max_streams;
    if let (Some(chain), Some(key)) = (&args.tls_cert, &args.tls_key) {
        let client_ca = args.tls_client_ca.as_deref().map(read).transpose()?;
        config.tls = Some(Tls::from_pem(&read(chain)?, &read(key)?, client_ca.as_deref())?);
    }
    if let Some(path) = &args.token_file {
        let token = Token::new(&String::from_utf8_lossy(&read(path)?));
        config.token = Some(token.map_err(|error| format!("{}: {error}", path.display()))?);
    }
    Ok(config)
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

async fn bind(address: &str) -> Result<(TcpListener, SocketAddr), String> {
    let bound = TcpListener::bind(address)
        .await
        .and_then(|listener| listener.local_addr().map(|local| (listener, local)));
    bound.map_err(|error| format!("cannot listen on {address}: {error}"))
}

/// Installs the handlers at once, so that a signal just after start-up is a clean shutdown too.
#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
