//! The segments and exposed memory of one execution, for a platform whose ranks share a process.
//!
//! Nothing is freed before the execution ends, so an address names one object throughout.

use super::meter::count;
use crate::hash::hash;
use crate::{Route, monitor};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use transom_runtime::memory::{Blocks, Memory, Sink, Source, Span};
use transom_runtime::platform::{
    self, Layout, Mutant, NOTE, Platform, Region, Section, SegmentHandle,
};
use transom_runtime::{Error, Result};

#[derive(Default)]
struct Store {
    segments: FxHashMap<u64, Arc<dyn Any + Send + Sync>>,
    exposed: FxHashMap<u64, Memory>,
    kept: Vec<Memory>,
}

thread_local! {
    static STORE: RefCell<Store> = RefCell::default();
}

pub fn reset() {
    STORE.take();
}

pub fn allocate(bytes: usize) -> Result<Memory> {
    Memory::zeroed(bytes).inspect(keep)
}

pub fn keep(memory: &Memory) {
    STORE.with_borrow_mut(|store| store.kept.push(memory.clone()));
}

/// The region's address is the memory's offset from a 16-byte boundary, and so has its alignment
/// but is the same in every execution.
pub fn expose(key: u64, memory: &Memory) -> Region {
    STORE.with_borrow_mut(|store| store.exposed.insert(key, memory.clone()));
    Region { key, address: memory.all().addresses().start as u64 % 16 }
}

/// All of the memory that `region` lies in.
pub fn exposed(region: Region) -> Option<Memory> {
    STORE.with_borrow(|store| store.exposed.get(&region.key).cloned())
}

pub fn withdraw(region: Region) {
    STORE.with_borrow_mut(|store| store.exposed.remove(&region.key));
}

pub fn resolve(region: Region, len: usize) -> Result<Memory> {
    let find = |store: &Store| {
        let all = store.exposed.get(&region.key)?.all();
        let offset = (region.address as usize).checked_sub(all.addresses().start % 16)?;
        (offset + len <= all.len()).then(|| all.part(offset, len).retain())
    };
    STORE
        .with_borrow(find)
        .ok_or_else(|| Error::System("the remote key or range is not valid".to_owned()))
}

pub fn pull<P: Platform>(from: Region, mut into: Sink<'_>) -> Result<()> {
    resolve(from, into.addresses().len()).map(|memory| P::copy(Source::Held(memory.all()), into))
}

pub fn push<P: Platform>(from: Source<'_>, into: Region) -> Result<()> {
    resolve(into, from.addresses().len()).map(|memory| P::copy(from, Sink::Held(memory.all())))
}

/// Has the kernel run `copy` on the bytes that `blocks` reach at `region`, `stride` apart.
pub fn by_kernel(
    region: Region,
    (blocks, stride): (Blocks, usize),
    copy: impl FnOnce(Span<'_>),
) -> Result<bool> {
    count("system calls", 1);
    if monitor::route() == Route::Service {
        return Ok(false);
    }
    copy(resolve(region, blocks.reach(stride).unwrap_or(usize::MAX))?.all());
    Ok(true)
}

/// What a platform has in place of the sections of real threads.
pub trait Sections: Default + Send + Sync + 'static {
    fn run<R>(&self, body: impl FnOnce() -> R) -> R;
    fn outlast(&self);
}

/// A platform whose ranks share a process.
pub trait Modelled: Platform {
    type Sections: Sections;
}

struct Contents<P: Modelled> {
    handle: SegmentHandle,
    /// The attaches that its creator has allowed for. After those a real one may be gone.
    attaches: AtomicUsize,
    words: Vec<P::Word>,
    counters: Vec<P::Counter>,
    notes: Memory,
    bytes: Memory,
    sections: [P::Sections; 2],
}

/// A segment of `Sim` or `Loom`.
pub struct Segment<P: Modelled>(Arc<Contents<P>>);

impl<P: Modelled> Segment<P> {
    pub fn world(layout: Layout) -> Result<Self> {
        let name = hash("world");
        Segment::attach(SegmentHandle(name)).or_else(|_| Segment::create(name, layout, usize::MAX))
    }

    pub fn create(name: u64, layout: Layout, users: usize) -> Result<Self> {
        count("new segments", 1);
        count("their slots", layout.words + layout.counters);
        count("their bytes", layout.zeroed + layout.scratch);
        let bytes = match layout {
            // That fault may read an entry before it is written.
            Layout { zeroed: 0, scratch, .. } if P::mutant(Mutant::RegionsReadWhileMoved) => {
                Memory::zeroed(scratch)
            }
            // SAFETY: the protocols never read scratch bytes before writing them.
            Layout { zeroed: 0, scratch, .. } => unsafe { Memory::unwritten(scratch) },
            Layout { zeroed, scratch, .. } => crate::monitor::window_memory(zeroed + scratch, true),
        }?;
        let handle = SegmentHandle(name);
        let words = (0..layout.words).map(|_| P::Word::default()).collect();
        let counters = (0..layout.counters).map(|_| P::Counter::default()).collect();
        // SAFETY: nor do they read a note before writing it.
        let notes = unsafe { Memory::unwritten(layout.counters * NOTE) }?;
        let contents = Arc::new(Contents::<P> {
            handle,
            attaches: AtomicUsize::new(users.saturating_sub(1)),
            words,
            counters,
            notes,
            bytes,
            sections: Default::default(),
        });
        STORE.with_borrow_mut(|store| store.segments.insert(handle.0, contents.clone()));
        Ok(Segment(contents))
    }

