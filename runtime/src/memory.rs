//! Bytes that other threads, processes or a NIC may change at any time.
//!
//! No Rust reference to such bytes is ever formed: they are only copied or updated through raw
//! pointers. A program with a race therefore reads unspecified numbers, and nothing worse.

use crate::copy::copy;
use crate::{Error, Result};
use std::alloc::{self, Layout};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

/// A run of bytes, kept alive by this handle and its clones.
#[derive(Clone)]
pub struct Memory {
    address: usize,
    len: usize,
    _owner: Option<Arc<dyn Send + Sync>>,
}

struct Heap {
    address: usize,
    layout: Layout,
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `Memory::allocate` got this address from the allocator with this layout.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) }
    }
}

impl Memory {
    /// `len` zeroed bytes from the heap, aligned for every datatype.
    pub fn zeroed(len: usize) -> Result<Memory> {
        // SAFETY: the allocator zeroes every byte.
        unsafe { Memory::allocate(len, alloc::alloc_zeroed) }
    }

    /// `len` bytes from the heap that hold nothing yet.
    ///
    /// # Safety
    /// No byte may be read before it is written.
    pub unsafe fn unwritten(len: usize) -> Result<Memory> {
        // SAFETY: passed on to the caller.
        unsafe { Memory::allocate(len, alloc::alloc) }
    }

    unsafe fn allocate(len: usize, allocator: unsafe fn(Layout) -> *mut u8) -> Result<Memory> {
        let refused = || Error::system(format_args!("allocate {len} bytes"), "out of memory");
        let layout = Layout::from_size_align(len.max(1), 16).map_err(|_| refused())?;
        // SAFETY: the layout is not empty.
        let address = unsafe { allocator(layout) } as usize;
        if address == 0 {
            return Err(refused());
        }
        Ok(Memory { address, len, _owner: Some(Arc::new(Heap { address, layout })) })
    }

    /// Memory that `owner` keeps alive.
    ///
    /// # Safety
    /// The bytes must be readable and writable until `owner` is dropped, and no Rust reference
    /// may point into them.
    pub unsafe fn from_raw(start: *mut u8, len: usize, owner: Arc<dyn Send + Sync>) -> Memory {
        Memory { address: start as usize, len, _owner: Some(owner) }
    }

    /// All of the bytes.
    #[inline(always)]
    pub fn all(&self) -> Span<'_> {
        Span { memory: self, address: self.address, len: self.len }
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline(always)]
    pub fn span(&self, offset: usize, len: usize) -> Span<'_> {
        self.all().part(offset, len)
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Memory({:#x?})", self.all().addresses())
    }
}

/// The bits that `$body` gives, with `$span` as the atomic `$element` of its size.
macro_rules! atomically {
    ($span:expr, $element:ident => $body:expr) => {
        atomically!($span, $element => $body; 1 AtomicU8, 2 AtomicU16, 4 AtomicU32, 8 AtomicU64)
    };
    ($span:expr, $element:ident => $body:expr; $($len:literal $atomic:ty),*) => {
        match $span.len {
            $($len if $span.address.is_multiple_of($len) => {
                // SAFETY: the element is alive and aligned.
                let $element = unsafe { <$atomic>::from_ptr($span.address as *mut _) };
                u64::from($body)
            })*
            _ => panic!("an atomic element is an aligned word"),
        }
    };
}

/// A borrowed part of a [`Memory`].
#[derive(Clone, Copy)]
pub struct Span<'a> {
    memory: &'a Memory,
    address: usize,
    len: usize,
}

