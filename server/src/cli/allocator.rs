//! Keeps the process's resident size within its budget, by telling mimalloc when to return freed memory to the system.
//! mimalloc must be the global allocator.

use std::{ffi::c_long, time::Duration};

use mimalloc::sys::mi_option_purge_delay;
use tokio::runtime::Handle;

use crate::{Server, limits::Limits};

/// mimalloc keeps freed memory for a few times this many milliseconds, in case it is needed again. Under a flood of
/// large requests, that can double the resident size.
const PURGE_DELAY: c_long = 10;

/// The delay while the server is short of memory. It is not zero, because each search would then have to get all its
/// pages from the system again, which costs up to a fifth of the throughput.
const SHORT_PURGE_DELAY: c_long = 1;

const CHECK_INTERVAL: Duration = Duration::from_millis(50);
const CHECKS_BETWEEN_COLLECTIONS: usize = 40;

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
            let delay =
                if is_short_of_memory(&server.shared.limits) { SHORT_PURGE_DELAY } else { PURGE_DELAY };
            mimalloc::option_set(mi_option_purge_delay, delay);
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
        // A thread returns memory only while it allocates, so an idle server would keep what it once had.
        for _ in 0..Handle::current().metrics().num_workers() {
            tokio::spawn(async {
                mimalloc::collect(true);
                // The pause makes the other threads take the other tasks, so that every thread collects.
                std::thread::sleep(Duration::from_micros(300));
            });
        }
    }
}

/// A batch keeps its reservation while it waits for a hard board, although its message is gone by then. So a server
/// can be full and yet hold little. Where the system tells the resident size, that decides.
fn is_short_of_memory(limits: &Limits) -> bool {
    limits.is_over_half_full() && resident_bytes().is_none_or(|bytes| bytes > limits.budget.total / 2)
}

fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(size.trim().parse::<usize>().ok()? << 10)
}
