//! Short puts of an active epoch, which the origin leaves for the target to carry out.
//!
//! The standard lets such a put land as late as the target's `wait` or fence. So `start` waits for
//! no post, a put to private memory takes no round trip, and an origin can run many epochs ahead
//! of a target that has no core. Any other operation first waits until the target is ready: for
//! its post, or for the deposits that its last fence had to carry out.
//!
//! A pair of ranks has no ring until it needs one. The origin names a new ring in one of two slots,
//! by the parity of the pair's epochs, and until then it is never more than one epoch ahead. So the
//! target never reads a slot while it is written, and no choice here depends on timing.

use super::errand::Errand;
use super::link::Link;
use super::ring::{Outbox, Ring, capacity};
use crate::Rank;
use crate::backend::{Action, Operation};
use crate::memory::{Blocks, Memory, Sink, Source, Span};
use crate::platform::{Mutex, Platform, Region, SegmentHandle, Word};
use crate::protocols::board::count;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The bytes of the window's segment that each pair of ranks needs.
pub const PAIR: usize = 2 * SLOT;
const SLOT: usize = size_of::<SegmentHandle>();

/// The most rings that a rank makes for one window.
const RINGS: usize = 32;
/// The bytes that an epoch may leave for a target whose memory the origin has mapped.
const MAPPED_BUDGET: usize = 1 << 10;

// What an operation has to wait for. Any other number is that of a post.
const NOTHING: u64 = 0;
const FENCE: u64 = u64::MAX;

pub struct Deposits<P: Platform> {
    platform: Arc<P>,
    /// One for each target.
    awaited: Box<[P::Word]>,
    /// Tallies: whether any of those may be other than `NOTHING`, and the fences that have passed.
    active: P::Word,
    fences: P::Word,
    slots: Memory,
    outboxes: P::Mutex<Vec<End<Outbox<P>>>>,
    inboxes: P::Mutex<Vec<End<Ring<P>>>>,
}

/// This rank's side of a pair.
struct End<R> {
    ring: Option<Box<R>>,
    epochs: usize,
}

impl<P: Platform> Deposits<P> {
    /// `slots` are zeroes, [`PAIR`] for each pair of the `size` ranks.
    pub fn new(platform: &Arc<P>, size: usize, slots: Span<'_>) -> Self {
        fn ends<P: Platform, R: Send>(size: usize) -> P::Mutex<Vec<End<R>>> {
            P::Mutex::new(Rank::all(size).map(|_| End { ring: None, epochs: 0 }).collect())
        }
        Deposits {
            platform: platform.clone(),
            awaited: Rank::all(size).map(|_| P::Word::default()).collect(),
            active: P::Word::default(),
            fences: P::Word::default(),
            slots: slots.retain(),
            outboxes: ends::<P, _>(size),
            inboxes: ends::<P, _>(size),
        }
    }

    /// Whether an operation can reach `target` at once.
    #[inline(always)]
    pub fn is_ready(&self, target: Rank) -> bool {
        // Pairs with the release in `leave`.
        P::tally(&self.active) == 0 || self.awaited[target.0].load(Acquire) == NOTHING
    }

