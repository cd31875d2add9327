//! One lock guards all of a process's progress.
//!
//! In `progress-lock-held`, modelled on a report against MPICH 3.3.1, every call that waits keeps
//! it. In `wait-hogs-progress`, after MPICH's ch4, `wait` does, and shuts out another thread's
//! `post` and operations.

use super::{Decorator, Mutex};
use std::sync::Arc;
use transom_runtime::Result;
use transom_runtime::backend::{BackendWindow, Operation, Synchronise};
use transom_runtime::platform::Mutex as _;

pub struct Progress(pub Arc<Mutex<()>>);

impl Decorator for Progress {
    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        self.0.with(|()| inner.synchronise(call))
    }
}

pub struct WaitHogs(pub Arc<Mutex<()>>);

impl Decorator for WaitHogs {
    fn issue(&self, inner: &dyn BackendWindow, operation: Operation<'_>) -> Result<()> {
        self.0.with(|()| ());
        inner.issue(operation)
    }

    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        if let Synchronise::Wait(_) = call {
            return self.0.with(|()| inner.synchronise(call));
        }
        self.0.with(|()| ());
        inner.synchronise(call)
    }
}
