//! Counters that other ranks signal, and the barrier that is built on them.
//!
//! Each counter of a row has one signalling rank and one waiting rank, so the n-th signal always
//! means the same thing: the n-th barrier, post or complete between those two.

use crate::Rank;
use crate::platform::{Counter, Platform, Wait};

/// A row of counters on every rank.
pub(super) trait Board<P: Platform> {
    /// Signals `rank`'s counter, after all that this rank has put to `rank` has landed.
    fn signal(&self, rank: Rank, slot: usize);
    /// This rank's counter.
    fn counter(&self, slot: usize) -> &P::Counter;
    /// A counter for the barrier that all ranks share, if they can.
    fn common(&self) -> Option<&P::Counter> {
        None
    }
}

/// A barrier of `size` ranks on one counter, in which each needs a core only once. No rank signals
/// again before all have, so the first time that the count is reached, they all have.
#[inline(always)]
pub(super) fn assemble<P: Platform>(
    common: &P::Counter,
    size: usize,
    generation: u64,
    what: impl FnOnce() -> Wait,
) {
    common.signal(1);
    P::wait(common, generation * size as u64, what);
}

/// Adds one to a [tally](Platform::tally), and returns it.
#[inline(always)]
pub(super) fn count<P: Platform>(tally: &P::Word) -> u64 {
    let count = P::tally(tally) + 1;
    P::set_tally(tally, count);
    count
}

/// Says which counter of a row means what.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub size: usize,
}

impl Slots {
    fn rounds(self) -> usize {
        self.size.next_power_of_two().trailing_zeros() as usize
    }

    /// The number of slots that the barriers need. They come first.
    pub fn barriers(self) -> usize {
        2 * self.rounds()
    }

    /// Whether `slot` belongs to the last barrier.
    pub fn is_last(self, slot: usize) -> bool {
        (self.rounds()..self.barriers()).contains(&slot)
    }

    /// Counts `target`'s posts to this rank.
    pub fn posted(self, target: Rank) -> usize {
        self.barriers() + target.0
    }

    /// Counts `origin`'s completes to this rank.
    pub fn completed(self, origin: Rank) -> usize {
        self.barriers() + self.size + origin.0
    }

    /// The number of slots that a window needs.
    pub fn per_window(self) -> usize {
        self.barriers() + 2 * self.size
    }
}

/// On a board with no common counter, the dissemination barrier of Hensgen, Finkel and Manber.
pub(super) struct Barrier<P: Platform> {
    rank: Rank,
    slots: Slots,
    passed: P::Word,
}

impl<P: Platform> Barrier<P> {
    pub fn new(rank: Rank, size: usize) -> Self {
        Barrier { rank, slots: Slots { size }, passed: P::Word::default() }
    }

    pub fn pass(&self, board: &impl Board<P>, what: impl Fn() -> Wait) {
        self.meet(board, count::<P>(&self.passed), what);
    }

    /// For [`Mutant::FenceOvertaken`](crate::platform::Mutant): the first one waits for nobody.
    pub fn pass_unless_first(&self, board: &impl Board<P>, what: impl Fn() -> Wait) {
        let generation = count::<P>(&self.passed);
        self.meet(board, if generation == 1 { 0 } else { generation }, what);
    }

    #[inline(always)]
    fn meet(&self, board: &impl Board<P>, generation: u64, what: impl Fn() -> Wait) {
        match board.common() {
            Some(common) => assemble::<P>(common, self.slots.size, generation, what),
            None => self.disseminate(board, 0, generation, what),
        }
    }

    /// The barrier after which memory goes away. It has counters of its own, so that no wrong
    /// program can pair it with another rank's ordinary barrier.
    pub fn pass_last(&self, board: &impl Board<P>, what: impl Fn() -> Wait) {
        self.disseminate(board, self.slots.rounds(), 1, what);
    }

    fn disseminate(
        &self,
        board: &impl Board<P>,
        first_slot: usize,
        generation: u64,
        what: impl Fn() -> Wait,
    ) {
        for round in 0..self.slots.rounds() {
            board.signal(Rank((self.rank.0 + (1 << round)) % self.slots.size), first_slot + round);
            P::wait(board.counter(first_slot + round), generation, &what);
        }
    }
}
