//! Gathers a thread's loads and stores into runs, so that a sweep costs the checker one access.
//!
//! Each instruction has one open run. An access that lies in it or next to it only extends it, as
//! far as the object that it began in. All runs are handed over before the thread's next call, so
//! no other thread runs while any is open, and one table serves them all.
//!
//! An instruction that keeps missing its run is scattered. In memory where nothing can race, its
//! run becomes the whole object, and if it keeps leaving that too, it goes by the cache of granules.
//! Elsewhere it marks each element in a map.

use super::granules::Granules;
use super::{objects, scattered};
use crate::checked::debugger;
use crate::checked::sites::{self, Stack};
use crate::checked::thread::Thread;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use transom_model::hosted;

pub const RUNS: usize = 1024;

/// No two hooks lie within so many bytes of code.
pub const CODE_BYTES: usize = 8;

/// After so many accesses and calls, the thread lets others run, and is examined for spinning.
const SPIN: i32 = 1 << 14;

/// That number doubles up to this, while the runs in between cover more than `BUSY` bytes.
const LONGEST_SPIN: i32 = 1 << 24;
const BUSY: usize = 4096;

/// The values in a run of at most so many bytes count for whether the thread polls.
const POLLED: usize = 64;

/// After so many misses between two calls, an instruction is scattered.
const MISSES: usize = 16;

/// Reading so many elements of a map costs less than a miss.
const ELEMENTS_A_MISS: usize = 1024;

/// A run is brief if the thread makes fewer accesses than this while it is open.
const BRIEF: i32 = 1024;

/// An object of more bytes is not worth entering in the cache of granules bit by bit.
const LARGE: usize = 1 << 20;

/// In place of a map: any access that the cache of granules allows is part of the run.
pub const BY_GRANULES: usize = 1;

/// What the hooks read.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Run {
    /// Zero if the run is closed.
    pub pc: usize,
    /// The frame pointer under the mask, which is zero if the callers do not matter.
    pub frame: usize,
    pub frame_mask: usize,
    /// With a map it is 1 and `end` is 0, so that no access lies in the run or extends it.
    pub start: usize,
    pub end: usize,
    pub floor: usize,
    pub ceiling: usize,
    /// Unless this is zero, an access sets the byte here plus its address over its length.
    pub map: usize,
}

const _: () = assert!(size_of::<Run>() == 8 * CODE_BYTES, "the hooks scale an index by 8");

const CLOSED: Run =
    Run { pc: 0, frame: 0, frame_mask: 0, start: 0, end: 0, floor: 0, ceiling: 0, map: 0 };

pub static mut OPEN: [Run; RUNS] = [CLOSED; RUNS];

/// What the checker is told of a run.
#[derive(Default)]
enum Report {
    #[default]
    Nothing,
    /// Some of its bytes were stored to.
    Loose,
    /// With the bytes that its first store replaced, and how many, if they are few.
    Whole(Stack, ([u8; 16], usize)),
    Marked(Stack, scattered::Map),
}

#[derive(Default)]
struct Details {
    report: Report,
    writes: bool,
    misses: usize,
    /// The thread's `left` then.
    opened: i32,
}

struct Table {
    details: Vec<Details>,
    /// The open ones, in the order in which they were opened.
    open: Vec<usize>,
    /// Addresses at which nothing can race, until the next call.
    calm: Range<usize>,
    granules: Granules,
    /// Empty, and kept for its capacity.
    spare: Vec<(Run, Details)>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::new(Table {
        details: (0..RUNS).map(|_| Details::default()).collect(),
        open: Vec::new(),
        calm: 0..0,
        granules: Granules::default(),
        spare: Vec::new(),
    });
}

fn with_run<R>(index: usize, call: impl FnOnce(&mut Run) -> R) -> R {
    let table = &raw mut OPEN;
    // SAFETY: only this thread of the system uses it, and no `call` runs a hook or comes here.
    call(unsafe { &mut (*table)[index] })
}

impl Table {
    fn take(&mut self, index: usize) -> (Run, Details) {
        let run = with_run(index, |run| std::mem::replace(run, CLOSED));
        (run, std::mem::take(&mut self.details[index]))
    }

