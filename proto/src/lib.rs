//! The `curling.v1` schema, as `curling-server` and `curling-client` share it.
//!
//! The stable interface is the file `curling/v1/solver.proto`. The Rust items here follow the
//! versions of tonic and prost and are no public API: use `curling-client`, or generate your own.

mod codec;
mod convert;
#[doc(hidden)]
pub mod credentials;
#[doc(hidden)]
pub mod flat;

#[doc(hidden)]
pub use codec::{Codec, Decode, Encode};
#[doc(hidden)]
pub use convert::{WireError, board, directions, duration, replay, throw_limit, time_limit, wire_route};

#[doc(hidden)]
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("curling.v1");
}

/// The schema and its imports, for reflection.
#[doc(hidden)]
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The most boards in a batch.
#[doc(hidden)]
pub const MAX_BATCH_BOARDS: usize = 4096;

/// The size of the largest request.
#[doc(hidden)]
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// The highest `count_routes_up_to`.
#[doc(hidden)]
pub const MAX_ROUTE_COUNT: u32 = 1_000_000;
