//! Looks at a connection's first bytes, which tell what kind of server is there.

use std::io::{self, Cursor};

use curling_support::socket::Socket;
use futures_util::TryFutureExt;
use tokio::io::AsyncReadExt;
use tokio::sync::oneshot;
use tokio_util::io::{ReaderStream, StreamReader};

const READ_BUFFER: usize = 32 << 10;

pub(super) enum Greeting {
    Http2,
    Tls,
    Other,
}

/// Gives the socket back for hyper to use, with a future that reads the greeting.
///
/// A server says nothing until the client has spoken, so hyper may write at once. But its reads wait until the
/// future has seen the first bytes, because hyper would turn both a wrong protocol and a TLS alert into a bare
/// "connection error".
pub(super) fn intercept(socket: impl Socket) -> (impl Socket, impl Future<Output = io::Result<Greeting>>) {
    let (mut input, output) = tokio::io::split(socket);
    let (hand_over, handed_over) = oneshot::channel();
    let greeting = async move {
        let mut start = [0; 4];
        input.read_exact(&mut start).await?;
        // This fails only if hyper has dropped the connection, which the first call will notice.
        let _ = hand_over.send(ReaderStream::with_capacity(Cursor::new(start).chain(input), READ_BUFFER));
        Ok(match start {
            // An HTTP/2 server's first frame is its SETTINGS: three bytes of length, and the type 4.
            [0, _, _, 4] => Greeting::Http2,
            // A TLS record starts with its type, here an alert or a handshake, and its major version.
            [21 | 22, 3, ..] => Greeting::Tls,
            _ => Greeting::Other,
        })
    };
    let input = handed_over.map_err(io::Error::other).try_flatten_stream();
    (tokio::io::join(StreamReader::new(input), output), greeting)
}
