//! The objects of one kind, by handle.
//!
//! A handle is a kind, a lane and a slot, in 31 bits. A thread takes the lowest free slot of its
//! own lane. So a loop that makes and frees an object sees the same handle in each round, and
//! the handles of one thread do not depend on how it interleaves with the others. A checker keeps
//! the slots of windows and communicators empty for long, so that a stale handle is noticed.

use crate::failure::{Result, fail};
use crate::handles::Handle;
use crate::{constants::MPI_ERR_NO_MEM, lock};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex};

const SLOT_BITS: u32 = 21;
const LANE_BITS: u32 = 6;
const SLOTS: usize = 1 << SLOT_BITS;
const FIRST: usize = 32;
pub const LANES: usize = 1 << LANE_BITS;

/// The [`Handle::KIND`] of a handle that a registry gave out.
#[inline]
pub fn kind(bits: usize) -> usize {
    bits >> (SLOT_BITS + LANE_BITS)
}

/// An object that a call uses.
pub enum Held<T: 'static> {
    /// It is predefined, or the program keeps it alive during the call.
    Borrowed(&'static T),
    Counted(Arc<T>),
}

impl<T> Clone for Held<T> {
    fn clone(&self) -> Self {
        match self {
            Held::Borrowed(object) => Held::Borrowed(object),
            Held::Counted(object) => Held::Counted(object.clone()),
        }
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Held::Borrowed(object) => object,
            Held::Counted(object) => object,
        }
    }
}

pub struct Registry<K, T> {
    /// Mirrors `lanes` for [`peek`](Registry::peek). It changes only under their lock.
    mirror: Option<Box<Mirror<T>>>,
    /// The first slots of the main thread's lane once more, where one load finds them.
    first: [AtomicPtr<T>; FIRST],
    lanes: Mutex<Vec<Lane<T>>>,
    /// A lane reuses no slot until it has so many.
    fresh: usize,
    key: PhantomData<K>,
}

type Mirror<T> = boxcar::Vec<boxcar::Vec<AtomicPtr<T>>>;

struct Lane<T> {
    slots: Vec<Option<Arc<T>>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl<K, T> Default for Registry<K, T> {
    fn default() -> Self {
        let first = std::array::from_fn(|_| AtomicPtr::default());
        Registry { mirror: None, first, lanes: Mutex::default(), fresh: 0, key: PhantomData }
    }
}

impl<K: Handle, T> Registry<K, T> {
    /// A registry whose [`peek`](Registry::peek) takes no lock and writes nothing.
    pub fn mirrored() -> Self {
        Registry { mirror: Some(Box::default()), ..Registry::default() }
    }

    /// A registry that is slow to reuse a handle. No poll loop may make its objects.
    pub fn wary() -> Self {
        Registry { fresh: 1 << 16, ..Registry::default() }
    }

    /// The caller holds the lock.
    fn publish(&self, lane: usize, slot: usize, object: *const T) {
        let Some(mirror) = &self.mirror else { return };
        while mirror.count() <= lane {
            mirror.push(boxcar::Vec::new());
        }
        while mirror[lane].count() <= slot {
            mirror[lane].push(AtomicPtr::default());
        }
        // Pairs with the load in `peek`.
        let first = self.first.get(slot).filter(|_| lane == 0);
        for place in first.into_iter().chain([&mirror[lane][slot]]) {
            place.store(object.cast_mut(), Ordering::Release);
        }
    }

    #[inline]
    fn place(handle: K) -> Option<(usize, usize)> {
        let bits = handle.bits();
        (kind(bits) == K::KIND).then_some(((bits >> SLOT_BITS) % LANES, bits % SLOTS))
    }

    pub fn insert(&self, lane: usize, object: impl Into<Arc<T>>) -> Result<K> {
        let object = object.into();
        let mut lanes = lock(&self.lanes);
        while lanes.len() <= lane {
            lanes.push(Lane { slots: Vec::new(), free: BinaryHeap::new() });
        }
        let Lane { slots, free } = &mut lanes[lane];
        let slot = match (slots.len() >= self.fresh).then(|| free.pop()).flatten() {
            Some(Reverse(slot)) => slot,
            None if slots.len() == SLOTS => {
                fail!(MPI_ERR_NO_MEM, "a thread holds more than {SLOTS} {} handles", K::NOUN)
            }
            None => {
                slots.push(None);
                slots.len() - 1
            }
        };
        self.publish(lane, slot, Arc::as_ptr(&object));
        slots[slot] = Some(object);
        Ok(K::from_bits(((K::KIND << LANE_BITS | lane) << SLOT_BITS) | slot))
    }

