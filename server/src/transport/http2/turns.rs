//! Reads a connection in turns, each of which makes `h2` take only a little memory. Left to itself, `h2` would take
//! in all the frames that the socket has, which can be tens of thousands.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, BufReader, ReadBuf, Take};

/// A turn ends with the frame that brings its memory to this.
const TURN_BYTES: usize = 32 << 10;

/// What `h2` keeps for a frame, besides its payload.
const ENTRY_BYTES: usize = 256;

/// A connection starts with a fixed text of this length. Then come the frames, each with a header whose first three
/// bytes are the length of its payload.
const PREFACE_BYTES: u64 = 24;
const HEADER_BYTES: usize = 9;

/// The memory of the frames that have been read in the present turn.
#[derive(Clone, Default)]
pub(super) struct Turn(Arc<AtomicUsize>);

impl Turn {
    pub(super) fn is_over(&self) -> bool {
        self.0.load(Relaxed) >= TURN_BYTES
    }

    pub(super) fn start_next(&self) {
        self.0.store(0, Relaxed);
    }
}

pub(super) struct InTurns<Input> {
    /// Its limit is what is left of the present header or payload.
    input: Take<BufReader<Input>>,
    /// What has been read of the present header. It is `None` within a payload.
    header: Option<([u8; HEADER_BYTES], usize)>,
    turn: Turn,
}

impl<Input: AsyncRead> InTurns<Input> {
    pub(super) fn new(input: Input) -> (Self, Turn) {
        let turn = Turn::default();
        (Self { input: BufReader::new(input).take(PREFACE_BYTES), header: None, turn: turn.clone() }, turn)
    }
}

impl<Input: AsyncRead + Unpin> AsyncRead for InTurns<Input> {
    fn poll_read(self: Pin<&mut Self>, task: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { input, header, turn } = self.get_mut();
        if input.limit() == 0 {
            if turn.is_over() {
                // The connection starts the next turn when it is polled again.
                task.waker().wake_by_ref();
                return Poll::Pending;
            }
            input.set_limit(HEADER_BYTES as u64);
            *header = Some(([0; HEADER_BYTES], 0));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut *input).poll_read(task, buffer))?;
        let new_bytes = &buffer.filled()[before..];
        if let Some((bytes, filled)) = header {
            bytes[*filled..][..new_bytes.len()].copy_from_slice(new_bytes);
            *filled += new_bytes.len();
            if *filled == HEADER_BYTES {
                let length = u32::from_be_bytes([0, bytes[0], bytes[1], bytes[2]]);
                turn.0.fetch_add(ENTRY_BYTES + length as usize, Relaxed);
                input.set_limit(length.into());
                *header = None;
            }
        }
        Poll::Ready(Ok(()))
    }
}
