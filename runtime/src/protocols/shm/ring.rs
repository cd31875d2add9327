//! The puts that one origin has left for one target, epoch by epoch.
//!
//! A record is a mark and an errand, and a mark alone ends an epoch. The ring has no atomics. The
//! target reads an epoch after the signal that closes it, and the origin learns from the window's
//! own synchronisation which epochs have been read.

use super::errand::Errand;
use crate::Result;
use crate::memory::{Sink, Source, Span};
use crate::platform::{Layout, Platform, Segment, SegmentHandle};

/// Each epoch starts a cache line, so that the two ends seldom want the same one.
const LINE: usize = 64;
const MARK: usize = size_of::<usize>();
// A mark is an errand's size, or one of these.
const END: usize = 0;
const WRAP: usize = usize::MAX;

/// The size of a ring. The pool adds a line.
#[inline(always)]
pub fn capacity<P: Platform>() -> usize {
    P::scaled((64 << 10) - LINE, 5 * LINE)
}

fn layout<P: Platform>() -> Layout {
    Layout { scratch: capacity::<P>(), ..Layout::default() }
}

/// One end of a ring.
pub struct Ring<P: Platform> {
    segment: P::Segment,
    at: usize,
}

/// The origin's end.
pub struct Outbox<P: Platform> {
    ring: Ring<P>,
    /// The bytes of the open epoch, and of earlier ones that the target may not have read.
    open: usize,
    unread: usize,
}

impl<P: Platform> Ring<P> {
    /// The target's end.
    pub fn attach(platform: &P, handle: SegmentHandle) -> Result<Self> {
        Ok(Ring { segment: platform.attach(handle, layout::<P>())?, at: 0 })
    }

    /// Gives each errand of the next epoch to `run`.
    #[inline(always)]
    pub fn read_epoch(&mut self, mut run: impl FnMut(Errand<'_>) -> Result<()>) -> Result<()> {
        loop {
            let mut mark = [0; MARK];
            P::copy(Source::Held(self.part(0, MARK)), Sink::Bytes(&mut mark));
            let mark = usize::from_le_bytes(mark);
            if !matches!(mark, END | WRAP) {
                run(Errand::unpack::<P>(self.part(MARK, mark)))?;
            }
            self.pass(mark);
            if mark == END {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn part(&self, offset: usize, len: usize) -> Span<'_> {
        self.segment.bytes().span(self.at + offset, len)
    }

    /// The bytes from here to the record after one that has `mark`.
    #[inline(always)]
    fn length(&self, mark: usize) -> usize {
        match mark {
            END => LINE - self.at % LINE,
            WRAP => capacity::<P>() - self.at,
            size => MARK + size,
        }
    }

    #[inline(always)]
    fn pass(&mut self, mark: usize) {
        self.at += self.length(mark);
        if self.at == capacity::<P>() {
            self.at = 0;
        }
    }
}

impl<P: Platform> Outbox<P> {
    pub fn create(platform: &P) -> Result<Self> {
        let ring = Ring { segment: platform.create(layout::<P>(), 2)?, at: 0 };
        Ok(Outbox { ring, open: 0, unread: 0 })
    }

    pub fn handle(&self) -> SegmentHandle {
        self.ring.segment.handle()
    }

    /// Adds `errand` to the open epoch, if there is room and that stays within `budget`.
    #[inline(always)]
    pub fn push(&mut self, errand: Errand<'_>, budget: usize) -> bool {
        let (length, rest) = (self.ring.length(errand.size()), self.ring.length(WRAP));
        let skipped = if length > rest { rest } else { 0 };
        if self.open + length > budget || !self.has_room(skipped + length) {
            return false;
        }
        if skipped > 0 {
            self.write(WRAP);
        }
        errand.pack::<P>(self.ring.part(MARK, errand.size()));
        self.write(errand.size());
        true
    }

    /// Whether `bytes` fit, and then the end of this epoch and of an empty one. A fence ends an
    /// epoch before it learns of more room.
    #[inline(always)]
    pub fn has_room(&self, bytes: usize) -> bool {
        self.unread + self.open + bytes + 2 * LINE <= capacity::<P>()
    }

    /// Says that the target has read all epochs before the open one.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        self.unread = 0;
    }

    #[inline(always)]
    pub fn end_epoch(&mut self) {
        self.write(END);
        self.unread += std::mem::take(&mut self.open);
    }

    #[inline(always)]
    fn write(&mut self, mark: usize) {
        P::copy(Source::Bytes(&mark.to_le_bytes()), Sink::Held(self.ring.part(0, MARK)));
        self.open += self.ring.length(mark);
        self.ring.pass(mark);
    }
}
