//! The accesses to each byte that a later one could still race with.
//!
//! A load or store is over at once. An operation uses its buffers and its target from its call
//! until a completion, and it may have several, one for each thread that flushes it. An access is
//! ordered before another if the other starts knowing one of those. No verdict depends on the
//! bytes that a run happens to produce, or on which of the two came first in it.

use super::act::{Act, Rma};
use super::clock::{Stamp, View};
use crate::finding::{RaceRule, Role, Use};
use crate::intervals::Intervals;
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::{Flavour, Update};
use transom_runtime::{Datatype, Op, WindowId};

/// One act's use of some bytes.
#[derive(Clone)]
pub struct Record {
    pub act: Rc<Act>,
    pub role: Role,
    pub writes: bool,
    /// An accumulate has changed these elements, and was not a failed compare or a read.
    pub changed: bool,
    /// Where an accumulate's elements start, modulo their size.
    pub phase: u8,
    /// When fetches that saw this accumulate completed.
    pub observed: SmallVec<[Stamp; 1]>,
}

impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        Rc::ptr_eq(&self.act, &other.act)
            && (self.role, self.changed, &self.observed)
                == (other.role, other.changed, &other.observed)
    }
}

/// All that is known to have happened when an access starts. The first view is its thread's.
#[derive(Clone, Copy)]
pub struct Start<'a>(pub &'a [&'a View]);

impl Start<'_> {
    pub fn knows(self, stamp: Stamp) -> bool {
        self.0.iter().any(|view| view.knows(stamp))
    }
}

/// How two accesses to the same bytes get in each other's way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clash {
    Race(RaceRule),
    /// They are accumulates whose order is up to the library, and matters.
    Contention,
    Freed,
}

impl Record {
    pub fn new(act: &Rc<Act>, role: Role, writes: bool) -> Record {
        Record {
            act: act.clone(),
            role,
            writes,
            changed: false,
            phase: 0,
            observed: SmallVec::new(),
        }
    }

    pub fn to_use(&self) -> Use {
        let Act { place, call, rma, .. } = &*self.act;
        let operation = rma.as_ref().map(|rma| (rma.epoch, rma.target_in_job));
        Use { place: place.clone(), call, role: self.role, writes: self.writes, operation }
    }

    pub fn is_over(&self, start: Start<'_>) -> bool {
        let known = |stamp| start.knows(stamp);
        match &self.act.rma {
            Some(rma) if !self.ends_at_origin() => {
                rma.at_target.any(known) || self.observed.iter().copied().any(known)
            }
            Some(rma) if self.role == Role::Target && rma.at_target.any(known) => true,
            _ => self.act.is_complete_at_origin(known),
        }
    }

    /// Whether this is an accumulate whose result has come back. Its update may not be in memory
    /// yet, but no accumulate that is atomic towards it can come between the read and the write.
    pub fn has_had_its_turn(&self, start: Start<'_>) -> bool {
        self.fetches()
            && self.atomic().is_some()
            && self.act.is_complete_at_origin(|stamp| start.knows(stamp))
    }

    /// Completing a get at its origin completes its read too.
    fn ends_at_origin(&self) -> bool {
        self.role != Role::Target || (self.fetches() && self.atomic().is_none())
    }

    /// The window, type and alignment within which accumulates are atomic, and the update.
    fn atomic(&self) -> Option<((WindowId, Datatype, u8), Update)> {
        let rma = self.act.rma.as_ref().filter(|_| self.role == Role::Target)?;
        rma.atomic.map(|(datatype, update)| ((rma.window, datatype, self.phase), update))
    }

    /// The way in which accumulates like this one commute with each other, if they do.
    pub fn commuting(update: Update, fetches: bool) -> Option<Op> {
        match update {
            Update::Op(Op::NoOp) => Some(Op::NoOp),
            Update::Op(op) if op != Op::Replace && !fetches => Some(op),
            _ => None,
        }
    }

    /// Whether it writes bytes that do not depend on those that were there.
    pub fn overwrites(&self) -> bool {
        self.writes && self.atomic().is_none_or(|(_, update)| update == Update::Op(Op::Replace))
    }

    fn polls(&self) -> bool {
        self.act.polls || (!self.act.lasts() && !self.writes && self.act.place.site.is_in_while())
    }

    fn fetches(&self) -> bool {
        self.act.rma.as_ref().is_some_and(|rma| rma.fetches)
    }

