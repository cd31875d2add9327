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

use crate::sim::Sim;
use crate::{Fault, monitor};
use std::sync::Arc;
use transom_runtime::backend::{BackendWindow, Group, Operation, Synchronise};
use transom_runtime::memory::Memory;
use transom_runtime::platform::{Mutant, Mutex as _, Platform};
use transom_runtime::{Rank, Result, Transport};

type Word = <Sim as Platform>::Word;
type Counter = <Sim as Platform>::Counter;
type Mutex<T> = <Sim as Platform>::Mutex<T>;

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
