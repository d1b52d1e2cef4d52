//! The `curling-server` binary.

mod args;
mod log;
#[cfg(unix)]
mod socket_file;

use std::net::SocketAddr;
use std::{io, panic, process::ExitCode};

use curling_proto::cli::start_runtime;
use curling_server::Server;
use tokio::{net::TcpListener, runtime::Builder};

use crate::{args::Args, log::Log};

/// Batches are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = Args::read();
    let log = Log::start(args.log_format, args.log_level);
    let served = start_runtime(&mut Builder::new_multi_thread()).and_then(|runtime| {
        panic::set_hook(Box::new(|panic| tracing::error!(cause = panic.to_string(), "panic")));
        let served = runtime.block_on(serve(&args, &log));
        runtime.shutdown_background();
        served
    });
    if let Err(error) = &served {
        tracing::error!("{error}");
    }
    log.finish();
    if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn serve(args: &Args, log: &Log) -> Result<(), String> {
    let mut config = args.config()?;
    config.dropped_log_lines = log.dropped.clone();
    let server = Server::new(config).map_err(|error| format!("cannot start the worker threads: {error}"))?;
    let shutdown = shutdown_signal().map_err(|error| format!("cannot catch signals: {error}"))?;
    let metrics = args.metrics_listen.as_deref().map(bind).transpose()?;
    let metrics_address = metrics.as_ref().map(|(_, address)| tracing::field::display(*address));
    let announce = |address: &dyn std::fmt::Display| {
        tracing::info!(%address, metrics = metrics_address, version = env!("CARGO_PKG_VERSION"), "listening");
    };
    let calls = async {
        #[cfg(unix)]
        if let Some(path) = curling_proto::socket::unix_path(&args.listen) {
            let bound = socket_file::SocketFile::bind(path).await;
            let (listener, file) =
                bound.map_err(|error| format!("cannot listen on {}: {error}", args.listen))?;
            announce(&args.listen);
            // The file goes as the drain starts, since from then on the path may be a successor's.
            server.run_unix(listener, futures_util::FutureExt::map(shutdown, |()| drop(file))).await;
            return Ok(());
        }
        let (listener, address) = bind(&args.listen)?;
        if let Some(exposure) = args.exposure().filter(|_| !address.ip().to_canonical().is_loopback()) {
            tracing::warn!("listening beyond loopback {exposure}");
        }
        announce(&address);
        server.run(listener, shutdown).await;
        Ok(())
    };
    match metrics {
        Some((listener, _)) => tokio::select! {
            served = calls => served,
            () = server.serve_metrics(listener) => Ok(()),
        },
        None => calls.await,
    }
}

/// Looks the name up on this thread, as tokio would need another for it.
fn bind(address: &str) -> Result<(TcpListener, SocketAddr), String> {
    let bind = || {
        let addresses: Vec<_> = std::net::ToSocketAddrs::to_socket_addrs(address)?.collect();
        let bound = futures_util::FutureExt::now_or_never(TcpListener::bind(&addresses[..]));
        let listener = bound.ok_or(io::ErrorKind::WouldBlock)??;
        listener.local_addr().map(|local| (listener, local))
    };
    bind().map_err(|error: io::Error| format!("cannot listen on {address}: {error}"))
}

/// Installs the handlers at once, so that a signal just after start-up is a clean shutdown too.
#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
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
