//! Locks and flushes.
//!
//! A lock whose conflicting epochs are all ordered by the program itself adds no edge and costs no
//! step. Nor does one whose epochs compete, as long as their order cannot matter. Leaving a lock
//! out only takes edges away and allows more orders, so if nothing is found without it, nothing
//! would be with it, apart from a hang. And a lock is in no hang if no competing holder waits for
//! anything or takes another lock. So the lock is a suspect, and is learned if a holder does, or if
//! accesses at its target race or contend, or if there is any other finding.
//!
//! A learned lock is explored: a daemon takes it on the origin's behalf, at any time from the call
//! until an operation has to complete.

use super::claims::{Claim, Mark};
use super::clock::View;
use super::completion::{End, complete, fall_due, has_to_land};
use super::gate::{Gate, Opening};
use super::operation::Issued;
use super::requests::Request;
use super::world::{World, with};
use crate::hash::hash;
use crate::kernel::{self, Condition, Kind, LockId, Op};
use std::rc::Rc;
use transom_runtime::backend::{Flavour, RequestId, Synchronise};
use transom_runtime::{Assert, LockType, Rank, WindowId};

/// The lock on one rank's part.
#[derive(Default)]
pub struct Lock {
    id: Option<LockId>,
    after_exclusive: View,
    after_any: View,
}

fn lock_name(window: WindowId, target: Rank) -> u64 {
    hash(("lock", window, target))
}

impl World {
    fn grant(&mut self, window: WindowId, target: Rank, lock: LockType, gate: &Gate) {
        let state = &self.window(window).sides[target.0].lock;
        let view = if lock == LockType::Shared { &state.after_exclusive } else { &state.after_any }
            .clone();
        gate.held.set(state.id.map(kernel::just_acquired));
        gate.open(self, Opening { view, call: None });
    }

    fn give_up(
        &mut self,
        window: WindowId,
        target: Rank,
        lock: LockType,
        gate: &Gate,
        view: &View,
    ) {
        // The last unlock may outlive the window, if nobody waits for it.
        if let Some(window) = self.windows.get_mut(&window) {
            let state = &mut window.sides[target.0].lock;
            state.after_any.join(view);
            if lock == LockType::Exclusive {
                state.after_exclusive.join(view);
            }
        }
        gate.held.take().into_iter().for_each(kernel::release);
    }

    /// Whether the thread must hold the lock when its call returns, since it may load and store.
    fn locks_at_once(&mut self, window: WindowId, origin: Rank, target: Rank) -> bool {
        origin == target || self.window(window).flavour == Flavour::Shared
    }

    /// The gates of `origin`'s explored locks on `target`.
    fn lock_gates(
        &mut self,
        window: WindowId,
        origin: Rank,
        target: Option<Rank>,
    ) -> Vec<(Rank, Rc<Gate>)> {
        let channels = self.window(window).sides[origin.0].channels.range(span(target));
        channels.filter_map(|(&target, channel)| Some((target, channel.gate.clone()?))).collect()
    }

    fn mark(&mut self) -> Mark {
        (kernel::current().index(), kernel::waits() + self.me().locks_opened)
    }

    fn follow_grant(&mut self, gate: &Gate) {
        gate.opening.get().into_iter().for_each(|opening| self.acquire(&opening.view));
    }
}

fn span(target: Option<Rank>) -> std::ops::RangeInclusive<Rank> {
    target.unwrap_or(Rank(0))..=target.unwrap_or(Rank(usize::MAX))
}

pub fn lock(window: WindowId, origin: Rank, target: Option<Rank>, lock: LockType, assert: Assert) {
    let (mut at_once, mut later) = (Vec::new(), Condition::new());
    let shared = lock == LockType::Shared;
    if target != Some(origin) {
        super::fence::await_bare_fence(window, origin);
    }
    with(|world| {
        let (size, view) = (world.window(window).sides.len(), world.me().view.clone());
        let side = &mut world.window(window).sides[origin.0];
        side.locks_held += 1;
        side.fence_epoch.iter().for_each(|epoch| epoch.note_claim(target, false));
        world.me().locks_opened += 1;
        let (claim, mark) = (Claim { kind: lock.into(), target, by: origin }, world.mark());
        for (target, has_waited) in world.window(window).claims.open(claim, assert, &view, mark) {
            match lock_name(window, target) {
                name if kernel::explores(name) => {}
                name if has_waited => kernel::learn(name),
                name => kernel::suspect(name, Some(world.window(window).group.world_rank(target))),
            }
        }
        if assert.contains(Assert::NOCHECK) || !kernel::explores_any() {
            return;
        }
        for target in Synchronise::targets(target, size)
            .filter(|&target| kernel::explores(lock_name(window, target)))
        {
            let id = *world.window(window).sides[target.0].lock.id.get_or_insert_with(kernel::lock);
            let gate = Gate::new(kernel::fresh_name());
            world.window(window).channel(origin, target).gate = Some(gate.clone());
            if world.locks_at_once(window, origin, target) {
                at_once.push(gate.clone());
            } else {
                later.push(gate.opened);
            }
            let daemon = kernel::own_name(lock_name(window, target));
            kernel::defer(daemon, Kind::Acquire { lock: id, shared }.into(), move || {
                with(|world| match world.windows.contains_key(&window) {
                    true => world.grant(window, target, lock, &gate),
                    false => {
                        gate.held.set(Some(kernel::just_acquired(id)));
                        kernel::raise(gate.opened.counter, 1);
                    }
                });
            });
        }
    });
    kernel::wait(at_once.iter().map(|gate| gate.opened).collect::<Condition>());
    with(|world| at_once.iter().for_each(|gate| world.follow_grant(gate)));
    kernel::may_block(later);
}

