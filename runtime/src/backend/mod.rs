//! What the standard asks of a library.
//!
//! [`Comm`](crate::Comm) and [`Window`](crate::Window) have already checked arguments, epochs,
//! static bounds and the thread level, so a backend sees only calls that are in order. The
//! traits can be used as `dyn`, which lets the checker stack decorators on one type.

mod event;
mod operation;

pub use event::{Event, Loop, Sharing, SourceSpan};
pub use operation::{Accumulate, Action, Operation, Synchronise, Update};

use crate::memory::{Memory, Span};
use crate::{Error, Rank, Result, Tag, WindowId};

/// Every byte of window memory that was not zeroed reads as this until it is written.
pub const UNWRITTEN: u8 = 0xa5;

/// One rank's library.
pub trait Backend: Send + Sync + 'static {
    /// This rank's side of a window.
    type Window: BackendWindow;
    /// A mutex for the program's own threads.
    type Mutex: BackendMutex;

    /// The calling rank.
    fn rank(&self) -> Rank;
    /// The number of ranks.
    fn size(&self) -> usize;

    /// Zeroed memory for a buffer.
    fn allocate(&self, bytes: usize) -> Result<Memory>;
    /// A plain read by the program.
    fn load(&self, from: Span<'_>, into: &mut [u8]);
    /// A plain write by the program.
    fn store(&self, from: &[u8], into: Span<'_>);

    /// Creates a window, collectively.
    fn create(&self, spec: WindowSpec) -> Result<Created<Self::Window>>;
    /// Returns once every rank has called it.
    fn barrier(&self) -> Result<()>;
    /// A barrier that also returns each rank's `value`.
    fn allgather(&self, value: u64) -> Result<Vec<u64>>;
    /// The last call of a rank. It returns once no other rank needs this one.
    fn finalize(&self) -> Result<()>;

    /// Sends a message. It may wait for the matching receive.
    fn send(&self, destination: Rank, tag: Tag, bytes: &[u8]) -> Result<()>;
    /// Takes a matching message. Messages of one sender do not overtake each other.
    fn receive(&self, pattern: Pattern) -> Result<Message>;

    /// Runs `body(0)` on this thread and `body(1..threads)` on new ones, and joins them.
    fn parallel(&self, threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()>;
    /// A number that no other running thread of this rank has.
    fn thread(&self) -> u64;
    /// A new mutex.
    fn mutex(&self) -> Self::Mutex;
    /// Ends the job because of `error`.
    fn abort(&self, error: &Error) -> !;

    /// Hears what only a checker needs to know.
    #[inline]
    fn observe(&self, _event: Event<'_>) {}
}

/// One rank's side of a window. Any thread may call it.
pub trait BackendWindow: Send + Sync + 'static {
    /// Starts an operation.
    fn issue(&self, operation: Operation<'_>) -> Result<()>;
    /// Opens, completes or closes. Only [`Synchronise::Test`] can return `false`.
    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool>;
    /// Exposes `memory` at byte `offset` of a dynamic window.
    fn attach(&self, offset: usize, memory: &Memory) -> Result<()>;
    /// Withdraws what was attached at byte `offset`.
    fn detach(&self, offset: usize) -> Result<()>;
    /// Ends the window, collectively.
    fn free(&self) -> Result<()>;
}

/// A mutex that the program may hold across any call.
pub trait BackendMutex: Send + Sync + 'static {
    /// Runs `body` once, holding the mutex.
    fn hold(&self, body: &mut dyn FnMut());
}

/// Where a window's memory comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Flavour {
    /// The library allocates it.
    Allocated,
    /// The library allocates it, and every rank can load and store all of it.
    Shared,
    /// The program brings it.
    Created,
    /// The program attaches and detaches it as it goes.
    Dynamic,
}

/// One rank's arguments to [`Backend::create`].
#[derive(Clone)]
pub struct WindowSpec {
    /// The window's name on every rank.
    pub id: WindowId,
    /// Where the memory comes from.
    pub flavour: Flavour,
    /// The size of this rank's part.
    pub bytes: usize,
    /// This rank's part of a created window.
    pub memory: Option<Memory>,
    /// Whether memory that the library allocates starts as [`UNWRITTEN`] rather than zero.
    pub uninitialised: bool,
    /// The promise that no rank locks this window.
    pub no_locks: bool,
}

/// What [`Backend::create`] returns.
pub struct Created<W> {
    /// This rank's side.
    pub window: W,
    /// The size in bytes of each rank's part.
    pub sizes: Vec<usize>,
    /// Each rank's part if the window is shared. Otherwise only this rank's.
    pub parts: Vec<Memory>,
}

impl<W> Created<W> {
    /// The same window behind a decorator.
    pub fn map<V>(self, decorate: impl FnOnce(W) -> V) -> Created<V> {
        Created { window: decorate(self.window), sizes: self.sizes, parts: self.parts }
    }
}

/// The messages that a receive accepts. `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    /// The sender.
    pub source: Option<Rank>,
    /// The label.
    pub tag: Option<Tag>,
}

impl Pattern {
    /// Whether a message with this envelope is accepted.
    pub fn matches(self, source: Rank, tag: Tag) -> bool {
        self.source.is_none_or(|s| s == source) && self.tag.is_none_or(|t| t == tag)
    }
}

/// A received message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The sender.
    pub source: Rank,
    /// The label.
    pub tag: Tag,
    /// The contents.
    pub bytes: Vec<u8>,
}

impl<W: BackendWindow + ?Sized> BackendWindow for Box<W> {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        (**self).issue(operation)
    }

    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool> {
        (**self).synchronise(call)
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        (**self).attach(offset, memory)
    }

    fn detach(&self, offset: usize) -> Result<()> {
        (**self).detach(offset)
    }

    fn free(&self) -> Result<()> {
        (**self).free()
    }
}
