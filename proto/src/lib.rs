//! The `curling.v1` schema, as `curling-server` and `curling-client` share it.
//!
//! The stable interface is the file `curling/v1/solver.proto`. The Rust items here follow the
//! versions of tonic and prost and are no public API: use `curling-client`, or generate your own.

mod codec;
mod convert;

#[doc(hidden)]
pub use codec::SharedBatchCodec;
#[doc(hidden)]
pub use convert::{WireError, duration, throw_limit};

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
