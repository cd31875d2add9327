//! What the MPI interface needs of the checker.

use super::imports::Binding;
use super::memory::{self, heap};
use super::{clib, thread::me};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use transom_model::Model;
use transom_model::hosted::{self, Misstep};
use transom_mpi::{FUNCTIONS, Host, Library};
use transom_runtime::{Error, Result};

pub struct Checker;

pub fn lookup(name: &str) -> Option<Binding> {
    static TABLE: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
        FUNCTIONS.iter().copied().zip(transom_mpi::table::<Checker>().0).collect()
    });
    TABLE.get(name.strip_prefix('P').unwrap_or(name)).copied().map(Binding::Call)
}

/// What a clean verdict takes for granted if the program imports `name`.
pub fn assumption(name: &str) -> Option<&'static str> {
    Some(match name.trim_start_matches('P').strip_prefix("MPI_")?.trim_end_matches("_c") {
        "Win_allocate_shared" => "no rank uses another's pointer into a shared window",
        "Op_create" => "the program's own operations are associative, and commute if they say so",
        "Waitany" | "Waitsome" | "Test" | "Testany" | "Testsome" | "Testall" => {
            "of the standard sends that a thread tests or picks among, all are buffered or none is"
        }
        _ => return None,
    })
}

impl Host for Checker {
    type Backend = Model;

    fn library() -> &'static Library<Checker> {
        // SAFETY: the box is replaced only between executions, when no call is running.
        unsafe { &*std::ptr::from_ref(&**me().process.library.borrow()) }
    }

    fn connect() -> Result<Model> {
        let again = || Error::InvalidArgument("MPI is initialised a second time".to_owned());
        me().process.backend.take().ok_or_else(again)
    }

    fn access(address: usize, len: usize, writes: bool) {
        memory::loans::check_extent(address, len, writes);
        memory::access(address, len, writes);
    }

    fn spread(address: usize, len: usize, writes: bool) {
        memory::loans::check_extent(address, len, writes);
        memory::check(address, len, writes);
    }

    fn lend(address: usize, len: usize, writes: bool) {
        memory::loans::lend(address, len, writes);
    }

    fn expose(address: usize, len: usize) {
        memory::loans::expose(address, len);
    }

    unsafe fn call(function: usize, arguments: &[usize]) -> usize {
        let thread = me();
        thread.callbacks.set(thread.callbacks.get() + 1);
        // SAFETY: passed on to the caller.
        let result = unsafe { thread.call(function, arguments) };
        thread.callbacks.set(thread.callbacks.get() - 1);
        result
    }

    fn allocate(bytes: usize, alignment: usize) -> Option<usize> {
        heap::allocate(bytes, alignment, heap::Contents::Unwritten)
    }

    fn release(address: usize) {
        heap::free(address);
    }

    fn allocate_exposable(bytes: usize, alignment: usize) -> Option<usize> {
        Self::allocate(bytes, alignment).inspect(|&address| heap::set_exposable(address, true))
    }

    fn release_exposable(address: usize) {
        heap::set_exposable(address, false);
        heap::free(address);
    }

    fn name_window(handle: usize) {
        if let Some(name) = memory::names::element(handle, size_of::<usize>()) {
            hosted::name_window(name);
        }
    }

    fn time() -> f64 {
        clib::now().as_secs_f64()
    }

    fn failed(_: &'static str, error: &Error) {
        hosted::fail_call(error)
    }

    fn abort(code: i32, error: Option<(&'static str, &Error)>) -> ! {
        match error {
            Some((_, error)) => hosted::fail_call(error),
            None => hosted::fail(Misstep::MpiAbort(code)),
        }
    }
}
