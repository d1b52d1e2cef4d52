//! Sockets and their addresses, as both ends see them.

use std::path::Path;

use tokio::io::{AsyncRead, AsyncWrite};

/// Any connection: over TCP, a Unix socket or memory, with or without TLS.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Socket for T {}

/// Why `unix:PATH` does not work here.
#[cfg(not(unix))]
pub const NO_UNIX_SOCKETS: &str =
    "Unix sockets do not work on Windows; write HOST:PORT, such as 127.0.0.1:50051";

/// The path in `unix:PATH` or `unix://PATH`. There is none in `unix:50051`, which is a host and a port.
pub fn unix_path(address: &str) -> Option<&Path> {
    let path = address.trim().strip_prefix("unix:").filter(|path| path.parse::<u16>().is_err())?;
    Some(Path::new(path.strip_prefix("//").unwrap_or(path)))
}
