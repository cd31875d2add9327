//! So many elements of a datatype at an address of the program, or at a place in a window.

use super::Type;
use super::layout::{Grid, Runs};
use super::shape::{Shape, cover, within_limit};
use crate::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::ptr::copy_nonoverlapping;
use transom_runtime::memory::{Memory, Span};

/// Nothing is mapped below this, so data there comes from a null pointer.
pub const FIRST_ADDRESS: i64 = 4096;

#[derive(Clone)]
pub struct Buffer {
    datatype: Held<Type>,
    base: i64,
    count: usize,
    /// From the first byte of data to the last.
    reach: Range<i64>,
}

impl Buffer {
    /// Elements from offset zero. They are not the program's, so only their runs may be used.
    #[inline]
    pub fn relative(datatype: Held<Type>, count: usize) -> Result<Buffer> {
        datatype.check_committed()?;
        let shape = &datatype.shape;
        let reach = match within_limit(shape.size as i128 * count as i128)? {
            0 => 0..0,
            _ => cover(&shape.data, 0, count, shape.extent())?,
        };
        Ok(Buffer { datatype, base: 0, count, reach })
    }

    /// Elements at an address that the program, or the library, vouches for.
    #[inline]
    pub fn new(address: Address, datatype: Held<Type>, count: usize) -> Result<Buffer> {
        let mut buffer = Buffer::relative(datatype, count)?;
        if buffer.is_empty() {
            return Ok(buffer);
        }
        buffer.base = address as i64;
        let Range { start, end } = buffer.reach;
        buffer.reach = start.wrapping_add(buffer.base)..end.wrapping_add(buffer.base);
        if buffer.reach.start < FIRST_ADDRESS || buffer.reach.is_empty() {
            match address {
                MPI_BOTTOM => fail!(MPI_ERR_BUFFER, "a buffer is a null pointer"),
                MPI_IN_PLACE => {
                    fail!(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer")
                }
                _ => fail!(MPI_ERR_BUFFER, "no buffer can be at {address:#x}"),
            }
        }
        Ok(buffer)
    }

    #[inline]
    pub fn datatype(&self) -> &Held<Type> {
        &self.datatype
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.datatype.shape
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The bytes of data.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape().size * self.count
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// No elements of the same type.
    pub fn emptied(&self) -> Buffer {
        Buffer { datatype: self.datatype.clone(), base: 0, count: 0, reach: 0..0 }
    }

    /// Where the data begins, if it is one run.
    #[inline]
    pub fn dense(&self) -> Option<i64> {
        self.shape().layout.dense(self.count, self.shape().extent()).map(|_| self.reach.start)
    }

    /// The data as blocks at even, rising distances, if it is such.
    #[inline]
    pub fn grid(&self) -> Option<Grid> {
        let shape = self.shape();
        let grid = shape.layout.grid(self.count, shape.extent())?;
        Some(Grid { offset: grid.offset.wrapping_add(self.base), ..grid })
    }

    #[inline]
    pub fn runs(&self) -> Runs<'_> {
        self.shape().runs(self.base, self.count)
    }

    fn pieces(&self) -> impl Iterator<Item = (Address, usize)> {
        self.runs().pieces().map(|(address, len)| (address as Address, len))
    }

    /// A column of an array lies in that array. Only displacements in bytes may lead to another.
    fn check_spread<H: Host>(&self, writes: bool) {
        if H::CHECKS && !self.is_empty() && self.dense().is_none() && !self.datatype.has_addresses()
        {
            H::spread(
                self.reach.start as Address,
                (self.reach.end - self.reach.start) as usize,
                writes,
            );
        }
    }

    /// The data, packed.
    pub fn read<H: Host>(&self) -> Result<Vec<u8>> {
        self.check_spread::<H>(false);
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(self.len()).map_err(|_| Failure::no_memory(self.len()))?;
        for (address, len) in self.pieces() {
            H::access(address, len, false);
            // SAFETY: `new` was promised the piece, and the pieces add up to what was reserved.
            unsafe {
                copy_nonoverlapping(address as *const u8, bytes.as_mut_ptr().add(bytes.len()), len);
                bytes.set_len(bytes.len() + len);
            }
        }
        Ok(bytes)
    }

    /// The data, packed: where it lies, if no checker has to see it being read.
    ///
    /// # Safety
    /// The call must not write the buffer while the result lives.
    #[inline]
    pub unsafe fn packed<H: Host>(&self) -> Result<Cow<'_, [u8]>> {
        match self.in_place::<H>() {
            // SAFETY: `new` was promised the bytes, and the program leaves them alone in a call.
            Some(bytes) => Ok(Cow::Borrowed(unsafe { &*bytes })),
            None => self.read::<H>().map(Cow::Owned),
        }
    }

