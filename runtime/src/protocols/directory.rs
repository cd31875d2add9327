//! The regions that one rank has attached to a dynamic window, as its origins see them.
//!
//! It is a sorted array in a segment, behind a gate that lookups pass.

use super::gate::{GATE_SLOTS, Gate};
use crate::backend::Operation;
use crate::memory::{Sink, Source, Span};
use crate::platform::{Layout, Mutant, Platform, Region, Section, Segment, Word};
use crate::{Error, LockType, MAX_REGIONS, Rank, Result};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

/// The offset in the window, the length, and the region's key and address.
type Entry = [u64; 4];
const ENTRY: usize = size_of::<Entry>();

/// The parts of an operation, each with its place.
pub(super) type Parts<'a> = SmallVec<[(Operation<'a>, Region); 1]>;

pub(super) fn not_attached(target: Rank, offset: usize, len: usize) -> Error {
    Error::NotAttached { target, start: offset as u128, end: (offset + len) as u128 }
}

pub(super) struct Directory<'a, P: Platform> {
    gate: Gate<'a, P>,
    /// Relaxed throughout: it is used only behind the gate.
    len: &'a P::Word,
    entries: Span<'a>,
}

/// Where a segment keeps one directory for each rank.
#[derive(Clone, Copy)]
pub(super) struct Directories {
    start: Layout,
}

impl Directories {
    /// Adds `count` directories to the end of `layout`.
    pub fn reserve(layout: &mut Layout, count: usize) -> Self {
        let start = *layout;
        layout.words += count * (GATE_SLOTS + 1);
        layout.counters += count * GATE_SLOTS;
        layout.scratch += count * MAX_REGIONS * ENTRY;
        Directories { start }
    }

    #[inline(always)]
    pub fn of<P: Platform>(self, segment: &P::Segment, rank: Rank) -> Directory<'_, P> {
        let word = self.start.words + rank.0 * (GATE_SLOTS + 1);
        let bytes = self.start.zeroed + self.start.scratch + rank.0 * MAX_REGIONS * ENTRY;
        Directory {
            gate: Gate::at(
                segment,
                Section::Lookup,
                word,
                self.start.counters + rank.0 * GATE_SLOTS,
            ),
            len: segment.word(word + GATE_SLOTS),
            entries: segment.bytes().span(bytes, MAX_REGIONS * ENTRY),
        }
    }
}

impl<P: Platform> Directory<'_, P> {
    pub fn insert(&self, offset: usize, bytes: usize, region: Region) {
        self.gate.alone(|| {
            let len = self.len.fetch_add(1, Relaxed) as usize;
            let index = self.last_from(offset, len).map_or(0, |(index, _)| index + 1);
            let index = if P::mutant(Mutant::RegionsUnsorted) { len } else { index };
            self.shift(index..len, index + 1);
            let entry: Entry = [offset as u64, bytes as u64, region.key, region.address];
            let place = self.entries.part(index * ENTRY, ENTRY);
            P::copy(Source::Bytes(bytemuck::bytes_of(&entry)), Sink::Held(place));
        });
    }

    pub fn remove(&self, offset: usize) {
        self.gate.alone(|| {
            let len = self.len.fetch_add(u64::MAX, Relaxed) as usize;
            let (index, _) =
                self.last_from(offset, len).expect("only attached regions are detached");
            self.shift(index + 1..len, index);
        });
    }

    /// Runs `body`, while no region is attached or detached.
    #[inline(always)]
    pub fn consult<R>(&self, body: impl FnOnce() -> R) -> R {
        if P::mutant(Mutant::RegionsReadWhileMoved) {
            return body();
        }
        let mut body = Some(body);
        let mut run = || body.take().expect("it runs by one way or the other")();
        self.gate.if_open(&mut run).unwrap_or_else(|| self.consult_locked(run))
    }

    #[inline(never)]
    fn consult_locked<R>(&self, body: impl FnOnce() -> R) -> R {
        self.gate.prepare();
        self.gate.lock().hold(LockType::Shared, || {
            self.gate.count_use();
            body()
        })
    }

    /// A [`consult`](Self::consult) that gives up rather than take the lock.
    #[inline(always)]
    pub fn glance<R>(&self, body: impl FnOnce() -> R) -> Option<R> {
        self.gate.if_open(body)
    }

    /// The place at `offset`, and how many bytes its region has from there. The caller consults.
    #[inline(always)]
    pub fn find(&self, offset: usize) -> Option<(Region, usize)> {
        let (_, [start, bytes, key, address]) =
            self.last_from(offset, self.len.load(Relaxed) as usize)?;
        let before = offset - start as usize;
        let room = (bytes as usize).checked_sub(before).filter(|&room| room > 0)?;
        Some((Region { key, address }.offset(before), room))
    }

    /// Cuts `operation` where one region ends and the next begins, and gives each part's place.
    /// No element of an accumulate may lie in two. The caller consults.
    pub fn split<'o>(&self, operation: Operation<'o>) -> Result<Parts<'o>> {
        let Operation { target, offset, len, action, .. } = operation;
        let (mut parts, mut done) = (Parts::new(), 0);
        while done < len {
            let whole = |&(_, room): &(Region, usize)| {
                room >= len - done || room.is_multiple_of(action.grain())
            };
            let (region, room) = self
                .find(offset + done)
                .filter(whole)
                .ok_or_else(|| not_attached(target, offset, len))?;
            parts.push((operation.part(done, room.min(len - done)), region));
            done += room;
        }
        Ok(parts)
    }

    /// The last of the first `len` entries that starts at or before `offset`, and its index.
    #[inline(always)]
    fn last_from(&self, offset: usize, len: usize) -> Option<(usize, Entry)> {
        let (mut range, mut found) = (0..len, None);
        while !range.is_empty() {
            let (middle, mut entry) = (range.start.midpoint(range.end), Entry::default());
            let place = self.entries.part(middle * ENTRY, ENTRY);
            P::copy(Source::Held(place), Sink::Bytes(bytemuck::bytes_of_mut(&mut entry)));
            if entry[0] <= offset as u64 {
                (range.start, found) = (middle + 1, Some((middle, entry)));
            } else {
                range.end = middle;
            }
        }
        found
    }

    fn shift(&self, from: std::ops::Range<usize>, to: usize) {
        if !from.is_empty() {
            let entries = |first: usize| self.entries.part(first * ENTRY, from.len() * ENTRY);
            P::copy(Source::Held(entries(from.start)), Sink::Held(entries(to)));
        }
    }
}
