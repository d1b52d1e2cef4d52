//! Who is calling. Cores and limits are shared among callers, however many calls each has open.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// All calls with tokens of one name have the same caller. Without a named token, each connection is a caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Caller {
    /// The hash of the name, which several tokens may share.
    Named(u64),
    Connection(u64),
}

impl Caller {
    pub(crate) fn named(name: &str) -> Self {
        Self::Named(BuildHasherDefault::<DefaultHasher>::default().hash_one(name))
    }

    pub(crate) fn is_named(self) -> bool {
        matches!(self, Self::Named(_))
    }

    pub(crate) fn new_connection() -> Self {
        static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
        Self::Connection(CONNECTIONS.fetch_add(1, Relaxed))
    }
}
