//! What callers share besides the cores: memory, and places for calls and connections.

mod activity;
mod allowance;
mod memory;
mod quota;

pub(crate) use self::activity::{Activity, Busy};
pub(crate) use self::allowance::Allowance;
pub(crate) use self::memory::{CallMemory, Reservation};
pub(crate) use self::quota::{Holder, Quota};

/// A caller may send this much on one stream before the server has read it.
pub(crate) const STREAM_WINDOW: usize = 256 << 10;

/// The buffers of a connection, with its health watcher.
pub(crate) const CONNECTION_BYTES: usize = 64 << 10;

/// With less than this, the largest search and the largest request would not both have room.
pub(crate) const MIN_MEMORY: usize = 192 << 20;

/// The program itself, its threads, and the calls that need no token.
const FIXED_BYTES: usize = 16 << 20;

const MAX_CONNECTIONS: usize = 1024;

/// How the server's memory is divided.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) total: usize,
    /// The bytes for the slow lane's seats. By default, that is a full seat for each core and some more.
    pub(crate) searches: usize,
    /// The bytes for calls and connections.
    pub(crate) calls: usize,
    /// Connections may take an eighth of the total.
    pub(crate) max_connections: usize,
}

impl Budget {
    pub(crate) fn new(max_memory: Option<usize>, threads: usize) -> Self {
        let default = threads.saturating_add(2).saturating_mul(128 << 20);
        let total = max_memory.unwrap_or(default).max(MIN_MEMORY);
        let searches = (32 << 20) + total / 32 * 13;
        let max_connections = MAX_CONNECTIONS.min(total / 8 / CONNECTION_BYTES);
        Self { total, searches, calls: total - searches - FIXED_BYTES, max_connections }
    }
}
