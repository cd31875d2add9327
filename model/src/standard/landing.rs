//! Landing an operation at its target.
//!
//! Only accumulates can meet at a target without racing. An element on which two of them have
//! been seen to contend is explored: each accumulate lands there in a step of its own, at any time
//! between its call and its completion. Every other element is changed as soon as it may be.
//! `unread.rs` says which contention does not count.

use super::act::{Act, Rma};
use super::clock::Stamp;
use super::gate::{Gate, Opening};
use super::operation::{Issued, copy_of};
use super::shadow::{Record, Start};
use super::world::{World, with};
use crate::finding::{Problem, Role};
use crate::hash::hash;
use crate::kernel::{self, Access, Condition, CounterId, Kind, Mode, Op as Step, Reached};
use crate::monitor;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::Update;
use transom_runtime::memory::{Sink, Source, Span};
use transom_runtime::{Assert, Datatype, Op};

pub fn element_name(rma: &Rma, offset: usize) -> u64 {
    hash(("element", rma.window, rma.target, offset))
}

/// One origin's accumulates on one explored element.
#[derive(Default)]
pub struct Landings {
    /// If all land in the order of their calls. For each thread: a count of landings, and the
    /// ticks of the calls.
    in_order: BTreeMap<usize, (CounterId, Vec<u64>)>,
    /// Otherwise: those that may not have landed, each with its daemon.
    loose: Vec<(Rc<Act>, u64, Reached)>,
}

impl Landings {
    /// Adds what `issued` lands `after`. Returns its daemon, and what holds once it has landed.
    fn queue(&mut self, name: u64, issued: &Issued, after: &mut Condition) -> (u64, Reached) {
        let (rma, stamp) = (issued.rma(), issued.act.issued);
        if !rma.hints.ordering.is_all() {
            return self.queue_loosely(name, issued, after);
        }
        // A thread's own share a daemon.
        let daemon = kernel::own_name(name);
        for (&thread, (counter, calls)) in
            self.in_order.iter().filter(|&(&thread, _)| thread != stamp.thread)
        {
            let count =
                calls.partition_point(|&tick| rma.view.knows(Stamp { thread, tick })) as u64;
            after.extend((count > 0).then_some(Reached { counter: *counter, count }));
        }
        let (counter, calls) = self
            .in_order
            .entry(stamp.thread)
            .or_insert_with(|| (kernel::counter(daemon), Vec::new()));
        calls.push(stamp.tick);
        (daemon, Reached { counter: *counter, count: calls.len() as u64 })
    }

    fn queue_loosely(
        &mut self,
        name: u64,
        issued: &Issued,
        after: &mut Condition,
    ) -> (u64, Reached) {
        let (rma, thread) = (issued.rma(), issued.act.issued.thread);
        let known = |stamp| rma.view.knows(stamp);
        self.loose.retain(|(act, _, landed)| {
            let earlier = act.rma.as_ref().expect("only operations land");
            if known(act.issued) && rma.follows(earlier) {
                after.push(*landed);
            }
            let is_over =
                earlier.at_target.any(known) || (earlier.fetches && earlier.at_origin.any(known));
            !is_over || act.issued.thread != thread
        });
        let mut daemons = (0u64..).map(|slot| kernel::own_name((name, slot)));
        let idle = daemons.find(|&daemon| self.loose.iter().all(|&(_, busy, _)| busy != daemon));
        let (daemon, landed) =
            (idle.unwrap_or(name), Reached { counter: kernel::counter(0), count: 1 });
        self.loose.push((issued.act.clone(), daemon, landed));
        (daemon, landed)
    }
}

