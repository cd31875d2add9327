//! The program's own loads and stores, and the life of its memory.
//!
//! A host may report a thread's accesses late and merged, as long as it does so before that
//! thread's next call of the checker: all that it does in between has one place in the order.

use crate::finding::Role;
use crate::monitor::{self, Deed};
use crate::{Site, standard};
use std::ops::Range;

/// Whether another rank may reach any of `range`.
pub fn is_exposed(range: Range<usize>) -> bool {
    monitor::with(|monitor| monitor.blocks.any_exposed(range))
}

/// The current call reads or writes `range`.
pub fn access(range: Range<usize>, writes: bool) {
    record(range, Role::Plain, writes);
}

/// The running thread has read or written `range` from `site`, before its current call. Returns
/// whether others may be polling it: a window holds it, or the thread holds a lock. An instruction
/// that does both must be reported twice.
pub fn access_from(site: impl FnOnce() -> Site, range: Range<usize>, writes: bool) -> bool {
    let (exposed, threaded, guarded) = monitor::with(|monitor| {
        let exposed = monitor.blocks.any_exposed(range.clone());
        (exposed, monitor.me().threaded, !monitor.me().mutexes.is_empty())
    });
    if !standard::matters(range.clone(), writes, exposed || threaded) {
        return exposed || guarded;
    }
    if writes {
        super::regions::note_result(range.clone());
        standard::replace(range.clone());
    }
    let swap = |site, call| {
        monitor::with(|monitor| {
            let thread = monitor.me();
            let site = std::mem::replace(&mut thread.place.site, site);
            (site, std::mem::replace(&mut thread.call, call))
        })
    };
    let (site, call) = swap(site(), if writes { "store" } else { "load" });
    access(range, writes);
    swap(site, call);
    exposed || guarded
}

/// Whether the running thread's loads and stores of `range` can neither race nor be polled, until
/// its next call. They need not be reported, if the host says later which bytes were [`written`].
pub fn is_calm(range: Range<usize>) -> bool {
    let is_guarded = monitor::with(|monitor| !monitor.me().mutexes.is_empty());
    standard::is_calm(range.clone(), is_guarded || is_contested(range))
}

/// The first byte of `range` that is not known to have been given a value.
pub fn first_unwritten(range: Range<usize>) -> Option<usize> {
    standard::first_unwritten(range)
}

/// `range` has been given a value, by stores that raced with nothing.
pub fn written(range: Range<usize>) {
    standard::mark_written(range);
}

/// What `range` holds lives on elsewhere, though no access says so.
pub fn moved(range: Range<usize>) {
    super::regions::note_result(range.clone());
    standard::count_as_read(range);
}

/// The program runs code whose loads are not reported.
pub fn allow_for_unseen_loads() {
    standard::allow_for_unseen_loads();
}

/// `range`, which was taken to have a value, has none.
pub fn unwritten(range: Range<usize>) {
    standard::mark_unwritten(range);
}

fn is_contested(range: Range<usize>) -> bool {
    monitor::with(|monitor| monitor.me().threaded || monitor.blocks.any_exposed(range))
}

pub(super) fn record(range: Range<usize>, role: Role, writes: bool) {
    if standard::matters(range.clone(), writes, is_contested(range.clone())) {
        monitor::with(|monitor| {
            if monitor.setup.wants_trace
                && role == Role::Plain
                && monitor.blocks.any_exposed(range.clone())
            {
                monitor.log(|monitor, call| format!("{call} {}", monitor.bytes(range.clone())));
            }
        });
        standard::hosted_access(range, role, writes);
    }
}

/// Memory that others can change was read, and held what `contents` is a hash of.
pub fn seen(contents: u64) {
    monitor::with(|monitor| monitor.me().loops.observe(contents, Deed::PLAIN));
}

/// Memory that others can read was changed.
pub fn changed() {
    monitor::with(|monitor| monitor.observe((), Deed::CHANGE));
}

/// `range` begins a new life, with or without values in it.
pub fn begin(range: Range<usize>, written: bool) {
    standard::begin_life(range, written);
}

/// `range` is lent to the library, so it is alive, whatever was there before.
pub fn lend(range: Range<usize>) {
    standard::revive(range);
}

/// A window holds `range`, which no operation may write.
pub fn constant(range: Range<usize>) {
    standard::note_constant(range);
}

/// The current call ends the life of `range`. No operation may still use it, or reach it later.
pub fn end(range: Range<usize>) {
    standard::end_life(range.clone(), is_exposed(range));
}

/// An [`end`] by `free`, which also races with other threads' loads and stores.
pub fn release(range: Range<usize>) {
    if monitor::is_threaded() {
        access(range.clone(), true);
    }
    end(range);
}

/// Ranks that order each other through shared memory make a memory fence as they do.
pub(super) fn fence_if(across_ranks: bool) {
    if across_ranks {
        standard::publish();
    }
}
