//! The sockets that the server listens on.

use std::{io, net::SocketAddr, time::Duration};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};

/// The pause before the next try when no connection can be taken.
pub(crate) const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Socket for T {}

pub(crate) enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Listener {
    pub(crate) async fn accept(&self) -> io::Result<(Box<dyn Socket>, Option<SocketAddr>)> {
        match self {
            Self::Tcp(listener) => {
                let (socket, address): (TcpStream, _) = listener.accept().await?;
                // It fails only for a peer that is gone already, which the first read notices.
                socket.set_nodelay(true).unwrap_or_default();
                Ok((Box::new(socket), Some(address)))
            }
            #[cfg(unix)]
            Self::Unix(listener) => Ok((Box::new(listener.accept().await?.0), None)),
        }
    }
}

/// Whether closing a connection would cure this failure to accept one.
pub(crate) fn lacks_descriptors(error: &io::Error) -> bool {
    // ENFILE and EMFILE have these numbers on every Unix, and the last is Windows' WSAEMFILE.
    matches!(error.raw_os_error(), Some(23 | 24 | 10024))
}