    /// Whether `new` touches shared bytes without the memory fences that it needs after this write.
    /// Only on a shared window can two ranks touch the same bytes themselves. For an operation, the
    /// second fence is the library's to make.
    fn is_unseen_by(&self, new: &Record, start: Start<'_>) -> bool {
        if let Some((_, flavour)) = new.through() {
            let published = |stamp| start.0.iter().any(|view| view.has_published(stamp));
            return flavour == Flavour::Shared
                && matches!(self.role, Role::Plain | Role::Result)
                && !self.same_rank(new)
                && !self.act.is_complete_at_origin(published);
        }
        let seen = |stamp| start.0[0].sees(stamp);
        matches!(new.role, Role::Plain | Role::Origin | Role::Result)
            && match &self.act.rma {
                Some(rma) if self.role == Role::Target => {
                    let landed = rma.at_target.any(seen) || self.observed.iter().copied().any(seen);
                    rma.flavour == Flavour::Shared && !landed
                }
                _ if self.same_rank(new) => false,
                _ => !self.act.is_complete_at_origin(seen),
            }
    }

    /// The window that this record reaches the bytes through, as a target.
    fn through(&self) -> Option<(WindowId, Flavour)> {
        self.act
            .rma
            .as_ref()
            .filter(|_| self.role == Role::Target)
            .map(|rma| (rma.window, rma.flavour))
    }

    fn same_rank(&self, other: &Record) -> bool {
        self.act.place.rank == other.act.place.rank
    }

    /// How `new` clashes with this record, which is not over when it starts.
    fn clash(&self, new: &Record, start: Start<'_>) -> Option<Clash> {
        if !self.writes && !new.writes {
            return None;
        }
        let rule = match (self.atomic(), new.atomic()) {
            (Some((domain, first)), Some((new_domain, second))) if domain == new_domain => {
                return self.clash_of_accumulates(first, new, second, start);
            }
            (Some(_), Some(_)) => RaceRule::AccumulateTypes,
            _ if self.act.transfer.is_some() || new.act.transfer.is_some() => {
                RaceRule::MessageBuffer
            }
            _ => match (self.role, new.role) {
                (Role::Atomic, Role::Atomic) => return None,
                (Role::Plain | Role::Atomic, Role::Plain | Role::Atomic) => RaceRule::PlainAccesses,
                (Role::Target, Role::Target) => RaceRule::Operations,
                (Role::Origin | Role::Result, _) | (_, Role::Origin | Role::Result) => {
                    RaceRule::OriginBuffer
                }
                _ if self.polls() || new.polls() => RaceRule::PlainPolling,
                _ => RaceRule::WindowAccess,
            },
        };
        Some(Clash::Race(rule))
    }

    fn clash_of_accumulates(
        &self,
        first: Update,
        new: &Record,
        second: Update,
        start: Start<'_>,
    ) -> Option<Clash> {
        let (old_rma, new_rma) = self.act.rma.as_ref().zip(new.act.rma.as_ref())?;
        let same_op = old_rma.hints.same_op || new_rma.hints.same_op;
        let mixes =
            |update| update == Update::Compare || (update == Update::Op(Op::NoOp) && !same_op);
        if self.same_rank(new) {
            if start.0[0].knows(self.act.issued) && new_rma.follows(old_rma) {
                return None;
            }
        } else if first != second && !mixes(first) && !mixes(second) {
            return Some(Clash::Race(RaceRule::AccumulateOps));
        }
        let class = Record::commuting(first, self.fetches());
        (class.is_none() || class != Record::commuting(second, new.fetches()))
            .then_some(Clash::Contention)
    }

    /// Whether all that could race with `old`, which is over, would race with this too.
    fn covers(&self, old: &Record) -> bool {
        // A detach looks for its window's operations, and `NOSTORE` for the rank's own stores.
        let still_sought = match old.through() {
            Some((_, flavour)) => flavour == Flavour::Dynamic && self.through() != old.through(),
            None => old.writes && self.role == Role::Target,
        };
        match self.atomic() {
            _ if still_sought || (self.role == Role::Atomic && old.role != Role::Atomic) => false,
            // The site of a fetch tells whether its result is read.
            Some(_) if old.fetches() && old.act.place.site != self.act.place.site => false,
            Some(_) => {
                self.atomic() == old.atomic()
                    && self.same_rank(old)
                    && self.changed >= old.changed
                    && self.fetches() >= old.fetches()
            }
            None => self.writes || (!old.writes && self.role == old.role && self.same_rank(old)),
        }
    }

    /// Whether `old` is the same call by the same thread, which completes no later than this one.
    fn repeats(&self, old: &Record) -> bool {
        let channel = |record: &Record| {
            let request = |rma: &Rma| rma.request.filter(|_| record.ends_at_origin());
            record.act.rma.as_ref().map(|rma| (rma.window, rma.target, rma.epoch, request(rma)))
        };
        old.act.transfer.is_none()
            && (self.act.issued.thread, &self.act.place.site)
                == (old.act.issued.thread, &old.act.place.site)
            && (self.role, self.writes, self.changed) == (old.role, old.writes, old.changed)
            && (channel(self), self.atomic()) == (channel(old), old.atomic())
    }
}

