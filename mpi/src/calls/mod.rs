//! The functions of the table, as methods of [`Call`](crate::Call), one family a file.
//!
//! A method has the arguments of its C function. One that is generic over an
//! [`Integer`](crate::arguments::Integer) serves the large-count function too.

pub mod attributes;
mod collectives;
mod communicators;
mod constructors;
mod datatypes;
mod environment;
mod epochs;
pub mod errors;
mod grids;
mod groups;
pub mod info;
pub mod messages;
pub mod objects;
pub mod operations;
pub mod probes;
mod reductions;
pub mod requests;
mod short_messages;
mod short_transfers;
mod statuses;
mod transfers;
pub mod windows;