    /// The object, kept alive even if its handle is freed.
    pub fn get(&self, handle: K) -> Result<Arc<T>> {
        Self::place(handle)
            .and_then(|(lane, slot)| lock(&self.lanes).get(lane)?.slots.get(slot)?.clone())
            .ok_or_else(|| handle.invalid())
    }

    /// The object, for the length of one call.
    #[inline]
    pub fn peek(&'static self, handle: K) -> Result<Held<T>> {
        let Some(mirror) = &self.mirror else { return self.get(handle).map(Held::Counted) };
        let slot = Self::place(handle).and_then(|(lane, slot)| mirror.get(lane)?.get(slot));
        // Pairs with the store in `publish`.
        let object = slot.map_or(ptr::null_mut(), |slot| slot.load(Ordering::Acquire));
        // SAFETY: the lane owns the object until `remove`, which the program is trusted not to
        // reach during this call.
        unsafe { object.as_ref() }.map(Held::Borrowed).ok_or_else(|| handle.invalid())
    }

    /// A [`peek`](Registry::peek) that finds nothing where that would count or fail.
    #[inline(always)]
    pub fn glance(&'static self, handle: K) -> Option<&'static T> {
        self.among_first(handle).or_else(|| {
            transom_runtime::out_of_line(move || match self.peek(handle) {
                Ok(Held::Borrowed(object)) => Some(object),
                _ => None,
            })
        })
    }

    /// A [`glance`](Registry::glance) that finds only the main thread's first objects.
    #[inline(always)]
    pub fn among_first(&'static self, handle: K) -> Option<&'static T> {
        let slot = handle.bits().wrapping_sub(K::KIND << (SLOT_BITS + LANE_BITS));
        // SAFETY: as in `peek`, and so is the ordering.
        unsafe { self.first.get(slot)?.load(Ordering::Acquire).as_ref() }
    }

    /// Frees the handle. The object is returned, so that it is dropped outside the lock.
    pub fn remove(&self, handle: K) -> Result<Arc<T>> {
        let take = |(lane, slot): (usize, usize)| {
            let mut lanes = lock(&self.lanes);
            let object = lanes.get_mut(lane)?.slots.get_mut(slot)?.take()?;
            lanes[lane].free.push(Reverse(slot));
            self.publish(lane, slot, ptr::null());
            Some(object)
        };
        Self::place(handle).and_then(take).ok_or_else(|| handle.invalid())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handles::{GroupHandle, InfoHandle};

    #[test]
    fn a_thread_gets_its_lowest_free_slot_whatever_the_others_do() {
        let registry = Registry::<GroupHandle, u32>::default();
        let handles: Vec<_> = (0..3).map(|n| registry.insert(0, n).unwrap()).collect();
        registry.remove(handles[0]).unwrap();
        registry.remove(handles[2]).unwrap();
        assert!(!handles.contains(&registry.insert(5, 7).unwrap()));
        assert_eq!(registry.insert(0, 8).unwrap(), handles[0]);
        assert_eq!(*registry.get(handles[0]).unwrap(), 8);
    }

    #[test]
    fn stale_and_foreign_handles_are_errors() {
        let registry = &*Box::leak(Box::new(Registry::<GroupHandle, u32>::mirrored()));
        let (live, stale) = (registry.insert(0, 1).unwrap(), registry.insert(0, 2).unwrap());
        registry.remove(stale).unwrap();
        let foreign = Registry::<InfoHandle, u32>::default().insert(0, 1).unwrap();
        assert_eq!(*registry.peek(live).unwrap(), 1);
        for bits in [stale.0, foreign.0, live.0 + 1000, live.0 + SLOTS, live.0 | 1 << 40, 0] {
            assert!(registry.get(GroupHandle(bits)).is_err(), "{bits:#x}");
            assert!(registry.peek(GroupHandle(bits)).is_err(), "{bits:#x}");
            assert!(registry.remove(GroupHandle(bits)).is_err(), "{bits:#x}");
        }
    }
}