    /// The data, if it is one run that no checker watches.
    #[inline]
    pub fn in_place<H: Host>(&self) -> Option<*mut [u8]> {
        let start = self.dense().filter(|_| !H::CHECKS && !self.is_empty())?;
        Some(std::ptr::slice_from_raw_parts_mut(start as *mut u8, self.len()))
    }

    /// Unpacks as many of `bytes` as fit.
    pub fn write<H: Host>(&self, mut bytes: &[u8]) {
        self.check_spread::<H>(true);
        for (address, len) in self.pieces() {
            if bytes.is_empty() {
                break;
            }
            let (now, later) = bytes.split_at(len.min(bytes.len()));
            H::access(address, now.len(), true);
            // SAFETY: `new` was promised the piece, and `bytes` are the library's own.
            unsafe { copy_nonoverlapping(now.as_ptr(), address as *mut u8, now.len()) };
            bytes = later;
        }
    }

    /// Tells the host that the runtime will use the data.
    #[inline]
    pub fn lend<H: Host>(&self, writes: bool) {
        self.check_spread::<H>(writes);
        if H::CHECKS {
            self.pieces().for_each(|(address, len)| H::lend(address, len, writes));
        }
    }

    pub fn spans<'a>(&self, memory: &'a Memory) -> impl Iterator<Item = Span<'a>> {
        self.pieces().map(|(address, len)| memory.span(address, len))
    }
}

/// Checks that no byte is both read and written by one call.
pub fn check_apart(read: &[Buffer], written: &[Buffer]) -> Result {
    let hull = |buffers: &[Buffer]| {
        let reaches = buffers.iter().filter(|buffer| !buffer.is_empty()).map(|b| b.reach.clone());
        reaches.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    };
    if !hull(read).zip(hull(written)).is_some_and(|(a, b)| a.start < b.end && b.start < a.end) {
        return Ok(());
    }
    let mut pieces = Vec::new();
    for (side, buffers) in [read, written].into_iter().enumerate() {
        pieces.extend(buffers.iter().flat_map(Buffer::pieces).map(|(at, len)| (at, len, side)));
    }
    pieces.sort_unstable();
    let mut ends = [0; 2];
    for (address, len, side) in pieces {
        if address < ends[1 - side] {
            let why = "the buffer that the call reads overlaps the one that it writes".to_owned();
            return Err(Failure::breaking("overlapping-buffers", MPI_ERR_BUFFER, why));
        }
        ends[side] = ends[side].max(address + len);
    }
    Ok(())
}

/// Under a checker, checks that a call which writes `buffers` names no byte twice.
pub fn check_distinct<H: Host>(buffers: &[Buffer]) -> Result {
    if !H::CHECKS || matches!(buffers, [only] if only.dense().is_some()) {
        return Ok(());
    }
    let mut pieces: Vec<_> =
        buffers.iter().flat_map(|it| it.runs().pieces()).filter(|piece| piece.1 > 0).collect();
    pieces.sort_unstable();
    if pieces.windows(2).any(|pair| pair[0].0 + pair[0].1 as i64 > pair[1].0) {
        let why = "the call would write the same byte twice".to_owned();
        return Err(Failure::breaking("overlapping-buffers", MPI_ERR_TYPE, why));
    }
    Ok(())
}

/// Programs leave the type null where they move nothing, and MPICH lets them.
pub fn or_bytes(datatype: DatatypeHandle, count: usize) -> DatatypeHandle {
    if count == 0 && datatype == MPI_DATATYPE_NULL { MPI_BYTE } else { datatype }
}

impl<H: Host> Call<H> {
    pub fn buffer(
        &self,
        address: Address,
        count: impl Integer,
        datatype: DatatypeHandle,
    ) -> Result<Buffer> {
        let count = count.count()?;
        Buffer::new(address, self.datatype(or_bytes(datatype, count))?, count)
    }
}
