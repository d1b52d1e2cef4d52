//! A socket that the server can still reach after it has given it to an HTTP library.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use curling_support::socket::Socket;
use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, Interest, ReadBuf, Ready};
use tokio::sync::{Notify, futures::OwnedNotified};

use crate::sync::lock;

/// The system's own socket, below any TLS.
pub(crate) trait RawSocket: Socket {
    /// Whether the socket is readable or closed, if that is known without waiting.
    fn readiness(&self) -> Option<io::Result<Ready>> {
        None
    }
}

impl RawSocket for tokio::io::DuplexStream {}

impl RawSocket for tokio::io::Empty {}

impl RawSocket for tokio::net::TcpStream {
    fn readiness(&self) -> Option<io::Result<Ready>> {
        self.ready(Interest::READABLE).now_or_never()
    }
}

#[cfg(unix)]
impl RawSocket for tokio::net::UnixStream {
    fn readiness(&self) -> Option<io::Result<Ready>> {
        self.ready(Interest::READABLE).now_or_never()
    }
}

#[derive(Clone)]
pub(crate) struct SharedSocket {
    raw: Arc<Mutex<dyn RawSocket>>,
    was_read: Arc<Notify>,
}

impl SharedSocket {
    pub(crate) fn new(socket: impl RawSocket) -> Self {
        Self { raw: Arc::new(Mutex::new(socket)), was_read: Arc::default() }
    }

    /// Completes when anything is read after this call.
    pub(crate) fn next_read(&self) -> OwnedNotified {
        self.was_read.clone().notified_owned()
    }

    /// Whether the peer has closed its end, even if some of what it sent is still unread.
    pub(crate) fn has_hung_up(&self) -> bool {
        matches!(lock(&self.raw).readiness(), Some(Ok(ready)) if ready.is_read_closed())
    }

    /// Ends the output, and discards the input until the peer closes too. Closing a socket that has unread
    /// input would send a TCP reset, and the peer might then lose the refusal that we have just sent it.
    pub(crate) async fn close_gently(mut self) -> io::Result<u64> {
        self.shutdown().await?;
        tokio::io::copy(&mut self, &mut tokio::io::sink()).await
    }
}

impl AsyncRead for SharedSocket {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut *lock(&self.raw)).poll_read(context, buffer).map_ok(|()| self.was_read.notify_waiters())
    }
}

impl AsyncWrite for SharedSocket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *lock(&self.raw)).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *lock(&self.raw)).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        lock(&self.raw).is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *lock(&self.raw)).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *lock(&self.raw)).poll_shutdown(context)
    }
}
