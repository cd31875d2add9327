//! A lock with shared and exclusive holders, in a segment.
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
use crate::platform::{Counter, Platform, Segment, Word};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

/// One reader leaves: the holders in the low half fall, and the leavers in the high half rise.
const LEAVE: u64 = (1 << 32) - 1;

pub(super) struct RwLock<'a, P: Platform> {
    readers: &'a P::Word,
    /// Twice the number of writers' turns that have ended, plus one during a turn.
    turn: &'a P::Word,
    /// How often the waiting writers have backed off. Relaxed: it is only a hint.
    urgency: &'a P::Word,
    readers_left: &'a P::Counter,
    turns_ended: &'a P::Counter,
}

/// The words, and at most the counters, that one lock takes.
pub(super) const LOCK_SLOTS: usize = 3;

impl<'a, P: Platform> RwLock<'a, P> {
    /// The lock in the words from `word` and the counters from `counter`.
    #[inline]
    pub fn at(segment: &'a P::Segment, word: usize, counter: usize) -> Self {
        RwLock {
            readers: segment.word(word),
            turn: segment.word(word + 1),
            urgency: segment.word(word + 2),
            readers_left: segment.counter(counter),
            turns_ended: segment.counter(counter + 1),
        }
    }

    #[inline]
    pub fn acquire(&self, lock: LockType) {
        match lock {
            LockType::Shared => self.acquire_shared(),
            LockType::Exclusive => self.acquire_exclusive(),
        }
    }

    #[inline]
    pub fn release(&self, lock: LockType) {
        // Each release pairs with the other kind's load of that word, and the second also with
        // the next writer's exchange.
        match lock {
            LockType::Shared => {
                self.readers.add(LEAVE, Release);
                self.readers_left.signal(1);
            }
            LockType::Exclusive => {
                self.turn.add(1, Release);
                self.turns_ended.signal(1);
            }
        }
    }

    pub fn hold<R>(&self, lock: LockType, body: impl FnOnce() -> R) -> R {
        self.acquire(lock);
        let result = body();
        self.release(lock);
        result
    }

    fn acquire_shared(&self) {
        P::give_way(self.urgency);
        self.readers.add(1, SeqCst);
        let turn = self.turn.load(SeqCst);
        if turn % 2 == 1 {
            // This reader stays counted, so no later writer gets in first.
            self.turns_ended.wait(turn / 2 + 1);
        }
    }

    fn acquire_exclusive(&self) {
        // Relaxed: only a guess for the exchange.
        let (mut turn, mut setbacks) = (self.turn.load(Relaxed), 0u64);
        loop {
            if turn % 2 == 1 {
                self.turns_ended.wait(turn / 2 + 1);
                turn += 1;
            }
            if let Err(now) = self.turn.compare_exchange(turn, turn + 1, SeqCst) {
                turn = now;
                continue;
            }
            let readers = self.readers.load(SeqCst);
            let (holders, left) = (readers & LEAVE, readers >> 32);
            if holders == 0 {
                if setbacks > 0 {
                    self.urgency.add(setbacks.wrapping_neg(), Relaxed);
                }
                return;
            }
            setbacks += 1;
            self.urgency.add(1, Relaxed);
            self.release(LockType::Exclusive);
            self.readers_left.wait(left + holders);
            turn += 2;
        }
    }
}
