//! Bugs that real runtimes have shipped, to show that a check would find them.
//!
//! A *mutant* takes one guard out of our own protocols. A *reconstruction* decorates a window
//! with state that our design does not have, built from the platform's primitives, and goes wrong
//! as the original did: only on some schedules. Neither exists in a real process.

mod crossed_windows;
mod during_copy;
mod empty_start;
mod foreign_thread;
mod no_progress;
mod progress_lock;
mod shared_acks;

use crate::monitor;
use crate::sim::Sim;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use transom_runtime::backend::{BackendWindow, Group, Operation, Synchronise};
use transom_runtime::memory::Memory;
use transom_runtime::platform::{Mutant, Mutex as _, Platform};
use transom_runtime::{Rank, Result, Transport};

type Word = <Sim as Platform>::Word;
type Counter = <Sim as Platform>::Counter;
type Mutex<T> = <Sim as Platform>::Mutex<T>;

/// A bug that can be switched on beneath a program, at the runtime level.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumIter,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    /// Flush fails while another thread copies into the target's buffer.
    FlushDuringCopy,
    /// Each flusher assigns the window's one count of expected acknowledgements.
    FlushSharedAcks,
    /// Post notices are matched by rank alone, so one window takes another's.
    PscwCrossedWindows,
    /// A waiter keeps the process's one progress lock.
    ProgressLockHeld,
    /// Only threads that the runtime started have the state that a put needs.
    ForeignThreadState,
    /// A full `ib` lane stalls for a completion that it never asked for.
    StallWithoutProgress,
    /// A wait does not acquire. Only loom can tell.
    WeakWait,
    /// A mutex's unlock does not release. Only loom can tell.
    WeakMutex,
    /// A flush does not acquire. Only loom can tell.
    WeakFlush,
    /// One rank cannot attach the collectives' segment. That is no bug: all ranks must fall back.
    FailedAttach,
    /// The rank that cannot attach falls back to messages alone.
    SelectionWithoutAgreement,
    /// An `ib` flush also waits for writes that came after its read, and sends no read for them.
    FlushAwaitsLater,
    /// An `ib` flush that stalls on a full lane waits only for what it had counted before.
    FlushStaleCount,
    /// An `ib` flush takes a write's completion at the origin for its landing.
    LocalAsRemote,
    /// A window's first fence waits for nobody.
    FenceOvertaken,
    /// A post that arrives while `start` waits for it counts for the next epoch too.
    PostWrongEpoch,
    /// An exclusive unlock on `shm` clears the count of readers, with those that wait.
    UnlockStoresZero,
    /// A newly attached region goes to the end of the sorted table.
    RegionsUnsorted,
    /// The table of attached regions is read without its lock.
    RegionsReadWhileMoved,
    /// `wait` keeps the progress lock, which another thread's `post` needs.
    WaitHogsProgress,
    /// A `start` with an empty group opens no epoch, so its `complete` fails.
    EmptyStartForgotten,
    /// A rank that polls its own part with `flush_local` serves nobody's accumulates.
    PollWithoutProgress,
}

impl Fault {
    /// The guard that this fault takes away, unless it is a reconstruction.
    pub(crate) fn mutant(self) -> Option<Mutant> {
        match self {
            Fault::StallWithoutProgress => Some(Mutant::StallWithoutProgress),
            Fault::WeakWait => Some(Mutant::WeakWait),
            Fault::WeakMutex => Some(Mutant::WeakMutex),
            Fault::WeakFlush => Some(Mutant::WeakFlush),
            Fault::FailedAttach => Some(Mutant::FailedAttach),
            Fault::SelectionWithoutAgreement => Some(Mutant::SelectionWithoutAgreement),
            Fault::FlushAwaitsLater => Some(Mutant::FlushAwaitsLater),
            Fault::FlushStaleCount => Some(Mutant::FlushStaleCount),
            Fault::LocalAsRemote => Some(Mutant::LocalAsRemote),
            Fault::FenceOvertaken => Some(Mutant::FenceOvertaken),
            Fault::PostWrongEpoch => Some(Mutant::PostWrongEpoch),
            Fault::UnlockStoresZero => Some(Mutant::UnlockStoresZero),
            Fault::RegionsUnsorted => Some(Mutant::RegionsUnsorted),
            Fault::RegionsReadWhileMoved => Some(Mutant::RegionsReadWhileMoved),
            _ => None,
        }
    }

