//! A window in shared memory.
//!
//! One segment holds every rank's counters and locks, and the parts of an allocated window. An
//! operation on bytes that this rank has mapped is done before its call returns, so its flush is
//! only a memory fence. The rest is in `exposed` and `deposits`.

use super::deposits::{Deposits, PAIR};
use super::errand::Errand;
use super::exposed::Exposed;
use super::mapped::{operate, transfer, try_operate};
use crate::backend::{Created, Flavour, Group, Operation, Shape, Synchronise, WindowSpec};
use crate::memory::{Blocks, Memory, Span};
use crate::platform::{
    Counter, Layout, Mutant, Platform, Region, Section, Segment, SegmentHandle, Wait,
};
use crate::protocols::board::{Board, Slots};
use crate::protocols::directory::Directories;
use crate::protocols::gate::{GATE_SLOTS, Gate};
use crate::protocols::rwlock::{LOCK_SLOTS, RwLock};
use crate::protocols::{Protocols, mark_unwritten, window};
use crate::{LockType, Rank, Result, WindowId};
use serde::{Deserialize, Serialize};
use std::sync::atomic::Ordering::{Acquire, Release};

/// Keeps two ranks' parts of an allocated window off one cache line.
const PART_ALIGNMENT: usize = 64;
/// Each rank has the lock that the program takes, and the gate of its accumulates.
const GUARD_SLOTS: usize = LOCK_SLOTS + GATE_SLOTS;

pub(in crate::protocols) struct Link<P: Platform> {
    id: WindowId,
    pub(super) rank: Rank,
    slots: Slots,
    pub(super) segment: P::Segment,
    /// Each rank's part, if this rank has mapped them all.
    mapped: Box<[Memory]>,
    /// The way to them otherwise.
    exposed: Option<Box<Exposed<P>>>,
    deposits: Deposits<P>,
    /// Whether the program may load and store the other ranks' parts, as soon as `start` returns.
    is_shared: bool,
    #[expect(dead_code, reason = "kept alive for the other ranks")]
    own: Option<Memory>,
}

/// What each rank tells the others at creation.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    shape: Shape,
    pub region: Region,
    pub desk: Option<SegmentHandle>,
    uninitialised: bool,
}

/// What lies where in the segment. Every rank works it out alike.
struct Plan {
    layout: Layout,
    starts: Vec<usize>,
    directories: Option<Directories>,
}

impl Plan {
    fn new(flavour: Flavour, parts: &[Part]) -> Plan {
        let size = parts.len();
        let words = size * GUARD_SLOTS;
        // The guards', each rank's row and its count of fences, and the common one.
        let counters = words + size * (Slots { size }.per_window() + 1) + 1;
        let zeroed = (size * size * PAIR).next_multiple_of(PART_ALIGNMENT);
        let mut layout = Layout { words, counters, zeroed, scratch: 0 };
        let dynamic = flavour == Flavour::Dynamic;
        let directories = dynamic.then(|| Directories::reserve(&mut layout, size));
        // The standard has the parts of a shared window follow each other directly.
        let alignment = if flavour == Flavour::Shared { 1 } else { PART_ALIGNMENT };
        let place = |part: &Part| {
            let start = layout.zeroed.next_multiple_of(alignment);
            layout.zeroed = start + part.shape.bytes;
            start
        };
        let starts = parts.iter().filter(|_| is_mapped(flavour)).map(place).collect();
        Plan { layout, starts, directories }
    }
}

fn is_mapped(flavour: Flavour) -> bool {
    matches!(flavour, Flavour::Allocated | Flavour::Shared)
}

