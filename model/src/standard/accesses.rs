//! Records the program's accesses to memory, and reports those that get in each other's way.

use super::act::Act;
use super::shadow::{Clash, Record, Start};
use super::world::World;
use crate::finding::{Ending, Problem, Progress, Role};
use crate::{kernel, monitor};
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::memory::{Source, Span};

impl World {
    pub fn plain_access(&mut self, range: Range<usize>, role: Role, writes: bool) {
        let ((place, call), thread) = (monitor::current_call(), self.me());
        let (issued, key) = (thread.view.now(), (place.site.clone(), writes));
        let act = match thread.plain.get(&key) {
            Some(act) if act.issued == issued => act.clone(),
            _ => {
                let polls = !writes && monitor::is_polling();
                let act = Rc::new(Act { place, call, issued, polls, rma: None, transfer: None });
                thread.plain.insert(key, act.clone());
                act
            }
        };
        let view = thread.view.clone();
        self.access(range, &Record::new(&act, role, writes), Start(&[&view]));
    }

    /// Records an access, and reports its races. Returns the parts that it contends for.
    pub fn access(
        &mut self,
        range: Range<usize>,
        new: &Record,
        start: Start<'_>,
    ) -> Vec<Range<usize>> {
        self.unread.note(range.clone(), new);
        self.checked.note(range.clone(), new);
        let mut contended = Vec::new();
        for (part, old, clash) in self.shadow.access(range, new, start) {
            if clash != Clash::Contention {
                self.spoiled.update(part.clone(), |_, spoiled| *spoiled = true);
            }
            match clash {
                Clash::Contention => contended.push(part),
                Clash::Freed => {
                    let is_end = matches!(old.role, Role::Free | Role::Gone);
                    let (free, access) = if is_end { (&old, new) } else { (new, &old) };
                    let ending =
                        if free.role == Role::Free { Ending::Free } else { Ending::Release };
                    let (access, end) = (access.to_use(), free.act.place.clone());
                    monitor::report(Problem::Lifetime {
                        access,
                        end,
                        ending,
                        bytes: monitor::bytes(part),
                    });
                }
                Clash::Race(rule) => {
                    let ordered = start.knows(old.act.issued);
                    let left_origin = old
                        .act
                        .rma
                        .as_ref()
                        .is_some_and(|rma| rma.at_origin.any(|stamp| start.knows(stamp)));
                    let progress = match (ordered, left_origin) {
                        (false, _) => Progress::Unknown,
                        (true, false) => Progress::Begun,
                        (true, true) => Progress::LeftOrigin,
                    };
                    let edge = &self.threads[new.act.issued.thread].last_edge;
                    let edge = edge
                        .clone()
                        .filter(|_| ordered && old.act.place.rank != new.act.place.rank);
                    // The operation goes first, whichever came first in this run.
                    let swapped = !ordered && !old.act.lasts() && new.act.lasts();
                    let (first, second) = if swapped { (new, &old) } else { (&old, new) };
                    let (first, second, bytes) =
                        (first.to_use(), second.to_use(), monitor::bytes(part));
                    kernel::convict(bytes.owner);
                    monitor::report(Problem::Race { rule, first, second, bytes, progress, edge });
                }
            }
        }
        contended
    }

    /// The current call completes `act`, whose `buffer` held the start of `copy` at the call. This
    /// finds the stores that no host has reported, such as those of a library.
    pub fn check_unchanged(&self, act: &Rc<Act>, buffer: Span<'_>, copy: &[u8]) {
        if self.spoiled.overlapping(buffer.addresses()).next().is_some() {
            return;
        }
        let (now, start) = (Source::Held(buffer).to_vec(), buffer.addresses().start);
        if now != copy[..now.len()] {
            let mut changed = (0..now.len()).filter(|&at| now[at] != copy[at]).map(|at| start + at);
            let first = changed.next().unwrap_or(start);
            let bytes = monitor::bytes(first..changed.next_back().unwrap_or(first) + 1);
            let (access, end) =
                (Record::new(act, Role::Origin, false).to_use(), monitor::current_call().0);
            monitor::report(Problem::Overwritten { access, end, bytes });
        }
    }

    /// The bytes end here. Reports each operation that `concerns` them and may not be over.
    pub fn end_of_life(
        &mut self,
        range: Range<usize>,
        ending: Ending,
        concerns: impl Fn(&Record) -> bool,
    ) {
        let view = &self.threads[kernel::current().index()].view;
        for (part, record) in self.shadow.records(range) {
            if record.act.lasts() && concerns(record) && !record.is_over(Start(&[view])) {
                self.spoiled.update(part.clone(), |_, spoiled| *spoiled = true);
                record.act.transfer.iter().for_each(|transfer| transfer.ended.set(true));
                let (access, end) = (record.to_use(), monitor::current_call().0);
                monitor::report(Problem::Lifetime {
                    access,
                    end,
                    ending,
                    bytes: monitor::bytes(part),
                });
            }
        }
    }
}
