//! Has a rank work on its own private memory for the others.
//!
//! Each rank that exposes such memory has a desk with a few trays. An origin takes a tray, puts
//! errands in it and signals. A thread of the target that is waiting in the library carries them
//! out and signals back, which costs one round trip of a cache line. The origin does not depend on
//! that: after a short while it takes the errands back, and asks the kernel instead. One exchange
//! decides who has them. Where the kernel refuses, or would take longer over many small pieces than
//! a thread takes to wake, it summons the target's service thread.

use super::errand::Errand;
use crate::memory::{Sink, Source, Span};
use crate::platform::{
    Chore, Counter, Layout, Mutex, NOTE, Platform, Segment, SegmentHandle, Word,
};
use crate::protocols::rwlock::Turns;
use crate::{Rank, Result};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub const TRAYS: usize = 4;
/// The most bytes that one errand moves.
pub const CARGO: usize = 32 << 10;
/// Leaves room for a header, and makes the first cargo start a cache line.
const TRAY: usize = CARGO + 64;
const LEAD: usize = 32;

// The words of a tray: the turns that origins have begun, those whose errands somebody has taken
// on, and the latest one that the service thread was summoned for.
const BEGUN: usize = 0;
const TAKEN: usize = 1;
const SUMMONED: usize = 2;
const WORDS: usize = 3;
// Its counters: the turns that have ended, and two steps for each, out and back.
const ENDED: usize = 0;
const STEPS: usize = 1;
const COUNTERS: usize = 2;
// The desk's own counters.
const BELL: usize = TRAYS * COUNTERS;
const SUMMONS: usize = BELL + 1;

const LAYOUT: Layout =
    Layout { words: TRAYS * WORDS, counters: SUMMONS + 1, zeroed: 0, scratch: TRAYS * TRAY };

/// A note starts with the size of the errands, and holds them too if they fit.
const SIZE: usize = 8;

/// How long an origin waits for the target beyond what the kernel would take, in nanoseconds.
const PATIENCE: u64 = 500;
/// The most work, in the same unit, that it gives to the kernel before it tries the target again.
const MAX_DETOUR: u64 = 40_000;
/// Work for which it wakes the service thread instead, and how long it first waits for the others.
const SUMMONS_WORTH: usize = 30_000;
const BEFORE_SUMMONS: u64 = 4_000;
/// A detour that shows the misses to be no chance.
const LONG_DETOUR: u64 = 8_000;

/// The desks that one rank knows, by their owner's place in the job.
pub(in crate::protocols) struct Relay<P: Platform>(P::Mutex<BTreeMap<Rank, Arc<Desk<P>>>>);

/// One rank's desk, as this rank sees it. The words are hints.
pub struct Desk<P: Platform> {
    platform: Arc<P>,
    segment: P::Segment,
    /// The tray that this rank tries first.
    first: usize,
    forbidden: P::Word,
    /// The work that goes to the kernel before the target is tried again, and its latest amount.
    detour_left: P::Word,
    detour: P::Word,
}

/// One turn at a tray. It ends with [`Tray::give_back`].
pub struct Tray<'a, P: Platform> {
    desk: &'a Desk<P>,
    index: usize,
    turn: u64,
}

impl<P: Platform> Relay<P> {
    pub fn new() -> Self {
        Relay(P::Mutex::new(BTreeMap::new()))
    }

    /// The desk of this rank, `me`. It lasts as long as the job.
    pub fn own(&self, platform: &Arc<P>, me: Rank) -> Result<SegmentHandle> {
        let open = || {
            let desk = Desk::new(platform, platform.create(LAYOUT, usize::MAX)?, me);
            let served = desk.clone();
            P::serve(Box::new(move || served.serve()))?;
            P::attend(Box::new(desk.clone())).map(|()| desk)
        };
        self.known(me, open).map(|desk| desk.segment.handle())
    }

    /// The desk that `owner` has told of.
    pub fn of(
        &self,
        platform: &Arc<P>,
        me: Rank,
        (owner, handle): (Rank, SegmentHandle),
    ) -> Result<Arc<Desk<P>>> {
        self.known(owner, || Ok(Desk::new(platform, platform.attach(handle, LAYOUT)?, me)))
    }

    fn known(
        &self,
        owner: Rank,
        open: impl FnOnce() -> Result<Arc<Desk<P>>>,
    ) -> Result<Arc<Desk<P>>> {
        self.0.with(|desks| match desks.get(&owner) {
            Some(desk) => Ok(desk.clone()),
            None => open().inspect(|desk| drop(desks.insert(owner, desk.clone()))),
        })
    }
}

impl<P: Platform> Desk<P> {
    fn new(platform: &Arc<P>, segment: P::Segment, me: Rank) -> Arc<Self> {
        let (platform, first) = (platform.clone(), me.0 % TRAYS);
        let (forbidden, detour_left, detour) = Default::default();
        Arc::new(Desk { platform, segment, first, forbidden, detour_left, detour })
    }

    #[inline(always)]
    fn word(&self, tray: usize, word: usize) -> &P::Word {
        self.segment.word(tray * WORDS + word)
    }

    #[inline(always)]
    fn steps(&self, tray: usize) -> &P::Counter {
        self.segment.counter(tray * COUNTERS + STEPS)
    }

