//! What a call can refuse, and why.

use crate::backend::Flavour;
use crate::{Datatype, Op, Rank};

/// The result of a runtime call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The family of an [`Error`]. The checker reports it as the finding's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A call that the window's epochs do not allow.
    Epoch,
    /// An access outside a window, buffer or array.
    Bounds,
    /// A call that the thread level does not allow.
    ThreadLevel,
    /// An argument that is wrong whatever the state.
    Argument,
    /// The program's own check failed.
    Assertion,
    /// The program cannot go on.
    Crash,
    /// The machine or the transport failed.
    System,
}

/// Misuse of the runtime, or a failure beneath it.
///
/// A variant's name in kebab case is its [`rule`](Error::rule).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Error {
    #[error("no access epoch is open to {target}")]
    NoEpoch { target: Rank },
    #[error("`{call}` needs an earlier `{opener}`")]
    NotOpened { call: &'static str, opener: &'static str },
    #[error("`{call}` is called while {open} is open on the window")]
    EpochOverlap { call: &'static str, open: &'static str },
    #[error("`{call}` is called while another thread opens or closes the epoch")]
    EpochInTransition { call: &'static str },
    #[error("the window is freed while {open} is open")]
    EpochLeftOpen { open: &'static str },
    #[error("the fence asserts `noprecede`, but operations were issued since the last one")]
    FalseNoprecede,
    #[error("the window was created with `no_locks`, but is locked")]
    FalseNoLocks,
    #[error("`{call}` makes a request, which only a lock epoch allows")]
    RequestOutsideLock { call: &'static str },
    #[error("the rank ends with {count} of its requests unfinished")]
    RequestsLeftOpen { count: usize },
    #[error("wrong synchronisation of RMA calls (MPI_ERR_RMA_SYNC)")]
    RmaSync,

    #[error("bytes {start}..{end} are outside the {size} bytes that {target} exposes")]
    OutsideWindow { target: Rank, start: u128, end: u128, size: usize },
    #[error("bytes {start:#x}..{end:#x} are in no region that {target} has attached")]
    NotAttached { target: Rank, start: u128, end: u128 },
    #[error("elements {start}..{end} are outside a buffer of {len}")]
    OutsideBuffer { start: i128, end: i128, len: usize },
    #[error("element {index} is before the start of the window on {target}")]
    BeforeWindow { target: Rank, index: i128 },
    #[error("bytes {start}..{end} begin before the start of the window on {target}")]
    BytesBeforeWindow { target: Rank, start: i128, end: i128 },
    #[error("the range {start}..{end} ends before it starts")]
    ReversedRange { start: i128, end: i128 },
    #[error("there is no member {index} in an array of {len}")]
    NoSuchMember { index: i128, len: usize },

    #[error("the thread level is `single`, but the rank starts threads")]
    ThreadsUnderSingle,
    #[error("the thread level is `funneled`, but `{call}` is not called by the main thread")]
    NotMainThread { call: &'static str },
    #[error("the thread level is `serialized`, but `{call}` overlaps another thread's call")]
    NotSerialized { call: &'static str },
    #[error("`{call}` overlaps another collective call of the same rank")]
    ConcurrentCollectives { call: &'static str },

    #[error("there is no rank {rank} in a job of {size}")]
    NoSuchRank { rank: i128, size: usize },
    #[error("{rank} is in the group twice")]
    DuplicateRank { rank: Rank },
    #[error("`{op}` is not defined for {datatype}")]
    UndefinedOp { op: Op, datatype: Datatype },
    #[error("`no_op` only reads, so it needs a call that fetches")]
    NoOpWithoutResult,
    #[error("compare-and-swap is defined for integers, not for {datatype}")]
    UndefinedCompare { datatype: Datatype },
    #[error("the {role} holds {found} elements, where {expected} are needed")]
    LengthMismatch { role: &'static str, expected: usize, found: usize },
    #[error("the {role} holds {found}, where {expected} is needed")]
    TypeMismatch { role: &'static str, expected: Datatype, found: Datatype },
    #[error("the origin and result buffers overlap")]
    OverlappingBuffers,
    #[error("`{call}` takes no assertion `{assertion}`")]
    InvalidAssertion { call: &'static str, assertion: String },
    #[error("`{call}` needs a {needs} window")]
    WrongFlavour { call: &'static str, needs: Flavour },
    #[error("the memory overlaps a region that is already attached")]
    AlreadyAttached,
    #[error("no region is attached at displacement {displacement}")]
    NoSuchRegion { displacement: usize },
    #[error("a message of {sent} bytes does not fit the {room} bytes that receive it")]
    Truncated { sent: usize, room: usize },
    #[error("there is no active request to complete")]
    InactiveRequest,
    #[error("the ranks' collective calls do not match: {0}")]
    CollectiveMismatch(String),
    #[error("{asked} {what} are outside the limit of 1 to {limit}")]
    Limit { what: &'static str, asked: u128, limit: usize },
    #[error("{0}")]
    InvalidArgument(String),

    #[error("{0}")]
    Assertion(String),
    #[error("{0}")]
    Crash(String),
    #[error("{0}")]
    System(String),
    /// A rule of a front end's own.
    #[error("{message}")]
    Custom { kind: ErrorKind, rule: &'static str, message: String },
    /// Another error, with the place in a front end's source that caused it.
    #[error("{place}: {error}")]
    Located { place: String, error: Box<Error> },
}

impl Error {
    /// A transport's error, with its target as a wider group numbers it.
    pub(crate) fn renumbered(self, wider: impl FnOnce(Rank) -> Rank) -> Error {
        match self {
            Error::NotAttached { target, start, end } => {
                Error::NotAttached { target: wider(target), start, end }
            }
            other => other,
        }
    }

    /// The family that this error belongs to.
    pub fn kind(&self) -> ErrorKind {
        use Error::*;
        match self {
            NoEpoch { .. }
            | NotOpened { .. }
            | EpochOverlap { .. }
            | EpochInTransition { .. }
            | EpochLeftOpen { .. }
            | FalseNoprecede
            | FalseNoLocks
            | RequestOutsideLock { .. }
            | RequestsLeftOpen { .. }
            | RmaSync => ErrorKind::Epoch,
            OutsideWindow { .. }
            | NotAttached { .. }
            | OutsideBuffer { .. }
            | BeforeWindow { .. }
            | BytesBeforeWindow { .. }
            | ReversedRange { .. }
            | NoSuchMember { .. } => ErrorKind::Bounds,
            ThreadsUnderSingle
            | NotMainThread { .. }
            | NotSerialized { .. }
            | ConcurrentCollectives { .. } => ErrorKind::ThreadLevel,
            NoSuchRank { .. }
            | DuplicateRank { .. }
            | UndefinedOp { .. }
            | NoOpWithoutResult
            | UndefinedCompare { .. }
            | LengthMismatch { .. }
            | TypeMismatch { .. }
            | OverlappingBuffers
            | InvalidAssertion { .. }
            | WrongFlavour { .. }
            | AlreadyAttached
            | NoSuchRegion { .. }
            | Truncated { .. }
            | InactiveRequest
            | CollectiveMismatch(_)
            | Limit { .. }
            | InvalidArgument(_) => ErrorKind::Argument,
            Assertion(_) => ErrorKind::Assertion,
            Crash(_) => ErrorKind::Crash,
            System(_) => ErrorKind::System,
            Custom { kind, .. } => *kind,
            Located { error, .. } => error.kind(),
        }
    }

    /// A stable name for the rule that was broken, such as `no-epoch`.
    pub fn rule(&self) -> &'static str {
        match self.unlocated() {
            Error::Custom { rule, .. } => rule,
            error => error.into(),
        }
    }

    /// The error without any [`Located`](Error::Located) wrapper.
    pub fn unlocated(&self) -> &Error {
        match self {
            Error::Located { error, .. } => error.unlocated(),
            error => error,
        }
    }

    /// A failure of the machine while the runtime was `doing` something.
    pub fn system(doing: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Error::System(format!("cannot {doing}: {cause}"))
    }

    /// Refuses a count of `what` outside `1..=limit`.
    pub fn check_limit(what: &'static str, asked: usize, limit: usize) -> Result<()> {
        if (1..=limit).contains(&asked) {
            return Ok(());
        }
        Err(Error::Limit { what, asked: asked as u128, limit })
    }
}
