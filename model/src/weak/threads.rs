//! The program's threads as loom's.
//!
//! Loom has five threads in all and never reuses one, so a finished thread waits here for its next
//! body. Loom aborts the process when it meets a deadlock or a panic itself. So all blocking is
//! `park` with the reason kept here, a hang is seen before the last thread parks, and a failed
//! execution unwinds each thread and lets it return in the normal way.

use crate::{monitor, panics};
use loom::sync::atomic::{AtomicUsize, Ordering};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;

pub const STACK_BYTES: usize = 2 << 20;

/// Loom's clocks have 16 bits.
pub const MAX_OPERATIONS: usize = 30_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    /// On the futex with this name.
    Sleeping(u64),
    Polling,
    Joining,
    Idle,
}

/// Why an execution was cut short, other than by a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cutoff {
    TooManyThreads,
    TooLong,
    TimeLimit,
    Internal(String),
}

struct Thread {
    handle: loom::thread::Thread,
    status: Status,
    /// It is in a call whose schedules loom does not vary.
    quiet: bool,
    next: Option<Box<dyn FnOnce()>>,
}

#[derive(Default)]
struct Threads {
    all: Vec<Thread>,
    operations: usize,
    ticks: u64,
    names: u64,
    deadline: Option<Instant>,
    /// Whether loom is leaving the schedule as it is.
    quiet: bool,
    ending: bool,
    finished: bool,
    cutoff: Option<Cutoff>,
}

