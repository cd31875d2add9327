//! What a check finds. Findings are typed values, and `describe` alone turns them into words.

mod diagnostic;

pub use diagnostic::{Blame, Diagnostic, Kind, Label, Place, Severity, Site};

/// One distinct fault, with a schedule that shows it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The fault in words.
    pub diagnostic: Diagnostic,
    /// Replays it.
    pub schedule: crate::Token,
}
