//! What a thread does while it waits: it spins, then yields, then sleeps, and does the rank's chore
//! all along.
//!
//! A spin lasts a few microseconds, about what a sleep and a wake cost. It is wasted when the
//! thread that is waited for has no core. So a thread whose yields show that others want its core
//! stops spinning, and only tries now and then whether that has changed. A yield to a thread that
//! computes loses a whole time slice, where a sleeper is woken at once. So then it sleeps instead.

use super::Native;
use super::word::Word;
use crate::platform::{Chore, Word as _};
use rustix::io::Errno;
use rustix::thread::futex::{self, ClockId, Flags, Wait, WaitFlags, WaitPtr, WaitvFlags};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The looks of one spin, with a pause and without.
const LOOKS: u32 = 160;
const EAGER: u32 = 64;
/// Those with a pause, where a spin is unlikely to pay.
const FEW: u32 = 8;
/// The yields that follow. They outlast the waking of a sleeper, so two ranks that take turns do
/// not fall into putting each other to sleep.
const YIELDS: u32 = 200;
/// A yield that takes longer has let another thread run.
const SWITCH: Duration = Duration::from_nanos(1000);
/// A yield that takes longer has given the core to a thread that computes.
const LOST: Duration = Duration::from_micros(200);
/// Of so many yields, one is timed.
const TIMED: u32 = 4;
/// The failed polls for each yield.
const POLLS: u32 = 64;
/// The most waits in a row that skip their spin.
const MAX_SKIPS: u32 = 64;

static CHORE: OnceLock<Box<dyn Chore<Native>>> = OnceLock::new();

struct Habits {
    /// The waits that still skip their spin, and how many were last told to.
    skips: Cell<u32>,
    last_skips: Cell<u32>,
    polls: Cell<u32>,
    /// Whether the latest yield has let another thread run.
    crowded: Cell<bool>,
    /// Until when it does not step aside, since the last one lost the core for long.
    stays_until: Cell<Option<Instant>>,
    /// A thread of the runtime's own does not wake for the chore: the program may be computing.
    is_service: Cell<bool>,
}

thread_local! {
    static HABITS: Habits = const {
        Habits {
            skips: Cell::new(0),
            last_skips: Cell::new(0),
            polls: Cell::new(0),
            crowded: Cell::new(false),
            stays_until: Cell::new(None),
            is_service: Cell::new(false),
        }
    };
}

pub fn attend(chore: Box<dyn Chore<Native>>) {
    let _ = CHORE.set(chore);
}

pub fn become_service() {
    HABITS.with(|habits| habits.is_service.set(true));
}

#[inline(always)]
pub fn do_chore() -> bool {
    CHORE.get().is_some_and(|chore| chore.run())
}

/// Looks until `done`, or until so many `looks` in a row have found no chore either. A pause takes
/// a good part of a round trip, so the first `eager` looks have none, nor those after a chore.
#[inline(always)]
fn look(looks: u32, mut eager: u32, done: &mut impl FnMut() -> bool) -> bool {
    let mut idle = 0;
    while idle < looks {
        if done() {
            return true;
        }
        if do_chore() {
            (idle, eager) = (0, EAGER);
        } else if eager > 0 {
            eager -= 1;
        } else {
            idle += 1;
            std::hint::spin_loop();
        }
    }
    false
}

/// Returns `false` when it is time to sleep.
#[inline(never)]
pub fn spin(mut done: impl FnMut() -> bool) -> bool {
    let skips = HABITS.with(|habits| habits.skips.replace(habits.skips.get().saturating_sub(1)));
    if skips == 0 && look(LOOKS, 0, &mut done) {
        HABITS.with(|habits| habits.last_skips.set(0));
        return true;
    }
    yield_until(&mut done, skips == 0)
}

