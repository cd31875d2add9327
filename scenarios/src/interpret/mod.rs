//! Runs a program on a backend.
//!
//! The checker learns where a call comes from through [`Comm::at`]. Evaluating an argument may
//! load or call, and so move that site, which is why every call of the runtime goes through
//! [`Frame::call`] with its arguments ready.
//!
//! Threads share nothing here but objects that none of them can change, so all that they do to
//! each other is visible to the checker.

mod communication;
mod control;
mod expression;
mod memory;
mod objects;

use crate::Scenario;
use objects::Slot;
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Comm, Error, Result};

/// The variables of one call of a procedure, or of one thread of a team.
struct Frame<'a, B: Backend> {
    scenario: &'a Scenario,
    comm: &'a Comm<B>,
    /// Exactly the variables that are in scope.
    integers: Vec<i64>,
    objects: Vec<Slot<'a, B>>,
    /// The sum of [`Call::depth`](crate::program::Call::depth) over the calls that led here.
    depth: usize,
}

pub fn run<B: Backend>(scenario: &Scenario, comm: &Comm<B>) {
    let main = &scenario.program.main;
    _ = Frame { scenario, comm, integers: Vec::new(), objects: Vec::new(), depth: 0 }.block(main);
    // The rank's last call, in which it waits for the others, has no statement of its own.
    comm.at(main.end);
}

impl<B: Backend> Frame<'_, B> {
    /// Makes a call of the runtime from `site`.
    #[inline]
    fn call<T>(&self, site: SourceSpan, call: impl FnOnce() -> Result<T>) -> T {
        self.comm.at(site);
        match call() {
            Ok(value) => value,
            Err(error) => self.fail(site, error),
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&self, site: SourceSpan, error: Error) -> ! {
        let error = Error::Located { place: self.scenario.place(site), error: error.into() };
        self.comm.at(site).abort(&error)
    }
}
