//! Keeps the process's resident size within its budget, by telling mimalloc when to return freed memory to the system.
//! mimalloc must be the global allocator.

use std::{ffi::c_long, time::Duration};

use mimalloc::sys::mi_option_purge_delay;
use tokio::runtime::Handle;

use crate::{Server, limits::Limits};

const USUAL_DELAY: c_long = 10;
const SHORT_DELAY: c_long = 1;

/// What the short delay adds does not shrink with the budget, so it is used only while at least this much is free.
const LEAST_ROOM_FOR_SHORT_DELAY: usize = 192 << 20;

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
            mimalloc::option_set(mi_option_purge_delay, purge_delay(&server.shared.limits));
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

/// mimalloc keeps freed memory for a few times this many milliseconds, in case it is needed again. Under a flood of
/// large requests, even the shortest delay adds tens of megabytes to the resident size. But with none, each search gets
/// all its pages from the system again, which costs up to a fifth of the throughput. So the delay falls as memory fills.
fn purge_delay(limits: &Limits) -> c_long {
    if !limits.is_over_half_full() {
        return USUAL_DELAY;
    }
    // A batch keeps its reservation while it waits for a hard board, although its message is gone by then. So a server
    // can be full and yet hold little. Where the system tells the resident size, that decides.
    let total = limits.budget.total;
    let room_for_short_delay = LEAST_ROOM_FOR_SHORT_DELAY.max(total / 8 * 3);
    match resident_bytes() {
        Some(bytes) if bytes <= total / 2 => USUAL_DELAY,
        Some(bytes) if bytes + room_for_short_delay <= total => SHORT_DELAY,
        _ => 0,
    }
}

fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(size.trim().parse::<usize>().ok()? << 10)
}
