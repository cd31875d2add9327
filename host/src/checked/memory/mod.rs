//! The program's memory: which addresses it may use, and telling the checker that it has.
//!
//! Every pointer is checked before the program or the host stores through it, so a wild one ends
//! in a finding, and damages nothing.

pub mod arrays;
pub mod granules;
pub mod heap;
pub mod loans;
pub mod names;
mod objects;
mod pattern;
pub mod regions;
pub mod runs;
mod scattered;
pub mod state;
pub mod unwritten;

use super::thread::{current, me};
use std::ffi::CString;
use transom_model::hosted;

/// Ends the thread with a finding, unless it may read or write the `len` bytes at `address`.
pub fn check(address: usize, len: usize, writes: bool) {
    if len > 0 {
        objects::holding(me(), address, len, writes);
    }
}

/// The current call reads or writes these bytes, as a load or store of the program's would.
pub fn access(address: usize, len: usize, writes: bool) {
    let thread = me();
    if len > 0 && objects::holding(thread, address, len, writes).is_watched {
        hosted::memory::access(address..address + len, writes);
        if writes {
            thread.changes.add(thread, address..address + len);
        }
    }
}

/// An [`access`] by a [`Light`](super::imports::Binding::Light) function.
#[inline]
pub fn touch(address: usize, len: usize, writes: bool) {
    let thread = current();
    thread.runs.add(thread, address, len, writes, true);
}

/// An [`access`] that reads a `T`, for which any bytes are a value.
pub fn read<T: Copy>(address: usize) -> T {
    access(address, size_of::<T>(), false);
    // SAFETY: it has just been checked.
    unsafe { (address as *const T).read_unaligned() }
}

/// An [`access`] that writes `value`.
pub fn write<T: Copy>(address: usize, value: T) {
    access(address, size_of::<T>(), true);
    // SAFETY: it has just been checked.
    unsafe { (address as *mut T).write_unaligned(value) }
}

/// How many bytes come before the first NUL at `address`, up to `limit`. The pointer is checked,
/// and no access is reported.
pub fn string_len(address: usize, limit: usize) -> usize {
    let mut len = 0;
    while len < limit {
        let room = objects::holding(me(), address + len, 1, false).range.end - (address + len);
        let room = room.min(limit - len);
        // SAFETY: so many bytes are readable.
        let found = unsafe { libc::strnlen((address + len) as *const _, room) };
        len += found;
        if found < room {
            break;
        }
    }
    len
}

/// An [`access`] that reads a C string.
pub fn string(address: usize) -> CString {
    access(address, string_len(address, usize::MAX) + 1, false);
    // SAFETY: it has just been checked as far as its NUL.
    unsafe { std::ffi::CStr::from_ptr(address as *const _) }.to_owned()
}
