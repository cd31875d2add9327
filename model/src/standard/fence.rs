//! Fences.
//!
//! A fence that closes no epoch orders only the window's operations, and need not block. On a
//! shared window the program may load and store instead, which a library cannot hold back, so there
//! it really waits.

use super::active::check_agreement;
use super::claims::Claims;
use super::clock::View;
use super::completion::{self, End};
use super::gate::{Gate, Opening};
use super::meeting::Guarantee;
use super::operation::Issued;
use super::window::strays;
use super::world::{World, with};
use crate::finding::Problem;
use crate::hash::hash;
use crate::{Place, Site, kernel, monitor};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use transom_runtime::backend::{Flavour, Synchronise};
use transom_runtime::{Assert, Rank, WindowId};

type Operations = RefCell<Vec<Rc<Issued>>>;

/// A target or all of them, whether it is exposed rather than locked, and where.
type Intrusion = (Option<Rank>, bool, Site);

/// The time between one fence and the next.
pub struct FenceEpoch {
    pub gates: Vec<Rc<Gate>>,
    by_origin: Vec<Operations>,
    by_target: Vec<Operations>,
    /// The distinct calls so far. They must agree on the promises that are collective.
    calls: RefCell<Vec<(Place, Assert)>>,
    /// The locks and posts that ranks made between their two fences.
    claims: RefCell<BTreeMap<Intrusion, Place>>,
    /// The first update of each target that is in an epoch of another kind.
    outsiders: RefCell<BTreeMap<Rank, Place>>,
    entered: Cell<usize>,
}

impl FenceEpoch {
    fn note_call(&self, place: Place, assert: Assert) {
        let (mut calls, call) = (self.calls.borrow_mut(), (place, assert));
        if !calls.iter().any(|(other, promises)| (&other.site, *promises) == (&call.0.site, assert))
        {
            calls.iter().for_each(|other| {
                check_agreement(other, &call, Assert::NOPRECEDE | Assert::NOSUCCEED)
            });
            calls.push(call);
        }
    }

    /// The current call locks `target`, or with `is_post` exposes it.
    pub fn note_claim(&self, target: Option<Rank>, is_post: bool) {
        let place = monitor::current_call().0;
        self.claims.borrow_mut().entry((target, is_post, place.site.clone())).or_insert(place);
    }

    /// A part that operations reach between two fences is exposed all that time.
    fn check_unclaimed(&self, rank: Rank) {
        let opening = self.gates[rank.0].opening.get().and_then(|opening| opening.call.as_ref());
        let Some((fence, _)) = opening.filter(|_| !self.by_target[rank.0].borrow().is_empty())
        else {
            return;
        };
        for (&(target, is_post, _), claim) in self.claims.borrow().iter() {
            if target.is_none_or(|target| target == rank) {
                monitor::report(Problem::WhileExposed {
                    claim: claim.clone(),
                    is_post,
                    exposure: fence.clone(),
                });
            }
        }
    }

    /// The fence that opened this epoch closed none, so it did not wait for the locks before it.
    /// Each must have been given up before an operation of the epoch can reach its target.
    fn check_earlier_locks(&self, claims: &Claims) {
        for (target, lock, closed) in claims.locks() {
            let follows = |view: &View| closed.is_some_and(|closed| view.knows(closed));
            for Rank(target) in Synchronise::targets(target, self.gates.len()) {
                if let Some(Opening { view, call: Some((fence, _)) }) =
                    self.gates[target].opening.get()
                    && !follows(view)
                    && !self.by_target[target].borrow().iter().all(|it| follows(&it.rma().view))
                {
                    let (claim, exposure) = (lock.clone(), fence.clone());
                    monitor::report(Problem::WhileExposed { claim, is_post: false, exposure });
                }
            }
        }
    }

    /// `issued` comes after its origin's fence, under a lock or a start.
    pub fn note_outsider(&self, issued: &Issued) {
        if issued.rma().writes() {
            self.outsiders
                .borrow_mut()
                .entry(issued.rma().target)
                .or_insert_with(|| issued.act.place.clone());
        }
    }