impl World {
    pub fn land_as_a_step(
        &mut self,
        issued: &Rc<Issued>,
        element: Range<usize>,
        gate: Option<Rc<Gate>>,
    ) {
        let rma = issued.rma();
        let name = element_name(rma, issued.offset + element.start);
        let mut after: Condition = gate.iter().map(|gate| gate.opened).collect();
        let landings =
            self.window(rma.window).sides[rma.origin.0].landings.entry(name).or_default();
        let (daemon, landed) = landings.queue(name, issued, &mut after);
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
        let bytes = issued.offset + part.start..issued.offset + part.end;
        let grain = rma.atomic.map_or(1, |(datatype, _)| datatype.size());
        if let Some(border) = self.window(rma.window).border(rma.target, bytes)
            && let cut = border - issued.offset
            && cut.is_multiple_of(grain)
        {
            return self.land(issued, part.start..cut, opening)
                | self.land(issued, cut..part.end, opening);
        }
        let created = self.window(rma.window).sides[rma.target.0].created.clone();
        let views = [&rma.view, &created, opening.map_or(&created, |opening| &opening.view)];
        let start = Start(&views);
        let mut record = Record::new(&issued.act, Role::Target, rma.writes());
        let offset = issued.offset + part.start;
        let Some(memory) =
            self.window(rma.window).resolve(&record, offset..offset + part.len(), start)
        else {
            return true;
        };
        let bytes = memory.all();
        if record.writes
            && let Some((part, _)) = self.constants.overlapping(bytes.addresses()).next()
        {
            let misstep = crate::hosted::Misstep::WildPointer { address: part.start, writes: true };
            monitor::report(Problem::Misstep { place: issued.act.place.clone(), misstep });
            return true;
        }
        issued.reached.set((bytes.addresses().start, bytes.addresses().end));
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
            for run in rma.atomic.map_or(Datatype::U8, |(datatype, _)| datatype).data(part.len()) {
                let into = result.span(part.start + run.start, run.len());
                Source::Held(bytes.part(run.start, run.len())).copy_to(Sink::Held(into));
            }
        }
        match rma.atomic {
            Some((datatype, update)) => {
                record.phase = (bytes.addresses().start % datatype.size()) as u8;
                self.check_written(&record, bytes, datatype);
                record.changed = issued.accumulate(bytes, part, datatype, update);
                if rma.fetches {
                    self.note_seen(issued, bytes.addresses(), record.changed);
                }
            }
            None if record.writes => {
                Source::Bytes(&issued.data.borrow()[part]).copy_to(Sink::Held(bytes))
            }
            None => {}
        }
        let mut contention = self.access(bytes.addresses(), &record, start);
        contention.dedup();
        let elements = |part: &Range<usize>| {
            let first = offset + (part.start - bytes.addresses().start) / grain * grain;
            (first..first + part.len()).step_by(grain).map(|at| element_name(rma, at))
        };
        contention.retain(|part| !self.excuse(issued, part.clone(), elements(part), start));
        if !contention.is_empty() && !kernel::convict(rma.target_in_job) {
            let names = contention.iter().flat_map(elements);
            names.filter(|&name| !kernel::explores(name)).for_each(kernel::learn);
        }
        record.changed || (record.writes && rma.atomic.is_none())
    }

    fn check_written(&self, record: &Record, bytes: Span<'_>, datatype: Datatype) {
        // A store of a `long double` writes only 10 of its 16 bytes.
        let is_extended = matches!(datatype, Datatype::F80 | Datatype::C80 | Datatype::F80Int);
        let (stride, stored) = if is_extended { (16, 10) } else { (usize::MAX, usize::MAX) };
        let mut runs = datatype.data(bytes.len()).flat_map(|run| {
            let part = move |at| bytes.part(at, stored.min(run.end - at)).addresses();
            run.step_by(stride).map(part)
        });
        if record.writes
            && !record.overwrites()
            && let Some(unwritten) = runs.find_map(|run| self.shadow.first_unwritten(run))
        {
            monitor::report(Problem::Uninitialised {
                access: record.to_use(),
                bytes: monitor::bytes(unwritten),
            });
        }
    }

    /// A result does not show the fetch's own update. One that changes nothing is over with its read.
    fn note_seen(&self, issued: &Issued, range: Range<usize>, changes: bool) {
        let earlier = self.shadow.records(range.clone()).filter(|(_, record)| record.changed);
        let earlier = earlier.map(|(part, record)| (part, record.act.clone()));
        let own = (!changes).then(|| (range, issued.act.clone()));
        issued.seen.borrow_mut().extend(earlier.chain(own));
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
        let mut elements = copy_of(Some(Source::Held(bytes)), bytes.len());
        let written =
            update.apply_all(datatype, &mut elements, &self.data.borrow()[part], self.compare);
        if written {
            Source::Bytes(&elements).copy_to(Sink::Held(bytes));
        }
        written
    }
}
