//! A lock that its common users need not take, for as long as the rare ones stay away.
//!
//! While the gate is open, a common user works in a [section](Segment::section), which writes
//! nothing that another thread reads. A rare user takes the lock, shuts the gate and waits out the
//! sections, which is slow. So the gate stays shut, and everybody takes the lock, until a long
//! streak of common uses has paid for that.

use super::rwlock::{LOCK_SLOTS, RwLock};
use crate::LockType;
use crate::platform::{Platform, Section, Segment, Word};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The words, and at most the counters, that one gate takes.
pub(super) const GATE_SLOTS: usize = LOCK_SLOTS + 2;

/// The common uses in a row that open a gate.
const STREAK: usize = 1024;

pub(super) struct Gate<'a, P: Platform> {
    segment: &'a P::Segment,
    section: Section,
    word: usize,
    counter: usize,
}

impl<'a, P: Platform> Gate<'a, P> {
    /// The gate in the words from `word` and the counters from `counter`.
    #[inline(always)]
    pub fn at(segment: &'a P::Segment, section: Section, word: usize, counter: usize) -> Self {
        Gate { segment, section, word, counter }
    }

    #[inline(always)]
    pub fn lock(&self) -> RwLock<'a, P> {
        RwLock::at(self.segment, self.word, self.counter)
    }

    #[inline(always)]
    fn state(&self) -> &'a P::Word {
        self.segment.word(self.word + LOCK_SLOTS)
    }

    /// Relaxed: it is only a hint.
    #[inline(always)]
    fn streak(&self) -> &'a P::Word {
        self.segment.word(self.word + LOCK_SLOTS + 1)
    }

    /// The state of an open gate. A new directory is about to change, so it starts shut.
    #[inline(always)]
    fn open(&self) -> u64 {
        (self.section == Section::Lookup).into()
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        // Pairs with the release in `count_use`.
        self.state().load(Acquire) == self.open()
    }

    /// Runs a common use with no lock, unless it has to take one.
    #[inline(always)]
    pub fn if_open<R>(&self, body: impl FnOnce() -> R) -> Option<R> {
        self.segment.section(
            self.section,
            #[inline(always)]
            || if self.is_open() { Some(body()) } else { None },
        )
    }

    /// Lets this thread pass without the lock from now on, whenever the gate is open.
    #[inline]
    pub fn prepare(&self) {
        self.segment.prepare_sections();
    }

    /// Counts a common use that holds the lock, and has done all that needs the gate shut.
    #[inline]
    pub fn count_use(&self) {
        let streak = P::hint(self.streak()) + 1;
        P::set_hint(self.streak(), streak);
        if streak >= P::scaled(STREAK, 2) as u64 && !self.is_open() {
            self.state().swap(self.open(), Release);
        }
    }

    /// Begins a rare use, which holds the lock exclusively.
    #[inline(always)]
    pub fn shut(&self) {
        if self.is_open() {
            // Relaxed: a section that `outlast` does not wait for sees it.
            self.state().swap(self.open() ^ 1, Relaxed);
            self.segment.outlast(self.section);
        }
        P::set_hint(self.streak(), 0);
    }

    /// Runs a rare use, with no other at the same time.
    pub fn alone<R>(&self, body: impl FnOnce() -> R) -> R {
        self.lock().hold(LockType::Exclusive, || {
            self.shut();
            body()
        })
    }
}