/// Thousands of pending calls may read one origin buffer, and none can clash with another. So
/// beyond this place in a list such records come last, where the next of them need not look.
const CROWD: usize = 32;

/// Where those begin.
fn crowd(records: &[Record]) -> usize {
    let first = records.iter().skip(CROWD).position(|record| record.role == Role::Origin);
    first.map_or(records.len(), |first| CROWD + first)
}

#[derive(Default)]
pub struct Shadow {
    records: Intervals<SmallVec<[Record; 1]>>,
    unwritten: Intervals<bool>,
}

impl Shadow {
    /// Records `new` on `range`, and returns the records that it clashes with.
    pub fn access(
        &mut self,
        range: Range<usize>,
        new: &Record,
        start: Start<'_>,
    ) -> Vec<(Range<usize>, Record, Clash)> {
        let mut clashes = Vec::new();
        self.records.update(range.clone(), |part, records| {
            let mut stays = |old: &Record| {
                if old.role == Role::Gone {
                    let reached = new.role == Role::Target;
                    clashes.extend(reached.then(|| (part.clone(), old.clone(), Clash::Freed)));
                    return true;
                }
                let domain = |record: &Record| record.atomic().map(|(domain, _)| domain);
                let over = old.is_over(start)
                    || (old.has_had_its_turn(start) && domain(old) == domain(new));
                let clash = if old.role == Role::Free || (new.role == Role::Free && !over) {
                    Some(Clash::Freed)
                } else if !over {
                    old.clash(new, start)
                } else {
                    (old.writes && old.is_unseen_by(new, start))
                        .then_some(Clash::Race(RaceRule::MissingSync))
                };
                clashes.extend(clash.map(|clash| (part.clone(), old.clone(), clash)));
                !((over && clash.is_none() && new.covers(old)) || new.repeats(old))
            };
            let joins_crowd = new.role == Role::Origin;
            // Now and then it looks all the same, to drop those that are over.
            let skips = joins_crowd && !records.len().is_power_of_two();
            let (end, mut kept) = (if skips { crowd(records) } else { records.len() }, 0);
            for index in 0..end {
                if stays(&records[index]) {
                    records.swap(kept, index);
                    kept += 1;
                }
            }
            records.drain(kept..end);
            records.insert(if joins_crowd { records.len() } else { crowd(records) }, new.clone());
        });
        if new.overwrites() {
            self.mark_written(range);
        }
        clashes
    }

    pub fn mark_written(&mut self, range: Range<usize>) {
        if self.first_unwritten(range.clone()).is_some() {
            self.unwritten.clear(range);
        }
    }

    pub fn mark_unwritten(&mut self, range: Range<usize>) {
        self.unwritten.update(range, |_, unwritten| *unwritten = true);
    }

    /// The bytes are in use again, after their life had ended.
    pub fn revive(&mut self, range: Range<usize>) {
        let has_ended = |records: &[Record]| {
            records[..crowd(records)].iter().any(|record| record.role == Role::Gone)
        };
        if self.records.overlapping(range.clone()).any(|(_, records)| has_ended(records)) {
            self.records.update(range, |_, records| records.retain(|old| old.role != Role::Gone));
        }
    }

    pub fn records(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Record)> {
        let runs = self.records.overlapping(range);
        runs.flat_map(|(part, records)| records.iter().map(move |record| (part.clone(), record)))
    }

    /// A fetch that saw `act` on `range` has completed at `stamp`.
    pub fn observe(&mut self, range: Range<usize>, act: &Rc<Act>, stamp: Stamp) {
        self.records.update(range, |_, records| {
            let seen = records
                .iter_mut()
                .filter(|record| record.role == Role::Target && Rc::ptr_eq(&record.act, act));
            seen.for_each(|record| record.observed.push(stamp));
        });
    }

    /// `new` takes the place of `old` on `range`.
    pub fn replace(&mut self, range: Range<usize>, old: &Rc<Act>, new: &Rc<Act>) {
        self.records.update(range.clone(), |_, records| {
            let replaced = records.iter_mut().filter(|record| Rc::ptr_eq(&record.act, old));
            replaced.for_each(|record| record.act = new.clone());
        });
        self.records.merge_at(range.end);
    }

    /// Nothing can race with what has been done to the bytes.
    pub fn forget(&mut self, range: Range<usize>) {
        self.records.clear(range);
    }

    /// The bytes begin a new life.
    pub fn reset(&mut self, range: Range<usize>, written: bool) {
        self.records.clear(range.clone());
        self.unwritten.clear(range.clone());
        if !written {
            self.mark_unwritten(range);
        }
    }

    pub fn first_unwritten(&self, range: Range<usize>) -> Option<Range<usize>> {
        self.unwritten.overlapping(range).last().map(|(part, _)| part)
    }
}
