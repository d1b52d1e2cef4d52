//! The sockets that the server listens on.

use std::{io, net::SocketAddr, time::Duration};

use tokio::net::TcpListener;

use crate::peer::SharedSocket;

/// The pause before the next try when no connection can be taken.
pub(crate) const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 32 << 10;

pub(crate) enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Listener {
    pub(crate) async fn accept(&self) -> io::Result<(SharedSocket, Option<SocketAddr>)> {
        match self {
            Self::Tcp(listener) => {
                let (socket, address) = listener.accept().await?;
                // It fails only for a peer that is gone already, which the first read notices.
                let _ = socket.set_nodelay(true);
                // Without this, the kernel would buffer megabytes for each slow reader, and count them against
                // the container's memory limit.
                #[cfg(target_os = "linux")]
                let _ = socket2::SockRef::from(&socket).set_tcp_notsent_lowat(UNSENT_BYTES);
                Ok((
                    SharedSocket::new(socket),
                    Some(SocketAddr::new(address.ip().to_canonical(), address.port())),
                ))
            }
            #[cfg(unix)]
            Self::Unix(listener) => Ok((SharedSocket::new(listener.accept().await?.0), None)),
        }
    }
}

/// Whether closing a connection would cure this failure to accept one.
pub(crate) fn lacks_descriptors(error: &io::Error) -> bool {
    // ENFILE and EMFILE have these numbers on every Unix, and the last is Windows' WSAEMFILE.
    matches!(error.raw_os_error(), Some(23 | 24 | 10024))
}
