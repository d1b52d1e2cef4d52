//! The plumbing that `curling-server` and `curling-client` both need, apart from the schema. It is no public API.

#![doc(hidden)]

pub mod credentials;
pub mod socket;
#[cfg(feature = "cli")]
pub mod startup;