/// A library needs no help from the target to reach a shared window.
fn await_targets(operations: &[Rc<Issued>], end: End) {
    let remote =
        operations.iter().filter(|issued| has_to_land(issued, end)).map(|issued| issued.rma());
    let remote = remote.filter(|rma| rma.flavour != Flavour::Shared);
    crate::hosted::progress::await_targets(remote.map(|rma| rma.target_in_job));
}

pub fn flush(window: WindowId, origin: Rank, target: Option<Rank>, end: End) {
    let operations = with(|world| {
        let (view, side) = (world.me().view.clone(), &world.window(window).sides[origin.0]);
        let channels = side.channels.range(span(target));
        let mut operations: Vec<_> =
            channels.flat_map(|(_, channel)| channel.pending.before(&view, end)).collect();
        // A flush in a fence epoch has been reported, and does what it was meant to.
        if let Some(epoch) = side.fence_epoch.as_ref().filter(|_| side.locks_held == 0) {
            operations.extend(
                epoch
                    .issued_by(origin)
                    .into_iter()
                    .filter(|issued| span(target).contains(&issued.rma().target)),
            );
        }
        operations
    });
    finish(window, origin, target, operations, end);
}

pub fn complete_request(window: WindowId, origin: Rank, target: Rank, request: RequestId) {
    let pieces = with(|world| {
        let Some(Request::Operation(mut pieces)) = world.requests().remove(&request) else {
            return Vec::new();
        };
        let view = &world.me().view;
        pieces.retain(|piece| !piece.act.is_complete_at_origin(|stamp| view.knows(stamp)));
        pieces
    });
    if !pieces.is_empty() {
        finish(window, origin, Some(target), pieces, End::Request);
    }
}

/// Completes `operations` to `target`, within their epoch.
fn finish(
    window: WindowId,
    origin: Rank,
    target: Option<Rank>,
    operations: Vec<Rc<Issued>>,
    end: End,
) {
    // The gate of a start is no grant.
    let gates = with(|world| match world.window(window).sides[origin.0].started {
        true => Vec::new(),
        false => world.lock_gates(window, origin, target),
    });
    fall_due(&operations);
    await_targets(&operations, end);
    complete(&operations, end);
    let mut ungranted = Condition::new();
    with(|world| {
        for (target, gate) in gates {
            // A remote lock orders its thread only once an operation has completed under it.
            if operations
                .iter()
                .any(|issued| issued.rma().target == target && has_to_land(issued, end))
            {
                world.follow_grant(&gate);
            } else {
                ungranted.extend(gate.may_block());
            }
        }
        let rank = world.me().rank;
        let World { windows, threads, processes, .. } = world;
        let side = &mut windows.get_mut(&window).expect("the window is in use").sides[origin.0];
        for (_, channel) in side.channels.range_mut(span(target)) {
            channel.pending.prune(processes[rank].views(threads));
        }
    });
    kernel::may_block(ungranted);
}

pub fn unlock(window: WindowId, origin: Rank, target: Option<Rank>, lock: LockType) {
    // Whoever else issued them did so before: the order of the two is explored.
    let operations: Vec<_> = with(|world| {
        let channels = world.window(window).sides[origin.0].channels.range_mut(span(target));
        channels.flat_map(|(_, channel)| channel.pending.take_all()).collect()
    });
    let used: Vec<_> = with(|world| {
        let gates = world.lock_gates(window, origin, target).into_iter();
        gates.filter(|(target, _)| world.window(window).channel(origin, *target).used).collect()
    });
    fall_due(&operations);
    await_targets(&operations, End::Both);
    kernel::wait(used.iter().map(|(_, gate)| gate.opened).collect::<Condition>());
    complete(&operations, End::Both);

    let mut ungranted = Condition::new();
    with(|world| {
        used.iter().for_each(|(_, gate)| world.follow_grant(gate));
        world.memory_fence();
        let view = world.me().view.release();
        for (target, gate) in world.lock_gates(window, origin, target) {
            if world.window(window).channel(origin, target).used
                || world.locks_at_once(window, origin, target)
            {
                world.give_up(window, target, lock, &gate, &view);
                continue;
            }
            // An epoch with no operation need not wait for its lock.
            ungranted.push(gate.opened);
            let (daemon, view) = (kernel::own_name(lock_name(window, target)), view.clone());
            kernel::defer(daemon, Op::wait([gate.opened].into()), move || {
                with(|world| world.give_up(window, target, lock, &gate, &view));
            });
        }
        let (claim, mark) = (Claim { kind: lock.into(), target, by: origin }, world.mark());
        let held_up = world.window(window).claims.close(claim, view.now(), mark);
        let names = held_up.into_iter().map(|target| lock_name(window, target));
        names.filter(|&name| !kernel::explores(name)).for_each(kernel::learn);
        let window = world.window(window);
        window.sides[origin.0].locks_held -= 1;
        for (_, channel) in window.sides[origin.0].channels.range_mut(span(target)) {
            (channel.gate, channel.used) = (None, false);
        }
    });
    kernel::may_block(ungranted);
}
