//! The platform of real processes: one for each rank, on one Linux machine.

mod heap;
mod idling;
mod job_file;
mod pool;
mod remote;
mod sections;
mod segment;
mod threads;
mod waits;
mod word;

pub(crate) use job_file::JobFile;
pub(crate) use threads::exit_on_panic;
pub(crate) use waits::Waits;

use crate::memory::{Blocks, Instruction, Memory, Sink, Source, Span};
use crate::platform::Word as _;
use crate::platform::{Chore, Layout, Platform, Region, SegmentHandle, Wait};
use crate::{Datatype, Error, Op, Rank, Result, futex};
use pool::Pool;
use remote::Process;
use rustix::process::Pid;
use segment::Segment;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{self, Ordering};
use word::Word;

/// One rank's access to the machine that it really runs on. [`launch`](crate::launch()) makes it.
pub struct Native {
    rank: Rank,
    process: Process,
    pool: Arc<Pool>,
}

impl Native {
    pub(crate) fn new(rank: Rank, file: Arc<JobFile>, launcher: Pid) -> Native {
        sections::join(&file);
        heap::join(&file, rank);
        Native { rank, process: Process::open_to(launcher), pool: Arc::new(Pool::new(file)) }
    }

    /// The address of `len` zeroes that the other ranks of the job can reach directly, if there
    /// is room for them. It is for `MPI_Alloc_mem`.
    pub fn allocate_shared(len: usize, alignment: usize) -> Option<usize> {
        heap::allocate(len, alignment)
    }

    /// Frees memory, or returns `false` if [`allocate_shared`](Native::allocate_shared) did not
    /// give it.
    ///
    /// # Safety
    /// Nothing may use the memory afterwards.
    pub unsafe fn release_shared(address: usize) -> bool {
        heap::release(address)
    }

    /// Ends this process, and so its job, because `rank` met `error`.
    pub(crate) fn fail(rank: Rank, error: &Error) -> ! {
        Native::fail_and(rank, error, || ())
    }

    /// A [`fail`](Native::fail) that does one `last` thing after its message.
    pub(crate) fn fail_and(rank: Rank, error: &Error, last: impl FnOnce()) -> ! {
        // One write, so that the lines of ranks that fail together do not mix. The status still
        // tells of the failure if standard error is closed.
        let _ = std::io::stderr().write_all(format!("error: {rank}: {error}\n").as_bytes());
        last();
        std::process::exit(1)
    }
}

impl Platform for Native {
    type Word = Word;
    type Counter = futex::Counter<Word>;
    type Mutex<T: Send> = futex::Mutex<Word, T>;
    type Segment = Segment;

    fn world(&self, layout: Layout) -> Result<Segment> {
        Segment::world(self.pool.file(), layout)
    }

    fn create(&self, layout: Layout, users: usize) -> Result<Segment> {
        Segment::create(&self.pool, layout, users)
    }

    fn attach(&self, handle: SegmentHandle, layout: Layout) -> Result<Segment> {
        Segment::attach(&self.pool, handle, layout)
    }

    fn allocate(bytes: usize) -> Result<Memory> {
        struct Block(usize);
        impl Drop for Block {
            fn drop(&mut self) {
                heap::release(self.0);
            }
        }
        let Some(address) = heap::allocate(bytes, 16) else { return Memory::zeroed(bytes) };
        // SAFETY: the block is nobody else's until its owner is dropped.
        Ok(unsafe { Memory::from_raw(address as *mut u8, bytes, Arc::new(Block(address))) })
    }

    fn expose(&self, memory: &Memory) -> Region {
        self.process.expose(memory)
    }

    unsafe fn pull_blocks(&self, from: Region, into: Sink<'_>, blocks: Blocks) -> Result<bool> {
        // SAFETY: passed on to the caller.
        unsafe { remote::pull(from, into, blocks) }
    }

    unsafe fn push_blocks(&self, from: Source<'_>, into: Region, blocks: Blocks) -> Result<bool> {
        sections::unsettle();
        // SAFETY: passed on to the caller.
        unsafe { remote::push(from, into, blocks) }
    }