impl<'a> Span<'a> {
    /// Bytes that nothing here keeps alive.
    ///
    /// # Safety
    /// As for [`Memory::from_raw`], for as long as this or what [retains](Span::retain) it is used.
    #[inline(always)]
    pub unsafe fn from_raw(address: usize, len: usize) -> Self {
        static UNOWNED: Memory = Memory { address: 0, len: 0, _owner: None };
        Span { memory: &UNOWNED, address, len }
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The addresses of the bytes in this process.
    #[inline(always)]
    pub fn addresses(self) -> Range<usize> {
        self.address..self.address + self.len
    }

    /// Whether the two have a byte in common.
    #[inline(always)]
    pub fn overlaps(self, other: Span<'_>) -> bool {
        self.address.max(other.address) < self.addresses().end.min(other.addresses().end)
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline(always)]
    pub fn part(self, offset: usize, len: usize) -> Span<'a> {
        assert!(offset <= self.len && len <= self.len - offset, "a span lies inside its memory");
        Span { memory: self.memory, address: self.address + offset, len }
    }

    /// A handle that keeps these bytes alive.
    pub fn retain(self) -> Memory {
        Memory { address: self.address, len: self.len, ..self.memory.clone() }
    }

    /// Atomically replaces this aligned element with what `change` makes of its bits, unless
    /// that is `None`. Returns the bits that it held.
    #[inline(always)]
    #[expect(clippy::useless_conversion, reason = "the narrower elements need it")]
    pub fn update(self, ordering: Ordering, change: impl Fn(u64) -> Option<u64>) -> u64 {
        atomically!(self, element => {
            let change = |old| change(u64::from(old)).map(|new| new as _);
            let (Ok(old) | Err(old)) = element.fetch_update(ordering, Ordering::Relaxed, change);
            old
        })
    }

    /// An [`update`](Span::update) that takes one instruction.
    #[inline(always)]
    pub fn apply(self, ordering: Ordering, instruction: Instruction) -> u64 {
        atomically!(self, element => match instruction {
            Instruction::Add(operand) => element.fetch_add(operand as _, ordering),
            Instruction::Swap(new) => element.swap(new as _, ordering),
            Instruction::Exchange { expected, new } => {
                let (Ok(old) | Err(old)) =
                    element.compare_exchange(expected as _, new as _, ordering, Ordering::Relaxed);
                old
            }
        })
    }
}

/// A change of an integer that processors have an atomic instruction for.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is the instruction of that name")]
pub enum Instruction {
    Add(u64),
    Swap(u64),
    Exchange { expected: u64, new: u64 },
}

impl Instruction {
    /// What it makes of `current`, as for [`Span::update`].
    pub fn change(self, current: u64) -> Option<u64> {
        match self {
            Instruction::Add(operand) => Some(current.wrapping_add(operand)),
            Instruction::Swap(new) => Some(new),
            Instruction::Exchange { expected, new } => (current == expected).then_some(new),
        }
    }
}

/// So many blocks of one length, which lie at even distances at each end of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    /// How many. It is never zero.
    pub count: usize,
    /// The bytes of each.
    pub len: usize,
    /// The distance from one block to the next where they are read.
    pub from: usize,
    /// The same where they are written.
    pub into: usize,
}

impl Blocks {
    /// One block of `len` bytes.
    #[inline(always)]
    pub fn one(len: usize) -> Blocks {
        Blocks { count: 1, len, from: len, into: len }
    }

    /// The bytes from the first block's start to the last one's end, if they lie `stride` apart.
    #[inline(always)]
    pub fn reach(self, stride: usize) -> Option<usize> {
        self.count.checked_sub(1)?.checked_mul(stride)?.checked_add(self.len)
    }
}

