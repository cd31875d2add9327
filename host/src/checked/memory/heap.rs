//! Each rank's heap.
//!
//! A thread allocates from an arena of its own, so the addresses that it gets do not depend on
//! the schedule. A gap follows each block, and a freed block is not used again for a long time,
//! so that overruns and uses after `free` are found.

use super::pattern::Patterned;
use crate::checked::loader::{PAGE, map_zeroes, zero};
use crate::checked::thread::{self, Thread, me};
use crate::checked::{job, memory};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use transom_model::Place;
use transom_model::hosted::{self, Misstep};
use transom_runtime::memory::Memory;
use transom_runtime::{Error, MAX_BYTES};

pub const ALIGNMENT: usize = 16;
const GAP: usize = 32;

/// A thread's freed blocks wait until so many bytes have been freed after them.
const QUARANTINE: usize = 32 << 20;

/// What a new block holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Unwritten,
    Zeroes,
}

#[derive(Default)]
pub struct Heap {
    arenas: RefCell<Vec<Arena>>,
    patterned: Patterned,
    /// Whether the checker may take bytes for unwritten that are not.
    pub has_loose_stores: Cell<bool>,
}

#[derive(Default)]
struct Arena {
    /// How many bytes are mapped, and how many of those this execution has used.
    mapped: usize,
    used: usize,
    /// In the order of their addresses.
    blocks: Vec<Block>,
    /// The starts of the blocks that this arena's thread has freed, with their capacities.
    quarantine: VecDeque<(usize, usize)>,
    quarantined: usize,
    reusable: FxHashMap<usize, Vec<usize>>,
}

struct Block {
    range: Range<usize>,
    life: Life,
    /// Where it was allocated, or freed if it has been.
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Live,
    Freed,
    /// From `MPI_Alloc_mem`, so it is not for `free`.
    Exposable,
    /// The library's. Other ranks may have a pointer to one that is shared.
    Window {
        shared: bool,
    },
}

/// The block that holds an address, or that it is just outside of.
pub enum Lookup {
    Live(Range<usize>),
    Window { range: Range<usize>, shared: bool },
    Freed(Place),
    Nothing,
}

/// Sizes come in classes, so that a freed block fits a later one.
fn capacity(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(ALIGNMENT)) + GAP
}

impl Arena {
    fn nearest(&mut self, address: usize) -> Option<&mut Block> {
        let after = self.blocks.partition_point(|block| block.range.start - GAP / 2 <= address);
        let block = &mut self.blocks[after.checked_sub(1)?];
        (address < block.range.start + capacity(block.range.len()) + PAGE).then_some(block)
    }

    /// Takes fresh addresses from `span`.
    fn extend(&mut self, span: Range<usize>, bytes: usize, alignment: usize) -> Option<usize> {
        let start = (span.start + self.used.max(GAP)).checked_next_multiple_of(alignment)?;
        let used = Some(start + capacity(bytes)).filter(|&end| end <= span.end)? - span.start;
        if used > self.mapped {
            let mapped = used.max(2 * self.mapped).next_multiple_of(1 << 20).min(span.len());
            map_zeroes(span.start + self.mapped..span.start + mapped).ok()?;
            self.mapped = mapped;
        }
        self.used = used;
        Some(start)
    }
}

impl Heap {
    pub fn reset(&self) {
        self.has_loose_stores.set(false);
        // SAFETY: no block outlives its execution.
        unsafe { self.patterned.release(0..usize::MAX) };
        for arena in self.arenas.borrow_mut().iter_mut() {
            let Arena { mapped, mut blocks, .. } = std::mem::take(arena);
            blocks.clear();
            *arena = Arena { mapped, blocks, ..Arena::default() };
        }
    }

    fn with_block<R>(
        &self,
        slot: usize,
        address: usize,
        call: impl FnOnce(&mut Block) -> R,
    ) -> Option<R> {
        self.arenas.borrow_mut().get_mut(slot)?.nearest(address).map(call)
    }

    pub fn look_up(&self, slot: usize, address: usize) -> Lookup {
        let describe = |block: &mut Block| match block.life {
            Life::Live | Life::Exposable => Lookup::Live(block.range.clone()),
            Life::Window { shared } => Lookup::Window { range: block.range.clone(), shared },
            Life::Freed => Lookup::Freed(block.place.clone()),
        };
        self.with_block(slot, address, describe).unwrap_or(Lookup::Nothing)
    }

    /// The blocks that the program has allocated and not freed.
    pub fn live_blocks(&self) -> Vec<Range<usize>> {
        let arenas = self.arenas.borrow();
        let blocks = arenas.iter().flat_map(|arena| &arena.blocks);
        blocks
            .filter(|block| matches!(block.life, Life::Live | Life::Exposable))
            .map(|block| block.range.clone())
            .collect()
    }

    /// The block at or near `address`, and where it was allocated or freed.
    pub fn origin(&self, slot: usize, address: usize) -> Option<(Range<usize>, Place)> {
        self.with_block(slot, address, |block| (block.range.clone(), block.place.clone()))
    }
}

/// The arena that holds `address`, if it is in the heap of `thread`'s rank.
fn arena_of(thread: &Thread, address: usize) -> Option<usize> {
    match job().layout.locate(address)? {
        (rank, crate::checked::loader::Area::Heap(slot)) if rank == thread.process.rank => {
            Some(slot)
        }
        _ => None,
    }
}

