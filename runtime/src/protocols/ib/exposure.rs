//! The side of an `ib` window that other ranks' messages act on: its counters, its lock, its
//! memory, and copies of their directories.

use super::message::Deed;
use crate::backend::{Flavour, Group};
use crate::memory::{Memory, Sink, Source};
use crate::platform::{Layout, Mutex, Platform, Region, Segment, Word};
use crate::protocols::accumulate::Bytes;
use crate::protocols::board::Slots;
use crate::protocols::directory::{Directories, Directory};
use crate::protocols::read;
use crate::{Error, LockType, Rank, Result};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

pub(super) struct Exposure<P: Platform> {
    /// Its rank within the window.
    pub rank: Rank,
    pub segment: P::Segment,
    slots: Slots,
    directories: Directories,
    /// This rank's part, unless the window is dynamic.
    part: Option<Memory>,
    /// This rank's regions, by offset, if it is.
    pub attached: P::Mutex<BTreeMap<usize, (Memory, Region)>>,
    holders: P::Mutex<Holders>,
    /// The readers that have overtaken a waiting writer. It makes further ones pause, as on `shm`.
    /// Relaxed: it is only a hint.
    urgency: P::Word,
    /// Held for the accumulates that processor atomics cannot do.
    accumulates: P::Mutex<()>,
}

#[derive(Default)]
struct Holders {
    shared: usize,
    exclusive: bool,
    overtaken: bool,
    waiting: VecDeque<(Rank, LockType)>,
}

impl Holders {
    /// Grants the lock to each waiter that it can be granted to, and returns those.
    fn admit(&mut self) -> Vec<Rank> {
        let mut admitted = Vec::new();
        self.waiting.retain(|&(origin, lock)| {
            match lock {
                LockType::Shared if !self.exclusive => self.shared += 1,
                LockType::Exclusive if !self.exclusive && self.shared == 0 => self.exclusive = true,
                _ => return true,
            }
            admitted.push(origin);
            false
        });
        admitted
    }
}

impl<P: Platform> Exposure<P> {
    pub fn new(
        platform: &P,
        &Group { rank, size, .. }: &Group,
        flavour: Flavour,
        part: &Memory,
    ) -> Result<Self> {
        let (slots, dynamic) = (Slots { size }, flavour == Flavour::Dynamic);
        let mut layout = Layout { counters: slots.per_window() + size, ..Layout::default() };
        let directories = Directories::reserve(&mut layout, if dynamic { size } else { 0 });
        Ok(Exposure {
            rank,
            segment: platform.create(layout, 1)?,
            slots,
            directories,
            part: (!dynamic).then(|| part.clone()),
            attached: P::Mutex::new(BTreeMap::new()),
            holders: P::Mutex::new(Holders::default()),
            urgency: P::Word::default(),
            accumulates: P::Mutex::new(()),
        })
    }

    /// Counts the locks that `target` has granted to this rank.
    pub fn grants(&self, target: Rank) -> &P::Counter {
        self.segment.counter(self.slots.per_window() + target.0)
    }

    /// This rank's copy of `target`'s directory.
    pub fn directory(&self, target: Rank) -> Directory<'_, P> {
        self.directories.of(&self.segment, target)
    }

    /// Queues `origin`, a rank of the job, for the lock. Returns those who now hold it.
    pub fn lock(&self, origin: Rank, lock: LockType) -> Vec<Rank> {
        if lock == LockType::Shared {
            P::give_way(&self.urgency);
        }
        self.holders.with(|holders| {
            holders.waiting.push_back((origin, lock));
            let admitted = holders.admit();
            if !admitted.is_empty() && !holders.waiting.is_empty() {
                self.urgency.add(1, Relaxed);
                holders.overtaken = true;
            }
            admitted
        })
    }

    /// Takes one holder off the lock. Returns those who now hold it.
    pub fn unlock(&self, lock: LockType) -> Vec<Rank> {
        self.holders.with(|holders| {
            match lock {
                LockType::Shared => holders.shared -= 1,
                LockType::Exclusive => holders.exclusive = false,
            }
            let admitted = holders.admit();
            if holders.exclusive && std::mem::take(&mut holders.overtaken) {
                self.urgency.swap(0, Relaxed);
            }
            admitted
        })
    }

    /// Does `deed` at `offset`, and appends what it fetches.
    pub fn perform(&self, offset: usize, deed: &Deed, fetched: &mut Bytes) -> Result<()> {
        let len = match deed {
            Deed::Put(bytes) => bytes.len(),
            Deed::Get(len) => *len,
            Deed::Accumulate { change, .. } => change.operands.len(),
        };
        let (start, memory) = match &self.part {
            Some(part) => (0, part.clone()),
            None => self
                .attached
                .with(|attached| {
                    let (&start, (memory, _)) = attached.range(..=offset).next_back()?;
                    (offset + len <= start + memory.all().len()).then(|| (start, memory.clone()))
                })
                .ok_or_else(|| {
                    Error::system("do an operation", "its region was detached meanwhile")
                })?,
        };
        let target = memory.span(offset - start, len);
        match deed {
            Deed::Put(bytes) => P::copy(Source::Bytes(bytes), Sink::Held(target)),
            Deed::Get(_) => fetched.extend(read::<P>(Source::Held(target))),
            Deed::Accumulate { change, fetches } => {
                let old = if change.is_lock_free(target.addresses().start) {
                    change.atomically::<P>(target)
                } else {
                    self.accumulates.with(|()| change.in_locked::<P>(target))
                };
                fetched.extend(old.into_iter().filter(|_| *fetches));
            }
        }
        Ok(())
    }
}
