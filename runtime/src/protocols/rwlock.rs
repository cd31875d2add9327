//! Locks in a segment: one that is held in turns, and one that also has shared holders.
//!
//! A reader counts itself in and then looks for a writer. A writer takes its turn and then looks
//! for readers. Both steps are sequentially consistent, so at least one of the two sees the other.
//! It is always the writer that backs off: MPI lets a shared lock be granted whenever nothing
//! conflicting is held, and a program may rely on that. Readers only add to a word that they
//! never read, so any number of them commute.
//!
//! A stream of readers would starve the writer. So each time it backs off it asks new readers to
//! pause, and for longer, which bounds its wait without making them depend on it.

use crate::LockType;
use crate::platform::{Counter, Mutant, Platform, Segment, Wait, Word};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

/// One reader leaves: the holders in the low half fall, and the leavers in the high half rise.
const LEAVE: u64 = (1 << 32) - 1;

#[cold]
fn own_lock() -> Wait {
    Wait::new("an operation", "a lock of the library's own")
}

/// An exclusive lock that costs one atomic to take and one to give up. It has no queue, so a
/// waiter that has lost its core holds nobody up.
pub(super) struct Turns<'a, P: Platform> {
    pub begun: &'a P::Word,
    pub ended: &'a P::Counter,
}

impl<P: Platform> Turns<'_, P> {
    /// Returns the number of turns before this one.
    #[inline(always)]
    pub fn take(&self) -> u64 {
        self.take_for(own_lock)
    }

    #[inline(always)]
    fn take_for(&self, what: impl Fn() -> Wait + Copy) -> u64 {
        // Relaxed: only a guess for the exchange.
        let mut before = self.begun.load(Relaxed);
        loop {
            self.await_end(before, what);
            match self.begun.compare_exchange(before, before + 1, SeqCst) {
                Ok(_) => return before,
                Err(now) => before = now,
            }
        }
    }

    /// A [`take`](Self::take) that gives up rather than wait.
    #[inline(always)]
    pub fn try_take(&self) -> Option<u64> {
        // Relaxed: only a guess for the exchange.
        let before = self.begun.load(Relaxed);
        let free = before == 0 || self.ended.reached(before);
        free.then(|| self.begun.compare_exchange(before, before + 1, SeqCst).ok())?
    }

    #[inline(always)]
    pub fn end(&self) {
        self.ended.signal(1);
    }

    #[inline(always)]
    fn await_end(&self, turns: u64, what: impl Fn() -> Wait) {
        if turns > 0 {
            P::wait(self.ended, turns, what);
        }
    }
}

pub(super) struct RwLock<'a, P: Platform> {
    segment: &'a P::Segment,
    word: usize,
    counter: usize,
}

/// The words, and at most the counters, that one lock takes.
pub(super) const LOCK_SLOTS: usize = 3;

impl<'a, P: Platform> RwLock<'a, P> {
    /// The lock in the words from `word` and the counters from `counter`.
    #[inline(always)]
    pub fn at(segment: &'a P::Segment, word: usize, counter: usize) -> Self {
        RwLock { segment, word, counter }
    }

    #[inline(always)]
    fn readers(&self) -> &'a P::Word {
        self.segment.word(self.word)
    }

    #[inline(always)]
    fn readers_left(&self) -> &'a P::Counter {
        self.segment.counter(self.counter)
    }

    #[inline(always)]
    fn writers(&self) -> Turns<'a, P> {
        let (begun, ended) = (self.word + 1, self.counter + 1);
        Turns { begun: self.segment.word(begun), ended: self.segment.counter(ended) }
    }

    /// How often the waiting writers have backed off. Relaxed: it is only a hint.
    #[inline(always)]
    fn urgency(&self) -> &'a P::Word {
        self.segment.word(self.word + 2)
    }

    #[inline(always)]
    pub fn acquire(&self, lock: LockType) {
        self.acquire_for(lock, own_lock);
    }

    /// An [`acquire`](Self::acquire) that says `what` it waits for.
    #[inline(always)]
    pub fn acquire_for(&self, lock: LockType, what: impl Fn() -> Wait + Copy) {
        match lock {
            LockType::Shared => {
                P::give_way(self.urgency());
                self.readers().add(1, SeqCst);
                // This reader stays counted, so no later writer gets in first.
                self.writers().await_end(self.writers().begun.load(SeqCst), what);
            }
            LockType::Exclusive => {
                self.writers().take_for(what);
                let readers = self.readers().load(SeqCst);
                if readers & LEAVE != 0 {
                    self.outwait(readers, what);
                }
            }
        }
    }

    #[inline(always)]
    pub fn release(&self, lock: LockType) {
        match lock {
            LockType::Shared => {
                // Pairs with a writer's load of the word.
                self.readers().add(LEAVE, Release);
                self.readers_left().signal(1);
            }
            LockType::Exclusive => {
                if P::mutant(Mutant::UnlockStoresZero) {
                    self.readers().store(self.readers().load(SeqCst) & !LEAVE, SeqCst);
                }
                self.writers().end();
            }
        }
    }

    #[inline(always)]
    pub fn hold<R>(&self, lock: LockType, body: impl FnOnce() -> R) -> R {
        self.acquire(lock);
        let result = body();
        self.release(lock);
        result
    }

    /// Gives up the writer's turn and takes another, until one finds no `readers`.
    #[cold]
    fn outwait(&self, mut readers: u64, what: impl Fn() -> Wait + Copy) {
        let mut setbacks = 0u64;
        while readers & LEAVE != 0 {
            setbacks += 1;
            self.urgency().add(1, Relaxed);
            self.writers().end();
            P::wait(self.readers_left(), (readers >> 32) + (readers & LEAVE), what);
            self.writers().take_for(what);
            readers = self.readers().load(SeqCst);
        }
        self.urgency().add(setbacks.wrapping_neg(), Relaxed);
    }
}
