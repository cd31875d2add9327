//! Holds the real protocols to what they owe a valid program.
//!
//! The program level has already looked for races, so whatever writes the bytes that a pending
//! operation aims at is that operation. Each check that depends on another thread's progress is a
//! step, so that the search also tries it earlier.

use super::ledger::Stage;
use super::state::{Monitor, with};
use crate::Place;
use crate::finding::{Problem, Promise};
use crate::hash::hash;
use crate::intervals::Intervals;
use crate::kernel::{self, Access, Mode, Reached};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;
use transom_runtime::backend::{Action, Flavour, Operation, RequestId, Synchronise};
use transom_runtime::{Datatype, LockType, Rank, WindowId};

/// Bytes that an operation has to write.
struct Debt {
    window: WindowId,
    origin: Rank,
    target: Rank,
    request: Option<RequestId>,
    thread: usize,
    place: Place,
    /// It is a put's, rather than a result.
    remote: bool,
    /// The numbers of the origin's latest fence and start.
    fence: u64,
    start: u64,
    /// Whether a `complete` or a fence has left it to the target.
    handed_over: bool,
    /// How many of its bytes have not been written.
    missing: usize,
}

#[derive(Default)]
pub struct Promises {
    /// The address of each part or region, by its offset in the window.
    addresses: FxHashMap<(WindowId, Rank), BTreeMap<usize, usize>>,
    created: FxHashMap<WindowId, kernel::CounterId>,
    /// By name.
    debts: FxHashMap<u64, Debt>,
    /// The names of the debts that each byte is still owed to.
    owed: Intervals<SmallVec<[u64; 1]>>,
}

impl Promises {
    pub fn expose(&mut self, window: WindowId, rank: Rank, offset: usize, address: usize) {
        self.addresses.entry((window, rank)).or_default().insert(offset, address);
    }

    /// The thread `parent` has joined `child`, so its flushes cover the child's operations.
    pub fn inherit(&mut self, parent: usize, child: usize) {
        self.debts
            .values_mut()
            .filter(|debt| debt.thread == child)
            .for_each(|debt| debt.thread = parent);
    }
}

/// Waits until every rank's part of a new window is known here.
pub fn await_parts(window: WindowId, size: usize) {
    let counter = with(|monitor| {
        *monitor.promises.created.entry(window).or_insert_with(|| kernel::counter(0))
    });
    kernel::raise(counter, 1);
    kernel::wait([Reached { counter, count: size as u64 }]);
}

/// The current step has written `range`. That pays no put whose post has yet to come.
pub fn written(range: Range<usize>) {
    with(|Monitor { promises: Promises { debts, owed, .. }, ledger, .. }| {
        let mut kept = Vec::new();
        for (part, &name) in owed
            .overlapping(range.clone())
            .flat_map(|(part, names)| names.iter().map(move |name| (part.clone(), name)))
        {
            let Some(debt) = debts.get_mut(&name) else { continue };
            let pair = (debt.origin, debt.target);
            if debt.remote && debt.start > 0 {
                kernel::also_touch(notice(debt.window, pair, true, debt.start, Mode::READ));
                let window = ledger.windows.get(&debt.window);
                if window.is_some_and(|window| window.pairs[&pair].posts < debt.start) {
                    kept.push((part, name));
                    continue;
                }
            }
            debt.missing -= part.len();
            if kernel::current().index() != debt.thread {
                kernel::also_touch(Access::whole(name, Mode::Write));
            } else if debt.missing == 0 {
                // What the caller writes itself needs no later check.
                debts.remove(&name);
            }
        }
        owed.clear(range);
        kept.into_iter().for_each(|(part, name)| owed.update(part, |_, names| names.push(name)));
    });
}

pub fn issue(window: WindowId, origin: Rank, operation: Operation<'_>) {
    let Operation { target, offset, len, action, request, .. } = operation;
    with(|monitor| {
        let range = match action {
            Action::Put(_) => {
                let parts = monitor.promises.addresses.get(&(window, target));
                let part = parts.and_then(|parts| parts.range(..=offset).next_back());
                part.map(|(start, address)| address.saturating_add(offset - start))
                    .map(|first| first..first.saturating_add(len))
            }
            _ => action.result().map(|result| result.addresses()),
        };
        let Some(range) = range else { return };
        let (place, ledger) = (monitor.me().place.clone(), monitor.ledger.window(window));
        let name = kernel::fresh_name();
        let datatype = if let Action::Accumulate(a) = action { a.datatype } else { Datatype::U8 };
        let runs = datatype
            .data(len)
            .map(|run| range.start.saturating_add(run.start)..range.start.saturating_add(run.end));
        let mut missing = 0;
        for run in runs {
            missing += run.len();
            monitor.promises.owed.update(run, |_, names| names.push(name));
        }
        monitor.promises.debts.insert(
            name,
            Debt {
                window,
                origin,
                target,
                request,
                thread: kernel::current().index(),
                remote: action.result().is_none(),
                fence: ledger.sides[origin.0].fences,
                start: ledger.pair(origin, target).starts,
                place,
                handed_over: false,
                missing,
            },
        );
    });
}

/// Only a put may be taken on before its post, and [`written`] sees to that.
pub fn issued(window: WindowId, origin: Rank, operation: Operation<'_>) {
    let pair = (origin, operation.target);
    let started = || with(|monitor| monitor.ledger.window(window).pair(pair.0, pair.1).starts > 0);
    if !matches!(operation.action, Action::Put(_)) && started() {
        check_match(window, pair, true);
    }
}

fn holders(window: WindowId, target: Option<Rank>, lock: LockType) -> Access {
    let range = target.map_or(0..usize::MAX, |Rank(target)| target..target + 1);
    let mode = if lock == LockType::Shared { Mode::READ } else { Mode::Write };
    Access { object: hash(("holders", window)), range, mode }
}