impl<P: Platform> Link<P> {
    pub fn create(protocols: &Protocols<P>, spec: WindowSpec) -> Result<Created<Self>> {
        let (platform, &Group { rank, size, .. }) = (&protocols.platform, &spec.group);
        let (flavour, uninitialised) = (spec.flavour, spec.hints.uninitialised);
        let region = spec.memory.as_ref().map(|memory| platform.expose(memory)).unwrap_or_default();
        let relays = !is_mapped(flavour) && size > 1 && !P::is_shared(region) && P::relays();
        let desk = relays.then(|| protocols.relay.own(platform, protocols.rank)).transpose();
        let mine = desk.map(|desk| Part { shape: spec.shape, region, desk, uninitialised });
        let mut made = None;
        let (parts, handle) =
            protocols.converse(&spec.group, flavour as u8).agree(mine, |parts| {
                Ok(made.insert(platform.create(Plan::new(flavour, parts).layout, size)?).handle())
            })?;
        let Plan { layout, starts, directories } = Plan::new(flavour, &parts);
        let segment = made.map_or_else(|| platform.attach(handle, layout), Ok)?;

        let shapes: Vec<Shape> = parts.iter().map(|part| part.shape).collect();
        let place = |(start, shape): (usize, &Shape)| segment.bytes().span(start, shape.bytes);
        let mut mapped: Box<[_]> =
            starts.into_iter().zip(&shapes).map(place).map(Span::retain).collect();
        if is_mapped(flavour) && parts.iter().any(|part| part.uninitialised) {
            if uninitialised {
                mark_unwritten::<P>(&mapped[rank.0]);
            }
            protocols.meet(&spec.group)?;
        }
        if flavour == Flavour::Created && parts.iter().all(|part| P::is_shared(part.region)) {
            // SAFETY: each rank keeps its part until all have freed the window.
            let reach = |part: &Part| unsafe {
                platform.reach(part.region, part.shape.bytes, |bytes| bytes.retain())
            };
            mapped = parts.iter().map(reach).collect();
        }
        let exposed = mapped
            .is_empty()
            .then(|| Exposed::new(protocols, &spec, &parts, directories).map(Box::new))
            .transpose()?;
        let parts = match flavour {
            Flavour::Shared => mapped.to_vec(),
            Flavour::Allocated => vec![mapped[rank.0].clone()],
            _ => vec![spec.memory.clone().unwrap_or_else(|| segment.bytes().span(0, 0).retain())],
        };
        let (id, slots) = (spec.id, Slots { size });
        let deposits = Deposits::new(platform, size, segment.bytes().span(0, size * size * PAIR));
        let (is_shared, own) = (flavour == Flavour::Shared, spec.memory);
        let window = Link { id, rank, slots, segment, mapped, exposed, deposits, is_shared, own };
        Ok(Created { window, shapes, parts })
    }

    #[inline(always)]
    fn guard(&self, target: Rank) -> RwLock<'_, P> {
        RwLock::at(&self.segment, target.0 * GUARD_SLOTS, target.0 * GUARD_SLOTS)
    }

    #[inline(always)]
    pub(super) fn gate(&self, target: Rank) -> Gate<'_, P> {
        let first = target.0 * GUARD_SLOTS + LOCK_SLOTS;
        Gate::at(&self.segment, Section::Update, first, first)
    }

    #[inline]
    fn row(&self, rank: Rank, slot: usize) -> &P::Counter {
        let first = self.slots.size * GUARD_SLOTS;
        self.segment.counter(first + rank.0 * (self.slots.per_window() + 1) + slot)
    }

    /// Counts the fences whose deposits `rank` has carried out.
    #[inline]
    fn fences(&self, rank: Rank) -> &P::Counter {
        self.row(rank, self.slots.per_window())
    }

    pub(super) fn signal_fence(&self) {
        self.fences(self.rank).signal(1);
    }

    pub(super) fn await_fence(&self, target: Rank, count: u64, call: &'static str) {
        let what = || Wait::on(self.id, call, format_args!("the fence of {target}"));
        P::wait(self.fences(target), count, what);
    }

    pub(super) fn await_post(&self, target: Rank, count: u64, call: &'static str) {
        window::await_post(self, self.slots, (self.id, call), target, count);
    }

    #[inline(always)]
    pub(super) fn is_mapped(&self) -> bool {
        self.exposed.is_none()
    }

    /// Whether the target of `operation` has its bytes in the window now.
    #[inline(always)]
    pub(super) fn has_exposed(&self, operation: Operation<'_>) -> bool {
        self.exposed.as_ref().is_none_or(|exposed| exposed.holds(self, operation))
    }

    /// Carries out a deposit on this rank's own part.
    #[inline(always)]
    pub(super) fn land(&self, errand: Errand<'_>) -> Result<()> {
        let Errand { region, action, blocks } = errand;
        let (target, offset, len) = (self.rank, region.address as usize, errand.reach());
        let (request, continues, stray) = (None, false, false);
        let operation = Operation { target, offset, len, action, request, continues, stray };
        if blocks.count == 1 { self.issue_now(operation) } else { self.stride(operation, blocks) }
    }

    #[inline(always)]
    fn issue_now(&self, operation: Operation<'_>) -> Result<()> {
        let Operation { target, offset, len, action, .. } = operation;
        let Some(part) = self.mapped.get(target.0) else {
            return self.exposed().issue(self, operation);
        };
        operate(action, part.span(offset, len), self.gate(target));
        Ok(())
    }

    #[inline(always)]
    fn stride(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        let Some(part) = self.mapped.get(operation.target.0) else {
            return crate::out_of_line(move || {
                self.exposed().issue_strided(self, operation, blocks)
            });
        };
        transfer::<P>(operation.action, part.span(operation.offset, operation.len), blocks);
        Ok(())
    }

    /// Whether `operation` has been left for its target. If not, it can go now.
    #[inline(always)]
    fn leaves(&self, operation: Operation<'_>, blocks: Blocks) -> bool {
        !self.deposits.is_ready(operation.target) && self.deposits.leave(self, operation, blocks)
    }

    #[inline(always)]
    fn exposed(&self) -> &Exposed<P> {
        self.exposed.as_ref().expect("the window is created or dynamic")
    }

    /// Carries out the operations that were put off.
    #[inline(always)]
    fn drain(&self, target: Option<Rank>) {
        if let Some(exposed) = &self.exposed {
            exposed.flush(self, target);
        }
    }
}

