//! Looks at a connection's first bytes, which tell what kind of server is there.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::oneshot;

/// This is enough for an HTTP/2 frame's length and type.
const LENGTH: usize = 4;

pub(super) enum Greeting {
    Http2,
    Tls,
    Other,
}

pub(super) struct GreetingReader<S> {
    socket: S,
    start: Vec<u8>,
    report: Option<oneshot::Sender<io::Result<Greeting>>>,
}

impl<S> GreetingReader<S> {
    pub(super) fn new(socket: S) -> (Self, oneshot::Receiver<io::Result<Greeting>>) {
        let (report, greeting) = oneshot::channel();
        (Self { socket, start: Vec::new(), report: Some(report) }, greeting)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for GreetingReader<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = ready!(Pin::new(&mut self.socket).poll_read(context, buffer));
        let Some(report) = self.report.take() else { return Poll::Ready(read) };
        let new = &buffer.filled()[before..];
        self.start.extend(new.iter().take(LENGTH));
        let greeting = match (read, &self.start[..]) {
            (Err(error), _) => Err(error),
            // A server's first frame is its SETTINGS, and a TLS record starts with its type and version.
            (_, [0, _, _, 4, ..]) => Ok(Greeting::Http2),
            (_, [21 | 22, 3, ..]) => Ok(Greeting::Tls),
            (_, start) if start.len() >= LENGTH => Ok(Greeting::Other),
            _ if new.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => {
                self.report = Some(report);
                return Poll::Ready(Ok(()));
            }
        };
        let read = greeting.as_ref().map(drop).map_err(|error| error.kind().into());
        // It fails only if the dial has timed out.
        let _ = report.send(greeting);
        Poll::Ready(read)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for GreetingReader<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