/// Stands for the `number`-th post, or complete, between an origin and a target.
fn notice(window: WindowId, pair: (Rank, Rank), is_post: bool, number: u64, mode: Mode) -> Access {
    Access::whole(hash(("notice", window, pair, is_post, number)), mode)
}

/// Comes before the ledger hears of the call.
pub fn before(window: WindowId, rank: Rank, call: Synchronise<'_>) {
    let accesses: kernel::Accesses = with(|monitor| {
        if let Synchronise::Complete(_) | Synchronise::Fence(_) = call {
            let mine =
                |debt: &&mut Debt| debt.window == window && debt.origin == rank && debt.remote;
            let debts = monitor.promises.debts.values_mut();
            debts.filter(mine).for_each(|debt| debt.handed_over = true);
        }
        let ledger = monitor.ledger.window(window);
        match call {
            Synchronise::Post(origins, _) => {
                let post = |&origin| {
                    notice(
                        window,
                        (origin, rank),
                        true,
                        ledger.pair(origin, rank).posts + 1,
                        Mode::Write,
                    )
                };
                origins.iter().map(post).collect()
            }
            Synchronise::Complete(targets) => {
                let complete = |&target| {
                    notice(
                        window,
                        (rank, target),
                        false,
                        ledger.pair(rank, target).starts,
                        Mode::Write,
                    )
                };
                targets.iter().map(complete).collect()
            }
            Synchronise::Unlock(target, lock, _) => [holders(window, target, lock)].into(),
            _ => kernel::Accesses::new(),
        }
    });
    if !accesses.is_empty() {
        kernel::step(kernel::Kind::Access(accesses));
    }
}

/// Comes after the call has returned, and before the ledger hears of that.
pub fn after(window: WindowId, flavour: Flavour, rank: Rank, call: Synchronise<'_>) {
    match call {
        // Loads and stores may follow.
        Synchronise::Start(targets, _) if flavour == Flavour::Shared => {
            targets.iter().for_each(|&target| check_match(window, (rank, target), true))
        }
        Synchronise::Wait(origins) | Synchronise::Test(origins) => {
            origins.iter().for_each(|&origin| check_match(window, (origin, rank), false));
        }
        Synchronise::Lock(target, lock, _) => {
            kernel::touch(holders(window, target, lock));
            with(|monitor| {
                let rival = monitor
                    .ledger
                    .window(window)
                    .rivals(rank, target)
                    .find(|(_, epoch)| epoch.stage == Stage::Held);
                if let Some(holder) = rival.map(|(_, epoch)| epoch.place.clone()) {
                    monitor.broken(Promise::Exclusion, Some(holder));
                }
            });
        }
        _ => {}
    }
    check_debts(window, rank, call);
}

fn check_match(window: WindowId, (origin, target): (Rank, Rank), is_start: bool) {
    let pair = with(|monitor| *monitor.ledger.window(window).pair(origin, target));
    let number = if is_start { pair.starts } else { pair.posts };
    kernel::touch(notice(window, (origin, target), is_start, number, Mode::READ));
    with(|monitor| {
        let pair = monitor.ledger.window(window).pair(origin, target);
        if number > if is_start { pair.posts } else { pair.completes_begun } {
            monitor.broken(Promise::MatchingEpoch, None);
        }
    });
}

/// Checks that the operations which `call` completes have written their bytes.
fn check_debts(window: WindowId, rank: Rank, call: Synchronise<'_>) {
    let due: Vec<u64> = with(|monitor| {
        let (me, ledger) = (kernel::current().index(), &monitor.ledger.windows[&window]);
        let is_due = |debt: &Debt| {
            let (mine, incoming) =
                (debt.origin == rank && !debt.handed_over, debt.remote && debt.target == rank);
            let to =
                |target: Option<Rank>| mine && target.is_none_or(|target| target == debt.target);
            match call {
                Synchronise::Flush(target) => to(target) && debt.thread == me,
                Synchronise::FlushLocal(target) => to(target) && debt.thread == me && !debt.remote,
                Synchronise::Request(_, request) => {
                    mine && debt.request == Some(request) && !debt.remote
                }
                Synchronise::Unlock(target, ..) => to(target),
                Synchronise::Complete(_) => mine,
                Synchronise::Fence(_) => {
                    (incoming || (mine && !debt.remote)) && debt.fence < ledger.sides[rank.0].fences
                }
                Synchronise::Wait(origins) | Synchronise::Test(origins) => {
                    let posts = ledger.pairs.get(&(debt.origin, rank)).map_or(0, |pair| pair.posts);
                    incoming
                        && debt.handed_over
                        && origins.contains(&debt.origin)
                        && debt.start <= posts
                }
                _ => false,
            }
        };
        let debts =
            monitor.promises.debts.iter().filter(|(_, debt)| debt.window == window && is_due(debt));
        debts.map(|(&name, _)| name).collect()
    });
    if due.is_empty() {
        return;
    }
    kernel::step(kernel::Kind::Access(
        due.iter().map(|&name| Access::whole(name, Mode::READ)).collect(),
    ));
    with(|monitor| {
        let settled = due.iter().filter_map(|name| monitor.promises.debts.remove(name));
        if let Some(unpaid) = settled.filter(|debt| debt.missing > 0).last() {
            monitor.broken(Promise::Landed, Some(unpaid.place));
        }
    });
}

impl Monitor {
    pub fn broken(&mut self, promise: Promise, other: Option<Place>) {
        let thread = self.me();
        let problem =
            Problem::Broken { promise, place: thread.place.clone(), call: thread.call, other };
        self.report(problem);
    }
}
