//! A runtime for one-sided communication (RMA), with MPI's windows, epochs and accumulates.
//!
//! A program is a function that is generic over [`Backend`]. [`launch`] runs it in real processes,
//! and `transom_model::check` runs the same function on every schedule.
//!
//! ```
//! use transom_runtime::{Assert, Backend, Comm, Result};
//!
//! fn shift<B: Backend>(comm: &Comm<B>) -> Result<()> {
//!     let window = comm.allocate::<u64>(1)?;
//!     let next = comm.rank().next(comm.size());
//!     window.lock_all(Assert::NONE)?;
//!     window.put(next.0 as u64 + 100, next, 0)?;
//!     window.flush(next)?;
//!     comm.barrier()?;
//!     window.sync()?;
//!     assert_eq!(window.local().load(0)?, comm.rank().0 as u64 + 100);
//!     window.unlock_all()?;
//!     window.free()
//! }
//! transom_runtime::launch(2, shift).unwrap();
//! ```

#[cfg(not(all(target_os = "linux", target_endian = "little", target_pointer_width = "64")))]
compile_error!("transom runs on 64-bit little-endian Linux");

mod api;
pub mod backend;
mod config;
mod copy;
mod element;
mod error;
pub mod futex;
mod ids;
mod launch;
pub mod memory;
mod native;
pub mod platform;
pub mod protocols;
pub mod selection;
pub mod verbs;

pub use api::*;
pub use backend::{AccumulateOrdering, Amounts, Backend, Collective, Contribution, Flow, Hints};
pub use backend::{Incoming, Message, Outcome, Outgoing, Pattern, Probe, SendMode, Signature};
pub use config::{Collectives, Depths, Preferences, Transport};
pub use element::{Datatype, Element, Number, Op, Primitive, bits, combine};
pub use error::{Error, ErrorKind, Result};
pub use ids::*;
pub use launch::{Job, LaunchError, Membership, describe_adapter, join, launch, launch_test};
pub use native::Native;

/// Runs `body` as a function of its own, which keeps the common path of its caller short.
#[cold]
#[inline(never)]
#[doc(hidden)]
pub fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}