    /// The transport that this fault implies, if only one has the step that it breaks.
    pub fn transport(self) -> Option<Transport> {
        match self {
            Fault::StallWithoutProgress
            | Fault::FlushAwaitsLater
            | Fault::FlushStaleCount
            | Fault::LocalAsRemote => Some(Transport::Ib),
            Fault::UnlockStoresZero => Some(Transport::Shm),
            _ => None,
        }
    }
}

pub fn is_on(mutant: Mutant) -> bool {
    if mutant == Mutant::StartWaits {
        // As it did in the libraries that these are taken from.
        use Fault::{ProgressLockHeld, PscwCrossedWindows, WaitHogsProgress};
        let fault = monitor::fault();
        return matches!(fault, Some(ProgressLockHeld | PscwCrossedWindows | WaitHogsProgress));
    }
    match (monitor::fault().and_then(Fault::mutant), mutant) {
        // Nothing needs agreeing on until a rank fails.
        (Some(Mutant::SelectionWithoutAgreement), Mutant::FailedAttach) => true,
        (on, _) => on == Some(mutant),
    }
}

pub fn reset() {
    crossed_windows::reset();
    no_progress::reset();
}

/// What a reconstruction does in place of a window's calls.
trait Decorator: Send + Sync + 'static {
    fn issue(&self, inner: &dyn BackendWindow, operation: Operation<'_>) -> Result<()> {
        inner.issue(operation)
    }

    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        inner.synchronise(call)
    }

    /// Comes before the window is freed.
    fn free(&self) {}
}

struct Decorated<D>(D, Box<dyn BackendWindow>);

impl<D: Decorator> BackendWindow for Decorated<D> {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        self.0.issue(&*self.1, operation)
    }

    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool> {
        self.0.synchronise(&*self.1, call)
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        self.1.attach(offset, memory)
    }

    fn detach(&self, offset: usize) -> Result<()> {
        self.1.detach(offset)
    }

    fn free(&self) -> Result<()> {
        self.0.free();
        self.1.free()
    }
}

/// One rank's share of a reconstruction.
pub enum Reconstruction {
    DuringCopy,
    SharedAcks,
    CrossedWindows,
    ProgressLock(Arc<Mutex<()>>),
    WaitHogs(Arc<Mutex<()>>),
    ForeignThread(u64),
    EmptyStart,
    NoProgress,
}

impl Reconstruction {
    /// Called by the rank's main thread.
    pub fn new(fault: Fault) -> Option<Self> {
        Some(match fault {
            Fault::FlushDuringCopy => Reconstruction::DuringCopy,
            Fault::FlushSharedAcks => Reconstruction::SharedAcks,
            Fault::PscwCrossedWindows => Reconstruction::CrossedWindows,
            Fault::ProgressLockHeld => Reconstruction::ProgressLock(Arc::new(Mutex::new(()))),
            Fault::ForeignThreadState => Reconstruction::ForeignThread(Sim::thread()),
            Fault::WaitHogsProgress => Reconstruction::WaitHogs(Arc::new(Mutex::new(()))),
            Fault::EmptyStartForgotten => Reconstruction::EmptyStart,
            Fault::PollWithoutProgress => Reconstruction::NoProgress,
            _ => return None,
        })
    }

    /// `rank` is about to wait in a call that is not on a window.
    pub fn progress(&self, rank: Rank) {
        if let Reconstruction::NoProgress = self {
            no_progress::set_serving(rank, true);
        }
    }

    pub fn decorate(&self, inner: Box<dyn BackendWindow>, group: &Group) -> Box<dyn BackendWindow> {
        match self {
            Reconstruction::DuringCopy => {
                Box::new(Decorated(during_copy::Buffers::new(group.size), inner))
            }
            Reconstruction::SharedAcks => Box::new(Decorated(shared_acks::Acks::new(), inner)),
            Reconstruction::CrossedWindows => {
                Box::new(Decorated(crossed_windows::Credits::new(group), inner))
            }
            Reconstruction::ProgressLock(lock) => {
                Box::new(Decorated(progress_lock::Progress(lock.clone()), inner))
            }
            Reconstruction::WaitHogs(lock) => {
                Box::new(Decorated(progress_lock::WaitHogs(lock.clone()), inner))
            }
            Reconstruction::EmptyStart => Box::new(Decorated(empty_start::Epoch::default(), inner)),
            Reconstruction::NoProgress => {
                Box::new(Decorated(no_progress::Outbox::new(group), inner))
            }
            Reconstruction::ForeignThread(own) => {
                Box::new(Decorated(foreign_thread::OwnThread(*own), inner))
            }
        }
    }
}