    /// Closes every run at once, since the thread may end while they are reported.
    fn take_all(&mut self) -> Vec<(Run, Details)> {
        self.calm = 0..0;
        self.granules.clear();
        let mut open = std::mem::take(&mut self.open);
        let mut runs = std::mem::take(&mut self.spare);
        for index in open.drain(..) {
            let closed = self.take(index);
            if !matches!(closed.1.report, Report::Nothing) {
                runs.push(closed);
            }
        }
        self.open = open;
        runs
    }
}

/// One thread's count of its accesses and calls.
#[derive(Default)]
pub struct Runs {
    /// How many more it makes before it is examined.
    pub left: Cell<i32>,
    /// What that started from, and how often it has.
    period: Cell<i32>,
    spins: Cell<u32>,
    /// How many bytes it has reported since.
    covered: Cell<usize>,
}

impl Runs {
    pub fn clear(&self) {
        self.left.set(SPIN);
        self.period.set(SPIN);
        self.spins.set(0);
        self.covered.set(0);
        TABLE.with_borrow_mut(Table::take_all);
    }

    /// Changes with every access and call.
    pub fn calls(&self) -> u64 {
        u64::from(self.spins.get()) << 32 | u64::from(self.left.get() as u32)
    }

    /// Counts one access or call.
    #[inline]
    pub fn count(&self, thread: &'static Thread) {
        self.left.set(self.left.get() - 1);
        if self.left.get() < 0 {
            self.spin(thread);
        }
    }

    #[cold]
    fn spin(&self, thread: &'static Thread) {
        self.flush(thread);
        let is_busy = self.covered.take() > BUSY;
        self.period.set(if is_busy { LONGEST_SPIN.min(2 * self.period.get()) } else { SPIN });
        self.left.set(self.period.get() - 1);
        self.spins.set(self.spins.get().wrapping_add(1));
        thread.note_depth();
        hosted::enter(sites::here(thread), "loop", false);
        hosted::spin();
        thread.resume();
    }

    /// `thread` is about to read or write, in its own code or `by_library`.
    #[inline]
    pub fn add(
        &self,
        thread: &'static Thread,
        address: usize,
        len: usize,
        writes: bool,
        by_library: bool,
    ) {
        self.count(thread);
        // SAFETY: only the stubs write them, and not during this call.
        let registers = unsafe { &*thread.registers.as_ptr() };
        // One call of the library may both read and write.
        let pc = registers.pc + usize::from(by_library && writes) * (CODE_BYTES | 1 << 63);
        let end = address.saturating_add(len);
        let is_known = with_run(pc / CODE_BYTES % RUNS, |run| {
            let is_own = run.pc == pc && run.frame == registers.frame & run.frame_mask;
            let touches = address <= run.end && end >= run.start;
            let extends = is_own && touches && address >= run.floor && end <= run.ceiling;
            if extends {
                (run.start, run.end) = (run.start.min(address), run.end.max(end));
            }
            extends
        });
        if !is_known && len > 0 {
            self.open(thread, pc, address..end, writes, by_library);
        }
    }

    #[inline(never)]
    fn open(
        &self,
        thread: &'static Thread,
        pc: usize,
        range: Range<usize>,
        writes: bool,
        by_library: bool,
    ) {
        thread.note_depth();
        let private = thread.loans.private_part(thread, &range);
        let object = match private.clone() {
            Some(range) => objects::Object { range, is_watched: false },
            None => {
                debugger::begins_run(thread, &range, by_library);
                objects::holding(thread, range.start, range.len(), writes)
            }
        };
        let index = pc / CODE_BYTES % RUNS;
        let (old, details) = TABLE.with_borrow_mut(|table| table.take(index));
        let misses = if old.map <= BY_GRANULES { details.misses + 1 } else { 1 };
        let was_brief = details.opened - self.left.get() < BRIEF;
        self.close(thread, &old, details);

        let is_scattered = object.is_watched && misses > MISSES;
        let calm = private.or_else(|| is_scattered.then(|| calm_part(&object.range, &range))?);
        let whole =
            |Range { start, end }| Run { pc, start, end, floor: start, ceiling: end, ..CLOSED };
        let loose = |is_loose| if is_loose && writes { Report::Loose } else { Report::Nothing };
        let (run, report) = if let Some(calm) = calm {
            let stays = (old.floor..old.ceiling) == calm && calm.len() > LARGE;
            if misses > 2 * MISSES && was_brief && !stays && !by_library {
                TABLE.with_borrow_mut(|table| table.granules.enter(&calm, range.start));
                self.cover(BUSY);
                (Run { start: 1, end: 0, map: BY_GRANULES, ..whole(calm) }, loose(true))
            } else {
                self.cover(if is_scattered { calm.len() } else { 0 });
                (whole(calm), loose(is_scattered))
            }
        } else if object.is_watched {
            let pays = misses > MISSES + object.range.len() / range.len() / ELEMENTS_A_MISS;
            let stack = if by_library { Stack::through_library(thread) } else { Stack::of(thread) };
            let (frame, frame_mask) = (thread.registers.get().frame, usize::MAX);
            let run = Run { frame, frame_mask, ..whole(object.range) };
            watch(run, stack, &range, writes, pays && !by_library)
        } else {
            (whole(object.range), Report::Nothing)
        };
        with_run(index, |place| *place = run);
        TABLE.with_borrow_mut(|table| {
            table.details[index] = Details { report, writes, misses, opened: self.left.get() };
            table.open.extend((old.pc == 0).then_some(index));
        });
    }

