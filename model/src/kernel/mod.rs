//! The machine beneath every sequentially consistent check.
//!
//! [`Standard`](crate::standard) and [`Sim`](crate::sim) are both built from the few primitives
//! here, so one search serves both levels. Shared state is reached by announcing a step that says
//! what it touches. All waiting is on counters and locks, which lets the kernel tell what can run
//! without running it.
//!
//! Some objects are first assumed to be uncontended, and cost no steps. Whoever sees that fail
//! calls [`learn`], and the search starts again with the object explored. That is sound because
//! the first contention of any schedule also shows in a schedule that the search runs.

mod executor;
mod op;
mod state;
pub mod trace;

pub use executor::{Driver, adopt, consult, run, serve, spawn, team};
pub use op::*;
pub use state::{Kernel, Plan, Role, Stop};

use crate::hash::hash;
use crate::panics;
use std::cell::RefCell;
use transom_runtime::Rank;

thread_local! {
    static KERNEL: RefCell<Kernel> = RefCell::default();
}

fn with<R>(call: impl FnOnce(&mut Kernel) -> R) -> R {
    KERNEL.with_borrow_mut(call)
}

/// Takes a step, and returns its alternative. A thread that is unwinding takes none.
pub fn step(op: impl Into<Op>) -> usize {
    if std::thread::panicking() {
        return 0;
    }
    executor::announce(op.into()).unwrap_or_else(|| panics::end_thread()) as usize
}

pub fn touch(access: Access) {
    step(Kind::Access([access].into()));
}

pub fn wait(condition: impl Into<Condition>) {
    let condition = condition.into();
    if !condition.is_empty() {
        step(Op::wait(condition));
    }
}

/// A point at which a library may wait for `condition`, or go on.
pub fn may_block(condition: Condition) {
    if !condition.is_empty() {
        step(Kind::MayBlock(condition));
    }
}

/// A step that does nothing, after which another thread runs if one can.
pub fn give_way() {
    with(Kernel::end_slice);
    step(Op::wait(Condition::new()));
}

pub fn deadline() -> Option<std::time::Instant> {
    with(|kernel| kernel.plan.deadline)
}

/// Ends the search at the next step, as its deadline does.
pub fn time_is_up() {
    with(|kernel| kernel.stop = Some(Stop::TimeLimit));
}

/// Stops this thread for good.
pub fn halt() -> ! {
    step(Kind::Halt);
    panics::end_thread()
}

/// Counts work that takes no step, so that the limits reach it.
pub fn tick() {
    if !with(executor::count_work) {
        halt();
    }
}

/// The step that is being taken has turned out to change nothing.
pub fn only_read() {
    with(|kernel| {
        let event = kernel.trace.events.last_mut().expect("a step is being taken");
        event.only_read = true;
        if let Kind::Access(accesses) = &mut event.op.kind {
            accesses.iter_mut().for_each(|access| access.mode = Mode::READ);
        }
    });
}

/// Adds to the accesses of the step that is being taken. Sleep sets do not foresee it, so it may
/// only serve to find an order that is a finding in itself.
pub fn also_touch(access: Access) {
    with(|kernel| {
        if let Some(Kind::Access(accesses)) =
            kernel.trace.events.last_mut().map(|last| &mut last.op.kind)
        {
            accesses.push(access);
        }
    });
}

pub fn current() -> ActorId {
    with(|kernel| kernel.current())
}

/// Changes whenever the current actor does something that another can see.
pub fn activity() -> u64 {
    with(|kernel| kernel.actors[kernel.current].activity)
}

fn site_for(op: &Op) -> Option<crate::Site> {
    with(|kernel| kernel.plan.locate.filter(|_| op.kind.can_race()))?()
}

