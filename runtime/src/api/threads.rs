//! Threads and mutexes that the checker can see.

use super::comm::lock;
use crate::backend::{Backend, BackendMutex, Event};
use crate::{Comm, Error, MAX_THREADS, Result, ThreadLevel};

/// A mutex for the threads of one rank. It may be held across any call.
///
/// Unlike the standard library's, it is part of the schedule that the checker explores.
pub struct Mutex<B: Backend, T> {
    comm: Comm<B>,
    exclusion: B::Mutex,
    /// Locked only under `exclusion`, so never contended.
    data: std::sync::Mutex<T>,
}

impl<B: Backend> Comm<B> {
    /// Runs `body` on a team of `threads`, and returns when all have finished.
    ///
    /// The caller is thread 0, as in OpenMP. An error from any thread ends the job, since the
    /// others may be waiting for it.
    ///
    /// ```
    /// use transom_runtime::{Backend, Comm, Result};
    ///
    /// fn count<B: Backend>(comm: &Comm<B>) -> Result<()> {
    ///     let total = comm.mutex(0);
    ///     comm.parallel(4, |thread| {
    ///         total.with(|total| *total += thread);
    ///         Ok(())
    ///     })?;
    ///     assert_eq!(total.with(|total| *total), 6);
    ///     Ok(())
    /// }
    /// transom_runtime::launch(1, count).unwrap();
    /// ```
    #[track_caller]
    pub fn parallel(
        &self,
        threads: usize,
        body: impl Fn(usize) -> Result<()> + Sync,
    ) -> Result<()> {
        self.local("parallel", || {
            Error::check_limit("threads", threads, MAX_THREADS)?;
            if threads > 1 && self.state.threads.level == ThreadLevel::Single {
                return Err(Error::ThreadsUnderSingle);
            }
            self.backend().parallel(threads, &|thread| {
                if let Err(error) = body(thread) {
                    self.backend().abort(&error);
                }
            })
        })
    }

    /// A mutex that guards `data`.
    pub fn mutex<T>(&self, data: T) -> Mutex<B, T> {
        let exclusion = self.backend().mutex();
        Mutex { comm: self.clone(), exclusion, data: std::sync::Mutex::new(data) }
    }
}

impl<B: Backend, T> Mutex<B, T> {
    /// Runs `body` while holding the mutex.
    #[track_caller]
    pub fn with<R>(&self, body: impl FnOnce(&mut T) -> R) -> R {
        let backend = self.comm.backend();
        backend.observe(Event::Call("critical", std::panic::Location::caller()));
        let (mut body, mut result) = (Some(body), None);
        self.exclusion.hold(&mut || {
            if size_of::<T>() > 0 {
                backend.observe(Event::HiddenWrite);
            }
            result = body.take().map(|body| body(&mut lock(&self.data)));
        });
        result.expect("a mutex runs its body")
    }
}
