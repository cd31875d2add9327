//! The check of `NOSTORE`: a rank has not stored to its part since it last synchronised the window.
//!
//! Bytes that passed the check before, and that nobody has stored to since, are not looked at
//! again. So a check costs what the rank has done since the last, and not the size of the window.

use super::clock::Stamp;
use super::shadow::Record;
use super::world::World;
use crate::Place;
use crate::finding::Role;
use crate::intervals::Intervals;
use std::ops::Range;
use transom_runtime::{Rank, WindowId};

/// For each byte: a rank, and a moment that comes after all of its stores there.
#[derive(Default)]
pub struct Checked(Intervals<Option<(Rank, Stamp)>>);

fn is_store(record: &Record) -> bool {
    record.writes && record.role != Role::Target
}

impl Checked {
    /// Hears of every access that is recorded.
    #[inline]
    pub fn note(&mut self, range: Range<usize>, new: &Record) {
        if is_store(new) && !self.0.is_empty() {
            self.0.clear(range);
        }
    }
}

impl World {
    /// A store of the current rank's that makes its `NOSTORE` false. It is `rank` in the window.
    pub fn unsynchronised_store(&mut self, window: WindowId, rank: Rank) -> Option<Place> {
        let (me, side) = (Rank(self.me().rank), &self.windows[&window].sides[rank.0]);
        let (part, view) = (side.part.as_ref()?.all().addresses(), &side.last_synchronised);
        let mut found = None;
        self.checked.0.update(part, |bytes, checked| {
            if checked.is_some_and(|(by, moment)| by == me && view.knows(moment)) {
                return *checked = Some((me, view.now()));
            }
            let store = self.shadow.records(bytes).map(|(_, record)| record).find(|record| {
                is_store(record) && record.act.place.rank == me && !view.knows(record.act.issued)
            });
            *checked = store.is_none().then(|| (me, view.now()));
            found = store.map(|store| store.act.place.clone()).or(found.take());
        });
        found
    }
}
