//! What the standard asks of a library.
//!
//! [`Comm`](crate::Comm) and [`Window`](crate::Window) have already checked arguments, epochs,
//! static bounds and the thread level, so a backend sees only calls that are in order. The
//! traits can be used as `dyn`, which lets the checker stack decorators on one type.

mod collective;
mod event;
mod group;
mod message;
mod operation;

pub use collective::{Amounts, Collective, Contribution, Flow, Reader};
pub use event::{Event, Loop, Sharing, SourceSpan};
pub use group::{Context, Group};
pub use message::*;
pub use operation::{Accumulate, Action, Operation, Synchronise, Update};

use crate::memory::{Blocks, Memory, Span};
use crate::selection::Selection;
use crate::{Collectives, Error, Rank, Result, WindowId};
use serde::{Deserialize, Serialize};

/// Every byte of window memory that was not zeroed reads as this until it is written.
pub const UNWRITTEN: u8 = 0xa5;

/// One rank's library.
pub trait Backend: Send + Sync + 'static {
    /// This rank's side of a window.
    type Window: BackendWindow;
    /// A mutex for the program's own threads.
    type Mutex: BackendMutex;

    /// The calling rank, in the job.
    fn rank(&self) -> Rank;
    /// The number of ranks in the job.
    fn size(&self) -> usize;

    /// Zeroed memory for a buffer.
    fn allocate(&self, bytes: usize) -> Result<Memory>;
    /// A plain read by the program.
    fn load(&self, from: Span<'_>, into: &mut [u8]);
    /// A plain write by the program.
    fn store(&self, from: &[u8], into: Span<'_>);

    /// Creates a window, collectively.
    fn create(&self, spec: WindowSpec) -> Result<Created<Self::Window>>;
    /// Makes a collective call. Different groups may be in one at the same time.
    fn collective(&self, group: &Group, call: Collective<'_>, read: Reader<'_>) -> Result<()>;
    /// Why each way to make `group`'s collective calls was or was not chosen. Collective. A library
    /// that has no choice to make names no candidate.
    fn collectives(&self, _group: &Group) -> Result<Selection<Collectives>> {
        Ok(Selection { verdicts: Vec::new() })
    }
    /// A number that is the same for ranks of the job that can share memory.
    fn node(&self, _rank: Rank) -> u64 {
        0
    }
    /// The last call of a rank. It returns once no other rank needs this one.
    fn finalize(&self) -> Result<()>;

    /// Sends a message, or with a `request` begins to. One sender's do not overtake each other.
    fn send(&self, group: &Group, message: Outgoing<'_>, request: Option<RequestId>) -> Result<()>;
    /// Waits until no message lies in the program's attached buffer, if the library uses that.
    fn flush_attached(&self) -> Result<()> {
        Ok(())
    }
    /// Waits for a matching message, and stores it.
    fn receive(&self, group: &Group, message: Incoming<'_>) -> Result<Outcome>;
    /// Begins a receive. Receives match in the order of their calls, whatever the rank does next.
    fn post_receive(&self, group: &Group, message: Incoming<'_>, request: RequestId) -> Result<()>;
    /// Looks for the message that a receive would take.
    fn probe(&self, group: &Group, pattern: Pattern, probe: Probe) -> Result<Option<Message>>;

    /// The index of one of `requests`, which are not none, once `quorum` of them need no more
    /// waiting. They may be operations' too.
    fn select(&self, requests: &[RequestId], quorum: Quorum) -> Result<Option<usize>>;
    /// Waits for a send or receive, and forgets it.
    fn complete(&self, request: RequestId) -> Result<Outcome>;
    /// Withdraws a receive, if it still can be.
    fn cancel(&self, request: RequestId) -> Result<()>;
    /// Lets a send or receive go on, although nobody will complete it.
    fn abandon(&self, request: RequestId) -> Result<()>;

    /// Runs `body(0)` on this thread and `body(1..threads)` on new ones, and joins them.
    fn parallel(&self, threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()>;
    /// A number that no other running thread of this rank has.
    fn thread(&self) -> u64;
    /// A new mutex.
    fn mutex(&self) -> Self::Mutex;
    /// Ends the job because of `error`.
    fn abort(&self, error: &Error) -> !;

    /// Whether a call that breaks a rule of epochs should be reported and go ahead, where it can.
    #[inline]
    fn excuses_epochs(&self) -> bool {
        false
    }

    /// Hears what only a checker needs to know.
    #[inline]
    fn observe(&self, _event: Event<'_>) {}
}

/// One rank's side of a window. Any thread may call it.
pub trait BackendWindow: Send + Sync + 'static {
    /// Starts an operation.
    fn issue(&self, operation: Operation<'_>) -> Result<()>;
    /// Starts a put or get of `blocks`. Its buffer reaches from the first block to the last, and so
    /// do its `len` bytes at the target.
    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        operation.unroll(blocks).try_for_each(|block| self.issue(block))
    }
    /// Whether it gains from [`issue_many`](Self::issue_many).
    fn packs(&self) -> bool {
        false
    }
    /// Starts one or more pieces of one call.
    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        pieces.iter().try_for_each(|&piece| self.issue(piece))
    }
    /// Opens, completes or closes. Only [`Synchronise::Test`] can return `false`.
    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool>;
    /// An [`issue`](Self::issue) that cannot fail, or else does nothing and returns `false`.
    fn try_issue(&self, _operation: Operation<'_>) -> bool {
        false
    }
    /// The same for a flush, a lock or an unlock.
    fn try_synchronise(&self, _call: Synchronise<'_>) -> bool {
        false
    }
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
    /// The ranks that share it.
    pub group: Group,
    /// Where the memory comes from.
    pub flavour: Flavour,
    /// The size and unit of this rank's part.
    pub shape: Shape,
    /// This rank's part of a created window.
    pub memory: Option<Memory>,
    /// What this rank promises and asks for.
    pub hints: Hints,
}

/// How one rank's part of a window is addressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Its size.
    pub bytes: usize,
    /// The bytes that one step of a displacement stands for.
    pub unit: usize,
}

/// The info keys of a window, and how its memory starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// Whether memory that the library allocates starts as [`UNWRITTEN`] rather than zero.
    pub uninitialised: bool,
    /// The promise that no rank locks this window.
    pub no_locks: bool,
    /// The orders among this rank's accumulates that it relies on.
    pub ordering: AccumulateOrdering,
    /// The promise that concurrent accumulates on an element have one operation, and that
    /// [`Op::NoOp`](crate::Op::NoOp) is no exception.
    pub same_op: bool,
    /// The promise not to rely on the parts of a shared window being contiguous.
    pub apart: bool,
}

bitflags::bitflags! {
    /// Which accumulates of one origin reach an element in the order of their calls.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AccumulateOrdering: u8 {
        /// A read after a read.
        const RAR = 1;
        /// A read after a write.
        const RAW = 2;
        /// A write after a read.
        const WAR = 4;
        /// A write after a write.
        const WAW = 8;
    }
}

impl Default for AccumulateOrdering {
    fn default() -> Self {
        AccumulateOrdering::all()
    }
}

/// What [`Backend::create`] returns.
pub struct Created<W> {
    /// This rank's side.
    pub window: W,
    /// The size and unit of each rank's part.
    pub shapes: Vec<Shape>,
    /// Each rank's part if the window is shared. Otherwise only this rank's.
    pub parts: Vec<Memory>,
}

impl<W> Created<W> {
    /// The same window behind a decorator.
    pub fn map<V>(self, decorate: impl FnOnce(W) -> V) -> Created<V> {
        Created { window: decorate(self.window), shapes: self.shapes, parts: self.parts }
    }
}

impl<W: BackendWindow + ?Sized> BackendWindow for Box<W> {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        (**self).issue(operation)
    }

    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        (**self).issue_strided(operation, blocks)
    }

    fn packs(&self) -> bool {
        (**self).packs()
    }

    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        (**self).issue_many(pieces)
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
