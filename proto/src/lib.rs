//! The `curling.v1` schema, its generated code, and conversions to and from the core's types.
//!
//! The stable interface is the file `curling/v1/solver.proto`. The Rust items here follow the
//! versions of tonic and prost and may change with any release: use `curling-client`, or generate your own.

mod codec;
mod convert;
pub mod flat;
mod values;

pub use client::solver_service_client::SolverServiceClient;
pub use codec::{Codec, Decode, Encode, Encoded};
pub use convert::{WireError, board, directions, duration, throw_limit, time_limit, wire_route};
pub use prost_types::Duration as WireDuration;

#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("curling.v1");
}

#[allow(unreachable_pub, clippy::all)]
mod client {
    tonic::include_proto!("client/curling.v1");
}

macro_rules! rpcs {
    ($($name:ident: $is_streaming:literal,)*) => {
        /// The RPCs of the schema. A `match` on this stops compiling when the schema gains one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Rpc { $($name),* }

        impl Rpc {
            /// Every RPC, in the order of the schema.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its name in the schema.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }

            /// Whether it takes or gives a stream of messages.
            pub fn is_streaming(self) -> bool {
                match self { $(Self::$name => $is_streaming),* }
            }
        }
    };
}

tonic::include_proto!("rpc");

/// The service's full name, with which the path of each of its methods starts.
pub const SERVICE_NAME: &str = "curling.v1.SolverService";

/// The schema and its imports, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The most boards in a batch.
pub const MAX_BATCH_BOARDS: usize = 4096;

/// The size of the largest request.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// The highest `count_routes_up_to`.
pub const MAX_ROUTE_COUNT: u32 = 1_000_000;

/// An `INTERNAL` status that starts like this is a bug in the server, so a retry would not help.
pub const SEARCH_FAILED: &str = "a search failed";

/// What to tell a caller who has sent an unknown direction.
pub const DIRECTION_HELP: &str =
    "a direction is DIRECTION_UP, DIRECTION_RIGHT, DIRECTION_DOWN or DIRECTION_LEFT";
