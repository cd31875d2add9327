//! Counts what one thread asks of the platform and the NIC.
//!
//! A protocol that loses a fast path still gives the right answers. The counts show it, with no
//! clock.

use crate::kernel::{self, ActorId};
use crate::monitor::{self, Machine};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// What a stretch of one thread's calls has cost. See [`measure`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    /// How often it has used each primitive, and how many bytes it has moved, by name.
    pub counts: BTreeMap<&'static str, u64>,
    /// What it would have said that it waits for, had a wait been endless.
    pub waits: BTreeSet<String>,
}

thread_local! {
    static METER: RefCell<Option<(ActorId, Costs)>> = const { RefCell::new(None) };
}

pub fn reset() {
    METER.take();
}

/// Runs `body` in a checked program, and returns what it has cost the calling thread.
///
/// Only the runtime level has costs, and not under loom. One thread measures at a time.
pub fn measure<R>(body: impl FnOnce() -> R) -> (R, Option<Costs>) {
    if monitor::with(|monitor| monitor.setup.machine) != Machine::Sim || is_on() {
        return (body(), None);
    }
    METER.set(Some((kernel::current(), Costs::default())));
    let result = body();
    (result, METER.take().map(|(_, costs)| costs))
}

/// Whether any thread measures.
pub fn is_on() -> bool {
    METER.with_borrow(Option::is_some)
}

/// Whether the running one does.
pub fn is_mine() -> bool {
    METER.with_borrow(|meter| meter.as_ref().is_some_and(|(actor, _)| *actor == kernel::current()))
}

fn record(change: impl FnOnce(&mut Costs)) {
    METER.with_borrow_mut(|meter| meter.as_mut().map(|(_, costs)| change(costs)));
}

pub fn count(what: &'static str, amount: usize) {
    if is_mine() {
        count_anyones(what, amount);
    }
}

/// Counts what a handler may do in the thread's place.
pub fn count_anyones(what: &'static str, amount: usize) {
    if amount > 0 {
        record(|costs| *costs.counts.entry(what).or_default() += amount as u64);
    }
}

pub fn note_wait(cause: impl FnOnce() -> String) {
    if is_mine() {
        let cause = cause();
        record(|costs| _ = costs.waits.insert(cause));
    }
}