thread_local! {
    static THREADS: RefCell<Threads> = RefCell::default();
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

fn with<R>(call: impl FnOnce(&mut Threads) -> R) -> R {
    THREADS.with_borrow_mut(call)
}

pub fn current() -> usize {
    CURRENT.get()
}

pub fn set_quiet(quiet: bool) {
    with(|threads| threads.all[current()].quiet = quiet);
}

pub fn fresh_name() -> u64 {
    with(|threads| {
        threads.names += 1;
        threads.names
    })
}

/// Calls loom, which may run other threads meanwhile.
fn switching<R>(call: impl FnOnce() -> R) -> R {
    let me = current();
    match with(|threads| {
        (std::mem::replace(&mut threads.quiet, threads.all[me].quiet), threads.quiet)
    }) {
        (true, false) => loom::explore(),
        (false, true) => loom::stop_exploring(),
        _ => {}
    }
    let result = call();
    CURRENT.set(me);
    result
}

/// One operation on loom's state. A thread that is unwinding makes none.
pub fn operation<R>(call: impl FnOnce() -> R) -> Option<R> {
    if std::thread::panicking() {
        return None;
    }
    if with(|threads| {
        threads.operations += 1;
        threads.operations > MAX_OPERATIONS
    }) {
        cut_off(Cutoff::TooLong);
    }
    let result = switching(call);
    unwind_if_ending();
    Some(result)
}

pub fn tick() {
    if with(|threads| {
        threads.ticks += 1;
        threads.ticks.is_multiple_of(1024) && crate::is_late(threads.deadline)
    }) {
        cut_off(Cutoff::TimeLimit);
    }
}

fn unwind_if_ending() {
    if with(|threads| threads.ending) {
        panics::end_thread();
    }
}

fn cut_off(cutoff: Cutoff) -> ! {
    with(|threads| threads.cutoff.get_or_insert(cutoff).clone());
    end_execution()
}

fn wake_all() {
    (0..with(|threads| threads.all.len())).for_each(wake);
}

/// Unwinds every thread.
pub fn end_execution() -> ! {
    if !with(|threads| std::mem::replace(&mut threads.ending, true)) {
        wake_all();
    }
    panics::end_thread()
}

fn wake(index: usize) {
    let handle = with(|threads| {
        let thread = &mut threads.all[index];
        (std::mem::replace(&mut thread.status, Status::Running) != Status::Running)
            .then(|| thread.handle.clone())
    });
    handle.iter().for_each(loom::thread::Thread::unpark);
}

/// Wakes at most `most` threads that have `status`, starting after this one.
pub fn wake_some(status: Status, most: usize) -> usize {
    let found: Vec<usize> = with(|threads| {
        let indices = (current() + 1..threads.all.len()).chain(0..=current());
        indices.filter(|&index| threads.all[index].status == status).take(most).collect()
    });
    found.iter().copied().for_each(wake);
    found.len()
}

/// Parks this thread until it is woken. If it is the last one running, a polling thread gets
/// another round, and if there is none the execution hangs.
pub fn block(status: Status) {
    let (me, alone) = (
        current(),
        with(|threads| {
            threads.all[current()].status = status;
            threads.all.iter().all(|thread| thread.status != Status::Running)
        }),
    );
    if alone && wake_some(Status::Polling, 1) == 0 {
        monitor::stuck(|_| false);
        with(|threads| threads.ending = true);
        wake_all();
    }
    while with(|threads| threads.all[me].status != Status::Running) {
        switching(loom::thread::park);
    }
}

pub fn sleep(futex: u64) {
    block(Status::Sleeping(futex));
    unwind_if_ending();
}

/// A polling thread steps aside until nothing else can run.
pub fn park() {
    block(Status::Polling);
    // A yield keeps loom from showing it the same stale value for ever.
    operation(loom::thread::yield_now);
}

fn run(body: impl FnOnce()) {
    if let Err(panic) = panics::until_ended(body) {
        let _ = panics::until_ended(|| cut_off(Cutoff::Internal(panic.to_string())));
    }
}

fn work(index: usize) {
    CURRENT.set(index);
    loop {
        match with(|threads| (threads.all[index].next.take(), threads.finished)) {
            (Some(body), _) => body(),
            (None, true) => return,
            (None, false) => block(Status::Idle),
        }
    }
}

fn start(body: Box<dyn FnOnce()>) -> bool {
    let (idle, index) = with(|threads| {
        (threads.all.iter().position(|thread| thread.status == Status::Idle), threads.all.len())
    });
    if let Some(idle) = idle {
        with(|threads| threads.all[idle].next = Some(body));
        wake(idle);
    } else if index < loom::MAX_THREADS {
        // Loom counts a stack in words.
        let builder = loom::thread::Builder::new().stack_size(STACK_BYTES / size_of::<usize>());
        let handle = builder.spawn(move || work(index)).expect("loom spawns").thread().clone();
        with(|threads| {
            threads.all.push(Thread {
                handle,
                status: Status::Running,
                quiet: false,
                next: Some(body),
            })
        });
    }
    idle.is_some() || index < loom::MAX_THREADS
}

/// Runs `body(0)` on this thread and `body(1..threads)` on others, and joins them.
pub fn team(threads: usize, body: &(dyn Fn(usize) + Sync)) {
    // SAFETY: however this function ends, it first waits until no child is running.
    let shared: &'static (dyn Fn(usize) + Sync) = unsafe { std::mem::transmute(body) };
    let (parent, running, joined) =
        (current(), std::rc::Rc::new(Cell::new(0)), Arc::new(AtomicUsize::new(0)));
    run(|| {
        for index in 1..threads {
            let (left, joined) = (running.clone(), joined.clone());
            let started = start(Box::new(move || {
                run(|| {
                    unwind_if_ending();
                    shared(index);
                    // Pairs with the parent's acquire.
                    operation(|| joined.fetch_add(1, Ordering::Release));
                });
                left.set(left.get() - 1);
                if left.get() == 0 && with(|threads| threads.all[parent].status == Status::Joining)
                {
                    wake(parent);
                }
            }));
            if !started {
                cut_off(Cutoff::TooManyThreads);
            }
            running.set(running.get() + 1);
        }
        body(0);
    });
    while running.get() > 0 {
        block(Status::Joining);
    }
    unwind_if_ending();
    // Pairs with each child's addition to `joined`.
    operation(|| joined.fetch_add(0, Ordering::Acquire));
}

/// Runs one execution on loom's main thread.
pub fn execute(deadline: Option<Instant>, main: impl FnOnce()) -> Option<Cutoff> {
    let all = vec![Thread {
        handle: loom::thread::current(),
        status: Status::Running,
        quiet: false,
        next: None,
    }];
    THREADS.set(Threads { all, deadline, ..Threads::default() });
    CURRENT.set(0);
    // Loom gives its main thread 32 KiB.
    stacker::grow(STACK_BYTES, || run(main));
    with(|threads| threads.finished = true);
    wake_all();
    with(|threads| threads.cutoff.take())
}
