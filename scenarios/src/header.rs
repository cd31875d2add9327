//! What a scenario says about how it is to be checked, and what the check should find.

use std::num::NonZeroU32;
use transom_runtime::backend::SourceSpan;
use transom_runtime::{ThreadLevel, Transport};

/// A scenario's settings. `None` means that it has no such line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Which threads may call the runtime.
    pub thread_level: ThreadLevel,
    /// What is checked.
    pub level: Option<Word>,
    /// How schedules are chosen.
    pub engine: Option<Word>,
    /// The bug to switch on in the runtime.
    pub fault: Option<Word>,
    /// How ranks reach each other.
    pub transport: Option<Transport>,
    /// The work requests that `ib` keeps in flight to one peer.
    pub depth: Option<NonZeroU32>,
    /// The work requests that `ib` keeps in flight to all peers.
    pub total_depth: Option<NonZeroU32>,
    /// The `expect` lines, in order.
    pub expectations: Vec<Expectation>,
}

/// A word from the checker's vocabulary, which this crate does not know and so cannot validate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The word.
    pub text: String,
    /// Where it stands.
    pub span: SourceSpan,
}

/// An `expect` line: one check, and its result. Its settings replace the header's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// A verdict, or the kind of a finding.
    pub outcome: Word,
    /// The rule that the finding names.
    pub rule: Option<Word>,
    /// Values for parameters.
    pub definitions: Vec<(String, i64)>,
    /// The number of ranks.
    pub ranks: Option<usize>,
    /// What is checked.
    pub level: Option<Word>,
    /// How schedules are chosen.
    pub engine: Option<Word>,
    /// The bug to switch on in the runtime.
    pub fault: Option<Word>,
    /// How ranks reach each other.
    pub transport: Option<Transport>,
    /// The whole line.
    pub span: SourceSpan,
}
