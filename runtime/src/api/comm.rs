//! A rank's handle on its job, and the frame that every call runs in.

use super::thread_level::{ThreadLevel, Threads};
use crate::backend::{Backend, Event};
use crate::{Error, Rank, Result};
use std::any::Any;
use std::panic::Location;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A rank's handle on all the ranks of its job, as `MPI_COMM_WORLD` is.
///
/// Any thread may use it, within the [`ThreadLevel`] that the job asked for.
pub struct Comm<B: Backend> {
    pub(super) state: Arc<State<B>>,
}

pub(super) struct State<B> {
    pub backend: B,
    pub threads: Threads,
    pub windows_made: AtomicU64,
    pub unfreed: Mutex<Unfreed>,
}

/// What remains of windows that were dropped without being freed.
#[derive(Default)]
pub(super) struct Unfreed {
    /// Other ranks may still reach these, until the job ends.
    pub remains: Vec<Box<dyn Any + Send>>,
    pub error: Option<(Error, &'static Location<'static>)>,
}

/// The remains hold buffers, which hold the state that holds the remains. This breaks that cycle
/// however the rank ends, since a checker ends ranks by unwinding, millions of times.
struct DropRemains<'a>(&'a Mutex<Unfreed>);

impl Drop for DropRemains<'_> {
    fn drop(&mut self) {
        let remains = std::mem::take(&mut lock(self.0).remains);
        drop(remains);
    }
}

/// Runs one rank's `program` on `backend`, and then ends the rank in step with the others.
///
/// Launchers and checkers call this. An error ends the job through [`Backend::abort`].
#[track_caller]
pub fn run_rank<B: Backend>(
    backend: B,
    level: ThreadLevel,
    program: impl FnOnce(&Comm<B>) -> Result<()>,
) {
    let threads = Threads::new(level, backend.thread());
    let state =
        State { backend, threads, windows_made: AtomicU64::new(0), unfreed: Mutex::default() };
    let comm = Comm { state: Arc::new(state) };
    let _remains = DropRemains(&comm.state.unfreed);
    if let Err(error) = program(&comm).and_then(|()| comm.finalize()) {
        comm.backend().abort(&error);
    }
}

/// Locks state that stays whole when a holder panics.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<B: Backend> Comm<B> {
    /// The calling rank.
    pub fn rank(&self) -> Rank {
        self.backend().rank()
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.backend().size()
    }

    /// Returns once every rank has called it. It orders the ranks, and completes no operation.
    #[track_caller]
    pub fn barrier(&self) -> Result<()> {
        self.collective("barrier", || self.backend().barrier())
    }

    /// A barrier that also returns every rank's `value`, in rank order.
    #[track_caller]
    pub fn allgather(&self, value: u64) -> Result<Vec<u64>> {
        self.collective("allgather", || self.backend().allgather(value))
    }

    /// Ends the whole job because of `error`. Under the checker it is a finding.
    #[track_caller]
    pub fn abort(&self, error: &Error) -> ! {
        self.backend().observe(Event::Call("abort", Location::caller()));
        self.backend().abort(error)
    }

    #[track_caller]
    fn finalize(&self) -> Result<()> {
        let left_open = lock(&self.state.unfreed).error.take();
        if let Some((error, created)) = left_open {
            self.backend().observe(Event::Call("finalize", created));
            return Err(error);
        }
        self.collective("finalize", || self.backend().finalize())
    }

    #[inline]
    pub(super) fn backend(&self) -> &B {
        &self.state.backend
    }

    /// Runs a step of the program that is not a call of the library, such as a load.
    #[track_caller]
    #[inline]
    pub(super) fn local<T>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.backend().observe(Event::Call(name, Location::caller()));
        body().inspect_err(|error| self.backend().observe(Event::Refused(error)))
    }

    /// Runs a call of the library.
    #[track_caller]
    #[inline]
    pub(super) fn call<T>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.local(name, || self.state.threads.call(self.backend(), name, body))
    }

    /// Runs a call that every rank makes in the same order.
    #[track_caller]
    pub(super) fn collective<T>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.call(name, || self.state.threads.collective(self.backend(), name, body))
    }

    #[inline]
    pub(super) fn check_rank(&self, rank: Rank) -> Result<()> {
        if rank.0 < self.size() {
            return Ok(());
        }
        Err(Error::NoSuchRank { rank: rank.0 as i128, size: self.size() })
    }
}

impl<B: Backend> Clone for Comm<B> {
    fn clone(&self) -> Self {
        Comm { state: self.state.clone() }
    }
}