    pub fn attach(handle: SegmentHandle) -> Result<Self> {
        let found =
            STORE.with_borrow(|store| store.segments.get(&handle.0)?.clone().downcast().ok());
        let found = found.map(Segment).filter(|Segment(contents): &Self| {
            contents.attaches.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
        });
        found.ok_or_else(|| Error::System("the segment does not exist".to_owned()))
    }
}

impl<P: Modelled> platform::Segment<P> for Segment<P> {
    fn handle(&self) -> SegmentHandle {
        self.0.handle
    }

    fn word(&self, index: usize) -> &P::Word {
        &self.0.words[index]
    }

    fn counter(&self, index: usize) -> &P::Counter {
        &self.0.counters[index]
    }

    fn note(&self, counter: usize) -> Span<'_> {
        self.0.notes.span(counter * NOTE, NOTE)
    }

    fn bytes(&self) -> &Memory {
        count("looks beyond a note", 1);
        &self.0.bytes
    }

    fn section<R>(&self, kind: Section, body: impl FnOnce() -> Option<R>) -> Option<R> {
        // Only on the other routes does a directory's gate ever open.
        if kind == Section::Lookup && monitor::route() == Route::Kernel {
            return None;
        }
        self.0.sections[kind as usize].run(body)
    }

    fn prepare_sections(&self) {
        count("preparations", 1);
    }

    fn outlast(&self, kind: Section) {
        self.0.sections[kind as usize].outlast();
    }
}

/// The part of `Platform` that `Sim` and `Loom` have in common, given a source of fresh names.
macro_rules! platform_memory {
    ($fresh_name:path) => {
        type Segment = $crate::sim::store::Segment<Self>;

        fn world(&self, layout: platform::Layout) -> Result<Self::Segment> {
            Self::Segment::world(layout)
        }

        fn create(&self, layout: platform::Layout, users: usize) -> Result<Self::Segment> {
            Self::Segment::create($fresh_name(), layout, users)
        }

        fn attach(
            &self,
            handle: platform::SegmentHandle,
            _: platform::Layout,
        ) -> Result<Self::Segment> {
            Self::Segment::attach(handle)
        }

        fn allocate(bytes: usize) -> Result<Memory> {
            $crate::sim::store::allocate(bytes)
        }

        fn allocate_window(bytes: usize) -> Result<Memory> {
            $crate::monitor::window_memory(bytes, true).inspect($crate::sim::store::keep)
        }

        fn expose(&self, memory: &Memory) -> platform::Region {
            $crate::sim::store::expose($fresh_name(), memory)
        }

        unsafe fn pull_blocks(
            &self,
            from: platform::Region,
            into: Sink<'_>,
            blocks: Blocks,
        ) -> Result<bool> {
            let copy = |bytes: Span<'_>| Self::copy_blocks(Source::Held(bytes), into, blocks);
            $crate::sim::store::by_kernel(from, (blocks, blocks.from), copy)
        }

        unsafe fn push_blocks(
            &self,
            from: Source<'_>,
            into: platform::Region,
            blocks: Blocks,
        ) -> Result<bool> {
            let copy = |bytes: Span<'_>| Self::copy_blocks(from, Sink::Held(bytes), blocks);
            $crate::sim::store::by_kernel(into, (blocks, blocks.into), copy)
        }

        fn is_shared(_: platform::Region) -> bool {
            $crate::monitor::route() == $crate::Route::Mapped
        }

        unsafe fn reach<R>(
            &self,
            region: platform::Region,
            len: usize,
            body: impl FnOnce(Span<'_>) -> R,
        ) -> R {
            let memory = $crate::sim::store::resolve(region, len);
            body(memory.unwrap_or_else(|error| self.abort(&error)).all())
        }

        fn relays() -> bool {
            matches!($crate::monitor::route(), $crate::Route::Relay | $crate::Route::Service)
        }

        /// An origin rings before it takes its errands back, so a thread that hears the bell meets
        /// it in every order that a waiting one could.
        fn attend(chore: Box<dyn platform::Chore<Self>>) -> Result<()> {
            Self::serve(Box::new(move || {
                for rings in 1.. {
                    platform::Counter::wait(chore.bell(), rings);
                    chore.run();
                }
            }))
        }

        fn hint(word: &Self::Word) -> u64 {
            match $crate::monitor::route() {
                $crate::Route::Kernel => 0,
                _ => platform::Word::load(word, Ordering::Relaxed),
            }
        }

        fn set_hint(word: &Self::Word, value: u64) {
            if $crate::monitor::route() != $crate::Route::Kernel {
                platform::Word::store(word, value, Ordering::Relaxed);
            }
        }

        fn scaled(real: usize, small: usize) -> usize {
            if $crate::monitor::route() == $crate::Route::Kernel { real } else { small }
        }

        fn abort(&self, error: &transom_runtime::Error) -> ! {
            $crate::monitor::abort(error)
        }

        fn mutant(mutant: platform::Mutant) -> bool {
            $crate::faults::is_on(mutant)
        }
    };
}

pub(crate) use platform_memory;
