//! Bytes that other threads, processes or a NIC may change at any time.
//!
//! No Rust reference to such bytes is ever formed: they are only copied or updated through raw
//! pointers. A program with a race therefore reads unspecified numbers, and nothing worse.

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
    _owner: Arc<dyn Send + Sync>,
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
        Ok(Memory { address, len, _owner: Arc::new(Heap { address, layout }) })
    }

    /// Memory that `owner` keeps alive.
    ///
    /// # Safety
    /// The bytes must be readable and writable until `owner` is dropped, and no Rust reference
    /// may point into them.
    pub unsafe fn from_raw(start: *mut u8, len: usize, owner: Arc<dyn Send + Sync>) -> Memory {
        Memory { address: start as usize, len, _owner: owner }
    }

    /// All of the bytes.
    #[inline]
    pub fn all(&self) -> Span<'_> {
        Span { memory: self, address: self.address, len: self.len }
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline]
    pub fn span(&self, offset: usize, len: usize) -> Span<'_> {
        self.all().part(offset, len)
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Memory({:#x?})", self.all().addresses())
    }
}

/// A borrowed part of a [`Memory`].
#[derive(Clone, Copy)]
pub struct Span<'a> {
    memory: &'a Memory,
    address: usize,
    len: usize,
}

impl<'a> Span<'a> {
    /// The number of bytes.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The addresses of the bytes in this process.
    #[inline]
    pub fn addresses(self) -> Range<usize> {
        self.address..self.address + self.len
    }

    /// Whether the two have a byte in common.
    pub fn overlaps(self, other: Span<'_>) -> bool {
        self.address.max(other.address) < self.addresses().end.min(other.addresses().end)
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline]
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
    #[inline]
    pub fn update(self, ordering: Ordering, change: impl Fn(u64) -> Option<u64>) -> u64 {
        assert!(self.address.is_multiple_of(self.len), "an atomic element is aligned");
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: the element is alive, and is aligned as asserted.
                let element = unsafe { <$atomic>::from_ptr(self.address as *mut _) };
                let change = |old| change(u64::from(old)).map(|new| new as _);
                let (Ok(old) | Err(old)) =
                    element.fetch_update(ordering, Ordering::Relaxed, change);
                u64::from(old)
            }};
        }
        match self.len {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            8 => update!(AtomicU64),
            len => panic!("no element has {len} bytes"),
        }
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
    #[inline]
    pub fn addresses(self) -> Range<usize> {
        match self {
            Source::Held(span) => span.addresses(),
            Source::Bytes(bytes) => bytes.as_ptr() as usize..bytes.as_ptr() as usize + bytes.len(),
        }
    }

    /// The `len` bytes from `offset`, which must lie inside.
    #[inline]
    pub fn part(self, offset: usize, len: usize) -> Source<'a> {
        match self {
            Source::Held(span) => Source::Held(span.part(offset, len)),
            Source::Bytes(bytes) => Source::Bytes(&bytes[offset..offset + len]),
        }
    }

    /// The buffer, if this is one.
    pub fn held(self) -> Option<Span<'a>> {
        match self {
            Source::Held(span) => Some(span),
            Source::Bytes(_) => None,
        }
    }

    /// Copies the bytes to `sink`, which must have the same length.
    #[inline]
    pub fn copy_to(self, mut sink: Sink<'_>) {
        let (from, to) = (self.addresses(), sink.addresses());
        assert!(from.len() == to.len(), "both ends of a copy have one length");
        // SAFETY: both ends are alive for their whole length, and the sink is writable.
        unsafe { std::ptr::copy(from.start as *const u8, to.start as *mut u8, to.len()) }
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
    /// The addresses of the bytes in this process.
    #[inline]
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
