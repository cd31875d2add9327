//! Checks a one-sided program, and the runtime beneath it, on every schedule.
//!
//! The program is a function that is generic over [`Backend`](transom_runtime::Backend), so the
//! same one also runs in real processes through `transom_runtime::launch`.
//!
//! ```
//! use transom_model::Kind;
//! use transom_runtime::{Assert, Backend, Comm, Result};
//!
//! fn shift<B: Backend>(comm: &Comm<B>, flush: bool) -> Result<()> {
//!     let window = comm.allocate::<u64>(1)?;
//!     window.lock_all(Assert::NONE)?;
//!     window.put(7, comm.rank().next(comm.size()), 0)?;
//!     if flush {
//!         window.flush_all()?;
//!     }
//!     comm.barrier()?;
//!     assert_eq!(window.local().load(0)?, 7);
//!     window.unlock_all()?;
//!     window.free()
//! }
//!
//! transom_model::check(2, |comm| shift(comm, true)).assert_verified();
//! let report = transom_model::check(2, |comm| shift(comm, false));
//! assert_eq!(report.findings[0].diagnostic.kind, Kind::Race);
//! ```

mod faults;
mod finding;
mod hash;
pub mod hosted;
mod interruption;
mod intervals;
mod kernel;
mod monitor;
mod panics;
mod program;
mod report;
mod search;
mod settings;
mod sim;
mod standard;
mod token;
mod weak;

pub use faults::Fault;
pub use finding::{Blame, Diagnostic, Finding, Kind, Label, Place, Rule, Severity, Site, Wait};
pub use interruption::{interruption, is_late};
pub use monitor::{Model, Protocol, Sighting, witness_findings};
pub use program::{Program, Source};
pub use report::{Action, Allowance, Suppressed, Suppressions, Synchronisation, timeline};
pub use report::{Refusal, Report, SourceError, TraceStep, Verdict, harmless};
pub use search::{explore, replay};
pub use settings::{Engine, Filter, Level, Progress, Route, Settings, Shard, Watcher};
pub use sim::meter::{Costs, measure};
pub use token::{Token, TokenError};

use transom_runtime::{Comm, Result};

/// Checks `body` on `ranks` ranks, on every schedule that the standard allows.
///
/// For the runtime level or another engine, see [`explore`].
pub fn check(
    ranks: usize,
    body: impl Fn(&Comm<Model>) -> Result<()> + Send + Sync + 'static,
) -> Report {
    explore(&Program::new(ranks, body), &Settings::default())
}
