//! A NIC that takes every freedom that verbs allows.
//!
//! Each queue pair has daemons that read origin buffers, land writes, do reads and do atomics, and
//! each waits only for what the rules make it wait for. So a write completes before it has landed,
//! its halves land in the wrong order, a write overtakes an unfenced read, and an atomic loses a
//! processor's update between its read and its write. None of that costs the search an execution
//! unless some other step could tell the difference.

use super::fabric::{self, End, nic_setup};
use super::meter::count;
use super::platform::{accesses, bytes, transfer};
use super::store;
use crate::finding::Problem;
use crate::hash::hash;
use crate::kernel::{self, Accesses, Condition, CounterId, Kind, LockId, Mode, Op, Reached};
use crate::{monitor, panics};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use transom_runtime::memory::{Memory, Sink, Source};
use transom_runtime::platform::Region;
use transom_runtime::protocols::ib::{self, Completion, Nic, Payload, Queue, Request, Work};
use transom_runtime::{Rank, Result, bits};

pub struct SimNic(pub Rank);

/// The parts of a queue pair that work side by side.
#[derive(Clone, Copy, Hash)]
enum Unit {
    Gather,
    Write,
    Read,
    Atomic,
    /// Hands completions to this end's listener.
    Report,
    /// Hands sends to the other end's listener.
    Deliver,
}

enum Notice {
    Completion(Completion),
    Message(Vec<u8>),
}

/// One direction of a queue pair.
struct Pipe {
    end: End,
    name: u64,
    /// What the request that is being posted reaches. Its key is checked again as it lands.
    region: Option<Region>,
    /// For each unit: holds once it has done all that it has been given.
    given: [Reached; 6],
    /// For the two listeners: counts their notices, and holds those not yet taken.
    notices: [(CounterId, VecDeque<(Condition, Notice)>); 2],
}

thread_local! {
    static PIPES: RefCell<FxHashMap<End, Pipe>> = RefCell::default();
    /// Makes the adapters' atomics on one word atomic towards each other.
    static WORDS: RefCell<FxHashMap<usize, LockId>> = RefCell::default();
}

pub fn reset() {
    PIPES.take();
    WORDS.take();
}

fn with_pipe<R>(end: End, call: impl FnOnce(&mut Pipe) -> R) -> R {
    PIPES.with_borrow_mut(|pipes| {
        call(pipes.entry(end).or_insert_with(|| Pipe {
            end,
            name: hash(end),
            region: None,
            given: std::array::from_fn(|_| Reached { counter: kernel::counter(0), count: 0 }),
            notices: std::array::from_fn(|_| (kernel::counter(0), VecDeque::new())),
        }))
    })
}

impl Pipe {
    fn after(&self, units: &[Unit]) -> Condition {
        units
            .iter()
            .map(|&unit| self.given[unit as usize])
            .filter(|given| given.count > 0)
            .collect()
    }

    fn give(&mut self, unit: Unit, after: Condition, kind: Kind, job: impl FnOnce() + 'static) {
        let done = &mut self.given[unit as usize];
        done.count += 1;
        let (counter, region) =
            (done.counter, self.region.filter(|_| !matches!(unit, Unit::Gather)));
        kernel::defer(hash((self.name, unit)), Op { after, kind }, move || {
            if region.is_some_and(|region| store::resolve(region, 0).is_err()) {
                monitor::report(Problem::Verbs(
                    "memory is deregistered under a request".to_owned(),
                ));
            }
            job();
            kernel::raise(counter, 1);
        });
    }

    fn write(&mut self, from: Payload, to: Memory, mut after: Condition) {
        let staged = Rc::new(RefCell::new(Vec::new()));
        match from {
            Payload::Copied(copy) => *staged.borrow_mut() = copy,
            Payload::Held(buffer) => {
                let (read, staged) = (bytes(buffer.all().addresses(), Mode::READ), staged.clone());
                let gather = move || *staged.borrow_mut() = Source::Held(buffer.all()).to_vec();
                self.give(Unit::Gather, Condition::new(), Kind::Access([read].into()), gather);
                after.extend(self.after(&[Unit::Gather]));
            }
        }
        let len = to.all().len();
        let middle = if len > fabric::LIMITS.inline { len / 2 } else { 0 };
        for half in [middle..len, 0..middle].into_iter().filter(|half| !half.is_empty()) {
            let (to, staged) = (to.span(half.start, half.len()).retain(), staged.clone());
            let kind = Kind::Access([bytes(to.all().addresses(), Mode::Write)].into());
            self.give(Unit::Write, after.clone(), kind, move || {
                transfer(Source::Bytes(&staged.borrow()[half]), Sink::Held(to.all()));
            });
        }
    }

    fn read(&mut self, ends: Option<(Memory, Memory)>, after: Condition) {
        let touched = ends
            .as_ref()
            .map(|(from, into)| accesses(Source::Held(from.all()), &Sink::Held(into.all())));
        self.give(Unit::Read, after, Kind::Access(touched.unwrap_or_default()), move || {
            ends.into_iter().for_each(|(from, into)| {
                transfer(Source::Held(from.all()), Sink::Held(into.all()))
            });
        });
    }

