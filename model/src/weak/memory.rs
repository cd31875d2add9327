//! Asks loom whether accesses to plain bytes are ordered in its memory model.
//!
//! The bytes themselves are ordinary memory. Each access leaves a loom cell as its timestamp, and
//! a later access that conflicts reads that cell, which loom refuses unless the two are ordered.

use super::threads::{current, end_execution, operation};
use crate::intervals::Intervals;
use crate::{Place, monitor, panics};
use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicU8, Ordering};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// Loom wants its atomics made before the threads that share them. Elements beyond so many share
/// one, which adds order and so can only hide a fault.
const ELEMENTS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub writes: bool,
    pub atomic: bool,
}

struct Access {
    kind: Kind,
    thread: usize,
    place: Option<Place>,
    time: UnsafeCell<()>,
}

impl PartialEq for Access {
    fn eq(&self, other: &Access) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Default)]
struct Shadow {
    accesses: Intervals<Vec<Rc<Access>>>,
    atomics: Vec<Rc<AtomicU8>>,
    atomic_of: FxHashMap<usize, usize>,
}

thread_local! {
    static SHADOW: RefCell<Shadow> = RefCell::default();
}

pub fn reset() {
    SHADOW.set(Shadow {
        atomics: (0..ELEMENTS).map(|_| Rc::default()).collect(),
        ..Shadow::default()
    });
}

/// Checks and records an access. One that is not ordered ends the execution.
pub fn access(range: Range<usize>, kind: Kind) {
    let time = UnsafeCell::new(());
    if operation(|| time.with_mut(|_| ())).is_none() {
        return;
    }
    let (new, mut conflicting) =
        (Rc::new(Access { kind, thread: current(), place: monitor::place(), time }), Vec::new());
    SHADOW.with_borrow_mut(|shadow| {
        shadow.accesses.update(range, |_, accesses| {
            let conflicts = |old: &&Rc<Access>| {
                (old.kind.writes || kind.writes) && !(old.kind.atomic && kind.atomic)
            };
            conflicting.extend(
                accesses.iter().filter(conflicts).filter(|old| old.thread != new.thread).cloned(),
            );
            let covers_all = kind.writes && !kind.atomic;
            accesses.retain(|old| !covers_all && (old.thread, old.kind) != (new.thread, kind));
            accesses.push(new.clone());
        });
    });
    for old in conflicting {
        if operation(|| panics::catch(|| old.time.with(|_| ())).is_err()) == Some(true) {
            monitor::unordered(old.place.clone());
            end_execution();
        }
    }
}

/// Gives an atomic update of the element at `address` its place in the order of its updates.
pub fn order_update(address: usize, ordering: Ordering) {
    let atomic = SHADOW.with_borrow_mut(|shadow| {
        let next = shadow.atomic_of.len() % ELEMENTS;
        shadow.atomics[*shadow.atomic_of.entry(address).or_insert(next)].clone()
    });
    operation(|| atomic.fetch_add(0, ordering));
}
