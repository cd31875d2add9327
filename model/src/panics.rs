//! Catches a checked program's panics quietly, with their messages and places.
//!
//! Shuttle and loom's coroutines each install a panic hook on first use. Both are provoked once,
//! and then replaced with a hook that keeps to itself what happens inside a check.

use crate::Site;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

/// Unwinds a thread whose execution has ended.
struct Ended;

pub struct Panic {
    pub message: String,
    pub site: Option<Site>,
}

thread_local! {
    static CHECKING: Cell<bool> = const { Cell::new(false) };
    static LAST_SITE: RefCell<Option<Site>> = const { RefCell::new(None) };
}

/// Runs a whole search, during which this thread's panics print nothing.
pub fn quietly<R>(search: impl FnOnce() -> R) -> Result<R, Panic> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_hook);
    let outer = CHECKING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(search));
    CHECKING.set(outer);
    result.map_err(describe)
}

fn install_hook() {
    let original = Arc::new(panic::take_hook());
    let meanwhile = original.clone();
    panic::set_hook(Box::new(move |info| meanwhile(info)));
    shuttle::check_dfs(|| {}, None);
    crate::weak::builder(0).check(|| {});
    panic::set_hook(Box::new(move |info| {
        if !CHECKING.get() {
            return original(info);
        }
        let place = info.location().map(|at| (at.file().to_owned(), at.line(), at.column()));
        LAST_SITE.set(place.map(|place| Site::Panic(Arc::new(place))));
    }));
}

/// Runs `body`, and returns its panic. The end of the execution passes through.
pub fn catch<R>(body: impl FnOnce() -> R) -> Result<R, Panic> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        if payload.is::<Ended>() {
            panic::resume_unwind(payload);
        }
        describe(payload)
    })
}

/// Unwinds this thread as far as [`until_ended`].
pub fn end_thread() -> ! {
    panic::resume_unwind(Box::new(Ended))
}

/// Runs `body` until it returns or calls [`end_thread`]. Returns any other panic.
pub fn until_ended(body: impl FnOnce()) -> Result<(), Panic> {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Err(payload) if !payload.is::<Ended>() => Err(describe(payload)),
        _ => Ok(()),
    }
}

fn describe(payload: Box<dyn Any + Send>) -> Panic {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a thread panicked");
    Panic { message: message.to_owned(), site: LAST_SITE.take() }
}

impl std::fmt::Display for Panic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.site {
            Some(Site::Panic(at)) => write!(f, "{} ({}:{})", self.message, at.0, at.1),
            _ => f.write_str(&self.message),
        }
    }
}
