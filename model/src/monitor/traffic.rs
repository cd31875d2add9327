//! The ledger's part for communicators: their collective calls, messages and requests.

use crate::Place;
use crate::finding::Gathering;
use crate::hash::hash;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use transom_runtime::backend::{Context, Group, RequestId, Synchronise};
use transom_runtime::{Pattern, Rank, Tag};

/// What a send or receive needs of other ranks.
#[derive(Clone)]
pub enum Partner {
    /// A receive by this rank of the job.
    Receiver(Rank),
    Sender(Group, Pattern),
}

/// A request that has not been completed.
#[derive(Clone)]
pub struct Open {
    pub place: Place,
    pub call: &'static str,
    /// Tells it from the rank's other requests, alike in each round of a loop.
    pub identity: u64,
}

/// The collective calls on one communicator.
struct Sequence {
    /// How many each rank has begun, and a hash of the latest.
    ranks: Vec<(u64, u64)>,
    /// Of each that some rank has yet to begin: its hash, the first call, and the number of calls.
    unmet: FxHashMap<u64, (u64, Gathering, usize)>,
}

#[derive(Default)]
pub struct Traffic {
    sequences: FxHashMap<Context, Sequence>,
    /// The messages that were sent and not received, by destination, source and tag.
    messages: BTreeMap<(Context, Rank, Rank, Tag), u64>,
    /// By rank of the job.
    open: FxHashMap<Rank, BTreeMap<RequestId, Open>>,
    /// The receivers of each rank's buffered sends, since it attached its buffer.
    pub attached: FxHashMap<Rank, BTreeSet<Rank>>,
    pub partners: FxHashMap<(Rank, RequestId), Partner>,
}

impl Traffic {
    /// Notes a collective call that hashes to `what`. Returns an earlier `call` that it should be
    /// like, and is not.
    pub fn gather(
        &mut self,
        group: &Group,
        what: u64,
        call: Option<Gathering>,
    ) -> Option<[Gathering; 2]> {
        let new = || Sequence { ranks: vec![(0, 0); group.size], unmet: FxHashMap::default() };
        let Sequence { ranks, unmet } = self.sequences.entry(group.context).or_insert_with(new);
        let number = ranks[group.rank.0].0 + 1;
        ranks[group.rank.0] = (number, what);
        let call = call?;
        let (expected, first, calls) =
            unmet.entry(number).or_insert_with(|| (what, call.clone(), 0));
        *calls += 1;
        if *expected != what {
            return Some([first.clone(), call]);
        }
        if *calls == group.size {
            unmet.remove(&number);
        }
        None
    }

    /// The ranks of the job that have not made the latest collective call of `group`'s own rank.
    pub fn absent(&self, group: &Group) -> Vec<Rank> {
        let ranks = &self.sequences[&group.context].ranks;
        let (count, call) = ranks[group.rank.0];
        let absent =
            |&(other, theirs): &(u64, u64)| other < count || (other == count && theirs != call);
        let absent = Rank::all(group.size).filter(|other| absent(&ranks[other.0]));
        absent.map(|other| group.world_rank(other)).collect()
    }

    pub fn sent(&mut self, group: &Group, destination: Rank, tag: Tag) {
        *self.messages.entry((group.context, destination, group.rank, tag)).or_default() += 1;
    }

    pub fn received(&mut self, group: &Group, source: Rank, tag: Tag) {
        let key = (group.context, group.rank, source, tag);
        match self.messages.get_mut(&key) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = self.messages.remove(&key),
        }
    }

    /// The ranks of the job whose calls `partner` stands for. None, if it has what it needs.
    pub fn awaited(&self, partner: &Partner) -> Vec<Rank> {
        let (group, pattern) = match partner {
            &Partner::Receiver(destination) => return vec![destination],
            Partner::Sender(group, pattern) => (group, pattern),
        };
        let key = |source, tag| (group.context, group.rank, Rank(source), Tag(tag));
        let mut messages = self.messages.range(key(0, 0)..=key(usize::MAX, u32::MAX));
        if messages.any(|(&(.., source, tag), _)| pattern.matches(source, tag)) {
            return Vec::new();
        }
        Synchronise::targets(pattern.source, group.size)
            .filter(|&source| source != group.rank || pattern.source.is_some() || group.size == 1)
            .map(|source| group.world_rank(source))
            .collect()
    }

    pub fn requests(&mut self, rank: Rank) -> &mut BTreeMap<RequestId, Open> {
        self.open.entry(rank).or_default()
    }

    pub fn begin(&mut self, request: RequestId, place: Place, call: &'static str) {
        let open = self.requests(place.rank);
        open.insert(request, Open { identity: hash((&place.site, open.len())), place, call });
    }
}
