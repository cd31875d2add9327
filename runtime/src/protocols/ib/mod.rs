//! The InfiniBand transport, over the [`Nic`] trait.
//!
//! Each pair of ranks has two queue pairs. The request lane carries RDMA and active messages, so
//! a message arrives after the puts before it. The reply lane carries answers, whose handler
//! never waits, so a request handler that stalls on a full reply lane always gets going again.

mod atomics;
mod endpoint;
mod exposure;
mod handlers;
mod lane;
mod link;
mod message;
mod nic;
mod pack;

pub(super) use endpoint::Endpoint;
pub(super) use link::Link;
pub use nic::{Class, Completion, Limits, Listener, Nic, Payload, Queue, Request, Ticket, Work};
