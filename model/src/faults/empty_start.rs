//! `empty-start-forgotten`, after Open MPI's osc/rdma: `start` returns early for an empty group,
//! before it has recorded the epoch, and so `complete` fails with `MPI_ERR_RMA_SYNC`.

use super::{Decorator, Word};
use std::sync::atomic::Ordering::SeqCst;
use transom_runtime::backend::{BackendWindow, Synchronise};
use transom_runtime::platform::Word as _;
use transom_runtime::{Error, Result};

#[derive(Default)]
pub struct Epoch {
    open: Word,
}

impl Decorator for Epoch {
    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        match call {
            Synchronise::Start([], _) => return Ok(true),
            Synchronise::Start(..) => self.open.store(1, SeqCst),
            Synchronise::Complete(_) if self.open.swap(0, SeqCst) == 0 => {
                return Err(Error::RmaSync);
            }
            _ => {}
        }
        inner.synchronise(call)
    }
}