    fn cover(&self, bytes: usize) {
        self.covered.set(self.covered.get().saturating_add(bytes));
    }

    /// Hands every run to the checker.
    pub fn flush(&self, thread: &Thread) {
        let mut runs = TABLE.with_borrow_mut(Table::take_all);
        for (run, details) in runs.drain(..) {
            self.close(thread, &run, details);
        }
        TABLE.with_borrow_mut(|table| table.spare = runs);
        debugger::handed_over(thread);
    }

    fn close(&self, thread: &Thread, run: &Run, Details { report, writes, .. }: Details) {
        let tell = |stack: Stack, range: Range<usize>, replaced: &[u8]| {
            self.cover(range.len());
            let is_shared = hosted::memory::access_from(|| stack.site(), range.clone(), writes);
            if writes {
                thread.changes.add(thread, range.clone());
                if is_shared && replaced != contents(&range) {
                    hosted::memory::changed();
                }
            } else if is_shared && range.len() <= POLLED {
                hosted::memory::seen(xxhash_rust::xxh3::xxh3_64(contents(&range)));
            }
        };
        match report {
            Report::Nothing => {}
            Report::Loose => {
                scattered::stored_loosely(thread, (run.map == 0).then_some(run.start..run.end));
            }
            Report::Whole(stack, (bytes, known)) => {
                tell(stack, run.start..run.end, &bytes[..known])
            }
            Report::Marked(stack, map) => map.ranges().for_each(|range| tell(stack, range, &[])),
        }
    }
}

/// Narrows `run` from its whole object to `range`, or to a map in which `range` is marked.
fn watch(run: Run, stack: Stack, range: &Range<usize>, writes: bool, maps: bool) -> (Run, Report) {
    match maps.then(|| scattered::Map::new(&(run.floor..run.ceiling), range)).flatten() {
        Some(mut map) => {
            (Run { start: 1, end: 0, map: map.base(), ..run }, Report::Marked(stack, map))
        }
        None => (
            Run { start: range.start, end: range.end, ..run },
            Report::Whole(stack, replaced(range, writes)),
        ),
    }
}

fn replaced(range: &Range<usize>, writes: bool) -> ([u8; 16], usize) {
    let mut bytes = [0; 16];
    let known = if writes && range.len() <= bytes.len() { range.len() } else { 0 };
    bytes[..known].copy_from_slice(&contents(range)[..known]);
    (bytes, known)
}

/// The part of `object` around `range` where nothing can race, if `range` lies in one.
fn calm_part(object: &Range<usize>, range: &Range<usize>) -> Option<Range<usize>> {
    TABLE.with_borrow_mut(|Table { calm, .. }| {
        if range.start < calm.start || calm.end < range.end {
            *calm = scattered::calm_around(range)?;
        }
        Some(calm.start.max(object.start)..calm.end.min(object.end))
    })
}

/// Bytes of a watched object, to be looked at before the program goes on.
pub fn contents(range: &Range<usize>) -> &[u8] {
    // SAFETY: the program's own memory stays mapped, and no thread of it is running.
    unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
}
