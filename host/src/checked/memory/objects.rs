//! Which piece of memory an address lies in, and whether a thread may use it.

use super::heap::Lookup;
use super::names;
use crate::checked::loader::{Area, Layout, PAGE};
use crate::checked::thread::Thread;
use crate::checked::{job, sites};
use std::ops::Range;
use transom_model::hosted::{self, Misstep};

/// A stack, a segment, a heap block or a page of the real library's.
pub struct Object {
    pub range: Range<usize>,
    /// Whether the checker has to hear of its accesses. Constants cannot race, and what the real
    /// library owns is not the program's.
    pub is_watched: bool,
}

/// The object that holds the `len` bytes at `address`. If there is none that `thread` may use so,
/// the thread ends with a finding.
#[inline]
pub fn holding(thread: &'static Thread, address: usize, len: usize, writes: bool) -> Object {
    find(thread, address, len, writes).unwrap_or_else(|misstep| {
        let call = hosted::current_call().1;
        thread.runs.flush(thread);
        hosted::enter(sites::here(thread), call, false);
        hosted::fail(*misstep)
    })
}

/// Whether `address` is in the running program's constants.
pub fn is_constant(thread: &Thread, address: usize) -> bool {
    job().layout.locate(address).is_some()
        && find(thread, address, 1, false).is_ok_and(|object| !object.is_watched)
}

fn find(thread: &Thread, address: usize, len: usize, writes: bool) -> Result<Object, Box<Misstep>> {
    let wild = || Box::new(Misstep::WildPointer { address, writes });
    let end = address.checked_add(len).ok_or_else(wild)?;
    let Some((rank, area)) = job().layout.locate(address) else {
        return foreign(thread, address..end, writes).ok_or_else(wild);
    };
    let (process, is_own) = (&job().processes[rank.0], rank == thread.process.rank);
    let (range, is_watched) = match area {
        Area::Heap(slot) => match process.heap.look_up(slot, address) {
            Lookup::Window { range, shared } if shared || is_own => (range, true),
            Lookup::Live(range) if is_own => (range, true),
            Lookup::Freed(freed) if is_own => {
                let name = names::variable(address).name;
                return Err(Box::new(Misstep::UseAfterFree { name, freed }));
            }
            _ => return Err(wild()),
        },
        _ if !is_own => return Err(wild()),
        Area::Slot(slot) => {
            let owner = process.thread(slot).ok_or_else(wild)?;
            let stack = owner.stack();
            if slot == thread.slot && (stack.start - (16 << 20)..stack.start).contains(&address) {
                return Err(Box::new(Misstep::StackOverflow(stack.len())));
            }
            let range =
                [stack, owner.tls.clone()].into_iter().find(|range| range.contains(&address));
            (range.ok_or_else(wild)?, true)
        }
        Area::Image => match process.copy.writable().find(|range| range.contains(&address)) {
            Some(range) => (range, true),
            None => {
                let base = process.copy.base;
                let segment = job().image.segment(address.wrapping_sub(base)).filter(|_| !writes);
                let addresses = &segment.ok_or_else(wild)?.addresses;
                (base + addresses.start..base + addresses.end, false)
            }
        },
    };
    match area {
        _ if range.start <= address && end <= range.end => Ok(Object { range, is_watched }),
        Area::Heap(_) => Err(Box::new(outside(range, address..end, writes))),
        _ => Err(Box::new(Misstep::WildPointer { address: range.end, writes })),
    }
}

/// The finding for an access to `range` that leaves the variable or block at `object`.
pub fn outside(object: Range<usize>, range: Range<usize>, writes: bool) -> Misstep {
    let offset = |address: usize| address.wrapping_sub(object.start) as i64;
    let (name, range) =
        (names::variable(object.start).name, offset(range.start)..offset(range.end));
    Misstep::OutsideObject { name, len: object.len(), range, writes }
}

/// Memory of the real library's, or of the checker's.
fn foreign(thread: &Thread, range: Range<usize>, writes: bool) -> Option<Object> {
    // SAFETY: it only returns an address.
    let errno = unsafe { libc::__errno_location() } as usize;
    if range == (errno..errno + size_of::<i32>()) {
        return Some(Object { range, is_watched: false });
    }
    let may_write = thread.callbacks.get() > 0 || thread.process.has_called_foreign();
    if Layout::is_hosted(range.start) || (writes && !may_write) {
        return None;
    }
    let pages = range.start / PAGE * PAGE..range.end.checked_next_multiple_of(PAGE)?;
    is_mapped(pages.clone()).then_some(Object { range: pages, is_watched: false })
}

fn is_mapped(pages: Range<usize>) -> bool {
    thread_local! {
        /// Pages that were mapped when last asked about. Tables such as `ctype`'s are read often.
        static KNOWN: [std::cell::Cell<usize>; 64] = const { [const { std::cell::Cell::new(1) }; 64] };
    }
    KNOWN.with(|known| {
        let known = &known[pages.start / PAGE % known.len()];
        // SAFETY: it changes nothing, and fails if a page is not mapped.
        let ask =
            || unsafe { libc::msync(pages.start as *mut _, pages.len(), libc::MS_ASYNC) } == 0;
        let is_mapped = (pages.len() == PAGE && known.get() == pages.start) || ask();
        if is_mapped {
            known.set(pages.start);
        }
        is_mapped
    })
}
