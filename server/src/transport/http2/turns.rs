//! Reads a connection in turns, each of which makes `h2` take only a little memory. Left to itself, `h2` would take
//! in all the frames that the socket has, which can be tens of thousands. It would also go on while its output is
//! blocked, and queue a reply to each.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, BufReader, ReadBuf, Take};

/// A turn ends with the frame that brings its memory to this.
const TURN_BYTES: usize = 32 << 10;

/// What `h2` keeps for a frame besides its payload, and for a new stream with the headers of its response.
const ENTRY_BYTES: usize = 256;
const STREAM_BYTES: usize = 768;

/// A connection starts with a fixed text of this length. Then come the frames. Each has a header, with the length of
/// its payload in three bytes, its type, its flags, and its stream in four bytes.
const PREFACE_BYTES: u64 = 24;
const HEADER_BYTES: usize = 9;

/// Types of frames. A frame of an unknown type must be ignored.
const HEADERS: u8 = 1;
const WINDOW_UPDATE: u8 = 8;
const UNKNOWN: u8 = 0xFF;

/// What the connection's task shares with the socket that it has given to `h2`.
#[derive(Default)]
pub(super) struct Turn {
    /// The memory of the frames that have been read in the present turn.
    bytes: AtomicUsize,
    pub(super) last_accepted: AtomicU32,
    /// The peer has been told to make its new calls elsewhere.
    pub(super) is_leaving: AtomicBool,
}

impl Turn {
    pub(super) fn is_over(&self) -> bool {
        self.bytes.load(Relaxed) >= TURN_BYTES
    }

    pub(super) fn start_next(&self) {
        self.bytes.store(0, Relaxed);
    }
}

pub(super) struct InTurns<Socket> {
    /// Its limit is what is left of the present header or payload.
    socket: Take<BufReader<Socket>>,
    /// The present frame's header, and how much of it has been read and has been passed on.
    header: [u8; HEADER_BYTES],
    filled: usize,
    given: usize,
    turn: Arc<Turn>,
    /// The latest write is waiting for the peer to read.
    is_blocked: bool,
    /// The frames that have been read since the output was last free, less the bytes that have been written since.
    backlog: usize,
}

impl<Socket: AsyncRead> InTurns<Socket> {
    pub(super) fn new(socket: Socket, turn: Arc<Turn>) -> Self {
        let socket = BufReader::new(socket).take(PREFACE_BYTES);
        Self {
            socket,
            header: [0; _],
            filled: HEADER_BYTES,
            given: HEADER_BYTES,
            turn,
            is_blocked: false,
            backlog: 0,
        }
    }

    fn start_frame(&mut self) {
        let [high, middle, low, kind, _, stream @ ..] = &mut self.header;
        let length = u32::from_be_bytes([0, *high, *middle, *low]);
        let mut bytes = ENTRY_BYTES + length as usize;
        let reply_bytes = if *kind == HEADERS { STREAM_BYTES } else { 0 };
        self.backlog = if self.is_blocked { self.backlog + bytes + reply_bytes } else { 0 };
        if self.turn.is_leaving.load(Relaxed) {
            // After its last GOAWAY, `h2` ignores a stream that came too late. But it takes a WINDOW_UPDATE for that
            // stream as an error, and ends the connection with its open calls. So we hide such a frame. A turn now
            // ends after each frame, so that every stream which came in time has been accepted.
            if *kind == WINDOW_UPDATE && u32::from_be_bytes(*stream) > self.turn.last_accepted.load(Relaxed) {
                *kind = UNKNOWN;
            }
            bytes = TURN_BYTES;
        }
        self.turn.bytes.fetch_add(bytes, Relaxed);
        self.socket.set_limit(length.into());
    }
}

impl<Socket: AsyncRead + Unpin> AsyncRead for InTurns<Socket> {
    fn poll_read(self: Pin<&mut Self>, task: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.socket.limit() == 0 && this.given == HEADER_BYTES {
            if this.turn.is_over() {
                // The connection starts the next turn when it is polled again.
                task.waker().wake_by_ref();
                return Poll::Pending;
            }
            if this.is_blocked && this.backlog >= TURN_BYTES {
                // The write that gets through wakes this task.
                return Poll::Pending;
            }
            this.socket.set_limit(HEADER_BYTES as u64);
            this.filled = 0;
            this.given = 0;
        }
        while this.filled < HEADER_BYTES {
            let mut rest = ReadBuf::new(&mut this.header[this.filled..]);
            ready!(Pin::new(&mut this.socket).poll_read(task, &mut rest))?;
            if rest.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
            this.filled += rest.filled().len();
            if this.filled == HEADER_BYTES {
                this.start_frame();
            }
        }
        if this.given == HEADER_BYTES {
            return Pin::new(&mut this.socket).poll_read(task, buffer);
        }
        let count = buffer.remaining().min(HEADER_BYTES - this.given);
        buffer.put_slice(&this.header[this.given..][..count]);
        this.given += count;
        Poll::Ready(Ok(()))
    }
}

impl<Socket: AsyncRead + AsyncWrite + Unpin> AsyncWrite for InTurns<Socket> {
    fn poll_write(self: Pin<&mut Self>, task: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(task, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        task: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let written = Pin::new(this.socket.get_mut()).poll_write_vectored(task, slices);
        this.is_blocked = written.is_pending();
        let count = ready!(written)?;
        if this.backlog >= TURN_BYTES {
            task.waker().wake_by_ref();
        }
        this.backlog = this.backlog.saturating_sub(count);
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.get_ref().is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(self.socket.get_mut()).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(self.socket.get_mut()).poll_shutdown(task)
    }
}