    #[inline(always)]
    fn turns(&self, tray: usize) -> Turns<'_, P> {
        Turns {
            begun: self.word(tray, BEGUN),
            ended: self.segment.counter(tray * COUNTERS + ENDED),
        }
    }

    #[inline(always)]
    fn note(&self, tray: usize) -> Span<'_> {
        self.segment.note(tray * COUNTERS + STEPS)
    }

    /// Where errands of `size` bytes lie.
    #[inline(always)]
    fn room(&self, tray: usize, size: usize) -> Span<'_> {
        if SIZE + size <= NOTE {
            return self.note(tray).part(SIZE, size);
        }
        self.segment.bytes().span(tray * TRAY, TRAY).part(LEAD, size)
    }

    /// Says that the kernel does not let this rank reach the owner's memory.
    pub fn forbid(&self) {
        P::set_hint(&self.forbidden, 1);
    }

    /// Whether the owner has to do work of this `cost`, even if it does not wait.
    #[inline(always)]
    fn insists(&self, cost: u64) -> bool {
        cost > P::scaled(SUMMONS_WORTH, 2_500) as u64 || P::hint(&self.forbidden) != 0
    }

    /// A tray for work of this `cost`, unless the kernel is the better way now.
    #[inline(always)]
    pub fn tray(&self, cost: u64) -> Option<Tray<'_, P>> {
        if self.insists(cost) {
            let (index, desk) = (self.first, self);
            return self
                .free_tray()
                .or_else(|| Some(Tray { desk, index, turn: self.turns(index).take() }));
        }
        if let left @ 1.. = P::hint(&self.detour_left) {
            P::set_hint(&self.detour_left, left.saturating_sub(cost));
            if left <= cost && P::hint(&self.detour) >= LONG_DETOUR {
                // The next thread on this core may be the one that the other core's is asking for.
                P::step_aside();
            }
            return None;
        }
        self.free_tray()
    }

    /// A tray that nobody has to wait for.
    #[inline(always)]
    pub fn free_tray(&self) -> Option<Tray<'_, P>> {
        for step in 0..P::scaled(TRAYS, 2) {
            let index = (self.first + step) % TRAYS;
            if let Some(turn) = self.turns(index).try_take() {
                return Some(Tray { desk: self, index, turn });
            }
        }
        None
    }

    /// Decides who carries out the errands of a turn.
    #[inline(always)]
    fn take_on(&self, tray: usize, turn: u64) -> bool {
        // Relaxed: the steps order the errands.
        self.word(tray, TAKEN).compare_exchange(turn, turn + 1, Relaxed).is_ok()
    }

    /// Carries out the errands of a turn that has been sent, unless another thread has them.
    #[inline(never)]
    fn work(&self, tray: usize, turn: u64) -> bool {
        if !self.take_on(tray, turn) {
            return false;
        }
        let mut size = [0; SIZE];
        P::copy(Source::Held(self.note(tray).part(0, SIZE)), Sink::Bytes(&mut size));
        let mut room = self.room(tray, usize::from_le_bytes(size));
        while !room.is_empty() {
            let errand = Errand::unpack::<P>(room);
            // SAFETY: the origin keeps the bytes exposed, and holds the lock of their accumulates,
            // until it sees the signal.
            unsafe { errand.run_here(&*self.platform) };
            room = room.part(errand.size(), room.len() - errand.size());
        }
        self.steps(tray).signal(1);
        true
    }

    /// The service thread.
    fn serve(&self) {
        for summons in 1.. {
            self.segment.counter(SUMMONS).wait(summons);
            for tray in 0..TRAYS {
                // Pairs with the release in `await_answer`.
                if let Some(turn) = self.word(tray, SUMMONED).load(Acquire).checked_sub(1) {
                    self.work(tray, turn);
                }
            }
        }
    }
}

impl<P: Platform> Chore<P> for Arc<Desk<P>> {
    fn run(&self) -> bool {
        (0..TRAYS).fold(false, |worked, tray| {
            // Relaxed: only a guess for the exchange.
            let turn = self.word(tray, TAKEN).load(Relaxed);
            (self.steps(tray).reached(2 * turn + 1) && self.work(tray, turn)) | worked
        })
    }

    fn bell(&self) -> &P::Counter {
        self.segment.counter(BELL)
    }
}

impl<'a, P: Platform> Tray<'a, P> {
    /// Where errands of `size` bytes are packed.
    #[inline(always)]
    pub fn room(&self, size: usize) -> Span<'a> {
        self.desk.room(self.index, size)
    }

    /// Offers the `size` bytes of errands to the target.
    #[inline(always)]
    pub fn send(&self, size: usize) {
        let note = self.desk.note(self.index).part(0, SIZE);
        P::copy(Source::Bytes(&size.to_le_bytes()), Sink::Held(note));
        self.desk.steps(self.index).signal(1);
    }

    /// Returns whether the target has carried out the errands. If not, it never will.
    #[inline(always)]
    pub fn answered(&self, cost: u64) -> bool {
        let steps = self.desk.steps(self.index);
        let insists = self.desk.insists(cost);
        let patience = if insists { BEFORE_SUMMONS } else { cost + PATIENCE };
        let answered =
            P::linger(patience, || steps.reached(2 * self.turn + 2)) || self.await_answer(insists);
        if answered {
            P::set_hint(&self.desk.detour, 0);
        }
        answered
    }

    #[cold]
    fn await_answer(&self, insists: bool) -> bool {
        let &Tray { desk, index, turn } = self;
        if insists {
            desk.word(index, SUMMONED).store(turn + 1, Release);
            desk.segment.counter(SUMMONS).signal(1);
        } else {
            desk.segment.counter(BELL).signal(1);
            if desk.take_on(index, turn) {
                desk.steps(index).signal(1);
                // One miss may be chance. The detours grow with those that follow it.
                let detour = P::hint(&desk.detour);
                P::set_hint(&desk.detour_left, detour);
                P::set_hint(&desk.detour, (2 * detour).clamp(PATIENCE, MAX_DETOUR));
                return false;
            }
        }
        desk.steps(index).wait(2 * turn + 2);
        true
    }

    #[inline(always)]
    pub fn give_back(self) {
        self.desk.turns(self.index).end();
    }
}
