//! The shared-memory transport.

mod endpoint;
mod link;

pub(super) use endpoint::Endpoint;
pub(super) use link::Link;
