//! `flush-during-copy`, after Open MPI 1.10.5: threads share one buffer for each target, and a
//! flush gives up with `MPI_ERR_RMA_SYNC` if another thread is copying into it.

use super::{Decorator, Word};
use std::sync::atomic::Ordering::SeqCst;
use transom_runtime::backend::{BackendWindow, Operation, Synchronise};
use transom_runtime::platform::Word as _;
use transom_runtime::{Error, Result};

pub struct Buffers {
    /// The threads that are copying into each target's buffer.
    copying: Vec<Word>,
}

impl Buffers {
    pub fn new(size: usize) -> Self {
        Buffers { copying: (0..size).map(|_| Word::default()).collect() }
    }
}

impl Decorator for Buffers {
    fn issue(&self, inner: &dyn BackendWindow, operation: Operation<'_>) -> Result<()> {
        let copying = &self.copying[operation.target.0];
        copying.add(1, SeqCst);
        let issued = inner.issue(operation);
        copying.add(u64::MAX, SeqCst);
        issued
    }

    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        if let Synchronise::Flush(target) = call
            && Synchronise::targets(target, self.copying.len())
                .any(|target| self.copying[target.0].load(SeqCst) != 0)
        {
            return Err(Error::RmaSync);
        }
        inner.synchronise(call)
    }
}