    fn slot(&self, origin: Rank, target: Rank, epoch: usize) -> Span<'_> {
        let pair = target.0 * self.awaited.len() + origin.0;
        self.slots.span(pair * PAIR + epoch % 2 * SLOT, SLOT)
    }

    /// Leaves `operation` for its target, or else returns `false` once that is ready for it.
    #[inline(never)]
    pub fn leave(&self, link: &Link<P>, operation: Operation<'_>, blocks: Blocks) -> bool {
        let Operation { target, offset, action, .. } = operation;
        let region = Region { key: 0, address: offset as u64 };
        let errand = Errand { region, action, blocks };
        let budget =
            if link.is_mapped() { P::scaled(MAPPED_BUDGET, 96) } else { capacity::<P>() / 2 };
        let left = matches!(action, Action::Put(_))
            && errand.size() < budget
            && target != link.rank
            && link.has_exposed(operation)
            && self.outboxes.with(|ends| {
                if ends[target.0].ring.is_none() {
                    self.open_outbox(ends, link.rank, target);
                }
                ends[target.0].ring.as_mut().is_some_and(|outbox| outbox.push(errand, budget))
            });
        if !left {
            // The epoch's other threads may be here too.
            let awaited = &self.awaited[target.0];
            self.wait(link, target, awaited.load(Acquire), "an operation");
            awaited.store(NOTHING, Release);
        }
        left
    }

    /// Does nothing if there is no room for one.
    #[cold]
    fn open_outbox(&self, ends: &mut [End<Outbox<P>>], origin: Rank, target: Rank) {
        if ends.iter().filter(|end| end.ring.is_some()).count() < RINGS
            && let Ok(outbox) = Outbox::create(&*self.platform)
        {
            let slot = self.slot(origin, target, ends[target.0].epochs);
            P::copy(Source::Bytes(&outbox.handle().0.to_le_bytes()), Sink::Held(slot));
            ends[target.0].ring = Some(Box::new(outbox));
        }
    }

    fn wait(&self, link: &Link<P>, target: Rank, awaited: u64, call: &'static str) {
        match awaited {
            NOTHING => {}
            FENCE => link.await_fence(target, P::tally(&self.fences), call),
            post => link.await_post(target, post, call),
        }
    }

    /// Waits until `target` is ready, in a `call` that no operation to it can overlap.
    #[inline]
    pub fn await_target(&self, link: &Link<P>, target: Rank, call: &'static str) {
        self.wait(link, target, P::tally(&self.awaited[target.0]), call);
        P::set_tally(&self.awaited[target.0], NOTHING);
    }

    /// Opens an access epoch that matches the `post`-th of `target`.
    #[inline]
    pub fn start(&self, target: Rank, post: u64) {
        P::set_tally(&self.awaited[target.0], post);
        P::set_tally(&self.active, 1);
    }

    /// Closes it. The caller then signals.
    #[inline]
    pub fn complete(&self, link: &Link<P>, target: Rank) {
        let try_to_end = |posted: bool| {
            self.outboxes.with(|ends| {
                let End { ring, epochs } = &mut ends[target.0];
                match ring {
                    Some(outbox) if posted => outbox.catch_up(),
                    Some(outbox) if outbox.has_room(0) => {}
                    _ if posted => {}
                    _ => return false,
                }
                ring.iter_mut().for_each(|outbox| outbox.end_epoch());
                *epochs += 1;
                true
            })
        };
        while !try_to_end(P::tally(&self.awaited[target.0]) == NOTHING) {
            self.await_target(link, target, "complete");
        }
        // The target may still be in an earlier fence.
        let fenced = P::tally(&self.fences) > 0;
        P::set_tally(&self.awaited[target.0], if fenced { FENCE } else { NOTHING });
        P::set_tally(&self.active, fenced.into());
    }

    /// Runs the `barrier` of a fence on a window that is not mapped.
    pub fn fence(&self, link: &Link<P>, barrier: impl FnOnce()) {
        self.outboxes.with(|ends| {
            for End { ring, epochs } in ends {
                if let Some(outbox) = ring {
                    // It is true by the time that the next put relies on it.
                    outbox.catch_up();
                    outbox.end_epoch();
                }
                *epochs += 1;
            }
        });
        barrier();
        self.collect(link, Rank::all(self.awaited.len()));
        link.signal_fence();
        count::<P>(&self.fences);
        self.awaited.iter().for_each(|awaited| P::set_tally(awaited, FENCE));
        P::set_tally(&self.active, 1);
    }

    /// Carries out what `origins` have left in the epoch that each has just closed.
    #[inline]
    pub fn collect(&self, link: &Link<P>, mut origins: impl Iterator<Item = Rank>) {
        let collect = |origin: Rank, End { ring, epochs }: &mut End<Ring<P>>| {
            if ring.is_none() && origin != link.rank {
                let mut handle = [0; SLOT];
                let slot = self.slot(origin, link.rank, *epochs);
                P::copy(Source::Held(slot), Sink::Bytes(&mut handle));
                if let handle @ 1.. = u64::from_le_bytes(handle) {
                    *ring = Some(Box::new(Ring::attach(&*self.platform, SegmentHandle(handle))?));
                }
            }
            *epochs += 1;
            ring.as_mut().map_or(Ok(()), |ring| ring.read_epoch(|errand| link.land(errand)))
        };
        self.inboxes
            .with(|ends| origins.try_for_each(|origin| collect(origin, &mut ends[origin.0])))
            // The calls that started the puts have returned.
            .unwrap_or_else(|error| self.platform.abort(&error));
    }
}
