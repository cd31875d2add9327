//! Fetches whose results the program never reads.
//!
//! Accumulates of one operation leave the same value in any order. If some of them fetch, the order
//! shows in only two ways: in the results, and in the edges from what each has seen. A result that
//! nobody reads decides nothing. Leaving out an edge can only add findings. So such contention is
//! not explored, and its edges are left out. Its elements are suspects, which any finding convicts.
//!
//! They are learned as soon as a site has both contended and had a result read, in either order.
//! Until that moment nothing depends on the order, so the moment comes in a schedule that the search
//! runs. Sites stand for their calls, since a later call's record may take an earlier one's place.
//!
//! Every access to a result counts as a read, but for a store that is known to replace it.

use super::clock::Stamp;
use super::operation::Issued;
use super::shadow::{Record, Start};
use super::world::World;
use crate::finding::Role;
use crate::intervals::Intervals;
use crate::{Site, kernel};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::Update;
use transom_runtime::{Op, Rank};

/// A site at one rank.
type Fetcher = (Site, Rank);

/// Bytes that a fetch has filled, or will.
#[derive(Clone, Default, PartialEq)]
struct Fetched {
    /// An index into `Unread::contended`.
    by: usize,
    /// When they were stored to. A host reports the loads of the same moment in any order.
    replaced: Option<Stamp>,
}

#[derive(Default)]
pub struct Unread {
    fetchers: FxHashMap<Fetcher, usize>,
    /// For each fetcher the elements that it has contended for, with their ranks. `None` once one
    /// of its results has been read.
    contended: Vec<Option<FxHashMap<u64, Rank>>>,
    results: Intervals<Fetched>,
    /// Some loads are not reported, so any result may be read.
    has_unseen_loads: bool,
}

impl Unread {
    fn fetcher(&mut self, record: &Record) -> usize {
        let place = &record.act.place;
        *self.fetchers.entry((place.site.clone(), place.rank)).or_insert_with(|| {
            self.contended.push((!self.has_unseen_loads).then(FxHashMap::default));
            self.contended.len() - 1
        })
    }

    fn convict(&mut self, fetcher: usize) {
        for (element, rank) in self.contended[fetcher].take().into_iter().flatten() {
            if !kernel::convict(rank) {
                kernel::learn(element);
            }
        }
    }

    /// Hears of every access that is recorded.
    #[inline]
    pub fn note(&mut self, range: Range<usize>, new: &Record) {
        match (&new.act.rma, new.role) {
            (Some(rma), Role::Result) => match rma.atomic {
                Some((datatype, _)) => {
                    let by = self.fetcher(new);
                    for run in datatype.data(range.len()) {
                        let run = range.start + run.start..range.start + run.end;
                        match self.contended[by] {
                            Some(_) => self.fill(run, by),
                            None => self.forget(run),
                        }
                    }
                }
                None => self.forget(range),
            },
            _ if self.results.is_empty() => {}
            (_, Role::Free | Role::Gone) => self.forget(range),
            _ => self.touch(range, (!new.writes).then_some(new.act.issued)),
        }
    }

    fn fill(&mut self, range: Range<usize>, by: usize) {
        self.results.update(range, |_, result| *result = Fetched { by, replaced: None });
    }

    /// The bytes are used. If that is a load, it is `loaded_at` this moment.
    pub fn touch(&mut self, range: Range<usize>, loaded_at: Option<Stamp>) {
        let is_read =
            |(_, result): &(_, &Fetched)| result.replaced.is_none() || result.replaced == loaded_at;
        let read = self.results.overlapping(range).filter(is_read);
        for (part, by) in read.map(|(part, result)| (part, result.by)).collect::<Vec<_>>() {
            self.convict(by);
            self.results.clear(part);
        }
    }

    /// A store that does not depend on the bytes replaces them at the moment `now`.
    pub fn replace(&mut self, range: Range<usize>, now: Stamp) {
        let parts: Vec<_> = self.results.overlapping(range).map(|(part, _)| part).collect();
        for part in parts {
            self.results.update(part, |_, result| _ = result.replaced.get_or_insert(now));
        }
    }

    /// What the bytes hold can no longer be read.
    pub fn forget(&mut self, range: Range<usize>) {
        if !self.results.is_empty() {
            self.results.clear(range);
        }
    }

    /// Whether an access to the bytes has to be heard of.
    pub fn has_any(&self, range: Range<usize>) -> bool {
        !self.results.is_empty() && self.results.overlapping(range).next().is_some()
    }

    /// Whether some of the bytes are a result that may yet be read.
    pub fn holds(&self, range: Range<usize>) -> bool {
        !self.results.is_empty()
            && self.results.overlapping(range).any(|(_, result)| result.replaced.is_none())
    }

    pub fn allow_for_unseen_loads(&mut self) {
        if !std::mem::replace(&mut self.has_unseen_loads, true) {
            (0..self.contended.len()).for_each(|fetcher| self.convict(fetcher));
        }
    }
}

impl World {
    /// `issued` has just landed, and contends for `part`, whose elements have these `names`.
    /// Returns whether that need not be explored for now.
    pub fn excuse(
        &mut self,
        issued: &Issued,
        part: Range<usize>,
        names: impl Iterator<Item = u64> + Clone,
        start: Start<'_>,
    ) -> bool {
        let (rma, unread) = (issued.rma(), &mut self.unread);
        if names.clone().next().is_none_or(kernel::explores) {
            return false;
        }
        let (mut shared, mut fetchers, mut rivals) = (None, Vec::new(), Vec::new());
        for (_, record) in self.shadow.records(part.clone()) {
            let is_rival = record.role == Role::Target
                && !record.is_over(start)
                && !record.has_had_its_turn(start);
            let Some(rival) = record.act.rma.as_ref().filter(|_| is_rival) else { continue };
            match rival.atomic {
                Some((_, Update::Op(Op::NoOp))) => {}
                Some((_, update))
                    if Record::commuting(update, false).is_some()
                        && *shared.get_or_insert(update) == update => {}
                _ => return false,
            }
            fetchers.extend(rival.fetches.then(|| unread.fetcher(record)));
            rivals.extend((!Rc::ptr_eq(&record.act, &issued.act)).then_some(&record.act));
        }
        if fetchers.iter().any(|&fetcher| unread.contended[fetcher].is_none()) {
            return false;
        }
        for fetcher in fetchers {
            let elements = names.clone().map(|name| (name, rma.target_in_job));
            unread.contended[fetcher].get_or_insert_default().extend(elements);
        }
        names.for_each(|name| kernel::suspect(name, None));
        issued.seen.borrow_mut().retain(|(seen, act)| {
            let meets = seen.start < part.end && part.start < seen.end;
            !meets || !rivals.iter().any(|rival| Rc::ptr_eq(rival, act))
        });
        true
    }
}
