//! Issuing an operation, and landing it.
//!
//! Only accumulates can meet at a target without racing. An element on which two of them have
//! been seen to contend is explored: each accumulate lands there in a step of its own, at any time
//! between its call and its completion. Every other element is changed as soon as it may be.

use super::gate::Opening;
use super::shadow::{Act, Record, Rma, Start};
use super::world::{World, with};
use crate::finding::{Problem, Role};
use crate::hash::hash;
use crate::kernel::{self, Access, Condition, Kind, Mode, Op as Step, Reached};
use crate::monitor;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::{Action, Operation, Update};
use transom_runtime::memory::{Memory, Sink, Source, Span};
use transom_runtime::{Assert, Datatype, Op, Rank, WindowId, bits};

/// An operation between its call and its completion.
pub struct Issued {
    pub act: Rc<Act>,
    pub offset: usize,
    /// The origin's bytes as they were at the call.
    data: SmallVec<[u8; 16]>,
    compare: u64,
    result: Option<Memory>,
    /// Holds once all of it has landed.
    pub landed: RefCell<Condition>,
    /// If some of it lands in steps: holds once a call has asked for its completion. A library
    /// may keep it back until then.
    due: OnceCell<Reached>,
    /// How many of those steps a library could still be keeping back.
    kept_back: Cell<usize>,
    /// The accumulates whose effect it has fetched.
    pub seen: RefCell<Vec<(Range<usize>, Rc<Act>)>>,
}

impl Issued {
    /// A call is about to complete it, so it can be kept back no longer.
    pub fn fall_due(&self) {
        self.kept_back.set(0);
        self.due.get().into_iter().for_each(|due| kernel::raise(due.counter, 1));
    }

    pub fn is_kept_back(&self) -> bool {
        self.kept_back.get() > 0
    }

    pub fn rma(&self) -> &Rma {
        self.act.rma.as_ref().expect("an operation's act has its details")
    }
}

fn element_name(rma: &Rma, offset: usize) -> u64 {
    hash(("element", rma.window, rma.target, offset))
}

fn copy_of(source: Option<Source<'_>>, len: usize) -> SmallVec<[u8; 16]> {
    let mut bytes = SmallVec::from_elem(0, len);
    source.into_iter().for_each(|source| source.copy_to(Sink::Bytes(&mut bytes)));
    bytes
}

impl World {
    /// Returns what the call may block for.
    pub fn issue(
        &mut self,
        window: WindowId,
        origin: Rank,
        operation: Operation<'_>,
    ) -> Option<Reached> {
        let Operation { target, offset, len, action } = operation;
        let (data, compare, atomic) = match action {
            Action::Put(data) => (Some(data), None, None),
            Action::Get(_) => (None, None, None),
            Action::Accumulate(a) => (a.operand, a.compare, Some((a.datatype, a.update))),
        };
        let (epoch, gate) = self.window(window).epoch_of(origin, target);
        let ((place, call), view, result) =
            (monitor::current_call(), self.me().view.release(), action.result());
        let (at_origin, at_target, fetches) =
            (Default::default(), Default::default(), result.is_some());
        let rma = Rma {
            window,
            flavour: self.window(window).flavour,
            target,
            epoch,
            view: view.clone(),
            atomic,
            fetches,
            at_origin,
            at_target,
        };
        let act = Rc::new(Act { place, call, issued: view.now(), polls: false, rma: Some(rma) });

        // The result may replace the compare buffer, which is read first.
        let compare_buffer =
            compare.and_then(Source::held).filter(|&span| result.is_none_or(|r| !r.overlaps(span)));
        for buffer in data.and_then(Source::held).into_iter().chain(compare_buffer) {
            self.access(
                buffer.addresses(),
                &Record::new(&act, Role::Origin, false),
                Start(&[&view]),
            );
        }
        if let Some(result) = result {
            self.access(
                result.addresses(),
                &Record::new(&act, Role::Result, true),
                Start(&[&view]),
            );
        }
        let issued = Rc::new(Issued {
            act,
            offset,
            data: copy_of(data, if matches!(action, Action::Get(_)) { 0 } else { len }),
            compare: compare.map_or(0, |compare| bits(&copy_of(Some(compare), len))),
            result: result.map(Span::retain),
            landed: RefCell::new(gate.iter().map(|gate| gate.opened).collect()),
            due: OnceCell::new(),
            kept_back: Cell::new(0),
            seen: RefCell::default(),
        });
        self.window(window).note_issued(origin, &issued);

        let explored =
            atomic.filter(|_| kernel::explores_any()).into_iter().flat_map(|(datatype, _)| {
                let elements =
                    (0..len).step_by(datatype.size()).map(move |at| at..at + datatype.size());
                elements.filter(|element| {
                    kernel::explores(element_name(issued.rma(), offset + element.start))
                })
            });
        let mut from = 0;
        for element in explored.chain(std::iter::once(len..len)) {
            match (&gate, from..element.start) {
                (_, plain) if plain.is_empty() => {}
                (Some(gate), plain) => gate.pass(self, &issued, plain),
                (None, plain) => drop(self.land(&issued, plain, None)),
            }
            from = element.end;
            if !element.is_empty() {
                self.land_as_a_step(&issued, element, gate.clone());
            }
        }
        gate?.may_block()
    }

