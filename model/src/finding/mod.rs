//! What a check finds. Findings are typed values, and only this module turns them into words.

mod describe;
mod diagnostic;
mod problem;
mod races;
mod stuck;

pub(crate) use describe::describe;
pub use diagnostic::{Blame, Diagnostic, Kind, Label, Place, Severity, Site};
pub(crate) use problem::*;

/// One distinct fault, with a schedule that shows it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The fault in words.
    pub diagnostic: Diagnostic,
    /// Replays it.
    pub schedule: crate::Token,
}