fn yield_until(done: &mut dyn FnMut() -> bool, has_spun: bool) -> bool {
    let is_brief = step_aside();
    let crowded = is_crowded();
    HABITS.with(|Habits { skips, last_skips, .. }| match crowded {
        true if has_spun => {
            skips.set(last_skips.get());
            last_skips.set((2 * last_skips.get()).clamp(1, MAX_SKIPS));
        }
        true => {}
        false => skips.set(0),
    });
    let mut idle = 0;
    while is_brief && idle < YIELDS {
        if done() {
            return true;
        }
        if do_chore() {
            // More work is likely to follow, if its origin has a core.
            if look(if is_crowded() { FEW } else { LOOKS }, EAGER, &mut &mut *done) {
                return true;
            }
            idle = 0;
        }
        idle += 1;
        if idle % TIMED != 0 {
            std::thread::yield_now();
        } else if !step_aside() {
            break;
        }
    }
    done()
}

/// Lets another thread have the core, unless that has lately cost this one a long time. Returns
/// whether it was brief.
pub fn step_aside() -> bool {
    let before = Instant::now();
    if HABITS.with(|habits| habits.stays_until.get()).is_some_and(|until| before < until) {
        return false;
    }
    std::thread::yield_now();
    let spent = before.elapsed();
    HABITS.with(|habits| {
        habits.crowded.set(spent > SWITCH);
        habits.stays_until.set((spent > LOST).then(|| before + 2 * spent));
    });
    spent <= LOST
}

/// Does what a waiting thread would, but yields only now and then: the program may compute between
/// its polls.
pub fn poll_in_vain() {
    do_chore();
    if HABITS.with(|habits| habits.polls.replace((habits.polls.get() + 1) % POLLS)) == POLLS - 1 {
        step_aside();
    }
}

fn is_crowded() -> bool {
    HABITS.with(|habits| habits.crowded.get())
}

/// Spins for about `nanoseconds`. A long one also gives the thread that it waits for a few turns on
/// the core, which cost less than that.
#[inline(always)]
pub fn linger(nanoseconds: u64, mut done: impl FnMut() -> bool) -> bool {
    // The clock is read only once the common case has passed.
    const FIRST: u32 = 20;
    const TURNS: usize = 3;
    let is_long = nanoseconds > TURNS as u64 * SWITCH.as_nanos() as u64;
    let spins = !(is_long && is_crowded());
    if spins && (look(FIRST, EAGER, &mut done) || linger_on(nanoseconds, &mut done)) {
        return true;
    }
    for _ in (0..TURNS).filter(|_| is_long) {
        do_chore();
        if done() || !step_aside() {
            break;
        }
    }
    done()
}

fn linger_on(nanoseconds: u64, mut done: &mut dyn FnMut() -> bool) -> bool {
    let (start, patience) = (Instant::now(), Duration::from_nanos(nanoseconds));
    while start.elapsed() + SWITCH / 2 < patience {
        if look(FEW, 0, &mut done) {
            return true;
        }
    }
    false
}

/// [`Futex::sleep`](crate::futex::Futex::sleep), which the chore's bell also ends.
pub fn sleep(word: &Word, expected: u64) {
    let bell = CHORE.get().filter(|_| !HABITS.with(|habits| habits.is_service.get()));
    if let Some((bell, quiet)) = bell.map(|chore| chore.bell().listen()) {
        let waits = [(word, expected), (bell, quiet)].map(|(word, expected)| {
            let mut wait = Wait::new();
            wait.val = u64::from(expected as u32);
            wait.uaddr = WaitPtr::new(word.low_half().as_ptr().cast());
            wait.flags = WaitFlags::SIZE_U32;
            wait
        });
        // Linux before 5.16 cannot wait for two words. Origins then find the rank asleep.
        if let Ok(_) | Err(Errno::AGAIN | Errno::INTR) =
            futex::waitv(&waits, WaitvFlags::empty(), None, ClockId::Monotonic)
        {
            // Relaxed: the caller looks again.
            if bell.load(Relaxed) != quiet {
                spin(|| word.load(Relaxed) != expected);
            }
            return;
        }
    }
    // It fails if the word has changed or a signal arrives, and the caller looks again anyway.
    let _ = futex::wait(word.low_half(), Flags::empty(), expected as u32, None);
}
