//! A stretch in which a rank's threads work only on its own memory, from a fork to its join.
//!
//! All that the rest of the job can tell of such a region is the memory that it leaves, and which
//! bytes of windows it has used. `search/merging.rs` explores what follows once for each of those.

use super::state;
use crate::finding::Role;
use crate::hash::hash;
use crate::intervals::Intervals;
use crate::{kernel, monitor};
use std::ops::Range;

/// A region that has begun.
pub struct Region {
    start: usize,
    /// The bytes of windows that it has used, and whether it has written them.
    footprint: Intervals<bool>,
    is_spoiled: bool,
}

/// The running thread begins a region. It must be the only thread of its rank that is at work, and
/// be so again at [`end`].
pub fn begin() {
    let region =
        Region { start: kernel::now(), footprint: Intervals::default(), is_spoiled: false };
    let rank = super::place().rank;
    state::with(|state| state.regions.insert(rank, region));
}

fn on_region(call: impl FnOnce(&mut Region)) {
    state::with(|state| {
        if !state.regions.is_empty() {
            state.regions.get_mut(&super::place().rank).map(call);
        }
    });
}

/// The running thread uses state that is not in the program's memory, so its region says nothing.
pub fn spoil() {
    on_region(|region| region.is_spoiled = true);
}

/// The memory that a region leaves does not say whether it has read or replaced a fetch's result.
pub(super) fn note_result(range: Range<usize>) {
    on_region(|region| region.is_spoiled |= crate::standard::holds_unread(range));
}

pub(crate) fn note_access(range: Range<usize>, role: Role, writes: bool) {
    note_result(range.clone());
    on_region(|region| {
        if super::memory::is_exposed(range.clone()) {
            region.is_spoiled |= role == Role::Atomic;
            region.footprint.update(range, |_, written| *written |= writes);
        }
    });
}

/// Ends the region. If its threads had any choice, `memory` is asked for a hash of the rank's own
/// memory and of the given parts of windows.
pub fn end(memory: impl FnOnce(&[Range<usize>]) -> u64) {
    let rank = super::place().rank;
    let Some(region) = state::with(|state| state.regions.remove(&rank)) else { return };
    let holds_a_lock = monitor::with(|monitor| {
        let mut threads = monitor.threads.iter().flatten();
        threads.any(|thread| thread.place.rank == rank && !thread.mutexes.is_empty())
    });
    if region.is_spoiled || holds_a_lock || !kernel::has_raced_since(region.start) {
        return;
    }
    // Runs that meet are joined, since where they were split depends on the order.
    let mut used: Vec<(Range<usize>, bool)> = Vec::new();
    for (part, &written) in region.footprint.overlapping(0..usize::MAX) {
        match used.last_mut() {
            Some((above, same)) if above.start == part.end && *same == written => {
                above.start = part.start
            }
            _ => used.push((part, written)),
        }
    }
    let written: Vec<_> =
        used.iter().filter(|(_, written)| *written).map(|(part, _)| part.clone()).collect();
    kernel::close_region(region.start, hash((memory(&written), used)));
}
