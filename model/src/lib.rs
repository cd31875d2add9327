//! Checks a one-sided program, and the runtime beneath it, on every schedule.

mod finding;
mod report;
mod settings;

pub use finding::{Blame, Diagnostic, Finding, Kind, Label, Place, Severity, Site};
pub use report::{Refusal, Report, SourceError, TraceStep, Verdict, harmless};
pub use settings::{Engine, Fault, Level, Settings, Shard};

/// The text of a program that a front end interprets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The file, as the user named it.
    pub path: String,
    /// Its text, with no byte order mark and with `\n` line ends.
    pub text: std::sync::Arc<str>,
}

/// A schedule.
#[derive(Clone, Debug)]
pub struct Token;

impl std::fmt::Display for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("")
    }
}
