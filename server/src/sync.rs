//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks state that stays whole even if a holder panics.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
