//! The allocator, set up so that the process's resident size follows what it really holds.

use std::time::Duration;

/// Batches are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Freed memory goes back to the system after this many milliseconds. The default is a second.
const PURGE_DELAY: std::ffi::c_long = 10;

const COLLECT_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY);
}

/// The allocator returns memory only while it is being used, so an idle server would keep it all.
pub(crate) async fn keep_returning_memory() {
    loop {
        tokio::time::sleep(COLLECT_INTERVAL).await;
        mimalloc::collect(true);
    }
}
