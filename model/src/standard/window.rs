//! A window as the standard has it: its ranks' shares, and its memory.

use super::active::Exposures;
use super::claims::Claims;
use super::clock::{Stamp, View};
use super::completion::Pending;
use super::fence::FenceEpoch;
use super::gate::Gate;
use super::landing::Landings;
use super::operation::Issued;
use super::passive::Lock;
use super::shadow::{Record, Start};
use crate::finding::{Ending, Epoch, Problem};
use crate::hash::hash;
use crate::intervals::Intervals;
use crate::{Place, monitor};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::{Flavour, Group, Shape};
use transom_runtime::memory::Memory;
use transom_runtime::{Error, Hints, Rank, WindowId};

/// Its ranks count within its group.
pub struct Window {
    pub group: Group,
    pub flavour: Flavour,
    pub sides: Vec<Side>,
    pub claims: Claims,
    /// The fence epochs that some rank has yet to open, by the number of their fence.
    pub fence_epochs: FxHashMap<u64, Rc<FenceEpoch>>,
    /// Whether a shared window's parts have their memory.
    pub is_placed: bool,
    pub freed: usize,
}

/// One rank's share of a window.
#[derive(Default)]
pub struct Side {
    pub part: Option<Memory>,
    pub regions: BTreeMap<usize, Region>,
    /// Where the program has lent its own memory as the part, until it frees the window or finalizes.
    pub lent_at: Option<Place>,
    pub shape: Shape,
    pub hints: Hints,
    /// Every operation on the part is ordered after this.
    pub created: View,
    pub last_synchronised: View,
    pub lock: Lock,
    /// What this rank has going as an origin, by target.
    pub channels: BTreeMap<Rank, Channel>,
    pub fences: u64,
    pub fence_epoch: Option<Rc<FenceEpoch>>,
    /// That of its last fence, if that closed no epoch, and whether a lock has waited for it.
    pub bare_fence: Option<(Rc<FenceEpoch>, bool)>,
    pub started: bool,
    pub locks_held: usize,
    /// By explored element.
    pub landings: FxHashMap<u64, Landings>,
    /// The bytes of the part in which no element of this size and phase is explored.
    pub unexplored: Intervals<Option<(usize, usize)>>,
    /// The operations outside any epoch, which the next completing call completes.
    pub strays: Vec<Rc<Issued>>,
}

#[derive(Default)]
pub struct Channel {
    /// That of the open start or lock. An uncontended lock has none.
    pub gate: Option<Rc<Gate>>,
    /// Whether the open epoch has had an operation.
    pub used: bool,
    pub pending: Pending,
    pub exposures: Exposures,
}

pub struct Region {
    pub memory: Memory,
    pub attached: Stamp,
    pub detached: Option<(Stamp, Place)>,
}

/// Learned of a window that an operation reaches outside any epoch. Each of its fences then
/// completes such operations at their targets too, so that no race follows from the missing epoch.
pub fn strays(window: WindowId) -> u64 {
    hash(("strays", window))
}

impl Window {
    pub fn channel(&mut self, origin: Rank, target: Rank) -> &mut Channel {
        self.sides[origin.0].channels.entry(target).or_default()
    }

    /// The epoch that an operation from `origin` to `target` is in, and its gate.
    pub fn epoch_of(&mut self, origin: Rank, target: Rank) -> (Epoch, Option<Rc<Gate>>) {
        let side = &self.sides[origin.0];
        match &side.fence_epoch {
            _ if side.started => (Epoch::Start, self.channel(origin, target).gate.clone()),
            Some(epoch) if side.locks_held == 0 => {
                (Epoch::Fence, Some(epoch.gates[target.0].clone()))
            }
            _ => (Epoch::Lock, self.channel(origin, target).gate.clone()),
        }
    }

    pub fn note_issued(&mut self, origin: Rank, issued: &Rc<Issued>) {
        let rma = issued.rma();
        match &self.sides[origin.0].fence_epoch {
            Some(epoch) if rma.epoch == Epoch::Fence => epoch.add(origin, issued),
            epoch => {
                epoch.iter().for_each(|epoch| epoch.note_outsider(issued));
                let channel = self.channel(origin, rma.target);
                channel.used = true;
                channel.pending.push(issued);
            }
        }
    }

    /// The place within `range` at which one of `target`'s regions ends and the next begins.
    pub fn border(&self, target: Rank, range: Range<usize>) -> Option<usize> {
        let regions = &self.sides[target.0].regions;
        let (offset, region) = regions.range(..=range.start).next_back()?;
        let end = offset + region.memory.all().len();
        (range.start < end && end < range.end && regions.contains_key(&end)).then_some(end)
    }

    /// The memory at `range` of the target of `record`. Reports it if there is none.
    pub fn resolve(
        &self,
        record: &Record,
        range: Range<usize>,
        start: Start<'_>,
    ) -> Option<Memory> {
        let target = record.act.rma.as_ref()?.target;
        let side = &self.sides[target.0];
        if self.flavour != Flavour::Dynamic {
            return Some(side.part.as_ref()?.span(range.start, range.len()).retain());
        }
        let found = side.regions.range(..=range.start).next_back().filter(|&(offset, region)| {
            range.end <= offset + region.memory.all().len()
                && start.knows(region.attached)
                && region.detached.as_ref().is_none_or(|(detached, _)| !start.knows(*detached))
        });
        let Some((offset, region)) = found else {
            let target = self.group.world_rank(target);
            let error =
                Error::NotAttached { target, start: range.start as u128, end: range.end as u128 };
            monitor::report(Problem::Refused {
                place: Some(record.act.place.clone()),
                error,
                by_runtime: false,
            });
            return None;
        };
        let span = region.memory.span(range.start - offset, range.len());
        if let Some((_, end)) = &region.detached {
            let (access, end, bytes) =
                (record.to_use(), end.clone(), monitor::bytes(span.addresses()));
            monitor::report(Problem::Lifetime { access, end, ending: Ending::Detach, bytes });
            return None;
        }
        Some(span.retain())
    }
}