    unsafe fn move_all(&self, copies: &[(Span<'_>, Region)], writes: bool) -> Result<bool> {
        sections::unsettle();
        // SAFETY: passed on to the caller.
        unsafe { remote::move_all(copies, writes) }
    }

    #[inline(always)]
    fn is_shared(region: Region) -> bool {
        heap::is_shared(region)
    }

    #[inline(always)]
    unsafe fn reach<R>(&self, region: Region, len: usize, body: impl FnOnce(Span<'_>) -> R) -> R {
        let address = if heap::is_shared(region) {
            let map =
                || heap::map(self.pool.file(), region).unwrap_or_else(|error| self.abort(&error));
            heap::address(region).unwrap_or_else(|| crate::out_of_line(map))
        } else {
            debug_assert!(self.process.owns(region));
            region.address as usize
        };
        // SAFETY: the caller vouches for the bytes, and an arena stays mapped.
        body(unsafe { Span::from_raw(address, len) })
    }

    fn relays() -> bool {
        true
    }

    fn attend(chore: Box<dyn Chore<Native>>) -> Result<()> {
        idling::attend(chore);
        Ok(())
    }

    #[inline]
    fn lend_a_hand() {
        idling::do_chore();
    }

    #[inline]
    fn poll_in_vain() {
        idling::poll_in_vain();
    }

    fn step_aside() {
        idling::step_aside();
    }

    #[inline(always)]
    fn linger(nanoseconds: u64, done: impl FnMut() -> bool) -> bool {
        idling::linger(nanoseconds, done)
    }

    #[inline]
    fn copy_blocks(from: Source<'_>, into: Sink<'_>, blocks: Blocks) {
        from.copy_blocks_to(into, blocks);
    }

    #[inline(always)]
    fn apply(element: Span<'_>, ordering: Ordering, instruction: Instruction) -> u64 {
        element.apply(ordering, instruction)
    }

    #[inline(always)]
    fn combine(op: Op, datatype: Datatype, operands: Source<'_>, elements: Span<'_>) {
        let copy =
            operands.held().filter(|held| held.overlaps(elements)).map(|_| operands.to_vec());
        let (from, into) = (operands.addresses(), elements.addresses());
        // SAFETY: both are alive, and apart. Only a program with a race touches them meanwhile,
        // and the arithmetic takes no address or length from their contents.
        let (input, inout) = unsafe {
            let input = || std::slice::from_raw_parts(from.start as *const u8, from.len());
            (
                copy.as_deref().unwrap_or_else(input),
                std::slice::from_raw_parts_mut(into.start as *mut u8, into.len()),
            )
        };
        crate::combine(op, datatype, input, inout);
    }

    #[inline(always)]
    fn unsettle() {
        sections::unsettle();
    }

    #[inline(always)]
    fn settle() {
        sections::settle(false);
    }

    #[inline(always)]
    fn settle_before_signal() {
        sections::settle(true);
    }

    #[inline(always)]
    fn hint(word: &Word) -> u64 {
        word.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn set_hint(word: &Word, value: u64) {
        word.store(value, Ordering::Relaxed);
    }

    #[inline(always)]
    fn copy(from: Source<'_>, into: Sink<'_>) {
        from.copy_to(into);
    }

    #[inline]
    unsafe fn view<R>(from: Span<'_>, read: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the span keeps the bytes alive, and the caller keeps them still.
        read(unsafe { std::slice::from_raw_parts(from.addresses().start as *const u8, from.len()) })
    }

    #[inline(always)]
    fn update(element: Span<'_>, ordering: Ordering, change: impl Fn(u64) -> Option<u64>) -> u64 {
        element.update(ordering, change)
    }

    #[inline]
    fn fence(ordering: Ordering) {
        atomic::fence(ordering);
    }

    #[inline]
    fn give_way(urgency: &Word) {
        urgency.give_way();
    }

    #[inline]
    fn idle(done: impl FnMut() -> bool) {
        <Word as futex::Futex>::spin(done);
    }

    #[inline]
    fn wait(counter: &Self::Counter, count: u64, what: impl FnOnce() -> Wait) {
        counter.wait_noting(count, || waits::note(what));
    }

    fn parallel(threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()> {
        threads::parallel(threads, body)
    }

    fn serve(body: Box<dyn FnOnce() + Send>) -> Result<()> {
        threads::serve(body)
    }

    #[inline]
    fn thread() -> u64 {
        sections::thread()
    }

    fn abort(&self, error: &Error) -> ! {
        Native::fail(self.rank, error)
    }
}
