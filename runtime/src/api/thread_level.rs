//! Holds a rank's threads to the level that the job asked for.

use crate::backend::{Backend, Event, Sharing};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, Ordering};

/// Which threads of a rank may call the runtime.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum ThreadLevel {
    /// There is only one thread.
    Single,
    /// Only the main thread calls.
    Funneled,
    /// Any thread calls, one at a time.
    Serialized,
    /// Any thread calls at any time.
    #[default]
    Multiple,
}

pub(super) struct Threads {
    pub level: ThreadLevel,
    main: u64,
    in_call: Occupied,
    in_collective: Occupied,
}

/// Notices a second thread where only one may be.
struct Occupied {
    /// Windows name their state by their id, from zero up.
    state: u64,
    taken: AtomicBool,
}

impl Occupied {
    fn new(state: u64) -> Self {
        Occupied { state, taken: AtomicBool::new(false) }
    }

    fn set(&self, backend: &impl Backend, taken: bool) -> bool {
        backend.observe(Event::Touch {
            state: self.state,
            parts: 0..1,
            sharing: Sharing::Exclusive,
        });
        self.taken.swap(taken, Ordering::SeqCst)
    }

    fn during<T>(
        &self,
        backend: &impl Backend,
        overlap: Error,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.set(backend, true) {
            return Err(overlap);
        }
        let result = body();
        self.set(backend, false);
        result
    }
}

impl Threads {
    pub fn new(level: ThreadLevel, main: u64) -> Self {
        let (in_call, in_collective) = (Occupied::new(u64::MAX), Occupied::new(u64::MAX - 1));
        Threads { level, main, in_call, in_collective }
    }

    #[inline]
    pub fn call<T>(
        &self,
        backend: &impl Backend,
        call: &'static str,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.level {
            ThreadLevel::Serialized => {
                self.in_call.during(backend, Error::NotSerialized { call }, body)
            }
            ThreadLevel::Single if backend.thread() != self.main => Err(Error::ThreadsUnderSingle),
            ThreadLevel::Funneled if backend.thread() != self.main => {
                Err(Error::NotMainThread { call })
            }
            _ => body(),
        }
    }

    pub fn collective<T>(
        &self,
        backend: &impl Backend,
        call: &'static str,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.in_collective.during(backend, Error::ConcurrentCollectives { call }, body)
    }
}
