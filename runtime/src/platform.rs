//! The sync-abstraction layer: everything nondeterministic that the protocols use.
//!
//! The protocols are written once over [`Platform`], and so run unchanged in real processes, under
//! shuttle and under loom. The primitives state intent, since intent is what lets an explorer skip
//! equivalent schedules: signals commute, and a wait is one event rather than a loop of loads.

use crate::memory::{Blocks, Instruction, Memory, Sink, Source, Span};
use crate::{Datatype, Error, Op, Result, WindowId};
use serde::{Deserialize, Serialize};
use std::sync::atomic::Ordering;

/// A machine that ranks run on. A value of this type is one rank's access to it.
pub trait Platform: Send + Sync + Sized + 'static {
    /// An atomic 64-bit word.
    type Word: Word;
    /// A count that only grows, and can be waited for.
    type Counter: Counter;
    /// A mutex within one process.
    type Mutex<T: Send>: Mutex<T>;
    /// Memory that ranks share.
    type Segment: Segment<Self>;

    /// The segment that all ranks have from the start. Each asks once, with the same layout.
    fn world(&self, layout: Layout) -> Result<Self::Segment>;
    /// A new segment for `users` ranks, this one included. The others [`attach`](Self::attach).
    fn create(&self, layout: Layout, users: usize) -> Result<Self::Segment>;
    /// The segment that another rank created with this layout. Each user attaches once.
    fn attach(&self, handle: SegmentHandle, layout: Layout) -> Result<Self::Segment>;

    /// Zeroed memory for this rank. It may be [shared](Self::is_shared).
    fn allocate(bytes: usize) -> Result<Memory>;
    /// The same for a window's part, which the program is given to load and store.
    fn allocate_window(bytes: usize) -> Result<Memory> {
        Self::allocate(bytes)
    }
    /// Lets other ranks reach `memory`, which the caller keeps alive while they do.
    fn expose(&self, memory: &Memory) -> Region;
    /// Has the system read `blocks` of another rank's private memory. Returns `false` if it refuses.
    ///
    /// # Safety
    /// The bytes must lie in memory that its owner exposed and still keeps alive.
    unsafe fn pull_blocks(&self, from: Region, into: Sink<'_>, blocks: Blocks) -> Result<bool>;
    /// Has the system write them, in the same way.
    ///
    /// # Safety
    /// As for [`pull_blocks`](Self::pull_blocks).
    unsafe fn push_blocks(&self, from: Source<'_>, into: Region, blocks: Blocks) -> Result<bool>;
    /// Has the system write each of `copies` to its region, or else read it from there. The
    /// regions are one rank's. If it refuses, some may have been copied.
    ///
    /// # Safety
    /// As for [`pull_blocks`](Self::pull_blocks).
    unsafe fn move_all(&self, copies: &[(Span<'_>, Region)], writes: bool) -> Result<bool> {
        // SAFETY: the caller's promise.
        let one = |(here, there): (Span<'_>, Region)| unsafe {
            match (writes, Blocks::one(here.len())) {
                (true, block) => self.push_blocks(Source::Held(here), there, block),
                (false, block) => self.pull_blocks(there, Sink::Held(here), block),
            }
        };
        copies.iter().try_fold(true, |allowed, &copy| Ok(allowed && one(copy)?))
    }
    /// Whether every rank can [`reach`](Self::reach) `region`, and not only its owner.
    fn is_shared(region: Region) -> bool;
    /// Runs `body` on the `len` bytes at `region`, which is shared or this rank's own.
    ///
    /// # Safety
    /// As for [`pull_blocks`](Self::pull_blocks).
    unsafe fn reach<R>(&self, region: Region, len: usize, body: impl FnOnce(Span<'_>) -> R) -> R;
    /// Whether a rank should be asked to work on its own memory for the others.
    fn relays() -> bool;
    /// Has this rank's threads do `chore` while they wait. It is called at most once.
    fn attend(chore: Box<dyn Chore<Self>>) -> Result<()>;
    /// Lets a thread that does not wait do the chore all the same.
    fn lend_a_hand() {}
    /// Says that a test or probe has failed, so this thread may be waiting in a loop.
    fn poll_in_vain() {}
    /// May let another thread have this one's core.
    fn step_aside() {}
    /// Calls `done` until it returns `true`, or about `nanoseconds` have passed. It calls it at
    /// least once.
    fn linger(_nanoseconds: u64, mut done: impl FnMut() -> bool) -> bool {
        done()
    }

    /// A plain copy, with no ordering of its own.
    fn copy(from: Source<'_>, into: Sink<'_>);
    /// Lets `read` see the bytes of `from`, in place if that can be done.
    ///
    /// # Safety
    /// Nothing may write them until it returns.
    unsafe fn view<R>(from: Span<'_>, read: impl FnOnce(&[u8]) -> R) -> R {
        let mut bytes = vec![0; from.len()];
        Self::copy(Source::Held(from), Sink::Bytes(&mut bytes));
        read(&bytes)
    }
    /// [`Span::update`] on an aligned element.
    fn update(element: Span<'_>, ordering: Ordering, change: impl Fn(u64) -> Option<u64>) -> u64;
    /// A memory fence.
    fn fence(ordering: Ordering);

    /// A [`copy`](Self::copy) of each of `blocks`.
    fn copy_blocks(from: Source<'_>, mut into: Sink<'_>, blocks: Blocks) {
        for index in 0..blocks.count {
            let block = from.part(index * blocks.from, blocks.len);
            Self::copy(block, into.part(index * blocks.into, blocks.len));
        }
    }
    /// [`Span::apply`] on an aligned element.
    fn apply(element: Span<'_>, ordering: Ordering, instruction: Instruction) -> u64 {
        Self::update(element, ordering, |current| instruction.change(current))
    }
    /// [`combine`](crate::combine) into `elements`, which are plain bytes and have no padding.
    fn combine(op: Op, datatype: Datatype, operands: Source<'_>, elements: Span<'_>) {
        let [mut input, mut inout] = [(); 2].map(|()| vec![0; elements.len()]);
        Self::copy(operands, Sink::Bytes(&mut input));
        Self::copy(Source::Held(elements), Sink::Bytes(&mut inout));
        crate::combine(op, datatype, &input, &mut inout);
        Self::copy(Source::Bytes(&inout), Sink::Held(elements));
    }
    /// Says that this thread has just written plain bytes that [`settle`](Self::settle) must order.
    fn unsettle() {}
    /// A sequentially consistent fence for atomic updates, for reads, and for the writes that
    /// [`unsettle`](Self::unsettle) has named. A processor may need no instruction for it.
    fn settle() {
        Self::fence(Ordering::SeqCst);
    }
    /// A [`settle`](Self::settle) that is followed at once by a [`Counter::signal`].
    fn settle_before_signal() {
        Self::settle();
    }

    /// What [`set_hint`](Self::set_hint) has last stored in `word`, or some earlier value. A hint
    /// can make a protocol fast, but never right.
    fn hint(word: &Self::Word) -> u64;
    /// Stores a [`hint`](Self::hint). It orders nothing.
    fn set_hint(word: &Self::Word, value: u64);
    /// Reads `word` where the program orders this call with every write of it, as it does a rank's
    /// own epochs. A model needs no step for that.
    #[inline(always)]
    fn tally(word: &Self::Word) -> u64 {
        word.load(Ordering::Relaxed)
    }
    /// Writes `word` where the program orders this call with every other use of it.
    #[inline(always)]
    fn set_tally(word: &Self::Word, value: u64) {
        word.store(value, Ordering::Relaxed);
    }
    /// A length or count at which a protocol changes its method. A model may take the `small` one,
    /// so that small programs reach both methods.
    #[inline(always)]
    fn scaled(real: usize, _small: usize) -> usize {
        real
    }

    /// Pauses while `urgency` is above zero, but no longer than a time that grows with it.
    ///
    /// It may return at any moment, and orders nothing. So it can make a protocol fair, but never
    /// right, and a model has nothing to do.
    #[inline]
    fn give_way(_urgency: &Self::Word) {}

    /// Passes the time until `done`, but no longer than a wait would before it sleeps. Waits on
    /// several counters can so share one spin. It orders nothing, and a model has nothing to do.
    #[inline]
    fn idle(_done: impl FnMut() -> bool) {}

    /// [`Counter::wait`], for a wait that a wrong program can make endless. `what` is asked only
    /// by a thread that is about to sleep.
    #[inline]
    fn wait(counter: &Self::Counter, count: u64, _what: impl FnOnce() -> Wait) {
        counter.wait(count);
    }

    /// Runs `body(0)` on this thread and `body(1..threads)` on new ones, and joins them.
    fn parallel(threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()>;
    /// Runs `body` on a thread of the runtime's own, which ends with the job.
    fn serve(body: Box<dyn FnOnce() + Send>) -> Result<()>;
    /// A number that no other running thread of this process has.
    fn thread() -> u64;
    /// Ends the job because of `error`.
    fn abort(&self, error: &Error) -> !;

    /// Whether a check has switched `mutant` on. Never so in real processes.
    #[inline(always)]
    fn mutant(_mutant: Mutant) -> bool {
        false
    }
}

/// An atomic 64-bit word that starts at zero. Arithmetic wraps.
pub trait Word: Default + Send + Sync {
    /// Reads the word.
    fn load(&self, ordering: Ordering) -> u64;
    /// Writes the word.
    #[inline]
    fn store(&self, value: u64, ordering: Ordering) {
        self.swap(value, ordering);
    }
    /// Replaces the word, and returns what it held.
    fn swap(&self, value: u64, ordering: Ordering) -> u64;
    /// Adds to the word, and returns what it held.
    fn fetch_add(&self, value: u64, ordering: Ordering) -> u64;
    /// Replaces the word if it holds `current`. A failure is a relaxed load.
    fn compare_exchange(&self, current: u64, new: u64, ordering: Ordering) -> Result<u64, u64>;

    /// Adds to the word without looking. Such additions commute.
    #[inline]
    fn add(&self, value: u64, ordering: Ordering) {
        self.fetch_add(value, ordering);
    }
}

/// A count that starts at zero and only grows. Every wait in the protocols is on one of these.
///
/// Counts are compared modulo 2^32, so a waiter must be within 2^31 of the count.
pub trait Counter: Default + Send + Sync {
    /// Adds `by`, and releases this thread's writes to those who wait for the new count.
    fn signal(&self, by: u64);
    /// Returns once the count has reached `count`.
    fn wait(&self, count: u64);
    /// A [`wait`](Self::wait) that returns `false` rather than waiting. It may lag behind.
    fn reached(&self, count: u64) -> bool;
}

/// A mutex within one process. The protocols never hold one across a wait.
pub trait Mutex<T>: Send + Sync {
    /// A mutex that guards `data`.
    fn new(data: T) -> Self;
    /// Runs `body` while holding the mutex.
    fn with<R>(&self, body: impl FnOnce(&mut T) -> R) -> R;
}

/// Words, counters and bytes that ranks share, found by index.
pub trait Segment<P: Platform>: Send + Sync {
    /// What another rank needs to [`attach`](Platform::attach).
    fn handle(&self) -> SegmentHandle;
    /// One of the words.
    fn word(&self, index: usize) -> &P::Word;
    /// One of the counters.
    fn counter(&self, index: usize) -> &P::Counter;
    /// The [`NOTE`] bytes that travel with a counter: whoever sees its count has them at hand too.
    /// They are never read before they are written.
    fn note(&self, counter: usize) -> Span<'_>;
    /// The bytes, aligned for every datatype. They outlive the segment if they are retained.
    fn bytes(&self) -> &Memory;

    /// Runs `body` where [`outlast`](Self::outlast) can wait for it, or else returns `None`. It
    /// costs no atomic. Sections of one kind do not nest.
    fn section<R>(&self, kind: Section, body: impl FnOnce() -> Option<R>) -> Option<R>;
    /// A thread's sections may all be refused until it has called this.
    fn prepare_sections(&self) {}
    /// Returns once each section of `kind` has either ended or will see this thread's writes.
    fn outlast(&self, kind: Section);
}

/// The kinds of [`Segment::section`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// It updates elements with the processor's atomics, and never waits.
    Update,
    /// It uses what a dynamic window has attached.
    Lookup,
}

/// Work that other ranks bring, and that a thread can do while it waits for something else.
pub trait Chore<P: Platform>: Send + Sync {
    /// Does what work there is, and says whether there was any. It never waits.
    fn run(&self) -> bool;
    /// Is signalled when threads that sleep should wake up for the chore.
    fn bell(&self) -> &P::Counter;
}

/// The size of a [`Segment::note`]: what a counter leaves of a cache line.
pub const NOTE: usize = 56;

/// What a thread waits for, in words for whoever has to explain a hang.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// The call that it is in.
    pub call: String,
    /// The call's window, if it has one.
    pub window: Option<WindowId>,
    /// What would let it go on.
    pub cause: String,
}

impl Wait {
    /// A wait that has no window.
    pub fn new(call: &str, cause: impl ToString) -> Wait {
        Wait { call: call.to_owned(), window: None, cause: cause.to_string() }
    }

    /// A wait in a call on `window`. Ranks in the `cause` count within the window's group.
    pub fn on(window: WindowId, call: &str, cause: impl ToString) -> Wait {
        Wait { window: Some(window), ..Wait::new(call, cause) }
    }
}

/// How much a segment holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The number of words.
    pub words: usize,
    /// The number of counters.
    pub counters: usize,
    /// The number of bytes that start at zero. They come first.
    pub zeroed: usize,
    /// The number of further bytes, which are never read before they are written.
    pub scratch: usize,
}

/// Names a segment to another rank. Its meaning is the platform's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentHandle(pub u64);

/// A byte in another rank's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// What grants access: a process id, or a NIC's key.
    pub key: u64,
    /// The address in the owner's process.
    pub address: u64,
}

impl Region {
    /// The byte `offset` further on.
    #[inline]
    pub fn offset(self, offset: usize) -> Region {
        Region { key: self.key, address: self.address + offset as u64 }
    }
}

/// A guard in the protocols that a check can take away, to show that it would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutant {
    /// A full lane stalls although nothing in it will ever report a completion.
    StallWithoutProgress,
    /// A counter's wait does not acquire.
    WeakWait,
    /// A mutex's unlock does not release.
    WeakMutex,
    /// A flush's fence does not acquire.
    WeakFlush,
    /// A communicator's last rank cannot attach the segment of its collectives. This takes no guard
    /// away: it is what the next one guards against.
    FailedAttach,
    /// `start` waits for its posts on every transport. That is no bug either, but some are built
    /// on it.
    StartWaits,
    /// A rank that has not attached falls back to messages, and does not tell the others.
    SelectionWithoutAgreement,
    /// An `ib` flush also waits for writes that came after its read, and sends no read for them.
    FlushAwaitsLater,
    /// An `ib` flush that stalls on a full lane waits only for what it had counted before.
    FlushStaleCount,
    /// An `ib` flush takes a write's completion at the origin for its landing.
    LocalAsRemote,
    /// A window's first fence waits for nobody.
    FenceOvertaken,
    /// A post that arrives while `start` waits for it counts for the next epoch too.
    PostWrongEpoch,
    /// An exclusive unlock on `shm` clears the count of readers, with those that wait.
    UnlockStoresZero,
    /// A newly attached region goes to the end of the sorted table.
    RegionsUnsorted,
    /// The table of attached regions is read without its lock.
    RegionsReadWhileMoved,
}
