//! The `curling-server` command. It is in the library so that the Python package can hold it too.

mod allocator;
mod args;
mod log;
mod secrets;
mod signals;
#[cfg(unix)]
mod socket_file;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::{ffi::OsString, io, panic};

use crate::Server;
use curling_support::startup::start_runtime;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Builder;

use self::{args::Args, log::Log, signals::Hangups};

/// This many connections may wait to be accepted, if the system allows it.
const BACKLOG: u32 = 4096;

/// This is well above the server's own limit on connections.
const WANTED_DESCRIPTORS: u64 = 8192;

/// Runs the command, whose name is the first of the `arguments`, and gives its exit code.
pub fn main(arguments: Vec<OsString>) -> u8 {
    allocator::forbid_huge_pages();
    let args = Args::read(arguments);
    let log = Log::start(args.log_format, args.log_level);
    // If this fails, the server still works: it closes idle connections when it runs out of descriptors.
    let _ = rlimit::increase_nofile_limit(WANTED_DESCRIPTORS);
    let served = start_runtime(&mut Builder::new_multi_thread()).and_then(|runtime| {
        panic::set_hook(Box::new(|panic| tracing::error!(cause = panic.to_string(), "panic")));
        let served = runtime.block_on(run(&args, &log));
        runtime.shutdown_background();
        served
    });
    if let Err(error) = &served {
        tracing::error!("{error}");
    }
    log.finish();
    served.is_err().into()
}

async fn run(args: &Args, log: &Log) -> Result<(), String> {
    let mut config = args.config();
    config.dropped_log_lines = log.dropped.clone();
    let secrets = args.secrets.load(&mut config)?;
    let server = Server::new(config).map_err(|error| format!("cannot start the worker threads: {error}"))?;
    let cannot_catch = |error| format!("cannot catch signals: {error}");
    let shutdown = signals::shutdown().map_err(cannot_catch)?;
    let hangups = Hangups::catch().map_err(cannot_catch)?;
    let (metrics, metrics_address) = args.metrics_listen.as_deref().map(bind).transpose()?.unzip();
    let serve_metrics = async {
        server.serve_metrics(metrics?).await;
        Some(())
    };
    tokio::select! {
        served = serve(args, &server, metrics_address, shutdown) => served,
        Some(()) = serve_metrics => Ok(()),
        () = args.secrets.watch(&server, secrets, hangups) => Ok(()),
        () = allocator::steer(&server) => Ok(()),
    }
}

async fn serve(
    args: &Args,
    server: &Server,
    metrics: Option<SocketAddr>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), String> {
    let announce = |address: &dyn std::fmt::Display| {
        let metrics = metrics.map(tracing::field::display);
        tracing::info!(%address, metrics, version = env!("CARGO_PKG_VERSION"), "listening");
    };
    #[cfg(unix)]
    if let Some(path) = curling_support::socket::unix_path(&args.listen) {
        let bound = socket_file::SocketFile::bind(path).await;
        let (listener, file) = bound.map_err(|error| format!("cannot listen on {}: {error}", args.listen))?;
        announce(&args.listen);
        // The file is removed as the drain starts, because from then on a new server may bind the same path.
        server.run_unix(listener, futures_util::FutureExt::map(shutdown, |()| drop(file))).await;
        return Ok(());
    }
    #[cfg(not(unix))]
    if curling_support::socket::unix_path(&args.listen).is_some() {
        return Err(format!(
            "cannot listen on {}: {}",
            args.listen,
            curling_support::socket::NO_UNIX_SOCKETS
        ));
    }
    let (listener, address) = bind(&args.listen)?;
    if let Some(exposure) = args.secrets.exposure().filter(|_| !address.ip().to_canonical().is_loopback()) {
        tracing::warn!("listening beyond loopback {exposure}");
    }
    announce(&address);
    let scheme = if args.secrets.tls_cert.is_some() { "https" } else { "http" };
    let host = match address.ip().is_unspecified() {
        true => format!("localhost:{}", address.port()),
        false => address.to_string(),
    };
    tracing::info!("to solve or play in a browser, open {scheme}://{host}/");
    server.run(listener, shutdown).await;
    Ok(())
}

/// Listens on the first of a name's addresses that works.
fn bind(name: &str) -> Result<(TcpListener, SocketAddr), String> {
    let name = name.trim();
    let no_address = Err(io::Error::other("the name has no address"));
    let bound = if let Ok(port) = name.parse() {
        listen((Ipv4Addr::LOCALHOST, port).into())
    } else if let Some(Ok(port)) = name.strip_prefix(':').map(str::parse) {
        // An IPv6 socket takes IPv4 too. On a system without IPv6, fall back to IPv4 alone.
        listen((Ipv6Addr::UNSPECIFIED, port).into()).or_else(|error| match error.kind() {
            io::ErrorKind::AddrInUse => Err(error),
            _ => listen((Ipv4Addr::UNSPECIFIED, port).into()),
        })
    } else {
        name.to_socket_addrs()
            .and_then(|found| found.fold(no_address, |bound, next| bound.or_else(|_| listen(next))))
    };
    bound.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidInput => {
            format!("cannot listen on {name}: write HOST:PORT, such as 127.0.0.1:8080")
        }
        _ => format!("cannot listen on {name}: {error}"),
    })
}

fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    if address.ip() == Ipv6Addr::UNSPECIFIED {
        // Systems differ in whether such a socket takes IPv4 too.
        socket2::SockRef::from(&socket).set_only_v6(false)?;
    }
    // `SO_REUSEADDR` lets a restarted server bind at once on Unix. On Windows, it would let another process
    // steal the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let local = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, local))
}