impl<P: Platform> Board<P> for Link<P> {
    #[inline]
    fn signal(&self, rank: Rank, slot: usize) {
        self.row(rank, slot).signal(1);
    }

    #[inline]
    fn counter(&self, slot: usize) -> &P::Counter {
        self.row(self.rank, slot)
    }

    #[inline]
    fn common(&self) -> Option<&P::Counter> {
        Some(self.row(Rank(self.slots.size), 0))
    }
}

impl<P: Platform> window::Link<P> for Link<P> {
    #[inline(always)]
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        let left = self.leaves(operation, Blocks::one(operation.len));
        if left { Ok(()) } else { self.issue_now(operation) }
    }

    #[inline(always)]
    fn try_issue(&self, Operation { target, offset, len, action, .. }: Operation<'_>) -> bool {
        let Some(part) = self.mapped.get(target.0) else { return false };
        self.deposits.is_ready(target)
            && try_operate(action, part.span(offset, len), &self.gate(target))
    }

    #[inline(always)]
    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        if self.leaves(operation, blocks) { Ok(()) } else { self.stride(operation, blocks) }
    }

    #[inline]
    fn start(&self, target: Rank, post: u64) -> bool {
        if !self.is_shared {
            self.deposits.start(target, post);
        }
        !self.is_shared
    }

    #[inline]
    fn complete(&self, target: Rank) {
        self.flush_local(Some(target));
        self.deposits.complete(self, target);
    }

    #[inline]
    fn collect(&self, origins: &[Rank]) {
        self.deposits.collect(self, origins.iter().copied());
    }

    #[inline(always)]
    fn fence(&self, barrier: impl FnOnce()) {
        if self.is_mapped() { barrier() } else { self.deposits.fence(self, barrier) }
    }

    #[inline(always)]
    fn prepare_lock(&self, target: Option<Rank>) {
        if !self.is_mapped() {
            Synchronise::targets(target, self.slots.size)
                .for_each(|target| self.deposits.await_target(self, target, "lock"));
        }
    }

    #[inline(always)]
    fn flush(&self, target: Option<Rank>) {
        self.drain(target);
        if P::mutant(Mutant::WeakFlush) { P::fence(Release) } else { P::settle() }
    }

    #[inline(always)]
    fn flush_local(&self, target: Option<Rank>) {
        self.drain(target);
        // Pairs with the accumulates that this thread's fetches have seen.
        P::fence(Acquire);
    }

    #[inline(always)]
    fn lock(&self, target: Option<Rank>, lock: LockType) {
        let what = |target| move || Wait::on(self.id, "lock", format_args!("the lock of {target}"));
        match target {
            Some(target) => self.guard(target).acquire_for(lock, what(target)),
            None => Rank::all(self.slots.size)
                .for_each(|target| self.guard(target).acquire_for(lock, what(target))),
        }
    }

    #[inline(always)]
    fn unlock(&self, target: Option<Rank>, lock: LockType) {
        match target {
            Some(target) => self.guard(target).release(lock),
            None => Rank::all(self.slots.size).for_each(|target| self.guard(target).release(lock)),
        }
    }

    #[inline(always)]
    fn flush_and_unlock(&self, target: Option<Rank>, lock: LockType) {
        self.drain(target);
        if P::mutant(Mutant::WeakFlush) {
            P::fence(Release)
        } else {
            P::settle_before_signal()
        }
        self.unlock(target, lock);
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        self.exposed().attach(self, offset, memory);
        Ok(())
    }

    fn detach(&self, offset: usize) {
        self.exposed().detach(self, offset);
    }

    fn close(&self) {}
}
