//! Ends every search of this process early, as its time limit would.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Once this is set, as by a handler of Ctrl-C, each search stops and reports what it has so far.
pub fn interruption() -> Arc<AtomicBool> {
    FLAG.clone()
}

pub(crate) fn is_interrupted() -> bool {
    // Relaxed: the flag publishes nothing.
    FLAG.load(Ordering::Relaxed)
}

/// Whether a search with this `deadline` has to stop.
pub fn is_late(deadline: Option<Instant>) -> bool {
    is_interrupted() || deadline.is_some_and(|at| Instant::now() >= at)
}
