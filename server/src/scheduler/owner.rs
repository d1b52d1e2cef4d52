//! Whose work it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Default)]
pub(super) struct Owner {
    withdrawn: AtomicBool,
}

/// An owner's address. Whatever is filed under it keeps the owner alive, so no other has the same.
pub(super) type Key = usize;

impl Owner {
    pub(super) fn key(self: &Arc<Self>) -> Key {
        Arc::as_ptr(self).addr()
    }

    pub(super) fn withdraw(&self) {
        self.withdrawn.store(true, Relaxed);
    }

    pub(super) fn has_withdrawn(&self) -> bool {
        self.withdrawn.load(Relaxed)
    }
}
