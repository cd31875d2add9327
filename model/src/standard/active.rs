//! Post, start, complete and wait.
//!
//! A post orders only the window's operations, and a start need not block. On a shared window the
//! program may load and store instead, which a library cannot hold back, so there it really waits.

use super::claims::{Claim, Kind as ClaimKind, Mark};
use super::clock::View;
use super::completion::{self, End};
use super::gate::{Gate, Opening};
use super::operation::Issued;
use super::world::{World, with};
use crate::finding::Problem;
use crate::kernel::{self, Condition, CounterId, Kind, Reached};
use crate::{Place, monitor};
use std::collections::VecDeque;
use std::rc::Rc;
use transom_runtime::backend::Flavour;
use transom_runtime::{Assert, Rank, WindowId};

/// The PSCW epochs between one origin and one target. The n-th start matches the n-th post.
#[derive(Default)]
pub struct Exposures {
    starts: u64,
    posts: u64,
    /// The gates of the epochs that only one side has opened.
    unmatched: VecDeque<Rc<Gate>>,
    completed: Option<CounterId>,
    completes: VecDeque<(View, Vec<Rc<Issued>>)>,
}

impl Exposures {
    /// The gate of the next start, or with `posting` of the next post.
    fn next_gate(&mut self, posting: bool) -> Rc<Gate> {
        let (mine, theirs) =
            if posting { (&mut self.posts, self.starts) } else { (&mut self.starts, self.posts) };
        *mine += 1;
        if *mine <= theirs {
            return self.unmatched.pop_front().expect("the other side is ahead");
        }
        // Its counter has one signal, so its name is never needed.
        self.unmatched.push_back(Gate::new(0));
        self.unmatched[self.unmatched.len() - 1].clone()
    }

    fn completed(&mut self) -> CounterId {
        *self.completed.get_or_insert_with(|| kernel::counter(0))
    }
}

impl World {
    /// The call by which `rank` exposes its part, with a check of its `NOSTORE`.
    pub fn opening(&mut self, window: WindowId, rank: Rank, assert: Assert) -> Opening {
        let place = monitor::current_call().0;
        if assert.contains(Assert::NOSTORE)
            && let Some(store) = self.unsynchronised_store(window, rank)
        {
            monitor::report(Problem::false_assertion(Assert::NOSTORE, &place, Some(&store)));
        }
        Opening { view: self.me().view.release(), call: Some((place, assert)) }
    }
}

/// Two matching calls must both make each of `promises`, or neither.
pub fn check_agreement(one: &(Place, Assert), other: &(Place, Assert), promises: Assert) {
    for assertion in (one.1 ^ other.1) & promises {
        let (with, without) = if one.1.contains(assertion) { (one, other) } else { (other, one) };
        let (with, without) = (with.0.clone(), without.0.clone());
        monitor::report(Problem::UnmatchedAssertion { assertion, with, without });
    }
}

fn check_nocheck(gate: &Gate) {
    let post = gate.opening.get().and_then(|opening| opening.call.as_ref());
    if let (Some(post), Some(start)) = (post, gate.start.get()) {
        check_agreement(post, start, Assert::NOCHECK);
    }
}

fn exposure(rank: Rank) -> Claim {
    Claim { kind: ClaimKind::Exposure, target: Some(rank), by: rank }
}

pub fn post(window: WindowId, rank: Rank, origins: &[Rank], assert: Assert) {
    with(|world| {
        let Opening { view, call } = world.opening(window, rank, assert);
        let state = world.window(window);
        state.claims.open(exposure(rank), assert, &view, Mark::default());
        state.sides[rank.0].fence_epoch.iter().for_each(|epoch| epoch.note_claim(Some(rank), true));
        for &origin in origins {
            let gate = world.window(window).channel(origin, rank).exposures.next_gate(true);
            gate.open(world, Opening { view: view.clone(), call: call.clone() });
            check_nocheck(&gate);
        }
    });
}

