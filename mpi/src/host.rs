//! What the library needs of the process, or the checker, that a rank runs in.

use crate::Library;
use transom_runtime::{Backend, Error, Result};

/// The surroundings of a C program's ranks.
pub trait Host: Sized + 'static {
    /// The library beneath the interface.
    type Backend: Backend;

    /// Whether the program is being checked. If not, windows are not filled with a pattern, and a
    /// put, get or flush trusts that no other thread frees its window or datatypes meanwhile.
    const CHECKS: bool = true;

    /// The calling rank's state.
    fn library() -> &'static Library<Self>;

    /// The [`library`](Host::library), if the host can tell at no cost that it exists.
    #[inline]
    fn started() -> Option<&'static Library<Self>> {
        None
    }

    /// Called once, by `MPI_Init`.
    fn connect() -> Result<Self::Backend>;

    /// Called when `MPI_Finalize` has succeeded.
    fn disconnect() {}

    /// The library is about to read, or write, these bytes of the program within this call: out
    /// parameters, arrays, strings, statuses and the buffers of collectives.
    ///
    /// This or [`lend`](Host::lend) comes before every use of a program's pointer.
    #[inline]
    fn access(_address: usize, _len: usize, _writes: bool) {}

    /// The library hands these bytes to the runtime, which may use them beyond this call, and whose
    /// backend sees each use: origin and result buffers, and those of messages. It
    /// is called for each contiguous piece, before the runtime is.
    #[inline]
    fn lend(_address: usize, _len: usize, _writes: bool) {}

    /// A [`lend`](Host::lend) of a window's memory, which may never be written.
    #[inline]
    fn expose(_address: usize, _len: usize) {}

    /// The pieces that come next lie within these bytes, and so must be in one variable or block.
    #[inline]
    fn spread(_address: usize, _len: usize, _writes: bool) {}

    /// Calls a function of the program: an operation, or an attribute or error callback.
    ///
    /// # Safety
    /// `function` is a C function that takes `arguments`, which are at most six integers or pointers.
    unsafe fn call(function: usize, arguments: &[usize]) -> usize;

    /// Memory that the program may use: what the library hands to a
    /// callback or gives as a predefined attribute. Dropping a [`Library`] does not release it.
    fn allocate(bytes: usize, alignment: usize) -> Option<usize>;

    /// Takes back what [`allocate`](Host::allocate) gave.
    fn release(address: usize);

    /// An [`allocate`](Host::allocate) for `MPI_Alloc_mem`, whose memory windows may expose.
    fn allocate_exposable(bytes: usize, alignment: usize) -> Option<usize> {
        Self::allocate(bytes, alignment)
    }

    /// Takes back what [`allocate_exposable`](Host::allocate_exposable) gave.
    fn release_exposable(address: usize) {
        Self::release(address);
    }

    /// The handle of the window that is about to be made will be stored at this address.
    fn name_window(_handle: usize) {}

    /// Seconds since some moment in the past.
    fn time() -> f64;

    /// A call has failed, and its error handler has not been consulted yet. This need not return.
    fn failed(_call: &'static str, _error: &Error) {}

    /// `MPI_Abort`, or an error under `MPI_ERRORS_ARE_FATAL`, which then comes with its call.
    fn abort(code: i32, error: Option<(&'static str, &Error)>) -> !;
}
