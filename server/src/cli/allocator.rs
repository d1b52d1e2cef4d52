//! Steers mimalloc, which must be the global allocator, so that the process's resident size follows what it really holds.

use std::time::Duration;

use crate::Server;
use mimalloc::sys::mi_option_purge_delay;
use tokio::runtime::Handle;

/// Freed memory goes back to the system after this many milliseconds. Giving it back at once costs
/// a tenth of the throughput, so that is done only while the server is short of memory.
const PURGE_DELAY: std::ffi::c_long = 10;

const CHECK_INTERVAL: Duration = Duration::from_millis(200);
const CHECKS_BETWEEN_COLLECTIONS: usize = 10;

/// Huge pages would double the memory held, for no measurable speed.
pub(crate) fn forbid_huge_pages() {
    mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 0);
    // If this fails, the server only holds more memory.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

pub(crate) async fn steer(server: &Server) {
    loop {
        for _ in 0..CHECKS_BETWEEN_COLLECTIONS {
            mimalloc::option_set(
                mi_option_purge_delay,
                if server.shared.limits.is_over_half_full() { 0 } else { PURGE_DELAY },
            );
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
        // A thread returns memory only while it allocates, so an idle server would keep what it once had.
        for _ in 0..Handle::current().metrics().num_workers() {
            tokio::spawn(async {
                mimalloc::collect(true);
                // This keeps one thread from taking all of these tasks.
                std::thread::sleep(Duration::from_micros(300));
            });
        }
    }
}
