//! What a program or an interpreter says about itself, so that the checker can name its parts
//! and see its loops. None of it costs anything in a native run.

use crate::backend::{Backend, Event, Loop, SourceSpan};
use crate::{Comm, Result};
use std::panic::Location;

/// A loop that may never end, from [`Comm::watch_loop`] until this is dropped.
pub struct LoopWatch<'a, B: Backend>(&'a Comm<B>);

impl<B: Backend> Comm<B> {
    /// Names the next window, buffer or mutex that this thread makes, for reports.
    pub fn named(&self, name: &str) -> &Self {
        self.backend().observe(Event::Name(name));
        self
    }

    /// Calls `ready` until it returns `true`.
    ///
    /// The checker takes `ready` to keep no state outside buffers and windows. So it can prove
    /// that a failed poll only repeats the one before, and verify the loop, where it has to cut
    /// a plain Rust loop short.
    #[track_caller]
    pub fn poll_until(&self, ready: impl Fn() -> Result<bool> + Sync) -> Result<()> {
        let watch = self.watch_loop();
        while !ready()? {
            watch.again(0);
        }
        Ok(())
    }

    /// For an interpreter: this thread's calls come from `span` until it says otherwise.
    #[inline]
    pub fn at(&self, span: SourceSpan) -> &Self {
        self.backend().observe(Event::Locate(span));
        self
    }

    /// For an interpreter: a loop begins that may never end.
    pub fn watch_loop(&self) -> LoopWatch<'_, B> {
        self.backend().observe(Event::Loop(Loop::Begin));
        LoopWatch(self)
    }

    /// For an interpreter: a loop with a fixed count goes round, or a procedure is called. The
    /// checker's limits apply here.
    #[inline]
    pub fn counted_loop(&self) {
        self.backend().observe(Event::Loop(Loop::Counted));
    }
}

impl<B: Backend> LoopWatch<'_, B> {
    /// The loop goes round. `variables` is a hash of all of this thread's state that the loop can
    /// change, apart from buffers and windows.
    #[track_caller]
    pub fn again(&self, variables: u64) {
        self.0.backend().observe(Event::Call("while", Location::caller()));
        self.0.backend().observe(Event::Loop(Loop::Again(variables)));
    }
}

impl<B: Backend> Drop for LoopWatch<'_, B> {
    fn drop(&mut self) {
        self.0.backend().observe(Event::Loop(Loop::End));
    }
}
