//! `progress-lock-held`, modelled on a report against MPICH 3.3.1: one lock guards all of a
//! process's progress, and a call that waits keeps it.

use super::{Decorator, Mutex};
use std::sync::Arc;
use transom_runtime::Result;
use transom_runtime::backend::{BackendWindow, Synchronise};
use transom_runtime::platform::Mutex as _;

pub struct Progress(pub Arc<Mutex<()>>);

impl Decorator for Progress {
    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        self.0.with(|()| inner.synchronise(call))
    }
}