/// Bytes to be read.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A buffer, which an operation may read until it completes at the origin.
    Held(Span<'a>),
    /// Values that are taken before the call returns.
    Bytes(&'a [u8]),
}

impl<'a> Source<'a> {
    /// The addresses of the bytes in this process.
    #[inline(always)]
    pub fn addresses(self) -> Range<usize> {
        match self {
            Source::Held(span) => span.addresses(),
            Source::Bytes(bytes) => bytes.as_ptr() as usize..bytes.as_ptr() as usize + bytes.len(),
        }
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline(always)]
    pub fn part(self, offset: usize, len: usize) -> Source<'a> {
        match self {
            Source::Held(span) => Source::Held(span.part(offset, len)),
            Source::Bytes(bytes) => Source::Bytes(&bytes[offset..offset + len]),
        }
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Source::Held(span) => span.len,
            Source::Bytes(bytes) => bytes.len(),
        }
    }

    /// The buffer, if this is one.
    #[inline(always)]
    pub fn held(self) -> Option<Span<'a>> {
        match self {
            Source::Held(span) => Some(span),
            Source::Bytes(_) => None,
        }
    }

    /// Copies the bytes to `sink`, which must have the same length.
    #[inline(always)]
    pub fn copy_to(self, mut sink: Sink<'_>) {
        let (from, to, len) = (self.addresses(), sink.addresses(), self.size());
        assert!(len == to.end - to.start, "both ends of a copy have one length");
        // SAFETY: both ends are alive for their whole length, and the sink is writable.
        unsafe { copy(from.start as *const u8, to.start as *mut u8, len) }
    }

    /// Copies `blocks` to `sink`. Both must be long enough.
    #[inline(never)]
    pub fn copy_blocks_to(self, mut sink: Sink<'_>, blocks: Blocks) {
        let (from, to) = (self.addresses(), sink.addresses());
        let fits = |stride, room| blocks.reach(stride).is_some_and(|reach| reach <= room);
        assert!(fits(blocks.from, from.len()) && fits(blocks.into, to.len()), "blocks lie inside");
        #[inline(always)]
        fn copy_one(from: usize, to: usize, len: usize) {
            // SAFETY: each call is for a block, and those lie inside both ends, as asserted.
            unsafe { copy(from as *const u8, to as *mut u8, len) }
        }
        // The compiler would chain the additions of an unrolled loop, at a cycle for each block.
        let steps =
            [blocks.from, blocks.into].map(|stride| [1, 2, 3].map(|n| stride.wrapping_mul(n)));
        let [reads, writes] = std::hint::black_box(steps);
        // With a length that is known here, the copy of a block is one move.
        macro_rules! each {
            ($len:expr) => {{
                let (mut from, mut to) = (from.start, to.start);
                for _ in 0..blocks.count / 4 {
                    copy_one(from, to, $len);
                    for index in 0..3 {
                        copy_one(from + reads[index], to + writes[index], $len);
                    }
                    from = from.wrapping_add(blocks.from.wrapping_mul(4));
                    to = to.wrapping_add(blocks.into.wrapping_mul(4));
                }
                for index in 0..blocks.count % 4 {
                    copy_one(from + index * blocks.from, to + index * blocks.into, $len);
                }
            }};
        }
        match blocks.len {
            1 => each!(1),
            2 => each!(2),
            4 => each!(4),
            8 => each!(8),
            16 => each!(16),
            len => each!(len),
        }
    }

    /// A copy of the bytes as they are now.
    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.addresses().len()];
        self.copy_to(Sink::Bytes(&mut bytes));
        bytes
    }
}

/// Bytes to be written.
pub enum Sink<'a> {
    /// A buffer or a part of a window.
    Held(Span<'a>),
    /// The caller's own bytes.
    Bytes(&'a mut [u8]),
}

impl Sink<'_> {
    /// The `len` bytes from `offset`, which must lie inside.
    #[inline(always)]
    pub fn part(&mut self, offset: usize, len: usize) -> Sink<'_> {
        match self {
            Sink::Held(span) => Sink::Held(span.part(offset, len)),
            Sink::Bytes(bytes) => Sink::Bytes(&mut bytes[offset..offset + len]),
        }
    }

    /// The addresses of the bytes in this process.
    #[inline(always)]
    pub fn addresses(&mut self) -> Range<usize> {
        match self {
            Sink::Held(span) => span.addresses(),
            Sink::Bytes(bytes) => {
                let start = bytes.as_mut_ptr() as usize;
                start..start + bytes.len()
            }
        }
    }
}
