//! The whole-process benchmark. `docs/performance.md` explains its figures.

#[cfg(target_os = "linux")]
mod parts;

/// The binaries' allocator, so that the core and the server without a search compare with them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    #[cfg(target_os = "linux")]
    parts::main();
    #[cfg(not(target_os = "linux"))]
    eprintln!("This benchmark needs Linux, to pin cores and to read memory and processor time.");
}