/// A [`tick`] that adds `deed` to the kernel's history.
pub fn note(deed: u64) {
    with(|kernel| {
        kernel.history = (kernel.history.rotate_left(23) ^ deed).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    tick();
}

/// The number of the next step.
pub fn now() -> usize {
    with(|kernel| kernel.trace.events.len())
}

/// Whether the current actor's rank has taken a step that can race, from the step `start` on.
pub fn has_raced_since(start: usize) -> bool {
    with(|kernel| {
        let is_own = |actor: ActorId| {
            kernel.actors[actor.index()].rank == kernel.actors[kernel.current].rank
        };
        kernel.trace.events[start..]
            .iter()
            .any(|event| event.op.kind.can_race() && is_own(event.choice.actor))
    })
}

/// The steps of the current actor's rank from `start` on are a [`trace::Region`].
pub fn close_region(start: usize, result: u64) {
    with(|kernel| {
        let (rank, events) = (kernel.actors[kernel.current].rank, start..kernel.trace.events.len());
        kernel.trace.regions.push(trace::Region { rank, events, result });
    });
}

/// Changes whenever the current actor may have waited for another.
pub fn waits() -> u64 {
    with(|kernel| kernel.actors[kernel.current].waits)
}

/// The current actor, and those that it starts, work for `rank`.
pub fn set_rank(rank: Rank) {
    with(|kernel| kernel.actors[kernel.current].rank = rank);
}

/// Says whether plain enumeration may leave out the interleavings of this thread's next steps.
pub fn set_quiet(quiet: bool) {
    with(|kernel| kernel.actors[kernel.current].quiet = quiet);
}

/// A name that is the same on every schedule.
pub fn fresh_name() -> u64 {
    with(Kernel::fresh_name)
}

/// A name for something of the current actor's own.
pub fn own_name(key: impl std::hash::Hash) -> u64 {
    with(|kernel| hash((kernel.actors[kernel.current].name, key)))
}

pub fn counter(name: u64) -> CounterId {
    with(|kernel| kernel.add_counter(name))
}

/// Adds `by` to each counter, as part of the current step.
///
/// Signals are assumed to commute. They do unless a wait could be met by either of two, and then
/// the search learns the counter, and signalling it becomes a step of its own.
pub fn signal(counters: &[CounterId], by: u64) {
    let ordered: Accesses = with(|kernel| {
        let names = counters.iter().map(|counter| kernel.trace.counters[counter.0 as usize].name);
        let ordered = names.filter(|name| kernel.plan.learned.contains(name));
        ordered.map(|name| Access::whole(name, Mode::Write)).collect()
    });
    if !ordered.is_empty() {
        step(Kind::Access(ordered));
    }
    counters.iter().for_each(|&counter| raise(counter, by));
}

/// A [`signal`] that is never a step: for a counter whose signals are ordered anyway, or which is
/// waited on only for all of them.
pub fn raise(counter: CounterId, by: u64) {
    with(|kernel| kernel.signal(counter, by));
}

/// One holder's claim on a lock.
#[derive(Clone, Copy)]
pub struct Held(LockId, usize);

pub fn lock() -> LockId {
    with(|kernel| {
        kernel.trace.locks.push(Default::default());
        LockId(kernel.trace.locks.len() as u32 - 1)
    })
}

pub fn acquire(lock: LockId, shared: bool) -> Held {
    step(Kind::Acquire { lock, shared });
    just_acquired(lock)
}

/// The claim that the current step has acquired.
pub fn just_acquired(lock: LockId) -> Held {
    Held(lock, with(|kernel| kernel.trace.locks[lock.0 as usize].holds.len().saturating_sub(1)))
}

pub fn release(Held(lock, hold): Held) {
    if !std::thread::panicking() {
        with(|kernel| kernel.unlock(lock, hold));
    }
}

/// Queues `job` on the daemon called `name`, to run as the step `op`. A job takes no further step.
pub fn defer(name: u64, op: Op, job: impl FnOnce() + 'static) {
    let site = site_for(&op);
    with(|kernel| {
        let daemon = kernel.daemons.get(&name).copied().unwrap_or_else(|| {
            let daemon = kernel.add_actor(name, Role::Daemon);
            kernel.daemons.insert(name, daemon);
            daemon
        });
        let mut op = Some(kernel.hand_to(daemon, op));
        let daemon = &mut kernel.actors[daemon.index()];
        if daemon.jobs.is_empty() {
            daemon.announced = op.take();
        }
        daemon.jobs.push_back((op, site, Box::new(job)));
    });
}

/// Whether this execution assumes nothing, and makes every call a step.
pub fn thorough() -> bool {
    with(|kernel| kernel.plan.thorough)
}

/// Whether anything has been learned, or nothing is assumed.
pub fn explores_any() -> bool {
    with(|kernel| kernel.plan.thorough || !kernel.plan.learned.is_empty())
}

pub fn has_learned(name: u64) -> bool {
    with(|kernel| kernel.plan.learned.contains(&name))
}

/// Whether contention on the object is explored, rather than assumed away.
pub fn explores(name: u64) -> bool {
    thorough() || has_learned(name)
}

/// The assumption about the object has failed. The execution goes on for a while, to learn more.
pub fn learn(name: u64) {
    with(|kernel| {
        if !kernel.plan.learned.contains(&name) {
            kernel.learning.push(name);
            kernel.give_up_at.get_or_insert(kernel.work * 2 + 100_000);
        }
    });
}

/// The assumption about an object has failed, in a way that only allows more. That does no harm
/// unless something is found, or something comes up at its `rank`.
pub fn suspect(name: u64, rank: Option<Rank>) {
    with(|kernel| kernel.suspects.insert(name, rank));
}

/// Something has come up at `rank` that the suspects there may be the cause of, so they are learned.
/// Returns whether there were any.
pub fn convict(rank: Rank) -> bool {
    let guilty: Vec<u64> = with(|kernel| {
        kernel.suspects.iter().filter(|&(_, &at)| at == Some(rank)).map(|(&name, _)| name).collect()
    });
    guilty.iter().for_each(|&name| learn(name));
    !guilty.is_empty()
}