    fn atomic(&mut self, word: Memory, work: &Work, into: Option<Memory>, after: Condition) {
        let address = word.all().addresses().start;
        let lock =
            WORDS.with_borrow_mut(|words| *words.entry(address).or_insert_with(kernel::lock));
        let (change, found) = (fabric::atomic(work), Rc::new(Cell::new(None)));
        let (claim, old) = (Rc::new(Cell::new(None)), found.clone());
        let (held, source) = (claim.clone(), word.clone());
        self.give(Unit::Atomic, after, Kind::Acquire { lock, shared: false }, move || {
            held.set(Some(kernel::just_acquired(lock)));
        });
        let read = Kind::Access([bytes(word.all().addresses(), Mode::READ)].into());
        self.give(Unit::Atomic, Condition::new(), read, move || {
            old.set(Some(bits(&Source::Held(source.all()).to_vec())));
        });
        let written: Accesses = [&word]
            .into_iter()
            .chain(&into)
            .map(|to| bytes(to.all().addresses(), Mode::Write))
            .collect();
        self.give(Unit::Atomic, Condition::new(), Kind::Access(written), move || {
            let old = found.get().expect("the read comes first");
            if let Some(new) = change(old) {
                Source::Bytes(&new.to_le_bytes()).copy_to(Sink::Held(word.all()));
            }
            into.into_iter().for_each(|into| {
                transfer(Source::Bytes(&old.to_le_bytes()), Sink::Held(into.all()))
            });
            claim.take().into_iter().for_each(kernel::release);
        });
    }

    /// Queues `notice` for a listener, and starts its thread if this is the first.
    fn notify(&mut self, unit: Unit, after: Condition, notice: Notice) {
        let (index, end) = (unit as usize - Unit::Report as usize, self.end);
        let (bell, notices) = &mut self.notices[index];
        notices.push_back((after, notice));
        kernel::raise(*bell, 1);
        let taken = &mut self.given[unit as usize];
        taken.count += 1;
        if taken.count == 1 {
            let taken = taken.counter;
            kernel::serve(hash((self.name, unit)), *bell, move || hand_over(end, index, taken));
        }
    }

    fn start(&mut self, Request { fenced, work, .. }: Request) -> Result<()> {
        let earlier: &[Unit] =
            if fenced { &[Unit::Write, Unit::Read, Unit::Atomic] } else { &[Unit::Write] };
        let after = self.after(earlier);
        self.region = match work {
            Work::Read { from: fabric::ANCHOR, .. } | Work::Send(_) => None,
            Work::Write { to: at, .. } | Work::Read { from: at, .. } => Some(at),
            Work::FetchAdd { at, .. } | Work::CompareSwap { at, .. } => Some(at),
        };
        match work {
            Work::Write { from, to } => {
                let len = match &from {
                    Payload::Copied(copy) => copy.len(),
                    Payload::Held(buffer) => buffer.all().len(),
                };
                self.write(from, store::resolve(to, len)?, after);
            }
            Work::Read { from: fabric::ANCHOR, .. } => self.read(None, after),
            Work::Read { from, len, into } => {
                self.read(Some(store::resolve(from, len)?).zip(into), after)
            }
            Work::FetchAdd { at, ref into, .. } | Work::CompareSwap { at, ref into, .. } => {
                let target = store::resolve(at, 8)?;
                if !fenced && self.given[Unit::Atomic as usize].count > 0 {
                    monitor::report(Problem::Verbs(
                        "an unfenced atomic may overtake another".to_owned(),
                    ));
                }
                self.atomic(target, &work, into.clone(), after);
            }
            Work::Send(message) => self.notify(Unit::Deliver, after, Notice::Message(message)),
        }
        Ok(())
    }

    /// Holds once every request so far could be reported complete.
    fn completed(&self) -> Condition {
        let mut done = self.after(&[Unit::Gather, Unit::Read, Unit::Atomic]);
        // The peer has as many buffers as this end has slots, and a send needs one.
        let Reached { counter, count } = self.given[Unit::Deliver as usize];
        done.extend(
            count
                .checked_sub(fabric::depth(self.end) + 1)
                .map(|count| Reached { counter, count: count + 1 }),
        );
        done
    }
}

/// Gives a listener its next notice.
fn hand_over(end: End, index: usize, taken: CounterId) {
    let (after, notice) =
        with_pipe(end, |pipe| pipe.notices[index].1.pop_front().expect("each ring has a notice"));
    kernel::wait(after);
    kernel::raise(taken, 1);
    let heard = panics::catch(|| match notice {
        Notice::Completion(completion) => fabric::report(end, completion),
        Notice::Message(message) => fabric::deliver(fabric::other_end(end), message),
    });
    if let Err(panic) = heard {
        monitor::report(Problem::Panic { place: None, message: panic.message, by_runtime: true });
        kernel::halt();
    }
}

impl Nic for SimNic {
    nic_setup!(kernel::fresh_name);

    fn deregister(&self, region: Region) {
        count("deregistrations", 1);
        if let Some(memory) = store::exposed(region) {
            kernel::touch(bytes(memory.all().addresses(), Mode::Write));
        }
        store::withdraw(region);
    }

    fn post(&self, queue: Queue, request: Request) {
        let end = (self.0, queue);
        let kind = match request.work {
            Work::Write { from: Payload::Copied(_), .. } => "NIC inline writes",
            Work::Write { .. } => "NIC writes",
            Work::Read { .. } => "NIC reads",
            Work::FetchAdd { .. } | Work::CompareSwap { .. } => "NIC atomics",
            Work::Send(_) => "NIC sends",
        };
        count(kind, 1);
        count("NIC completions", request.signalled.into());
        count("NIC fences", request.fenced.into());
        with_pipe(end, |pipe| {
            if let Some(completion) = fabric::post(end, request, |request| pipe.start(request)) {
                pipe.notify(Unit::Report, pipe.completed(), Notice::Completion(completion));
            }
        });
    }
}