    fn land_as_a_step(
        &mut self,
        issued: &Rc<Issued>,
        element: Range<usize>,
        gate: Option<Rc<super::gate::Gate>>,
    ) {
        let (rma, stamp) = (issued.rma(), issued.act.issued);
        let name = element_name(rma, issued.offset + element.start);
        let daemon = kernel::own_name(name);
        let mut after: Condition = gate.iter().map(|gate| gate.opened).collect();

        // One origin's accumulates land in the order of their calls. A thread's own share a daemon.
        let threads = self.window(rma.window).sides[issued.act.place.rank.0]
            .landings
            .entry(name)
            .or_default();
        for (&thread, (counter, calls)) in
            threads.iter().filter(|&(&thread, _)| thread != stamp.thread)
        {
            let count = calls
                .partition_point(|&tick| rma.view.knows(super::clock::Stamp { thread, tick }))
                as u64;
            after.extend((count > 0).then_some(Reached { counter: *counter, count }));
        }
        let (counter, calls) =
            threads.entry(stamp.thread).or_insert_with(|| (kernel::counter(daemon), Vec::new()));
        calls.push(stamp.tick);
        let landed = Reached { counter: *counter, count: calls.len() as u64 };
        issued.landed.borrow_mut().push(landed);

        let mode = match rma.atomic.and_then(|(_, update)| Record::commuting(update, rma.fetches)) {
            Some(Op::NoOp) => Mode::READ,
            Some(op) => Mode::Class(1 + op as u8),
            None => Mode::Write,
        };
        let due = *issued.due.get_or_init(|| {
            self.stepping.push(Rc::downgrade(issued));
            Reached { counter: kernel::counter(0), count: 1 }
        });
        issued.kept_back.set(issued.kept_back.get() + 1);
        let (issued, waiting) = (issued.clone(), issued.clone());
        kernel::defer(daemon, Kind::MayBlock([due].into()).into(), move || {
            waiting.kept_back.set(waiting.kept_back.get().saturating_sub(1));
        });
        kernel::defer(
            daemon,
            Step { after, kind: Kind::Access([Access::whole(name, mode)].into()) },
            move || {
                let opening = gate.as_ref().and_then(|gate| gate.opening.get());
                if !with(|world| world.land(&issued, element, opening)) {
                    kernel::only_read();
                }
                kernel::raise(landed.counter, 1);
            },
        );
    }

    /// Does `part` of an operation at its target. Returns whether that wrote anything.
    pub fn land(&mut self, issued: &Issued, part: Range<usize>, opening: Option<&Opening>) -> bool {
        let rma = issued.rma();
        let created = self.window(rma.window).sides[rma.target.0].created.clone();
        let views = [&rma.view, &created, opening.map_or(&created, |opening| &opening.view)];
        let start = Start(&views);
        let reads_only = matches!(rma.atomic, Some((_, Update::Op(Op::NoOp))))
            || (rma.fetches && rma.atomic.is_none());
        let mut record = Record::new(&issued.act, Role::Target, !reads_only);
        let offset = issued.offset + part.start;
        let Some(memory) =
            self.window(rma.window).resolve(&record, offset..offset + part.len(), start)
        else {
            return true;
        };
        let bytes = memory.all();
        if let Some((place, assert)) = opening.and_then(|opening| opening.call.as_ref())
            && assert.contains(Assert::NOPUT)
            && record.writes
        {
            monitor::report(Problem::false_assertion(
                Assert::NOPUT,
                place,
                Some(&issued.act.place),
            ));
        }
        if let Some(result) = &issued.result {
            Source::Held(bytes).copy_to(Sink::Held(result.span(part.start, part.len())));
        }
        match rma.atomic {
            Some((datatype, update)) => {
                record.phase = (bytes.addresses().start % datatype.size()) as u8;
                self.check_written(&record, bytes);
                record.changed = issued.accumulate(bytes, part, datatype, update);
                if rma.fetches {
                    self.note_seen(issued, bytes.addresses());
                }
            }
            None if record.writes => Source::Bytes(&issued.data[part]).copy_to(Sink::Held(bytes)),
            None => {}
        }
        for contended in self.access(bytes.addresses(), &record, start) {
            let size = rma.atomic.map_or(1, |(datatype, _)| datatype.size());
            let first = offset + (contended.start - bytes.addresses().start) / size * size;
            let names = (0..contended.len()).step_by(size).map(|at| element_name(rma, first + at));
            names.filter(|&name| !kernel::explores(name)).for_each(kernel::learn);
        }
        record.changed || (record.writes && rma.atomic.is_none())
    }

    fn check_written(&self, record: &Record, bytes: Span<'_>) {
        if record.writes
            && !record.overwrites()
            && let Some(unwritten) = self.shadow.first_unwritten(bytes.addresses())
        {
            monitor::report(Problem::Uninitialised {
                access: record.to_use(),
                bytes: monitor::bytes(unwritten),
            });
        }
    }

    fn note_seen(&self, issued: &Issued, range: Range<usize>) {
        let earlier = self.shadow.records(range.clone()).filter(|(_, record)| record.changed);
        let earlier = earlier.map(|(part, record)| (part, record.act.clone()));
        issued.seen.borrow_mut().extend(earlier.chain([(range, issued.act.clone())]));
    }
}

impl Issued {
    /// Returns whether any element was written.
    fn accumulate(
        &self,
        bytes: Span<'_>,
        part: Range<usize>,
        datatype: Datatype,
        update: Update,
    ) -> bool {
        let (size, mut written) = (datatype.size(), false);
        let mut elements = copy_of(Some(Source::Held(bytes)), bytes.len());
        for (element, operand) in elements.chunks_mut(size).zip(self.data[part].chunks(size)) {
            if let Some(new) = update.apply(datatype, bits(element), bits(operand), self.compare) {
                element.copy_from_slice(&new.to_le_bytes()[..size]);
                written = true;
            }
        }
        Source::Bytes(&elements).copy_to(Sink::Held(bytes));
        written
    }
}
