//! A hardware atomic that threads of any process can sleep on.

use crate::futex::Futex;
use crate::platform;
use rustix::thread::futex::{self, Flags};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A spin makes this many attempts, with some 170 pauses between them in all. That is a few
/// microseconds: about what a sleep and a wake cost, and little to lose when the thread that is
/// waited for has no core.
const ATTEMPTS: u32 = 48;
/// The gap grows by one pause after so many attempts, which leaves a held mutex's cache line to
/// its holder.
const ATTEMPTS_PER_GAP: u32 = 8;

/// Then it yields so often, which gives the core to whoever needs it. That outlasts the waking of
/// a sleeper, so two ranks that take turns do not fall into putting each other to sleep.
const YIELDS: u32 = 200;

/// The [`platform::Word`] of real processes. All zeroes are a valid one.
#[derive(Default)]
#[repr(transparent)]
pub struct Word(AtomicU64);

/// How long a thread gives way for each unit of urgency, and how often it looks meanwhile.
const PATIENCE: Duration = Duration::from_micros(500);
const NAP: Duration = Duration::from_micros(50);

impl Word {
    #[inline]
    pub(super) fn give_way(&self) {
        // Relaxed: it is only a hint.
        let urgency = || self.0.load(Ordering::Relaxed);
        if let first @ 1.. = urgency() {
            let until = Instant::now() + PATIENCE * first.min(u16::MAX.into()) as u32;
            while !Word::spin(|| urgency() == 0) && Instant::now() < until {
                std::thread::sleep(NAP);
            }
        }
    }

    fn low_half(&self) -> &AtomicU32 {
        // SAFETY: the target is little-endian, so the low half comes first. Only the kernel reads
        // through this reference, so no two Rust accesses differ in size.
        unsafe { AtomicU32::from_ptr(self.0.as_ptr().cast()) }
    }
}

impl platform::Word for Word {
    #[inline]
    fn load(&self, ordering: Ordering) -> u64 {
        self.0.load(ordering)
    }

    #[inline]
    fn swap(&self, value: u64, ordering: Ordering) -> u64 {
        self.0.swap(value, ordering)
    }

    #[inline]
    fn fetch_add(&self, value: u64, ordering: Ordering) -> u64 {
        self.0.fetch_add(value, ordering)
    }

    #[inline]
    fn compare_exchange(&self, current: u64, new: u64, ordering: Ordering) -> Result<u64, u64> {
        // Relaxed: the trait promises that a failure orders nothing.
        self.0.compare_exchange(current, new, ordering, Ordering::Relaxed)
    }
}

impl Futex for Word {
    #[inline]
    fn spin(mut done: impl FnMut() -> bool) -> bool {
        for attempt in 0..ATTEMPTS {
            if done() {
                return true;
            }
            for _ in 0..=attempt / ATTEMPTS_PER_GAP {
                std::hint::spin_loop();
            }
        }
        (0..YIELDS).any(|_| {
            std::thread::yield_now();
            done()
        })
    }

    fn sleep(&self, expected: u64) {
        // It fails if the word has changed or a signal arrives, and the caller looks again anyway.
        let _ = futex::wait(self.low_half(), Flags::empty(), expected as u32, None);
    }

    fn wake(&self, sleepers: u32) {
        // The kernel reads the count as signed, and would wake only one for a negative count.
        futex::wake(self.low_half(), Flags::empty(), sleepers.min(i32::MAX as u32))
            .expect("a mapped, aligned word can be woken");
    }
}
