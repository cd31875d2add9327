//! `foreign-thread-state`, after Berkeley UPC on GASNet: an operation reads thread-specific data
//! that only the threads started by the runtime have.

use super::Decorator;
use crate::sim::Sim;
use transom_runtime::Result;
use transom_runtime::backend::{BackendWindow, Operation};
use transom_runtime::platform::Platform;

pub struct OwnThread(pub u64);

impl Decorator for OwnThread {
    fn issue(&self, inner: &dyn BackendWindow, operation: Operation<'_>) -> Result<()> {
        assert!(Sim::thread() == self.0, "this thread has no thread-specific data");
        inner.issue(operation)
    }
}
