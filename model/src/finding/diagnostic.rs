//! A finding in words, ready for any output format.

use std::panic::Location;
use transom_runtime::Rank;
use transom_runtime::backend::SourceSpan;

/// The family of a finding.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// Two conflicting accesses that nothing orders.
    Race,
    /// No thread can go on.
    Deadlock,
    /// A thread polls for something that cannot happen.
    Livelock,
    /// A call outside its epoch, or a false assertion about one.
    Epoch,
    /// An access outside a window or buffer.
    Bounds,
    /// Memory that ends while an operation may use it.
    Lifetime,
    /// Arithmetic on window memory that was never written.
    Uninitialised,
    /// A call that the thread level does not allow.
    ThreadLevel,
    /// A wrong argument.
    Argument,
    /// The program's own check failed.
    Assertion,
    /// The program or the runtime cannot go on.
    Crash,
    /// The runtime broke a promise.
    Protocol,
}

/// Whether a finding fails the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// It does.
    Error,
}

/// Whose fault a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Blame {
    /// The program breaks a rule of the standard.
    Program,
    /// The program is within the rules.
    Runtime,
}

/// A place in the checked program's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    /// A call in Rust source.
    Rust(&'static Location<'static>),
    /// A panic in Rust source: its file, line and column.
    Panic(std::sync::Arc<(String, u32, u32)>),
    /// Text of the program's [`Source`](crate::Source).
    Span(SourceSpan),
    /// An instruction of a [hosted](crate::hosted) program.
    Code(std::sync::Arc<super::Code>),
}

impl Site {
    /// Equal for the sites of one fault. Compiled code has many for each line.
    pub(crate) fn identity(&self) -> u64 {
        let Site::Code(code) = self else { return crate::hash::hash(self) };
        let super::Frame { path, line, .. } = code.innermost();
        crate::hash::hash((std::path::Path::new(path).file_name(), line))
    }

    pub(crate) fn is_in_while(&self) -> bool {
        matches!(self, Site::Code(code) if code.innermost().in_while)
    }
}

/// A thread of a rank, at a site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Where in the source.
    pub site: Site,
    /// Which rank.
    pub rank: Rank,
    /// Which of its threads. The main one is 0.
    pub thread: usize,
}

/// Words about one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub place: Place,
    /// What happens there.
    pub text: String,
    /// Whether it is part of the fault, rather than context.
    pub primary: bool,
    /// The name of the window that the call there uses.
    pub window: Option<String>,
}

/// A finding in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The family.
    pub kind: Kind,
    /// A stable name for the rule that was broken.
    pub rule: &'static str,
    /// Whether it fails the check.
    pub severity: Severity,
    /// Whose fault it is.
    pub blame: Blame,
    /// One sentence.
    pub message: String,
    /// The places, the first of them primary. A deadlock has one for each blocked thread.
    pub labels: Vec<Label>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What would mend it.
    pub help: Option<String>,
    /// The bytes that it is about: whose they are, and where in their window or variable.
    pub bytes: Option<(Rank, std::ops::Range<usize>)>,
    /// In a hang, who waits for whom.
    pub waits: Vec<Wait>,
}

/// A thread that waits for a rank, or for one of its threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    /// Who waits, and where.
    pub place: Place,
    /// For which rank.
    pub rank: Rank,
    /// For which of its threads, if it is a particular one.
    pub thread: Option<usize>,
    /// Whether the two are among those that all wait for each other.
    pub in_cycle: bool,
}
