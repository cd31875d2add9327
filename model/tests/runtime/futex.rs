//! The counter of real processes, on loom, with a sleeper that waits for it and for something else.

use loom::sync::Arc;
use loom::sync::atomic::{AtomicU64, Ordering};
use std::sync::atomic::AtomicUsize;
use transom_runtime::futex::{Counter, Futex};
use transom_runtime::platform::{self, Counter as _, Word as _};

/// A word that counts its wakes and exchanges, and on which nobody really sleeps.
#[derive(Default)]
struct Word(AtomicU64, AtomicUsize, AtomicUsize);

impl platform::Word for Word {
    fn load(&self, ordering: Ordering) -> u64 {
        self.0.load(ordering)
    }

    fn swap(&self, value: u64, ordering: Ordering) -> u64 {
        self.0.swap(value, ordering)
    }

    fn fetch_add(&self, value: u64, ordering: Ordering) -> u64 {
        self.0.fetch_add(value, ordering)
    }

    fn compare_exchange(&self, current: u64, new: u64, ordering: Ordering) -> Result<u64, u64> {
        self.2.fetch_add(1, Ordering::Relaxed);
        self.0.compare_exchange(current, new, ordering, Ordering::Relaxed)
    }
}

impl Futex for Word {
    fn spin(mut done: impl FnMut() -> bool) -> bool {
        done()
    }

    fn sleep(&self, expected: u64) {
        assert_eq!(expected % 2, 1, "a sleeper has said that it is there");
        loom::thread::yield_now();
    }

    fn wake(&self, _: u32) {
        self.1.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_listener_that_would_sleep_is_woken_by_the_next_signal() {
    loom::model(|| {
        let counter = Arc::new(Counter::<Word>::default());
        let other = counter.clone();
        let signaller = loom::thread::spawn(move || other.signal(1));
        counter.listen();
        let (word, expected) = counter.listen();
        let wakes = || word.1.load(Ordering::Relaxed);
        let (sleeps, before) = (word.fetch_add(0, Ordering::Relaxed) == expected, wakes());
        signaller.join().unwrap();
        counter.signal(1);
        assert!(!sleeps || wakes() > before);
    });
}

#[test]
fn only_a_listener_costs_a_signal_a_wake() {
    loom::model(|| {
        let counter = Counter::<Word>::default();
        for round in 0..2 {
            counter.listen();
            let (word, expected) = counter.listen();
            assert_eq!(word.load(Ordering::Relaxed), expected);
            counter.signal(1);
            counter.signal(2);
            assert_eq!(word.1.load(Ordering::Relaxed), round + 1);
            assert_eq!(word.2.load(Ordering::Relaxed), 2 * (round + 1));
        }
    });
}

#[test]
fn a_count_that_is_reached_has_its_writes() {
    loom::model(|| {
        let shared = Arc::new((Counter::<Word>::default(), AtomicU64::new(0)));
        let other = shared.clone();
        let signaller = loom::thread::spawn(move || {
            other.1.store(7, Ordering::Relaxed);
            other.0.signal(2);
        });
        assert!(!shared.0.reached(2) || shared.1.load(Ordering::Relaxed) == 7);
        signaller.join().unwrap();
        assert!(shared.0.reached(2) && !shared.0.reached(3));
    });
}

#[test]
fn two_signals_wake_a_listener_once() {
    loom::model(|| {
        let counter = Arc::new(Counter::<Word>::default());
        let ((word, _), other) = (counter.listen(), counter.clone());
        let signaller = loom::thread::spawn(move || other.signal(1));
        counter.signal(1);
        signaller.join().unwrap();
        assert_eq!(word.1.load(Ordering::Relaxed), 1);
    });
}

#[test]
fn a_waiter_may_sleep_beside_a_listener() {
    loom::model(|| {
        let counter = Arc::new(Counter::<Word>::default());
        counter.listen();
        let other = counter.clone();
        let signaller = loom::thread::spawn(move || other.signal(1));
        counter.wait(1);
        signaller.join().unwrap();
        assert!(counter.reached(1));
    });
}
