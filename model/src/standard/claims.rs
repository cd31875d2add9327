//! The locks and posts on one window, for the rules about which of them may overlap.

use super::clock::{Stamp, View};
use crate::finding::Problem;
use crate::{Place, monitor};
use std::collections::BTreeMap;
use transom_runtime::{Assert, LockType, Rank};

/// A claim on a rank's part of the window, or with a target of `None` on all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub kind: Kind,
    pub target: Option<Rank>,
    pub by: Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Shared,
    Exclusive,
    Exposure,
}

impl From<LockType> for Kind {
    fn from(lock: LockType) -> Kind {
        if lock == LockType::Shared { Kind::Shared } else { Kind::Exclusive }
    }
}

struct Epoch {
    place: Place,
    closed: Option<Stamp>,
    /// What [`Claims::close`] compares, to tell whether its holder has waited.
    mark: Mark,
    /// This epoch, or an earlier one of the claim, was held across a wait or another lock.
    has_waited: bool,
    /// The targets on which it competes with another lock.
    contended: Vec<Rank>,
}

/// A thread, and a count of the times that it may have waited.
pub type Mark = (usize, u64);

/// The latest epoch of each claim, with and without `NOCHECK`.
#[derive(Default)]
pub struct Claims(BTreeMap<(Claim, bool), Epoch>);

impl Claims {
    /// Opens an epoch at `view`, and reports the overlaps that the standard forbids. Returns the
    /// targets on which it competes with another lock, each with whether that has waited.
    pub fn open(
        &mut self,
        claim: Claim,
        assert: Assert,
        view: &View,
        mark: Mark,
    ) -> Vec<(Rank, bool)> {
        let (place, mut contended) = (monitor::current_call().0, Vec::new());
        let mut still_open = Vec::new();
        let nocheck = claim.kind != Kind::Exposure && assert.contains(Assert::NOCHECK);
        let rivals: &[Kind] = match claim.kind {
            Kind::Shared => &[Kind::Exclusive, Kind::Exposure],
            Kind::Exclusive => &[Kind::Shared, Kind::Exclusive, Kind::Exposure],
            Kind::Exposure => &[Kind::Shared, Kind::Exclusive],
        };
        let between = |kind, first, last| {
            let key = |target, by, nocheck| (Claim { kind, target, by: Rank(by) }, nocheck);
            self.0.range(key(first, 0, false)..=key(last, usize::MAX, true))
        };
        let (first, last) =
            (claim.target.or(Some(Rank(0))), claim.target.or(Some(Rank(usize::MAX))));
        let others = rivals
            .iter()
            .flat_map(|&kind| between(kind, None, None).chain(between(kind, first, last)));
        for (&(other, other_nocheck), epoch) in others {
            if epoch.closed.is_some_and(|closed| view.knows(closed)) {
                continue;
            }
            let (mine, theirs) = (place.clone(), epoch.place.clone());
            match (claim.kind, other.kind) {
                (Kind::Exposure, _) => monitor::report(Problem::WhileExposed {
                    claim: theirs,
                    is_post: false,
                    exposure: mine,
                }),
                (_, Kind::Exposure) => monitor::report(Problem::WhileExposed {
                    claim: mine,
                    is_post: false,
                    exposure: theirs,
                }),
                _ if nocheck => {
                    monitor::report(Problem::false_assertion(Assert::NOCHECK, &mine, Some(&theirs)))
                }
                _ if other_nocheck => {
                    monitor::report(Problem::false_assertion(Assert::NOCHECK, &theirs, Some(&mine)))
                }
                _ => {
                    let target = claim.target.or(other.target);
                    contended.extend(target.map(|target| (target, epoch.has_waited)));
                    still_open.extend(target.filter(|_| epoch.closed.is_none()).zip(Some(other)));
                }
            }
        }
        for (target, other) in still_open {
            self.0.entry((other, false)).and_modify(|epoch| epoch.contended.push(target));
        }
        contended.dedup();
        let has_waited = self.0.get(&(claim, nocheck)).is_some_and(|earlier| earlier.has_waited);
        let targets = contended.iter().map(|&(target, _)| target).collect();
        let epoch = Epoch { place, closed: None, mark, has_waited, contended: targets };
        self.0.insert((claim, nocheck), epoch);
        contended
    }

    /// The latest lock of each kind: its target, its call, and when it was given up.
    pub fn locks(&self) -> impl Iterator<Item = (Option<Rank>, &Place, Option<Stamp>)> {
        let locks = self.0.iter().filter(|((claim, _), _)| claim.kind != Kind::Exposure);
        locks.map(|((claim, _), epoch)| (claim.target, &epoch.place, epoch.closed))
    }

    /// Returns the targets on which the epoch has competed, if its holder has waited since `mark`.
    pub fn close(&mut self, claim: Claim, stamp: Stamp, mark: Mark) -> Vec<Rank> {
        let epochs = self.0.range_mut((claim, false)..=(claim, true)).map(|(_, epoch)| epoch);
        let mut held_up = Vec::new();
        for epoch in epochs.filter(|epoch| epoch.closed.is_none()) {
            epoch.closed = Some(stamp);
            if epoch.mark != mark {
                epoch.has_waited = true;
                held_up.append(&mut epoch.contended);
            }
        }
        held_up
    }
}