pub fn start(window: WindowId, rank: Rank, targets: &[Rank], assert: Assert) {
    let (gates, shared) = with(|world| {
        let (place, view, window) =
            (monitor::current_call().0, world.me().view.clone(), world.window(window));
        window.sides[rank.0].started = true;
        let begin = |&target: &Rank| {
            let channel = window.channel(rank, target);
            let gate = channel.gate.insert(channel.exposures.next_gate(false)).clone();
            gate.start.get_or_init(|| (place.clone(), assert));
            check_nocheck(&gate);
            let posted = gate.opening.get().is_some_and(|opening| view.knows(opening.view.now()));
            if assert.contains(Assert::NOCHECK) && !posted {
                monitor::report(Problem::false_assertion(Assert::NOCHECK, &place, None));
            }
            gate
        };
        (targets.iter().map(begin).collect::<Vec<_>>(), window.flavour == Flavour::Shared)
    });
    if shared {
        kernel::wait(gates.iter().map(|gate| gate.opened).collect::<Condition>());
        let openings = gates.iter().filter_map(|gate| gate.opening.get());
        with(|world| openings.for_each(|opening| world.acquire(&opening.view)));
    } else {
        kernel::may_block(gates.iter().filter_map(|gate| gate.may_block()).collect());
    }
}

pub fn complete(window: WindowId, rank: Rank, targets: &[Rank]) {
    let (operations, gates): (Vec<Vec<_>>, Vec<_>) = with(|world| {
        let window = world.window(window);
        window.sides[rank.0].started = false;
        let close = |&target: &Rank| {
            let channel = window.channel(rank, target);
            channel.used = false;
            (channel.pending.take_all().collect(), channel.gate.take())
        };
        targets.iter().map(close).unzip()
    });
    operations.iter().for_each(|operations| completion::fall_due(operations));
    kernel::may_block(gates.iter().flatten().filter_map(|gate| gate.may_block()).collect());
    completion::complete(&operations.concat(), End::Origin);
    with(|world| {
        // A result has come back from these targets, so they have posted.
        let answered = gates
            .iter()
            .zip(&operations)
            .filter(|(_, all)| all.iter().any(|one| one.rma().fetches));
        let posts = answered.filter_map(|(gate, _)| gate.as_ref()?.opening.get());
        posts.for_each(|post| world.acquire(&post.view));
        world.memory_fence();
        let view = world.me().view.release();
        for (&target, operations) in targets.iter().zip(operations) {
            let exposures = &mut world.window(window).channel(rank, target).exposures;
            exposures.completes.push_back((view.clone(), operations));
            kernel::raise(exposures.completed(), 1);
        }
    });
}

fn all_completed(window: WindowId, rank: Rank, origins: &[Rank]) -> Condition {
    with(|world| {
        let completed = |&origin: &Rank| {
            let exposures = &mut world.window(window).channel(origin, rank).exposures;
            Reached { counter: exposures.completed(), count: exposures.posts }
        };
        origins.iter().map(completed).collect()
    })
}

/// A test may fail although it could succeed.
pub fn test(window: WindowId, rank: Rank, origins: &[Rank]) -> bool {
    kernel::step(Kind::Select(vec![all_completed(window, rank, origins), Condition::new()])) == 0
}

pub fn wait(window: WindowId, rank: Rank, origins: &[Rank]) {
    kernel::wait(all_completed(window, rank, origins));
    let mut operations = Vec::new();
    with(|world| {
        for &origin in origins {
            let completes = &mut world.window(window).channel(origin, rank).exposures.completes;
            let (view, theirs) = completes.pop_front().expect("the origin has completed");
            world.acquire(&view);
            operations.extend(theirs);
        }
    });
    completion::complete(&operations, End::Target);
    with(|world| {
        let now = world.me().view.now();
        world.window(window).claims.close(exposure(rank), now, Mark::default());
    });
}
