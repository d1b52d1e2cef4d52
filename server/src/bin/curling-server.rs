//! The `curling-server` binary.

use std::{env, process::ExitCode};

/// Batches are made on one thread and dropped on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    curling_server::cli::main(env::args_os().collect()).into()
}
