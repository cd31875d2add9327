//! The regions that one rank has attached to a dynamic window, as its origins see them.
//!
//! It is a sorted array in a segment, under a lock that lookups share.

use super::rwlock::{LOCK_SLOTS, RwLock};
use crate::backend::Operation;
use crate::memory::{Sink, Source, Span};
use crate::platform::{Layout, Platform, Region, Segment, Word};
use crate::{Error, LockType, MAX_REGIONS, Result};
use std::sync::atomic::Ordering::Relaxed;

/// The offset in the window, the length, and the region's key and address.
type Entry = [u64; 4];
const ENTRY: usize = size_of::<Entry>();

pub(super) struct Directory<'a, P: Platform> {
    lock: RwLock<'a, P>,
    /// Relaxed throughout: it is used only under the lock.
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
        layout.words += count * (LOCK_SLOTS + 1);
        layout.counters += count * LOCK_SLOTS;
        layout.scratch += count * MAX_REGIONS * ENTRY;
        Directories { start }
    }

    pub fn of<P: Platform>(self, segment: &P::Segment, rank: crate::Rank) -> Directory<'_, P> {
        let word = self.start.words + rank.0 * (LOCK_SLOTS + 1);
        let bytes = self.start.zeroed + self.start.scratch + rank.0 * MAX_REGIONS * ENTRY;
        Directory {
            lock: RwLock::at(segment, word, self.start.counters + rank.0 * LOCK_SLOTS),
            len: segment.word(word + LOCK_SLOTS),
            entries: segment.bytes().span(bytes, MAX_REGIONS * ENTRY),
        }
    }
}

impl<P: Platform> Directory<'_, P> {
    pub fn insert(&self, offset: usize, bytes: usize, region: Region) {
        self.lock.hold(LockType::Exclusive, || {
            let len = self.len.fetch_add(1, Relaxed) as usize;
            let index = self.last_from(offset, len).map_or(0, |(index, _)| index + 1);
            self.shift(index..len, index + 1);
            let entry: Entry = [offset as u64, bytes as u64, region.key, region.address];
            let place = self.entries.part(index * ENTRY, ENTRY);
            P::copy(Source::Bytes(bytemuck::bytes_of(&entry)), Sink::Held(place));
        });
    }

    pub fn remove(&self, offset: usize) {
        self.lock.hold(LockType::Exclusive, || {
            let len = self.len.fetch_add(u64::MAX, Relaxed) as usize;
            let (index, _) =
                self.last_from(offset, len).expect("only attached regions are detached");
            self.shift(index + 1..len, index);
        });
    }

    /// Runs `body` on the place that `operation` reaches, which stays attached meanwhile.
    pub fn resolve<R>(
        &self,
        operation: Operation,
        body: impl FnOnce(Region) -> Result<R>,
    ) -> Result<R> {
        let Operation { target, offset, len, .. } = operation;
        self.lock.hold(LockType::Shared, || {
            match self.last_from(offset, self.len.load(Relaxed) as usize) {
                Some((_, [start, bytes, key, address]))
                    if (offset + len) as u64 <= start + bytes =>
                {
                    body(Region { key, address }.offset(offset - start as usize))
                }
                _ => Err(Error::NotAttached {
                    target,
                    start: offset as u128,
                    end: (offset + len) as u128,
                }),
            }
        })
    }

    /// The last of the first `len` entries that starts at or before `offset`, and its index.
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