fn place_block(
    thread: &Thread,
    bytes: usize,
    alignment: usize,
    life: Life,
    place: Place,
) -> Option<usize> {
    if bytes > MAX_BYTES {
        return None;
    }
    let arenas = &mut *thread.process.heap.arenas.borrow_mut();
    let slots = arenas.len().max(thread.slot + 1);
    arenas.resize_with(slots, Arena::default);
    let block = |start| Block { range: start..start + bytes, life, place };
    let reusable = arenas[thread.slot].reusable.get_mut(&capacity(bytes));
    if let Some(start) = reusable.filter(|_| alignment <= ALIGNMENT).and_then(Vec::pop) {
        *arenas[arena_of(thread, start)?].nearest(start)? = block(start);
        return Some(start);
    }
    let (slot, start) = [thread.slot, 0].into_iter().find_map(|slot| {
        let span = job().layout.heap(thread.process.rank, slot);
        Some((slot, arenas[slot].extend(span, bytes, alignment.max(ALIGNMENT))?))
    })?;
    arenas[slot].blocks.push(block(start));
    Some(start)
}

/// A block for the running thread, which the program may free.
pub fn allocate(bytes: usize, alignment: usize, contents: Contents) -> Option<usize> {
    let thread = me();
    thread.changes.restart();
    let start = place_block(thread, bytes, alignment, Life::Live, hosted::place())?;
    // SAFETY: the block is mapped and new.
    unsafe {
        match contents {
            Contents::Unwritten => thread.process.heap.patterned.fill(start..start + bytes),
            Contents::Zeroes => zero(start..start + bytes),
        }
    }
    hosted::memory::begin(start..start + bytes, contents == Contents::Zeroes);
    Some(start)
}

/// Says whether the live block at `address` is `MPI_Alloc_mem`'s.
pub fn set_exposable(address: usize, is_exposable: bool) {
    let (thread, life) = (me(), if is_exposable { Life::Exposable } else { Life::Live });
    let set = |slot| thread.process.heap.with_block(slot, address, |block| block.life = life);
    arena_of(thread, address).and_then(set);
}

/// A block that holds `values`. The program is refused if there is no room.
pub fn copy_of<T: Copy>(values: &[T]) -> usize {
    let block = allocate(size_of_val(values), align_of::<T>(), Contents::Zeroes);
    let block = block.unwrap_or_else(|| hosted::refuse("runs out of memory"));
    // SAFETY: the block is new, and large enough.
    unsafe { std::ptr::copy(values.as_ptr(), block as *mut T, values.len()) };
    block
}

/// The checker calls this, so it must not call the checker.
pub fn window_memory(bytes: usize, shared: bool) -> transom_runtime::Result<Memory> {
    let Some(thread) = thread::running() else { return Memory::zeroed(bytes) };
    let place =
        Place { site: crate::checked::sites::here(thread), rank: thread.process.rank, thread: 0 };
    let start = place_block(thread, bytes, 64, Life::Window { shared }, place);
    let start = start
        .ok_or_else(|| Error::system(format_args!("allocate {bytes} bytes"), "out of memory"))?;
    // SAFETY: the block is new, stays mapped, and is not used again in this execution.
    unsafe {
        zero(start..start + bytes);
        Ok(Memory::from_raw(start as *mut u8, bytes, Arc::new(())))
    }
}

/// Fills `part` of a new window's memory, if that is in a heap. The checker calls this too.
pub fn fill_unwritten(part: Range<usize>) -> bool {
    let Some((rank, _)) = job().layout.locate(part.start) else { return false };
    // SAFETY: `window_memory` has made the block, and the program does not have it yet.
    unsafe { job().processes[rank.0].heap.patterned.fill(part) };
    true
}

/// The live block that starts at `address`. Any other address ends the thread with a finding.
pub fn block_at(address: usize) -> (usize, Range<usize>) {
    let thread = me();
    let slot = arena_of(thread, address);
    let is_for_free =
        |slot| thread.process.heap.with_block(slot, address, |it| it.life) == Some(Life::Live);
    match slot.map(|slot| (slot, thread.process.heap.look_up(slot, address))) {
        Some((slot, Lookup::Live(range))) if range.start == address && is_for_free(slot) => {
            (slot, range)
        }
        Some((_, Lookup::Freed(freed))) => hosted::fail(Misstep::UseAfterFree {
            name: memory::names::variable(address).name,
            freed,
        }),
        _ => hosted::fail(Misstep::InvalidFree),
    }
}

pub extern "C-unwind" fn free(address: usize) {
    let thread = me();
    if address == 0 {
        return;
    }
    if job().layout.locate(address).is_none() && thread.process.has_called_foreign() {
        // A real library has allocated it. It may be a wild pointer all the same, so it is kept.
        return;
    }
    let (slot, range) = block_at(address);
    // The C++ library orders the holders of an exception by atomics that are not seen.
    match crate::checked::sites::instrumented_caller(thread) {
        Some(_) => hosted::memory::release(range.clone()),
        None => hosted::memory::end(range.clone()),
    }
    let (heap, place) = (&thread.process.heap, hosted::place());
    heap.with_block(slot, address, |block| (block.life, block.place) = (Life::Freed, place));
    // SAFETY: the block is no longer the program's.
    unsafe { heap.patterned.release(range.clone()) };
    if range.len() > QUARANTINE {
        // SAFETY: the block is no longer the program's.
        unsafe { zero(range.clone()) };
    }
    let arenas = &mut *heap.arenas.borrow_mut();
    let slots = arenas.len().max(thread.slot + 1);
    arenas.resize_with(slots, Arena::default);
    let arena = &mut arenas[thread.slot];
    while arena.quarantined > QUARANTINE
        && let Some((start, capacity)) = arena.quarantine.pop_front()
    {
        arena.quarantined -= capacity;
        arena.reusable.entry(capacity).or_default().push(start);
    }
    arena.quarantine.push_back((address, capacity(range.len())));
    arena.quarantined += capacity(range.len());
}
