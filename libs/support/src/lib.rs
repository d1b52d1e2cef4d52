//! The plumbing that `curling-server` and `curling-client` both need, apart from the schema.
//! It may change with any release.

pub mod credentials;
pub mod socket;
#[cfg(feature = "cli")]
pub mod startup;
