//! The shared-memory transport.

mod deposits;
mod endpoint;
mod errand;
mod exposed;
mod header;
mod link;
mod mapped;
mod private;
mod relay;
mod ring;
mod stage;

pub(super) use endpoint::Endpoint;
pub(super) use link::Link;
pub(super) use relay::Relay;
pub(super) use stage::{Shown, Stage};
