//! `Platform` on the kernel: each operation is a step, and memory is sequentially consistent.

use super::meter::{self, count};
use super::store::{self, platform_memory};
use crate::kernel::{self, Access, Accesses, Condition, CounterId, Kind, LockId, Mode, Reached};
use crate::monitor;
use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicU64, Ordering};
use transom_runtime::Result;
use transom_runtime::memory::{Blocks, Instruction, Memory, Sink, Source, Span};
use transom_runtime::platform::{self, Platform};

/// The object whose parts are all the bytes of buffers, windows and segments.
const MEMORY: u64 = 0;

const ADDS: Mode = Mode::Class(1);

pub struct Sim;

pub fn bytes(range: Range<usize>, mode: Mode) -> Access {
    Access { object: MEMORY, range, mode }
}

/// What a copy touches. The caller's own bytes are nobody else's business.
pub fn accesses(from: Source<'_>, into: &Sink<'_>) -> Accesses {
    let read = from.held().map(|from| bytes(from.addresses(), Mode::READ));
    let written =
        if let Sink::Held(into) = into { Some(bytes(into.addresses(), Mode::Write)) } else { None };
    read.into_iter().chain(written).filter(|access| !access.range.is_empty()).collect()
}

/// Copies within a step that has announced it.
pub fn transfer(from: Source<'_>, into: Sink<'_>) {
    if let Sink::Held(into) = into {
        monitor::written(into.addresses());
    }
    from.copy_to(into);
}

impl Platform for Sim {
    type Word = Word;
    type Counter = Counter;
    type Mutex<T: Send> = Mutex<T>;

    platform_memory!(kernel::fresh_name);

    fn copy(from: Source<'_>, into: Sink<'_>) {
        let accesses = accesses(from, &into);
        if !accesses.is_empty() {
            count("copies", 1);
            count("bytes", from.addresses().len());
            kernel::step(Kind::Access(accesses));
        }
        transfer(from, into);
    }

    fn update(element: Span<'_>, ordering: Ordering, change: impl Fn(u64) -> Option<u64>) -> u64 {
        meter::count_anyones("updates", 1);
        kernel::touch(bytes(element.addresses(), Mode::Write));
        let old = element.update(ordering, &change);
        if change(old).is_none_or(|new| new == old) {
            kernel::only_read();
        }
        old
    }

    fn apply(element: Span<'_>, ordering: Ordering, instruction: Instruction) -> u64 {
        count("of them instructions", 1);
        Self::update(element, ordering, |current| instruction.change(current))
    }

    fn fence(_: Ordering) {}

    fn tally(word: &Word) -> u64 {
        word.value.load(Ordering::Relaxed)
    }

    fn set_tally(word: &Word, value: u64) {
        word.value.store(value, Ordering::Relaxed);
    }

    fn linger(nanoseconds: u64, mut done: impl FnMut() -> bool) -> bool {
        count("ns of patience", nanoseconds as usize);
        done()
    }

    fn give_way(urgency: &Word) {
        if meter::is_on() {
            meter::count_anyones(
                "pauses",
                platform::Word::load(urgency, Ordering::Relaxed) as usize,
            );
        }
    }

    fn idle(mut done: impl FnMut() -> bool) {
        if meter::is_mine() {
            count("shared spins", 1);
            count("of them enough", done().into());
        }
    }

    fn wait(counter: &Counter, count: u64, what: impl FnOnce() -> platform::Wait) {
        meter::note_wait(|| what().cause);
        platform::Counter::wait(counter, count);
    }

    fn parallel(threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()> {
        kernel::team(threads, body);
        Ok(())
    }

    fn serve(body: Box<dyn FnOnce() + Send>) -> Result<()> {
        let (silent, mut body) = (kernel::counter(0), Some(body));
        kernel::serve(kernel::fresh_name(), silent, move || {
            body.take().into_iter().for_each(|body| body())
        });
        Ok(())
    }

    fn thread() -> u64 {
        kernel::own_name(())
    }
}

/// The atomic is only there to be `Sync`: one thread runs at a time.
pub struct Word {
    name: u64,
    value: AtomicU64,
}

impl Default for Word {
    fn default() -> Self {
        Word { name: kernel::fresh_name(), value: AtomicU64::new(0) }
    }
}

impl Word {
    fn step(&self, mode: Mode, change: impl FnOnce(u64) -> u64) -> u64 {
        count(if mode == Mode::READ { "loads" } else { "atomics" }, 1);
        kernel::touch(Access::whole(self.name, mode));
        let old = self.value.load(Ordering::Relaxed);
        self.value.store(change(old), Ordering::Relaxed);
        old
    }
}

impl platform::Word for Word {
    fn load(&self, _: Ordering) -> u64 {
        self.step(Mode::READ, |old| old)
    }

    fn swap(&self, value: u64, _: Ordering) -> u64 {
        self.step(Mode::Write, |_| value)
    }

    fn fetch_add(&self, value: u64, _: Ordering) -> u64 {
        self.step(Mode::Write, |old| old.wrapping_add(value))
    }

    fn add(&self, value: u64, _: Ordering) {
        self.step(ADDS, |old| old.wrapping_add(value));
    }

    fn compare_exchange(&self, current: u64, new: u64, _: Ordering) -> Result<u64, u64> {
        let old = self.step(Mode::Write, |old| if old == current { new } else { old });
        if old == current {
            return Ok(old);
        }
        kernel::only_read();
        Err(old)
    }
}

pub struct Counter(CounterId);

impl Default for Counter {
    fn default() -> Self {
        Counter(kernel::counter(kernel::fresh_name()))
    }
}

impl platform::Counter for Counter {
    fn signal(&self, by: u64) {
        count("signals", 1);
        kernel::signal(&[self.0], by);
    }

    fn wait(&self, count: u64) {
        meter::count("waits", 1);
        kernel::wait([Reached { counter: self.0, count }]);
    }

    fn reached(&self, count: u64) -> bool {
        kernel::step(Kind::Select(vec![
            [Reached { counter: self.0, count }].into(),
            Condition::new(),
        ])) == 0
    }
}

pub struct Mutex<T> {
    lock: LockId,
    /// Locked only under `lock`, so never contended.
    data: std::sync::Mutex<T>,
}

impl<T: Send> platform::Mutex<T> for Mutex<T> {
    fn new(data: T) -> Self {
        Mutex { lock: kernel::lock(), data: std::sync::Mutex::new(data) }
    }

    fn with<R>(&self, body: impl FnOnce(&mut T) -> R) -> R {
        count("mutexes", 1);
        let held = kernel::acquire(self.lock, false);
        let result = body(&mut self.data.lock().unwrap_or_else(PoisonError::into_inner));
        kernel::release(held);
        result
    }
}

impl store::Modelled for Sim {
    type Sections = Sections;
}

/// A lock that sections share.
pub struct Sections(LockId);

impl Default for Sections {
    fn default() -> Self {
        Sections(kernel::lock())
    }
}

impl store::Sections for Sections {
    fn run<R>(&self, body: impl FnOnce() -> R) -> R {
        count("sections", 1);
        let held = kernel::acquire(self.0, true);
        let result = body();
        kernel::release(held);
        result
    }

    fn outlast(&self) {
        count("outlasts", 1);
        kernel::release(kernel::acquire(self.0, false));
    }
}
