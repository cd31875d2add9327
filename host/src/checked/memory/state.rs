//! A hash of all that decides what a thread does next, to prove that it goes round in a circle.
//!
//! That is its registers, its stack, and what it has lately left in other memory. A thread that
//! stores to much, or changes something unseen, starts a new generation that equals no earlier one.

use super::runs::contents;
use crate::checked::thread::Thread;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MOST_RANGES: usize = 64;
const MOST_BYTES: usize = 4096;

/// A stack up to this size is hashed at every poll, and a larger one only on suspicion.
const CHEAP_STACK: usize = 4096;

/// What a thread has stored to in this generation, apart from its own stack.
#[derive(Default)]
pub struct Changes {
    generation: Cell<u64>,
    ranges: RefCell<Vec<Change>>,
    /// The generation when the state was last asked for.
    asked_in: Cell<u64>,
    /// The call in which that was, and how often it had been asked for in that call before. The
    /// program does not run between two such times, so they must not look like a round of a loop.
    asked_at: Cell<(u64, usize)>,
}

struct Change {
    range: Range<usize>,
    /// A hash of what the thread has left there. What others make of it later is not its state.
    left: Option<u64>,
    /// The library may store there for the thread at any time.
    is_lent: bool,
}

impl Changes {
    pub fn clear(&self) {
        self.restart();
        self.generation.set(0);
        self.asked_in.set(0);
        self.asked_at.take();
    }

    pub fn restart(&self) {
        self.generation.set(self.generation.get() + 1);
        self.ranges.borrow_mut().clear();
    }

    pub fn add(&self, thread: &Thread, range: Range<usize>) {
        self.note(thread, Change { range, left: None, is_lent: false });
    }

    pub fn lend(&self, thread: &Thread, range: Range<usize>) {
        self.note(thread, Change { range, left: None, is_lent: true });
    }

    fn note(&self, thread: &Thread, new: Change) {
        if thread.stack().contains(&new.range.start) {
            return;
        }
        let mut ranges = self.ranges.borrow_mut();
        match ranges.iter_mut().find(|old| (&old.range, old.is_lent) == (&new.range, new.is_lent)) {
            Some(old) => return old.left = None,
            None => ranges.push(new),
        }
        let bytes = ranges.iter().map(|change| change.range.len()).sum::<usize>();
        if ranges.len() > MOST_RANGES || bytes > MOST_BYTES {
            drop(ranges);
            self.restart();
        }
    }
}

pub fn of(thread: &Thread, suspected: bool) -> Option<u64> {
    let (registers, changes, stack) = (thread.registers.get(), &thread.changes, thread.stack());
    let stack = registers.sp.clamp(stack.start, stack.end)..stack.end;
    let generation = changes.generation.get();
    let is_steady = changes.asked_in.replace(generation) == generation;
    let (call, (last_call, times)) = (thread.runs.calls(), changes.asked_at.get());
    let times = if call == last_call { times + 1 } else { 0 };
    changes.asked_at.set((call, times));
    if stack.len() > CHEAP_STACK && !(suspected && is_steady) {
        return None;
    }
    let [a, b, c, d, e] = registers.kept;
    let words = [generation as usize, times, registers.sp, registers.frame, a, b, c, d, e];
    let seed = xxh3_64_with_seed(words.map(usize::to_le_bytes).as_flattened(), 0);
    let mut state = xxh3_64_with_seed(contents(&stack), seed);
    for Change { range, left, is_lent } in changes.ranges.borrow_mut().iter_mut() {
        let now = || xxh3_64_with_seed(contents(range), range.start as u64);
        let left = if *is_lent { now() } else { *left.get_or_insert_with(now) };
        state = xxh3_64_with_seed(&left.to_le_bytes(), state);
    }
    Some(state)
}