    /// A fence's `NOPUT` holds until the next fence or the window's end, against every kind of
    /// epoch. With `NOSUCCEED` the fence opens none, and so promises nothing.
    pub fn check_outsiders(&self) {
        for (target, update) in self.outsiders.borrow().iter() {
            let opening =
                self.gates[target.0].opening.get().and_then(|opening| opening.call.as_ref());
            if let Some((fence, _)) = opening.filter(|(_, assert)| assert.contains(Assert::NOPUT)) {
                monitor::report(Problem::false_assertion(Assert::NOPUT, fence, Some(update)));
            }
        }
    }

    pub fn issued_by(&self, origin: Rank) -> Vec<Rc<Issued>> {
        self.by_origin[origin.0].borrow().clone()
    }

    pub fn add(&self, origin: Rank, issued: &Rc<Issued>) {
        self.by_origin[origin.0].borrow_mut().push(issued.clone());
        self.by_target[issued.rma().target.0].borrow_mut().push(issued.clone());
    }
}

impl World {
    /// Returns the epoch that `rank`'s fence opens.
    fn enter_fence(&mut self, id: WindowId, rank: Rank, assert: Assert) -> Rc<FenceEpoch> {
        let (place, window) = (monitor::current_call().0, self.window(id));
        let size = window.sides.len();
        window.sides[rank.0].fences += 1;
        let number = window.sides[rank.0].fences;
        let lists = || (0..size).map(|_| Operations::default()).collect();
        let epoch = window.fence_epochs.entry(number).or_insert_with(|| {
            let gates = (0..size).map(|_| Gate::new(0)).collect();
            Rc::new(FenceEpoch {
                gates,
                by_origin: lists(),
                by_target: lists(),
                calls: RefCell::default(),
                claims: RefCell::default(),
                outsiders: RefCell::default(),
                entered: Cell::new(0),
            })
        });
        let epoch = epoch.clone();
        epoch.note_call(place, assert);
        let side = &window.sides[rank.0];
        if epoch.entered.replace(epoch.entered.get() + 1) + 1 == size {
            window.fence_epochs.remove(&number);
            side.fence_epoch.iter().for_each(|ended| ended.check_outsiders());
            side.bare_fence.iter().for_each(|(ended, _)| ended.check_earlier_locks(&window.claims));
        }
        epoch
    }
}

/// An operation under a lock reaches its target only after the target's call of the origin's last
/// fence. A library could have blocked in that fence, so the lock waits for the calls.
pub fn await_bare_fence(window: WindowId, rank: Rank) {
    let calls = with(|world| match &mut world.window(window).sides[rank.0].bare_fence {
        Some((epoch, has_waited)) if !*has_waited => {
            *has_waited = !monitor::is_threaded();
            epoch.gates.iter().map(|gate| gate.opened).collect()
        }
        _ => kernel::Condition::new(),
    });
    kernel::wait(calls);
}

pub fn fence(window: WindowId, rank: Rank, assert: Assert) {
    let (next, previous, shared, key) = with(|world| {
        let next = world.enter_fence(window, rank, assert);
        let state = world.window(window);
        let side = &mut state.sides[rank.0];
        let opened = (!assert.contains(Assert::NOSUCCEED)).then(|| next.clone());
        let previous = std::mem::replace(&mut side.fence_epoch, opened)
            .filter(|_| !assert.contains(Assert::NOPRECEDE));
        side.bare_fence = previous.is_none().then(|| (next.clone(), false));
        (next, previous, state.flavour == Flavour::Shared, hash(("fence", window, side.fences)))
    });
    let size = next.gates.len();
    let open = || {
        with(|world| {
            let opening = world.opening(window, rank, assert);
            next.gates[rank.0].open(world, opening);
        });
    };
    previous.iter().for_each(|previous| completion::fall_due(&previous.by_origin[rank.0].borrow()));
    let arrival = with(|world| world.arrive(key, size));
    if previous.is_none() && !shared && !kernel::has_learned(strays(window)) {
        open();
        arrival.leave(Guarantee::MayWait);
        return;
    }
    arrival.leave(Guarantee::Barrier);
    if let Some(previous) = previous {
        previous.check_unclaimed(rank);
        completion::complete(&previous.by_origin[rank.0].take(), End::Origin);
        completion::complete(&previous.by_target[rank.0].take(), End::Target);
    }
    open();
    if shared {
        // A load from another rank's part is ordered after that rank's fence.
        with(World::memory_fence);
        with(|world| world.arrive(hash(key), size)).leave(Guarantee::Barrier);
    }
}
